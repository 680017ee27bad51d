//! `check --against`: the changes since a saved `schema` output that would break its callers.

use std::path::Path;

use serde_json::{Map, Value};

use super::dialects::{self, Dialect};
use crate::schema::{LOWER_BOUNDS, UPPER_BOUNDS};
use crate::{Catalog, file};

const MAX_BYTES: usize = 16 << 20;

pub(super) fn breaks(
    path: &Path,
    catalog: &Catalog,
    dialect: Option<&Dialect>,
) -> Result<Vec<String>, String> {
    let not_saved = |why: String| {
        format!(
            "{}: {why}; save it with the `schema` command",
            path.display()
        )
    };
    let saved: Vec<Value> = serde_json::from_str(&file::read_text(path, MAX_BYTES)?)
        .map_err(|error| not_saved(error.to_string()))?;
    let saved = definitions(&saved);
    if saved.iter().any(|tool| name_of(tool).is_none()) {
        return Err(not_saved(
            "this is not a list of tool definitions".to_owned(),
        ));
    }
    let Some(first) = saved.first() else {
        return Ok(Vec::new());
    };
    let dialect = dialect
        .or_else(|| dialects::named(dialect_of(first)))
        .or_else(|| dialects::all().next());
    let dialect = dialect.ok_or("this program has no dialect")?;
    let current = dialects::definitions(dialect, catalog).map_err(|error| error.to_string())?;
    let current = definitions(&current);

    let mut breaks = Vec::new();
    for old in saved {
        let name = name_of(old).unwrap_or_default();
        let Some(new) = current.iter().find(|new| name_of(new) == Some(name)) else {
            breaks.push(format!("the tool `{name}` is gone"));
            continue;
        };
        let arguments = Comparison::run(input_of(old), input_of(new), false);
        breaks.extend(
            arguments
                .into_iter()
                .map(|(path, change)| format!("`{name}`, {}: {change}", place("parameter", &path))),
        );
        // What a tool returns may only narrow: every new result must be one that the old schema allowed.
        match (old.get("outputSchema"), new.get("outputSchema")) {
            (Some(old), Some(new)) => breaks.extend(
                Comparison::run(new, old, true)
                    .into_iter()
                    .map(|(path, _)| {
                        format!(
                            "`{name}`, {}: it is gone or can be more than it was",
                            place("result field", &path)
                        )
                    }),
            ),
            (Some(_), None) => breaks.push(format!("`{name}` has lost its output schema")),
            (None, _) => {}
        }
    }
    Ok(breaks)
}

fn place(noun: &str, path: &str) -> String {
    if path.is_empty() {
        "as a whole".to_owned()
    } else {
        format!("{noun} `{path}`")
    }
}

/// Each tool's own object, out of the wrappers that some hosts put around it.
fn definitions(entries: &[Value]) -> Vec<&Value> {
    let unwrapped = entries.iter().flat_map(|entry| {
        entry["functionDeclarations"]
            .as_array()
            .map_or(std::slice::from_ref(entry), Vec::as_slice)
    });
    unwrapped.collect()
}

fn name_of(tool: &Value) -> Option<&str> {
    tool["name"]
        .as_str()
        .or(tool["function"].as_str())
        .or(tool["function"]["name"].as_str())
}

fn input_of(tool: &Value) -> &Value {
    let keys = [
        "inputSchema",
        "input_schema",
        "parameters",
        "parametersJsonSchema",
    ];
    keys.into_iter()
        .find_map(|key| tool.get(key))
        .unwrap_or(&tool["function"]["parameters"])
}

fn dialect_of(tool: &Value) -> &'static str {
    let is_strict = tool["strict"] == true || tool["function"]["strict"] == true;
    match (tool.get("function"), is_strict) {
        (Some(Value::String(_)), _) => "swaig",
        (Some(_), true) => "openai-strict",
        (Some(_), false) => "openai",
        _ if tool.get("inputSchema").is_some() => "mcp",
        (_, true) if tool.get("input_schema").is_some() => "anthropic-strict",
        _ if tool.get("input_schema").is_some() => "anthropic",
        _ if tool.get("type").is_some() => "openai-responses",
        _ => "gemini",
    }
}

/// Finds where `new` refuses a value that `old` accepts.
struct Comparison<'a> {
    roots: [&'a Value; 2],
    /// Whether `new` ignores keys that it does not know, as the reader of a result does.
    is_open: bool,
    /// The pairs of recursive schemas that are being compared further up.
    entered: Vec<[*const Value; 2]>,
    found: Vec<(String, String)>,
}

impl<'a> Comparison<'a> {
    fn run(old: &'a Value, new: &'a Value, is_open: bool) -> Vec<(String, String)> {
        let mut comparison = Self {
            roots: [old, new],
            is_open,
            entered: Vec::new(),
            found: Vec::new(),
        };
        comparison.node(old, new, "");
        comparison.found
    }

    fn note(&mut self, path: &str, change: impl Into<String>) {
        self.found.push((path.to_owned(), change.into()));
    }

    fn node(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let followed = |node: &'a Value, root: &'a Value| {
            node["$ref"]
                .as_str()
                .and_then(|to| root.pointer(to.strip_prefix('#')?))
                .unwrap_or(node)
        };
        let (old, new) = (followed(old, self.roots[0]), followed(new, self.roots[1]));
        if self.entered.contains(&[old, new].map(std::ptr::from_ref)) {
            return;
        }
        self.entered.push([old, new].map(std::ptr::from_ref));
        let forms = |node: &'a Value| node["anyOf"].as_array().or(node["oneOf"].as_array());
        match (forms(old), forms(new)) {
            (Some(olds), _) => olds.iter().for_each(|old| self.node(old, new, path)),
            (None, Some(news)) => self.any_form(old, news, path),
            (None, None) => self.plain(old, new, path),
        }
        self.entered.pop();
    }

    /// Reports the form that comes nearest, unless one takes all that `old` did.
    fn any_form(&mut self, old: &'a Value, forms: &'a [Value], path: &str) {
        let before = std::mem::take(&mut self.found);
        let attempts = forms
            .iter()
            .filter(|form| keeps_type(old, form))
            .map(|form| {
                self.node(old, form, path);
                std::mem::take(&mut self.found)
            });
        let nearest = attempts.min_by_key(Vec::len);
        self.found = before;
        self.found.extend(nearest.unwrap_or_else(|| {
            vec![(
                path.to_owned(),
                format!("it does not take {} any more", old["type"]),
            )]
        }));
    }

    fn plain(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        if !keeps_type(old, new) {
            return self.note(
                path,
                format!("its type went from {} to {}", old["type"], new["type"]),
            );
        }
        if let Some(choices) = new["enum"].as_array() {
            match old["enum"]
                .as_array()
                .map(|olds| olds.iter().find(|old| !choices.contains(old)))
            {
                Some(Some(lost)) => self.note(path, format!("the value {lost} is gone")),
                Some(None) => {}
                None => self.note(path, "it is now limited to a list of values"),
            }
        }
        for (keyword, limit) in new.as_object().into_iter().flatten() {
            let was = old[keyword].as_f64();
            let is_tighter = match keyword.as_str() {
                lower if LOWER_BOUNDS.contains(&lower) => was.is_none() || limit.as_f64() > was,
                upper if UPPER_BOUNDS.contains(&upper) => was.is_none() || limit.as_f64() < was,
                "pattern" | "format" | "multipleOf" | "uniqueItems" => old[keyword] != *limit,
                _ => false,
            };
            if is_tighter {
                self.note(
                    path,
                    format!("`{keyword}` went from {} to {limit}", old[keyword]),
                );
            }
        }
        for keyword in ["items", "additionalProperties"]
            .into_iter()
            .filter(|keyword| old[keyword].is_object() && new[keyword].is_object())
        {
            self.node(&old[keyword], &new[keyword], &format!("{path}[]"));
        }
        self.properties(old, new, path);
    }

    fn properties(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let inner = |name: &str| {
            if path.is_empty() {
                name.to_owned()
            } else {
                format!("{path}.{name}")
            }
        };
        for (name, property) in old["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::iter)
        {
            match new["properties"].get(name) {
                Some(successor) => self.node(property, successor, &inner(name)),
                None if self.is_open => {}
                None => self.note(&inner(name), "it is gone"),
            }
        }
        let required = |node: &'a Value| {
            node["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        for name in required(new).filter(|name| !required(old).any(|known| known == *name)) {
            self.note(&inner(name), "it is now required");
        }
    }
}

fn keeps_type(old: &Value, new: &Value) -> bool {
    new["type"].is_null()
        || old["type"] == new["type"]
        || old["type"] == "integer" && new["type"] == "number"
}
