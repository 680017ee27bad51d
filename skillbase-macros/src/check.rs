//! The mistakes that lie between members rather than in one.

use syn::LitStr;

use crate::errors::Errors;
use crate::model::{Function, Members};

/// Reports each repeated name or role, and drops the later member so that nothing else follows from it.
pub(crate) fn members(members: &mut Members, errors: &mut Errors) {
    for (role, all) in [
        ("tool", &mut members.tools),
        ("resource", &mut members.resources),
        ("prompt", &mut members.prompts),
    ] {
        drop_repeats(
            all,
            errors,
            |one| (&one.function, folded(&one.name)),
            |one, first, errors| {
                let message = format!(
                    "the {role} name `{}` is taken by `{}`; {RENAME}",
                    one.name.value(),
                    first.function.ident
                );
                errors.report(&one.name, message);
            },
        );
    }
    for (role, functions) in [
        ("setup", &mut members.setups),
        ("register", &mut members.registers),
        ("cleanup", &mut members.cleanups),
    ] {
        drop_repeats(
            functions,
            errors,
            |function| (function, String::new()),
            |function, first, errors| {
                let message = format!(
                    "a skill has one `#[{role}]`, and `{}` is it; call this function from there",
                    first.ident
                );
                errors.report(&function.ident, message);
            },
        );
    }
}

/// Reports a skill that offers nothing, although it has a method that may have been meant as a tool.
pub(crate) fn offers_something(members: &Members, errors: &mut Errors) {
    let is_empty = [&members.tools, &members.resources, &members.prompts]
        .iter()
        .all(|all| all.is_empty());
    if let Some(method) = &members.first_unmarked
        && is_empty
        && members.registers.is_empty()
        && errors.count() == 0
    {
        let message = format!(
            "this block offers nothing, since `{method}` is not marked; put `#[tool]` on it, or `#[tool(all)]` on the block for \
             each `pub` method, or `#[tool(skip)]` on it if it is no tool"
        );
        errors.report(method, message);
    }
}

const RENAME: &str = "give one another `name` (`_` and `-` count as equal)";

/// Reports each of `names` that repeats an earlier one.
pub(crate) fn distinct<'a>(
    what: &str,
    names: impl Iterator<Item = &'a LitStr>,
    errors: &mut Errors,
) {
    let mut seen = std::collections::HashSet::new();
    for name in names.filter(|name| !seen.insert(folded(name))) {
        errors.report(
            name,
            format!("two {what} are named `{}`; {RENAME}", name.value()),
        );
    }
}

pub(crate) fn folded(name: &LitStr) -> String {
    name.value().replace('-', "_")
}

fn drop_repeats<T>(
    all: &mut Vec<T>,
    errors: &mut Errors,
    identify: impl Fn(&T) -> (&Function, String),
    report: impl Fn(&T, &T, &mut Errors),
) {
    // Members under different `cfg`s may be alternatives. If both exist after all, the compiler says so.
    let conditions = |function: &Function| {
        function
            .cfgs
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
    };
    let mut seen = std::collections::HashMap::new();
    let mut kept = Vec::new();
    for member in std::mem::take(all) {
        let (function, name) = identify(&member);
        match *seen
            .entry((conditions(function), name))
            .or_insert(kept.len())
        {
            first if first < kept.len() => report(&member, &kept[first], errors),
            _ => kept.push(member),
        }
    }
    *all = kept;
}
