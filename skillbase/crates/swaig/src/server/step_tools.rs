//! Keeps the lists of tools in steps true: a question can be answered, and a raised access level opens no tool that they forbid.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use skillbase::hosting::{CANCEL_TOOL, CHECK_TOOL};

use super::document::{HANGUP_HOOK, START_HOOK};
use super::step_rules::items;
use super::vocabulary::ANSWER_FUNCTION;

/// The parameter of a webhook's URL that names the only tools which its reply may switch on.
pub(super) const MAY_OPEN: &str = "__may_open";

/// The `functions` of each step that has them, and of each question that SignalWire gathers an answer to.
fn lists(ai: &mut Value) -> Vec<&mut Value> {
    let contexts = ai
        .pointer_mut("/prompt/contexts")
        .and_then(Value::as_object_mut);
    let steps = contexts
        .into_iter()
        .flat_map(|all| all.values_mut())
        .filter_map(|context| context.get_mut("steps")?.as_array_mut());
    let mut lists = Vec::new();
    for (key, value) in steps.flatten().filter_map(Value::as_object_mut).flatten() {
        if key == "functions" {
            lists.push(value);
        } else if let Some(questions) = value.get_mut("questions").and_then(Value::as_array_mut) {
            lists.extend(
                questions
                    .iter_mut()
                    .filter_map(|question| question.get_mut("functions")),
            );
        }
    }
    lists
}

/// A list of tools would switch off the functions through which their questions are answered and their tasks are followed.
pub(super) fn keep_own_functions(ai: &mut Value) {
    let is_declared = |name: &&str| {
        items(&ai["SWAIG"]["functions"])
            .iter()
            .any(|entry| entry["function"] == *name)
    };
    let own = Vec::from_iter(
        [ANSWER_FUNCTION, CHECK_TOOL, CANCEL_TOOL]
            .into_iter()
            .filter(is_declared)
            .map(Value::from),
    );
    for tools in lists(ai)
        .into_iter()
        .filter_map(Value::as_array_mut)
        .filter(|tools| !tools.is_empty())
    {
        let missing = Vec::from_iter(own.iter().filter(|name| !tools.contains(name)).cloned());
        tools.extend(missing);
    }
}

/// Puts into each webhook's URL that `is_ours` the tools that its function may switch on, if steps limit them.
///
/// No request says which step the call is in. But the function runs only under a list that has it, so it may switch on what
/// all such lists have. A step switches on its own tools as it begins.
pub(super) fn limit_toggles(ai: &mut Value, is_ours: impl Fn(&str) -> bool) {
    let lists = Vec::from_iter(lists(ai).into_iter().map(|list| items(list).to_vec()));
    let Some(swaig) = ai.get_mut("SWAIG").filter(|_| !lists.is_empty()) else {
        return;
    };
    let default_url = swaig["defaults"]["web_hook_url"].clone();
    for entry in swaig
        .get_mut("functions")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let url = entry.get("web_hook_url").unwrap_or(&default_url).as_str();
        let Some(url) = url.filter(|url| is_ours(url) && entry.get("data_map").is_none()) else {
            continue;
        };
        // No list can switch a hook off.
        let is_hook = entry["function"]
            .as_str()
            .is_some_and(|name| [START_HOOK, HANGUP_HOOK].contains(&name));
        let own = Vec::from_iter(
            lists
                .iter()
                .filter(|list| is_hook || list.contains(&entry["function"])),
        );
        if let Some(first) = own.first() {
            let common = first
                .iter()
                .filter(|tool| own.iter().all(|list| list.contains(tool)));
            let names = Vec::from_iter(common.filter_map(Value::as_str)).join(",");
            let mark = if url.contains('?') { '&' } else { '?' };
            entry["web_hook_url"] = format!(
                "{url}{mark}{MAY_OPEN}={}",
                utf8_percent_encode(&names, NON_ALPHANUMERIC)
            )
            .into();
        }
    }
}
