//! The changes between two snapshots that would break a caller or an operator.

use std::collections::BTreeMap;

use super::schemas::{input_breaks, output_breaks};
use super::snapshot::{Member, Needs, Snapshot};

/// A client may have been set to trust a tool because of these.
const MUST_STAY: [&str; 3] = ["read_only", "idempotent", "ui"];
/// A client must do more for these, and may be unable to.
const MUST_NOT_COME: [&str; 5] = ["destructive", "approval", "asks", "task", "ui_only"];

pub(super) fn between(old: &Snapshot, new: &Snapshot) -> Vec<String> {
    let mut breaks = Vec::new();
    for (kind, olds, news) in [
        ("tool", &old.tools, &new.tools),
        ("prompt", &old.prompts, &new.prompts),
        ("resource", &old.resources, &new.resources),
    ] {
        for (name, was) in olds {
            let subject = format!("the {kind} `{name}`");
            match (news.get(name), new.not_covered.get(&was.skill)) {
                (Some(is), _) => breaks.extend(of_member(&subject, was, is)),
                (None, Some(why)) => breaks.push(format!(
                    "{subject} cannot be checked: its skill is not covered, since {why}"
                )),
                (None, None) => breaks.push(format!("{subject} is gone")),
            }
        }
    }
    let nothing = Needs::default();
    for (name, is) in &new.skills {
        breaks.extend(of_needs(
            &format!("the skill `{name}`"),
            old.skills.get(name).unwrap_or(&nothing),
            is,
        ));
    }
    breaks.extend(
        old.skills
            .keys()
            .filter(|name| !new.skills.contains_key(*name))
            .map(|name| format!("the skill `{name}` is gone")),
    );
    breaks
}

fn of_member(subject: &str, old: &Member, new: &Member) -> Vec<String> {
    let mut breaks = input_breaks(subject, "parameter", &old.input, &new.input, &new.aliases);
    breaks.extend(output_breaks(
        subject,
        old.output.as_ref(),
        new.output.as_ref(),
    ));
    let is_taken = |key: &&String| {
        new.aliases.contains_key(*key) || new.input["properties"].get(key).is_some()
    };
    breaks.extend(
        old.aliases
            .keys()
            .filter(|alias| !is_taken(alias))
            .map(|alias| format!("{subject} has lost the alias `{alias}`")),
    );
    // A higher level locks callers out, and a lower one lets in those whom an operator counts on keeping out.
    if old.access != new.access {
        breaks.push(format!(
            "{subject} was for `{}`, and is now for `{}`",
            old.access, new.access
        ));
    }
    if let Some(mime) = old.mime.as_ref().filter(|_| old.mime != new.mime) {
        breaks.push(format!("{subject} is no longer {mime}"));
    }
    let lost = old
        .traits
        .difference(&new.traits)
        .filter(|name| MUST_STAY.contains(&name.as_str()) || *name == "approval");
    breaks.extend(lost.map(|name| format!("{subject} has lost `{name}`")));
    let gained = new
        .traits
        .difference(&old.traits)
        .filter(|name| MUST_NOT_COME.contains(&name.as_str()));
    breaks.extend(gained.map(|name| format!("{subject} has gained `{name}`")));
    breaks
}

fn of_needs(subject: &str, old: &Needs, new: &Needs) -> Vec<String> {
    let nothing = serde_json::json!({ "type": "object" });
    let settings = if old.settings.is_null() {
        &nothing
    } else {
        &old.settings
    };
    let mut breaks = input_breaks(
        subject,
        "setting",
        settings,
        &new.settings,
        &BTreeMap::new(),
    );
    let unread = old
        .setting_variables
        .iter()
        .filter(|(setting, variable)| new.setting_variables.get(*setting) != Some(variable));
    breaks.extend(unread.map(|(setting, variable)| {
        format!("{subject} no longer reads `{setting}` from {variable}")
    }));
    breaks.extend(
        new.variables
            .difference(&old.variables)
            .map(|name| format!("{subject} now needs the variable {name}")),
    );
    breaks.extend(
        new.programs
            .difference(&old.programs)
            .map(|name| format!("{subject} now needs the program `{name}`")),
    );
    breaks
}
