use std::collections::BTreeMap;

use regex_lite::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Action, Param, Run, Tool};
use skillbase_swaig::action;

#[derive(Deserialize, JsonSchema)]
struct Destination {
    /// A SWML document to hand the call to.
    url: Option<String>,
    /// A phone number or SIP address to connect it to instead.
    address: Option<String>,
    /// What the model is told as the transfer begins.
    message: Option<String>,
    /// What the agent says if the call comes back.
    return_message: Option<String>,
    /// Whether the model speaks before the transfer. It does unless this is false.
    post_process: Option<bool>,
    /// Whether the call stays away. It does unless this is false.
    #[serde(rename = "final")]
    is_final: Option<bool>,
    /// The caller ID to show at an `address`.
    from_addr: Option<String>,
}

#[derive(Config)]
struct Settings {
    /// Each destination, with a `url` or an `address`, by its name or by a pattern such as `/sales|orders/i`.
    #[config(min_len = 1)]
    transfers: BTreeMap<String, Destination>,
    /// What the model is told of the tool.
    #[config(default = "Transfers the call.")]
    description: String,
    /// The name of the parameter that chooses the destination.
    #[config(default = "transfer_type")]
    parameter_name: String,
    /// What the model is told of that parameter.
    #[config(default = "Where to transfer the call.")]
    parameter_description: String,
    /// What the model is told when no one destination matches.
    #[config(default = "That is not one of the destinations.")]
    default_message: String,
    /// SignalWire's skill has this. It changes nothing here, where a request that matches no destination runs no action.
    #[config(default = false)]
    #[expect(
        dead_code,
        reason = "it is taken so that settings written for SignalWire's skill load"
    )]
    default_post_process: bool,
    /// What to collect first, each with its description. It goes into the global data under `call_data`.
    #[config(default)]
    required_fields: BTreeMap<String, String>,
}

struct Transfers {
    settings: Settings,
    /// The pattern of each destination, in the same order.
    patterns: Vec<Pattern>,
}

struct Pattern {
    as_written: Regex,
    /// The library ignores the case of ASCII letters alone, so this has the others in lower case.
    lowered: Option<Regex>,
}

impl Pattern {
    fn new(source: &str, ignores_case: bool) -> Result<Self, regex_lite::Error> {
        let build = |source: &str| {
            RegexBuilder::new(source)
                .case_insensitive(ignores_case)
                .build()
        };
        Ok(Self {
            as_written: build(source)?,
            lowered: ignores_case.then(|| build(&lowered(source)).ok()).flatten(),
        })
    }

    fn matches(&self, text: &str) -> bool {
        self.as_written.is_match(text)
            || self
                .lowered
                .as_ref()
                .is_some_and(|regex| regex.is_match(&lowered(text)))
    }

    /// Whether it matches texts that have nothing in common, as `/.*/` does.
    fn is_catch_all(&self) -> bool {
        ["a", "zz", "7"].iter().all(|text| self.matches(text))
    }
}

/// ASCII letters stay, since `\S` is not `\s`.
fn lowered(text: &str) -> String {
    let lower = |letter: char| {
        if letter.is_ascii() {
            letter
        } else {
            letter.to_lowercase().next().unwrap_or(letter)
        }
    };
    text.chars().map(lower).collect()
}

/// The two parts of a key that is a pattern, such as `/sales/i`.
fn source_and_flags(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix('/')?.rsplit_once('/')
}

/// The plain words of a key such as `/sales|orders/i`.
fn words(key: &str) -> impl Iterator<Item = String> {
    let source = source_and_flags(key).map_or(key, |(source, _)| source);
    let choices = source
        .split('|')
        .map(|choice| choice.trim_matches(['^', '$', '(', ')', ' ']));
    choices
        .filter(|choice| {
            !choice.is_empty() && choice.chars().all(|c| c.is_alphanumeric() || c == ' ')
        })
        .map(str::to_lowercase)
}

/// Transfers a phone call to one of the configured destinations.
#[skill(name = "swml_transfer", multiple, hints = ["transfer", "connect me", "speak to"])]
impl Transfers {
    #[setup]
    fn new(settings: Settings) -> Result<Self, String> {
        let pattern = |(key, destination): (&String, &Destination)| {
            if destination.url.is_some() == destination.address.is_some() {
                return Err(format!(
                    "the transfer `{key}` needs either a `url` or an `address`"
                ));
            }
            let (source, ignores_case) = source_and_flags(key).map_or(
                (format!("^{}$", regex_lite::escape(key)), true),
                |(source, flags)| (source.to_owned(), flags.contains('i')),
            );
            Pattern::new(&source, ignores_case)
                .map_err(|error| format!("`{key}` is not a valid pattern: {error}"))
        };
        Ok(Self {
            patterns: settings
                .transfers
                .iter()
                .map(pattern)
                .collect::<Result<_, _>>()?,
            settings,
        })
    }

    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let Settings {
            parameter_name,
            parameter_description,
            required_fields,
            description,
            ..
        } = &self.settings;
        let choice = Param::new::<String>(parameter_name)
            .description(format!("{parameter_description} {}", self.choices()))
            .max_len(200);
        let fields = required_fields
            .iter()
            .map(|(name, description)| Param::new::<String>(name).description(description));
        registrar.hints(self.settings.transfers.keys().flat_map(|key| words(key)));
        registrar.tool(Tool::declared(
            "transfer_call",
            description,
            [choice].into_iter().chain(fields),
            |call| {
                let arguments = call.arguments()?;
                Ok(Run::new(async move {
                    call.skill::<Self>()?.transfer(arguments)
                }))
            },
        ));
    }

    fn choices(&self) -> String {
        format!(
            "The destinations are: {}.",
            self.settings
                .transfers
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn transfer(&self, mut arguments: BTreeMap<String, String>) -> Result<Reply, ToolError> {
        let wanted = arguments
            .remove(&self.settings.parameter_name)
            .unwrap_or_default();
        let all = self.settings.transfers.iter().zip(&self.patterns);
        let (catch_alls, matching): (Vec<_>, Vec<_>) = all
            .filter(|((key, _), pattern)| **key == wanted || pattern.matches(wanted.trim()))
            .partition(|(_, pattern)| pattern.is_catch_all());
        let (([((_, to), _)], _) | ([], [((_, to), _)])) = (&matching[..], &catch_alls[..]) else {
            return Err(ToolError::new(format!(
                "{} {}",
                self.settings.default_message,
                self.choices()
            )));
        };

        let collected = (!arguments.is_empty()).then(|| {
            action::update_global_data(json!({ "call_data": Value::from_iter(arguments) }))
        });
        let actions = [
            collected,
            Some(to.action()),
            (to.post_process != Some(false)).then(action::post_process),
        ];
        Ok(actions.into_iter().flatten().fold(
            Reply::llm_output(to.message.as_deref().unwrap_or("Transferring the call.")),
            Reply::with_action,
        ))
    }
}

impl Destination {
    fn action(&self) -> Action {
        let comes_back = self.is_final == Some(false);
        if let Some(url) = &self.url {
            let default = comes_back.then_some(
                "The transfer has ended. Ask whether there is anything else to help with.",
            );
            let transfer = self.return_message.as_deref().or(default).into_iter().fold(
                action::swml_transfer(url),
                action::SwmlTransfer::ai_response,
            );
            return if comes_back {
                transfer.temporary()
            } else {
                transfer
            }
            .into();
        }
        let connect = self.from_addr.iter().fold(
            action::connect(self.address.clone().unwrap_or_default()),
            |connect, from| connect.from(from),
        );
        if comes_back {
            connect.temporary()
        } else {
            connect
        }
        .into()
    }
}
