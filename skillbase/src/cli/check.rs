//! `check`: what is missing, what may surprise, and which tools fit which host.

use serde_json::Value;

use super::command::Check;
use super::cost::{self, Cost};
use super::dialects::{self, Dialect};
use super::output::{Failure, print};
use super::upgrade::{self, Snapshot};
use crate::hosting::text::code_list;
use crate::schema::rewrite;
use crate::{Access, Agent, Catalog, Instance, PromptInfo, ResourceInfo, SkillInfo, ToolInfo};

/// `offered` is the agent's catalog, or that of one caller's session. `needs` has what its skills need.
pub(super) fn check(
    agent: &Agent,
    offered: &Catalog,
    needs: Snapshot,
    options: &Check,
) -> Result<(), Failure> {
    let catalog = offered.at(Access::Admin);
    let skills: Vec<Instance> = catalog.skills().cloned().collect();
    let tools: Vec<ToolInfo> = skills.iter().flat_map(Instance::tools).cloned().collect();
    print(format_args!(
        "{} set up, with {}.\n",
        counted(skills.len(), "skill"),
        counted(tools.len(), "tool")
    ))?;
    print(table(&tools))?;

    let costs = Cost::on_each_host(&catalog);
    print(cost::report(&costs, options.dialect))?;

    let over_budget = |budget| cost::over_budget(&costs, options.dialect, budget);
    let mut failures = Vec::from_iter(options.max_tokens.and_then(over_budget));
    for dialect in dialects::all() {
        let Err(unfit) = (dialect.define)(&catalog.tools(dialect.host)) else {
            continue;
        };
        // What the program itself serves must fit. A provider is a choice, and fails only someone who asks about it.
        let is_failure = options
            .dialect
            .map_or(["mcp", "swaig"].contains(&dialect.name), |chosen| {
                chosen.name == dialect.name
            });
        for reason in unfit
            .reasons()
            .iter()
            .map(|reason| format!("{}: {reason}", dialect.name))
        {
            print(&reason)?;
            failures.extend(is_failure.then_some(reason));
        }
    }
    let is_for_swaig = options.dialect.is_none_or(|chosen| chosen.name == "swaig");
    #[cfg(feature = "swaig")]
    if is_for_swaig {
        let review = crate::swaig::Review::of(agent, &catalog);
        failures.extend(
            review
                .errors
                .iter()
                .map(|problem| format!("swaig: {problem}")),
        );
        review
            .cautions
            .iter()
            .try_for_each(|caution| print(format_args!("warning: {caution}")))?;
    }
    for warning in guest_warning(agent, &skills)
        .into_iter()
        .chain(
            approval_warnings(agent, &tools)
                .into_iter()
                .filter(|_| is_for_swaig),
        )
        .chain(skills.iter().map(Instance::skill).filter_map(value_warning))
        .chain(tools.iter().flat_map(schema_warnings))
        .chain(cost::search_warnings(&catalog))
    {
        print(format_args!("warning: {warning}"))?;
    }
    notes(&skills)
        .into_iter()
        .try_for_each(|note| print(format_args!("note: {note}")))?;
    if let Some(saved) = &options.against {
        failures.extend(upgrade::check(saved, needs, offered, options.dialect)?);
    }
    match &failures[..] {
        [] => Ok(()),
        all => Err(Failure::failed(format!(
            "{}:\n- {}",
            counted(all.len(), "problem"),
            all.join("\n- ")
        ))),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn table(tools: &[ToolInfo]) -> String {
    let width = tools
        .iter()
        .map(|tool| tool.name().len())
        .fold("tool".len(), usize::max);
    let row = |name: &str, cell: &dyn Fn(&Dialect) -> &str| {
        let cells: String = dialects::all()
            .map(|dialect| format!("  {:1$}", cell(dialect), dialect.name.len()))
            .collect();
        format!("{name:width$}{}\n", cells.trim_end())
    };
    let fit =
        |tool: &ToolInfo, dialect: &Dialect| match (dialect.define)(std::slice::from_ref(tool)) {
            _ if !tool.is_for(dialect.host) => "-",
            Ok(_) => "yes",
            Err(_) => "NO",
        };
    let rows = tools
        .iter()
        .map(|tool| row(tool.name(), &|dialect| fit(tool, dialect)));
    [row("tool", &|dialect| dialect.name)]
        .into_iter()
        .chain(rows)
        .collect()
}

/// Guest tools suggest that strangers will call, and strangers would then be users.
pub(super) fn guest_warning(agent: &Agent, skills: &[Instance]) -> Option<String> {
    let tool = skills
        .iter()
        .flat_map(Instance::tools)
        .find(|tool| tool.access() == Access::Guest)?;
    (agent.default_access() > Access::Guest).then(|| {
        format!(
            "`{}` is for guests, but every caller starts as `{}` and can call that level's tools too; \
             call `.default_access(Access::Guest)` on the builder",
            tool.name(),
            agent.default_access()
        )
    })
}

/// A user who is shown a skill's variables would otherwise expect them to be read, asked for and installed.
pub(super) fn value_warning(skill: &SkillInfo) -> Option<String> {
    let unread = skill.unread_settings();
    (!unread.is_empty()).then(|| {
        format!(
            "`{0}` was added as a value, so no option, file or variable sets its {1}; to have them read, write `.add_skill(\"{0}\")`",
            skill.name(),
            code_list(unread)
        )
    })
}

/// What some hosts have no form for.
fn notes(skills: &[Instance]) -> Vec<String> {
    let prompts: Vec<&str> = skills
        .iter()
        .flat_map(Instance::prompts)
        .map(PromptInfo::name)
        .collect();
    let templates: Vec<&str> = skills
        .iter()
        .flat_map(Instance::resource_templates)
        .filter_map(ResourceInfo::uri)
        .collect();
    let note = |(what, names): (&str, Vec<&str>)| {
        let hosts = "swaig, openai, anthropic, gemini and SKILL.md";
        (!names.is_empty()).then(|| {
            format!(
                "{hosts} have no form for {what}, so only mcp and the command line offer {}",
                code_list(names)
            )
        })
    };
    [
        ("prompt templates", prompts),
        ("resource templates", templates),
    ]
    .into_iter()
    .filter_map(note)
    .collect()
}

/// On a voice call, only an approver can approve unless the model is trusted to relay the answer.
fn approval_warnings(agent: &Agent, tools: &[ToolInfo]) -> Vec<String> {
    #[cfg(feature = "swaig")]
    if agent
        .service::<crate::swaig::Swaig>()
        .is_ok_and(crate::swaig::Swaig::approves_by_voice)
    {
        return Vec::new();
    }
    if agent.has_approver() {
        return Vec::new();
    }
    let stuck = tools
        .iter()
        .filter(|tool| tool.needs_approval() && tool.is_for(crate::swaig::HOST));
    let warning = |tool: &ToolInfo| {
        format!(
            "`{}` needs approval, which SWAIG cannot ask for, so it can never run on a SignalWire call; \
             call `.approver(..)` on the builder, or switch on `Swaig::approve_by_voice`",
            tool.name()
        )
    };
    stuck.map(warning).collect()
}

fn schema_warnings(tool: &ToolInfo) -> Vec<String> {
    let mut warnings = Vec::new();
    if tool.schema().get("$defs").is_some() {
        warnings.push(format!(
            "`{}` takes a recursive type, which some MCP clients and models handle badly",
            tool.name()
        ));
    }
    let parameters = tool.schema()["properties"]
        .as_object()
        .into_iter()
        .flatten();
    for (name, bare) in parameters.filter_map(|(name, _)| Some((name, name.strip_prefix('_')?))) {
        warnings.push(format!(
            "`{}` has the parameter `{name}`, and the model sees the underscore too; give it `#[param(name = \"{bare}\")]`",
            tool.name()
        ));
    }
    _ = rewrite::walk(&mut tool.schema().clone(), |node, path| {
        let forms = node
            .get("anyOf")
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        if forms
            .iter()
            .enumerate()
            .any(|(at, later)| forms[..at].iter().any(|earlier| swallows(earlier, later)))
        {
            warnings.push(format!(
                "`{}`, field `{path}`: serde may read one variant of this untagged enum as an earlier one, and such calls are refused; \
                 give it a `#[serde(tag = ..)]` or `#[serde(deny_unknown_fields)]`",
                tool.name()
            ));
        }
        Ok(())
    });
    warnings
}

/// Whether a value of `later` has all that `earlier` requires, with no tag to tell them apart.
fn swallows(earlier: &Value, later: &Value) -> bool {
    let is_shared = |name: &Value| {
        let [ours, theirs] =
            [earlier, later].map(|form| &form["properties"][name.as_str().unwrap_or_default()]);
        !theirs.is_null() && ours["type"] == theirs["type"] && ours["enum"] == theirs["enum"]
    };
    earlier["properties"].is_object()
        && later["properties"].is_object()
        && earlier["required"]
            .as_array()
            .into_iter()
            .flatten()
            .all(is_shared)
}
