//! A `#[tool]` or a `#[prompt]`, and what a `#[resource]` function shares with them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, FnArg, Ident, LitStr, Meta, MetaNameValue, Pat, Signature, Token};

use super::attributes::Helper;
use super::block::Descriptions;
use super::docs::{Argument, Docs};
use super::keys::{Entry, Keys, Known};
use super::param::{self, Surroundings};
use super::signature::Role;
use super::{Block, example, question, signature, types, validate};
use crate::check;
use crate::errors::Errors;
use crate::model::{Function, Prose, Setting, Tool};

pub(super) const KEYS: Known = &[
    ("name", "name = \"get_weather\""),
    ("description", "description = \"What it does.\""),
    ("title", "title = \"Weather\""),
    ("icon", "icon = \"https://example.com/icon.png\""),
    ("access", "access = \"admin\""),
    ("grants", "grants = \"admin\""),
    ("phrases", "phrases(en = [\"what is the weather\"])"),
    ("approval", "approval = \"Drop {table}?\""),
    ("asks", "asks"),
    ("task", "task"),
    ("rate_limit", "rate_limit = \"3/min\""),
    ("timeout", "timeout = \"5s\""),
    ("inline", "inline"),
    ("blocking", "blocking"),
    ("undocumented_params", "undocumented_params"),
    ("read_only", "read_only"),
    ("destructive", "destructive"),
    ("idempotent", "idempotent"),
    ("open_world", "open_world"),
    ("pinned", "pinned"),
    ("max_result_bytes", "max_result_bytes = 40_000"),
    ("output", "output = Forecast"),
    ("ui", "ui = \"chart.html\""),
    ("ui_connect", "ui_connect = [\"https://api.example.com\"]"),
    ("ui_load", "ui_load = [\"https://cdn.example.com\"]"),
    ("ui_frame", "ui_frame = [\"https://maps.example.com\"]"),
    ("ui_only", "ui_only"),
    ("meta", "meta(mcp = json!({ \"key\": true }))"),
    ("skip", "skip"),
];
/// The hosts of skillbase that read `meta`.
const HOSTS: [&str; 5] = ["mcp", "swaig", "openai", "anthropic", "gemini"];

pub(super) const PROMPT_KEYS: Known = &[
    ("name", "name = \"review\""),
    ("description", "description = \"What it asks for.\""),
    ("title", "title = \"Review a file\""),
    ("icon", "icon = \"https://example.com/icon.png\""),
    ("access", "access = \"admin\""),
    ("timeout", "timeout = \"5s\""),
    ("inline", "inline"),
    ("blocking", "blocking"),
    ("undocumented_params", "undocumented_params"),
];

/// A function with what is written on and around it.
pub(super) struct Source<'a> {
    pub(super) meta: Option<&'a Meta>,
    pub(super) attrs: &'a [Attribute],
    pub(super) signature: &'a Signature,
    /// Whether its body seems to ask a question.
    pub(super) asks: bool,
    pub(super) cfgs: Vec<TokenStream>,
    pub(super) block: &'a Block,
    pub(super) examples: Vec<Helper>,
    /// For a function that is a whole skill, the skill's description.
    pub(super) description: Option<Prose>,
}

pub(super) fn tool(source: Source<'_>, errors: &mut Errors) -> Option<Tool> {
    let mut keys = Keys::of(source.meta, KEYS, errors);
    let name = param::name(&mut keys, "tool", &source.signature.ident);
    callable(Role::Tool, source, keys, name)
}

pub(super) fn prompt(source: Source<'_>, errors: &mut Errors) -> Option<Tool> {
    let mut keys = Keys::of(source.meta, PROMPT_KEYS, errors);
    let name = param::name(&mut keys, "prompt", &source.signature.ident);
    callable(Role::Prompt, source, keys, name)
}

/// The `description` key, or else what the comments say.
pub(super) fn description(
    role: Role,
    keys: &mut Keys<'_>,
    ident: &Ident,
    from_docs: Option<Prose>,
) -> Option<Prose> {
    let description = keys.prose_or("description", from_docs);
    if description.is_none() && !keys.has_parse_error {
        let what = match role {
            Role::Resource => "holds",
            Role::Prompt => "asks for",
            _ => "does",
        };
        let message = format!(
            "the {role} `{ident}` has no description; put a `///` comment on it that says what it {what}"
        );
        keys.errors.report(ident, message);
    }
    description
}

/// Reads those of a tool's keys that `keys` knows, and the function's parameters.
pub(super) fn callable(
    role: Role,
    source: Source<'_>,
    mut keys: Keys<'_>,
    name: Option<LitStr>,
) -> Option<Tool> {
    let Source { signature, .. } = source;
    let docs = Docs::new(source.attrs);
    let description = description(
        role,
        &mut keys,
        &signature.ident,
        docs.description().or(source.description),
    );
    read_settings(role, &mut keys, signature);
    keys.set_prose("deprecated", deprecation(source.attrs));
    if role == Role::Tool
        && name
            .as_ref()
            .is_some_and(|name| signature.ident.unraw() != name.value())
    {
        keys.set("method", Some(signature.ident.unraw().to_string()));
    }
    let approval = read_approval(&mut keys);
    let says_it_asks = keys.get("asks").is_some();
    // Hosts have no place for the description of a URI's variable.
    let is_waived = keys.flag("undocumented_params").is_some()
        || role == Role::Resource
        || keys.has_parse_error;
    let (mut settings, errors) = (keys.settings, keys.errors);
    let before = errors.count();

    let listed = docs.arguments();
    // An entry with a misspelt name would otherwise also be reported as a parameter without a description.
    let strays = stray_entries(&listed, signature);
    let around = Surroundings {
        docs: &docs,
        listed: &listed,
        descriptions: if is_waived || !strays.is_empty() {
            Descriptions::Waived
        } else {
            source.block.descriptions
        },
        generics: &signature.generics,
    };
    let function = signature::function(
        role,
        signature,
        source.cfgs,
        errors,
        |input, metas, errors| param::input(input, metas, &around, errors),
    )?;
    report_strays(&strays, &function, errors);
    check::distinct(
        "parameters",
        function
            .params()
            .map(|param| &param.name)
            .chain(function.params().flat_map(|param| &param.aliases)),
        errors,
    );
    check_role(role, &function, errors);
    let has_context = function
        .services()
        .any(|ty| types::is_named(ty, "CallContext"));
    if source.asks && has_context && !says_it_asks {
        settings.push(Setting::Call("asks", Vec::new()));
    }
    // A faulty parameter is left out, and an example or a question that has it would be reported too.
    if errors.count() == before {
        for message in function
            .questions()
            .map(|question| &question.message)
            .chain(&approval)
        {
            question::check_wording(message, &function, errors);
        }
        for Helper { meta, .. } in &source.examples {
            settings.extend(example::example(
                meta,
                &function,
                &source.block.krate,
                errors,
            ));
        }
    }
    Some(Tool {
        function,
        name: name?,
        description: description?,
        settings,
        outer_settings: Vec::new(),
    })
}

/// The note of a `#[deprecated]`, which is empty if it has none.
fn deprecation(attrs: &[Attribute]) -> Option<Prose> {
    let attr = attrs
        .iter()
        .find(|attr| attr.path().is_ident("deprecated"))?;
    let note = match &attr.meta {
        Meta::NameValue(pair) => Some(pair.value.clone()),
        _ => {
            let pairs =
                attr.parse_args_with(Punctuated::<MetaNameValue, Token![,]>::parse_terminated);
            pairs
                .into_iter()
                .flatten()
                .find(|pair| pair.path.is_ident("note"))
                .map(|pair| pair.value)
        }
    };
    Some(Prose::Comment(
        "description",
        note.map_or_else(|| "".to_token_stream(), |note| note.to_token_stream()),
    ))
}

fn check_role(role: Role, function: &Function, errors: &mut Errors) {
    if role == Role::Tool {
        for completer in function
            .params()
            .filter_map(|param| param.completer.as_ref())
        {
            errors.report(completer, "a model fills a tool's parameters, and only those of a prompt or a resource are completed; remove `complete`");
        }
    } else if function.output.is_none() {
        errors.report(
            &function.ident,
            format!("a {role} must return its content; add a return type, such as `-> String`"),
        );
    }
}

/// Reads `approval`, and gives its words if it has any.
fn read_approval(keys: &mut Keys<'_>) -> Option<Expr> {
    match keys.get("approval")? {
        Meta::NameValue(_) if keys.boolean("approval").is_none() => {
            let message = keys.prose("approval")?;
            keys.set("approval_message", Some(message));
            keys.expr("approval")
        }
        _ => {
            keys.set_flag("approval");
            None
        }
    }
}

fn read_settings(role: Role, keys: &mut Keys<'_>, signature: &Signature) {
    keys.set_text("title", validate::not_blank);
    keys.set_text("icon", validate::icon);
    keys.set_access_and_phrases();
    keys.set_level("grants");
    for flag in ["asks", "idempotent", "open_world", "pinned"] {
        keys.set_flag(flag);
    }
    if let (Some(_), Some(destructive)) = (keys.set_flag("read_only"), keys.set_flag("destructive"))
    {
        keys.errors.report(
            destructive,
            "a `read_only` tool cannot be `destructive`; remove one",
        );
    }
    // MCP takes these two hints as true unless it is told otherwise.
    for (key, denial) in [
        ("destructive", "not_destructive"),
        ("open_world", "closed_world"),
    ] {
        if keys.boolean(key) == Some(false) {
            keys.settings.push(Setting::Call(denial, Vec::new()));
        }
    }
    if let Some((_, (calls, seconds))) = keys.parsed("rate_limit", validate::rate) {
        let period = quote!(::core::time::Duration::from_secs(#seconds));
        keys.settings
            .push(Setting::Call("rate_limit", vec![quote!(#calls), period]));
    }
    let output = keys.ty("output");
    keys.settings.extend(output.map(Setting::Output));
    let max_result_bytes = keys.expr("max_result_bytes");
    keys.set("max_result_bytes", max_result_bytes);
    read_ui(keys);
    read_where_it_runs(role, keys, signature);
    for Entry {
        name: host,
        is_quoted,
        value,
    } in keys.entries("meta")
    {
        if !is_quoted && !HOSTS.contains(&&*host.value()) {
            let message = format!(
                "no host reads `{0}`; write `swaig` for SignalWire, `mcp`, `openai`, `anthropic` or `gemini`, or `\"{0}\"` in quotes for a host of your own",
                host.value()
            );
            keys.errors.report(&host, message);
        }
        keys.settings.push(Setting::Call(
            "meta",
            vec![host.to_token_stream(), value.to_token_stream()],
        ));
    }
}

fn read_ui(keys: &mut Keys<'_>) {
    let file = keys.text("ui", validate::page_file);
    keys.set(
        "ui",
        file.map(|file| quote_spanned!(file.span()=> ::core::include_str!(#file))),
    );
    keys.set_flag("ui_only");
    for key in ["ui_connect", "ui_load", "ui_frame"] {
        keys.set_texts(key, validate::origin);
        if let (Some(policy), None) = (keys.get(key).cloned(), keys.get("ui")) {
            keys.errors.report(policy, format!("`{key}` is for a tool with a page; add `ui = \"page.html\"`, or move it to the tool that has that"));
        }
    }
}

/// A function that is not `async` gets a thread of its own, unless it is `inline`.
fn read_where_it_runs(role: Role, keys: &mut Keys<'_>, signature: &Signature) {
    let is_async = signature::is_async(signature);
    let (inline, blocking) = (keys.flag("inline"), keys.flag("blocking"));
    let timeout = keys.parsed("timeout", validate::duration);
    if let Some(task) = keys.flag("task") {
        keys.settings.push(Setting::Task(task.span()));
        if let Some(key) = &inline {
            keys.errors.report(
                key,
                "an `inline` tool never waits, so it cannot be a `task`; remove one",
            );
        } else if let Some(key) = keys.get("grants").cloned() {
            keys.errors.report(key, "a `task` cannot change its caller's access level; move `grants` and `set_access` to a tool of their own");
        }
    }
    if !is_async && inline.is_none() {
        keys.settings.push(Setting::Call("blocking", Vec::new()));
    }
    let mistake = match (is_async, inline, blocking) {
        (true, _, Some(key)) => Some((
            key,
            format!(
                "`blocking` is for a sync {role}; remove it, or remove `async` if the body blocks"
            ),
        )),
        (true, Some(key), _) => Some((
            key,
            format!("`inline` is for a sync {role}, and an `async` one runs so already; remove it"),
        )),
        (false, Some(key), Some(_)) => Some((
            key,
            format!("a {role} cannot be both `inline` and `blocking`; remove one"),
        )),
        (false, Some(key), _) if timeout.is_some() => Some((
            key,
            format!("an `inline` {role} cannot be stopped, so it takes no `timeout`; remove one"),
        )),
        _ => None,
    };
    if let Some((key, message)) = mistake {
        keys.errors.report(key, message);
    }
    keys.settings
        .extend(timeout.map(|(_, millis)| Setting::Timeout { millis }));
}

/// The entries of `# Arguments` that name no identifier of the signature.
fn stray_entries<'a>(listed: &'a [Argument], signature: &Signature) -> Vec<&'a Argument> {
    let is_named = |input: &FnArg, name: &str| match input {
        FnArg::Typed(input) => match &*input.pat {
            Pat::Ident(pattern) => {
                pattern.ident.unraw() == name
                    || input.attrs.iter().any(|attr| {
                        attr.to_token_stream()
                            .to_string()
                            .contains(&format!("name = \"{name}\""))
                    })
            }
            _ => true,
        },
        FnArg::Receiver(_) => name == "self",
    };
    listed
        .iter()
        .filter(|entry| {
            !signature
                .inputs
                .iter()
                .any(|input| is_named(input, &entry.name))
        })
        .collect()
}

fn report_strays(strays: &[&Argument], function: &Function, errors: &mut Errors) {
    let names: Vec<String> = function
        .params()
        .map(|param| format!("`{}`", param.name.value()))
        .collect();
    let fix = if names.is_empty() {
        "remove the entry".to_owned()
    } else {
        format!("remove the entry, or name one of {}", names.join(", "))
    };
    for stray in strays {
        errors.report(
            &stray.attr,
            format!(
                "`{}` has no parameter `{}`; {fix}",
                function.ident, stray.name
            ),
        );
    }
}
