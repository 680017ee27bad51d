//! A `#[resource]`, and the variables of its URI.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr, Meta};

use super::docs::Docs;
use super::keys::{Keys, Known};
use super::signature::Role;
use super::tool::{self, Source};
use super::unknown_key::nearest;
use super::validate;
use crate::errors::Errors;
use crate::model::{Function, Setting, Tool};

pub(super) const KEYS: Known = &[
    ("name", "name = \"style-guide\""),
    ("description", "description = \"What it holds.\""),
    ("mime", "mime = \"text/markdown\""),
    ("uri", "uri = \"table://{name}/rows\""),
    ("title", "title = \"Style guide\""),
    ("icon", "icon = \"https://example.com/icon.png\""),
    ("access", "access = \"admin\""),
    ("timeout", "timeout = \"5s\""),
    ("inline", "inline"),
    ("blocking", "blocking"),
];
/// Those of them that a constant has a use for.
const OF_CONSTANTS: Known = KEYS.split_at(7).0;

/// A URI and its variables.
type Uri = (LitStr, Vec<String>);

pub(super) fn of_function(source: Source<'_>, errors: &mut Errors) -> Option<Tool> {
    let before = errors.count();
    let mut keys = Keys::of(source.meta, KEYS, errors);
    let (name, uri, outer_settings) = read_own_keys(&mut keys, &source.signature.ident);
    let tool = tool::callable(Role::Resource, source, keys, Some(name))?;
    if errors.count() == before {
        check_variables(uri.as_ref(), &tool.function, errors);
    }
    Some(Tool {
        outer_settings,
        ..tool
    })
}

pub(super) fn of_constant(
    meta: &Meta,
    attrs: &[Attribute],
    function: Function,
    errors: &mut Errors,
) -> Option<Tool> {
    let mut keys = Keys::of([meta], OF_CONSTANTS, errors);
    let (name, uri, mut outer_settings) = read_own_keys(&mut keys, &function.ident);
    outer_settings.push(Setting::Call("constant", Vec::new()));
    keys.set_text("title", validate::not_blank);
    keys.set_text("icon", validate::icon);
    keys.set_access_and_phrases();
    if let Some((uri, _)) = uri.filter(|(_, variables)| !variables.is_empty()) {
        keys.errors.report(
            uri,
            "a constant cannot depend on a variable; make it a function with that parameter",
        );
    }
    let description = tool::description(
        Role::Resource,
        &mut keys,
        &function.ident,
        Docs::new(attrs).description(),
    )?;
    Some(Tool {
        function,
        name,
        description,
        settings: keys.settings,
        outer_settings,
    })
}

fn read_own_keys(keys: &mut Keys<'_>, ident: &Ident) -> (LitStr, Option<Uri>, Vec<Setting>) {
    let name = keys.text("name", validate::resource_name);
    let name = name
        .unwrap_or_else(|| LitStr::new(&ident.unraw().to_string().to_lowercase(), ident.span()));
    keys.set_text("mime", validate::mime);
    let uri = keys.parsed("uri", variables);
    keys.set("uri", uri.as_ref().map(|(uri, _)| uri.to_token_stream()));
    (name, uri, std::mem::take(&mut keys.settings))
}

fn variables(uri: &str) -> Result<Vec<String>, String> {
    let has_scheme = uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    });
    if !has_scheme || uri.contains(char::is_whitespace) {
        return Err("a URI starts with a scheme and has no spaces; write one like `uri = \"table://{name}/rows\"`".to_owned());
    }
    let unsupported = || {
        "write each variable as `{name}`, as `{+name}` if it may have slashes, or last as `{?a,b}` for a query".to_owned()
    };
    let mut found: Vec<String> = Vec::new();
    let mut rest = uri;
    while let Some(at) = rest.find(['{', '}']) {
        let (inside, after) = rest[at..]
            .strip_prefix('{')
            .and_then(|inside| inside.split_once('}'))
            .ok_or_else(unsupported)?;
        let names: Vec<&str> = match inside.strip_prefix('?') {
            Some(names) if after.is_empty() => names.split(',').collect(),
            _ => vec![inside.strip_prefix('+').unwrap_or(inside)],
        };
        for name in names {
            let name = name.strip_suffix('*').unwrap_or(name);
            validate::identifier("variable", name).map_err(|_| unsupported())?;
            if found.iter().any(|known| known == name) {
                return Err(format!(
                    "`{name}` is a variable of this URI twice; keep one"
                ));
            }
            found.push(name.to_owned());
        }
        rest = after;
    }
    Ok(found)
}

/// A misspelt variable also leaves its parameter unfilled, which is not reported a second time.
fn check_variables(uri: Option<&Uri>, function: &Function, errors: &mut Errors) {
    if function.params().any(|param| param.is_flattened) {
        return;
    }
    let variables = uri.map_or(&[][..], |(_, variables)| variables);
    let unfilled: Vec<&LitStr> = function
        .params()
        .map(|param| &param.name)
        .filter(|name| !variables.contains(&name.value()))
        .collect();
    let stray = variables.iter().find(|variable| {
        !function
            .params()
            .any(|param| param.name.value() == **variable)
    });
    if let (Some((uri, _)), Some(stray)) = (uri, stray) {
        let fix = match nearest(
            stray,
            &unfilled.iter().map(|name| name.value()).collect::<Vec<_>>(),
        ) {
            Some(near) => format!("did you mean `{{{near}}}`?"),
            None => format!("add the parameter `{stray}: &str`"),
        };
        return errors.report(
            uri,
            format!(
                "`{{{stray}}}` is not a parameter of `{}`; {fix}",
                function.ident
            ),
        );
    }
    for name in unfilled {
        let message = format!(
            "a resource's parameters come from its URI; put `{{{}}}` in its `uri`, mark this `#[inject]`, or make the function a `#[tool]`",
            name.value()
        );
        errors.report(name, message);
    }
}
