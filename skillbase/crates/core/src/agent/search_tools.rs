//! The fixed pair through which a model finds tools and calls them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::arguments::{ArgumentPolicy, meant_object_text};
use crate::catalog::{CALL_TOOL, Catalog, DEFAULT_MATCHES, Instance, SEARCH_TOOL};
use crate::tool::{
    CallContext, CallError, CallErrorKind, CallOptions, PAGE_TOOL, Reply, Tool, ToolError,
    ToolInfo, bare_tool_name,
};
use crate::util::sync::BoxFuture;
use crate::util::text::{code_list, echo, nearest};

const MAX_MATCHES: usize = 20;
/// What models write for `name` and `arguments`.
const OTHER_NAME_KEYS: [&str; 2] = ["tool", "tool_name"];
const OTHER_ARGUMENT_KEYS: [&str; 4] = ["args", "parameters", "params", "input"];

/// An application's own ranking: from the caller's catalog and a query to the names of tools, best first.
pub(super) type Ranking = Arc<
    dyn Fn(Catalog, String) -> BoxFuture<'static, Result<Vec<String>, ToolError>> + Send + Sync,
>;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Search {
    /// What is to be done, in a few words.
    query: String,
    /// How many tools to give.
    #[schemars(range(min = 1, max = MAX_MATCHES))]
    limit: Option<usize>,
}

pub(super) fn pair(ranking: Option<Ranking>) -> [Tool; 2] {
    let search = Tool::new(
        SEARCH_TOOL,
        format!(
            "Finds tools for a task, to run with `{CALL_TOOL}`. Most tools are not listed, so search before you give up."
        ),
        move |asked: Search, call: CallContext| search(asked, call, ranking.clone()),
    );
    let schema = json!({
        "type": "object",
        "properties": {
            "name": { "type": "string", "description": "The tool." },
            "arguments": { "type": "object", "additionalProperties": true, "description": "Its arguments." },
        },
        "required": ["name"],
    });
    // Calls to this tool are forwarded, so its handler never runs.
    let mut call = Tool::raw(
        CALL_TOOL,
        format!("Runs a tool that `{SEARCH_TOOL}` found."),
        schema,
        |_| async {},
    );
    call.flags.forwards = true;
    // A search's result is never cut, since half a definition is no use to a model.
    [search.read_only().max_result_bytes(usize::MAX), call]
}

async fn search(
    Search { query, limit }: Search,
    call: CallContext,
    ranking: Option<Ranking>,
) -> Result<Reply, ToolError> {
    let catalog = call.0.session.catalog().await?;
    let names = match ranking {
        Some(ranking) => ranking(catalog.clone(), query.clone())
            .await
            .map_err(warn_of)
            .ok(),
        None => None,
    };
    let ranked: Box<dyn Iterator<Item = (&Instance, ToolInfo)>> = match &names {
        Some(names) => Box::new(names.iter().filter_map(|name| catalog.tool_named(name))),
        None => Box::new(catalog.matches(&query)),
    };
    let mut seen = HashSet::new();
    // A tool for one host is listed there already.
    let found =
        ranked.filter(|(_, tool)| tool.is_for_any_host() && seen.insert(tool.name().to_owned()));

    let (mut tools, mut instructions) = (Vec::new(), Map::new());
    for (instance, tool) in found.take(limit.unwrap_or(DEFAULT_MATCHES)) {
        tools.push(describe(instance, &tool));
        instructions.extend(
            catalog
                .withheld_instructions(instance)
                .map(|text| (instance.key().to_owned(), text.into())),
        );
    }
    let mut result = json!({ "tools": tools });
    if !instructions.is_empty() {
        result["instructions"] = instructions.into();
    }
    if tools.is_empty() {
        let skills = code_list(catalog.offered_skills().map(Instance::key));
        result["hint"] =
            format!("No tool matches. Try other words for the task. The skills are: {skills}.")
                .into();
    }
    Reply::json(&result)
}

fn warn_of(error: ToolError) {
    tracing::warn!(
        error = error.in_full(),
        "the application's ranking failed, so tools are searched by their words"
    );
}

fn describe(instance: &Instance, tool: &ToolInfo) -> Value {
    let mut entry = json!({ "name": tool.name(), "skill": instance.key(), "description": tool.description(), "parameters": tool.schema() });
    if !tool.examples().is_empty() {
        entry["examples"] = tool
            .examples()
            .iter()
            .map(|example| example.arguments().clone())
            .collect();
    }
    entry
}

/// The tool and the arguments that a call of `call_tool` stands for. The arguments keep their text, for that tool to repair.
pub(super) fn resolve(
    catalog: &Catalog,
    caller: &ToolInfo,
    text: &str,
    policy: &ArgumentPolicy,
    options: &CallOptions,
) -> Result<(String, String), CallError> {
    let (name, arguments) = match take_apart(catalog, text, policy) {
        Some(halves) => halves,
        None => {
            let checked = caller
                .signature()
                .repair(text, policy, options.get().null_is_absent);
            let checked = checked.map_err(|faults| CallError::invalid(CALL_TOOL, faults))?;
            let arguments = checked
                .get("arguments")
                .map_or("{}".into(), Value::to_string);
            (
                checked["name"].as_str().unwrap_or_default().to_owned(),
                arguments,
            )
        }
    };
    let name = if policy.repair {
        bare_tool_name(&name)
    } else {
        &name
    };
    let problem = match catalog.tool_named(name) {
        _ if [SEARCH_TOOL, PAGE_TOOL].contains(&name) => return Ok((name.to_owned(), arguments)),
        Some((_, tool)) if tool.is_for_any_host() => return Ok((name.to_owned(), arguments)),
        Some(_) => format!(
            "`{name}` cannot be run through `{CALL_TOOL}`. If it is among your tools, call it directly."
        ),
        None => {
            let known = catalog
                .offered_skills()
                .flat_map(|one| catalog.tools_of(one))
                .collect::<Vec<_>>();
            let guess = nearest(name, known.iter().map(ToolInfo::name))
                .map(|guess| format!(" Did you mean `{guess}`?"));
            format!(
                "There is no tool `{}`.{} Find tools with `{SEARCH_TOOL}`.",
                echo(name),
                guess.unwrap_or_default()
            )
        }
    };
    // The kind is not `Unknown`, since `call_tool` is known, and a host may keep that kind of error from its model.
    Err(CallError::new(CallErrorKind::InvalidArguments, problem).in_callers_words())
}

/// Reads a call whose meaning is plain. Models misname the two keys, and put a tool's arguments beside its name.
fn take_apart(catalog: &Catalog, text: &str, policy: &ArgumentPolicy) -> Option<(String, String)> {
    if text.len() > policy.max_bytes {
        return None;
    }
    let mut fields: BTreeMap<String, Box<RawValue>> = match serde_json::from_str(text) {
        Ok(fields) => fields,
        Err(_) if policy.repair => serde_json::from_str(&meant_object_text(text)?).ok()?,
        Err(_) => return None,
    };
    let text_at = |key: &'static str| {
        Some((
            key,
            serde_json::from_str::<String>(fields.get(key)?.get()).ok()?,
        ))
    };
    let others = OTHER_NAME_KEYS.into_iter().filter(|_| policy.repair);
    let mut names: Vec<_> = ["name"]
        .into_iter()
        .chain(others)
        .filter_map(text_at)
        .collect();
    if names.len() > 1 {
        // The others are the tool's own parameters.
        names.retain(|(_, name)| catalog.tool_named(name).is_some());
    }
    let [(name_key, name)] = <[_; 1]>::try_from(names).ok()?;
    fields.remove(name_key);
    if policy.repair && fields.contains_key("arguments") {
        // A search gives it with each tool.
        fields.remove("skill");
    }
    let is_wrapper = |key: &str, value: &RawValue| {
        key == "arguments"
            || (policy.repair
                && OTHER_ARGUMENT_KEYS.contains(&key)
                && value.get().trim_start_matches('"').starts_with('{'))
    };
    let arguments = match Vec::from_iter(&fields)[..] {
        [] => "{}".to_owned(),
        [(key, value)] if is_wrapper(key, value) => value.get().to_owned(),
        _ if policy.repair && !fields.contains_key("arguments") => {
            serde_json::to_string(&fields).ok()?
        }
        _ => return None,
    };
    Some((
        name,
        if arguments == "null" {
            "{}".to_owned()
        } else {
            arguments
        },
    ))
}
