//! `eval`.

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Value, json};

use super::options::EvalOptions;
use super::verdict::Verdict;
use crate::chat::{ChatError, ChatErrorKind, Endpoint, FirstReply};
use crate::cli::output::{Failure, print, print_json, styled, warn};
use crate::cli::signals::Stop;
use crate::hosting::json::to_value;
use crate::hosting::text::{cut, excerpt, one_line, same_name, suggest};
use crate::{ArgumentPolicy, Example, Session, ToolInfo};

/// The most characters of one cell of the table. `--json` has them all.
const SHOWN_CHARS: usize = 300;

/// One example, and what the model made of it.
#[derive(Serialize)]
struct Row {
    tool: String,
    request: String,
    arguments: Value,
    verdict: Verdict,
    calls: Vec<Chosen>,
    text: String,
    error: Option<String>,
}

#[derive(Serialize)]
struct Chosen {
    tool: String,
    arguments: Value,
}

pub(in crate::cli) async fn eval(
    session: &Session,
    options: &EvalOptions,
    stop: &mut Stop,
) -> Result<(), Failure> {
    let mut rows = Vec::new();
    // What has been paid for is reported, even after Ctrl-C.
    let outcome = stop.or(try_examples(session, options, &mut rows)).await;
    if rows.is_empty() {
        return outcome;
    }
    let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    let (passed, total) = (count(Verdict::Passed), rows.len());
    #[expect(clippy::cast_precision_loss, reason = "these are counts of examples")]
    let rate = passed as f64 / total as f64;
    if options.json {
        let model = options.model.model().to_string();
        print_json(
            &json!({ "version": 1, "model": model, "passed": passed, "total": total, "pass_rate": rate, "examples": rows }),
        )?;
    } else {
        print(format_args!(
            "{}\n{passed} of {total} passed ({}).",
            table(&rows),
            percent(rate)
        ))?;
    }
    outcome?;
    match (count(Verdict::Error), options.min_pass_rate) {
        (0, Some(least)) if rate < least => Err(Failure::failed(format!(
            "the pass rate is under {}",
            percent(least)
        ))),
        (0, _) => Ok(()),
        (errors, _) => Err(Failure::failed(format!(
            "{errors} of the examples got no reply, so the rate is not the model's"
        ))),
    }
}

async fn try_examples(
    session: &Session,
    options: &EvalOptions,
    rows: &mut Vec<Row>,
) -> Result<(), Failure> {
    let endpoint = Endpoint::new(options.model.model(), session.agent().environment())?;
    let catalog = session.catalog().await?;
    let reachable = catalog
        .offered_skills()
        .flat_map(|one| catalog.tools_of(one));
    let tools: Vec<ToolInfo> = reachable
        .filter(|tool| tool.is_for(endpoint.host()))
        .collect();
    let examples = chosen_examples(&tools, &options.tools)?;
    let policy = session.agent().argument_policy();
    for (number, (tool, example)) in (1..).zip(&examples) {
        warn(format_args!(
            "[{number}/{}] {}: {}",
            examples.len(),
            tool.name(),
            shown(example.request())
        ));
        match endpoint
            .first_reply(&catalog.after_search(example.request()), example.request())
            .await
        {
            Err(error) if rows.is_empty() && would_fail_all(&error) => return Err(error.into()),
            reply => rows.push(Row::new(tool, example, reply, policy)),
        }
    }
    Ok(())
}

fn chosen_examples<'a>(
    tools: &'a [ToolInfo],
    names: &[String],
) -> Result<Vec<(&'a ToolInfo, &'a Example)>, Failure> {
    let is_unknown = |name: &&String| !tools.iter().any(|tool| same_name(tool.name(), name));
    if let Some(name) = names.iter().find(is_unknown) {
        let hint = suggest(name, tools.iter().map(ToolInfo::name), "tools");
        return Err(Failure::usage(format!(
            "there is no tool `{}`; {hint}",
            excerpt(name)
        )));
    }
    let examples: Vec<_> = tools
        .iter()
        .filter(|tool| names.is_empty() || names.iter().any(|name| same_name(tool.name(), name)))
        .flat_map(|tool| tool.examples().iter().map(move |example| (tool, example)))
        .collect();
    if examples.is_empty() {
        return Err(Failure::failed(
            "there is no example to try; write `#[example(\"What the user says\", param = value)]` on a tool, or raise `--access`",
        ));
    }
    Ok(examples)
}

/// Whether the URL, the key or the model's name is what is wrong.
fn would_fail_all(error: &ChatError) -> bool {
    matches!(
        error.kind(),
        ChatErrorKind::Setup | ChatErrorKind::Connection
    ) || matches!(error.status(), Some(300..=399 | 401..=404))
}

/// Whether the provider threw away a call that the model had written wrongly, which is the model's miss.
fn is_malformed_call(error: &ChatError) -> bool {
    let reasons = [
        "MALFORMED_FUNCTION_CALL",
        "UNEXPECTED_TOOL_CALL",
        "schema_enforcement_failed",
    ];
    reasons
        .iter()
        .any(|reason| error.to_string().contains(reason))
}

/// The calls that a chat would run.
fn whole_calls(reply: &FirstReply) -> &[(String, String)] {
    match reply.calls.split_last() {
        Some((_, whole)) if reply.is_last_call_cut => whole,
        _ => &reply.calls,
    }
}

impl Row {
    fn new(
        tool: &ToolInfo,
        example: &Example,
        reply: Result<FirstReply, ChatError>,
        policy: &ArgumentPolicy,
    ) -> Self {
        let verdict = match &reply {
            Ok(turn) => match Verdict::of(tool, example, whole_calls(turn), policy) {
                Verdict::Passed if turn.calls.len() > 1 => Verdict::ExtraCall,
                verdict => verdict,
            },
            Err(error) if is_malformed_call(error) => Verdict::NoCall,
            Err(error)
                if matches!(error.kind(), ChatErrorKind::Refused | ChatErrorKind::CutOff) =>
            {
                Verdict::NoCall
            }
            Err(_) => Verdict::Error,
        };
        let error = match &reply {
            Ok(turn) => (whole_calls(turn).len() < turn.calls.len())
                .then(|| "the last call was cut off".to_owned()),
            Err(error) => Some(error.to_string()),
        };
        let turn = reply.unwrap_or_default();
        let calls = turn.calls.into_iter().map(|(tool, arguments)| Chosen {
            tool,
            arguments: to_value(&arguments).unwrap_or_else(|| arguments.into()),
        });
        Self {
            tool: tool.name().to_owned(),
            request: example.request().to_owned(),
            arguments: example.arguments().clone(),
            verdict,
            calls: calls.collect(),
            text: turn.text,
            error,
        }
    }

    /// What was expected, and what came instead.
    fn details(&self) -> Vec<String> {
        let mut lines = vec![format!("expected {} {}", self.tool, self.arguments)];
        lines.extend(
            self.calls
                .iter()
                .map(|call| format!("chose    {} {}", call.tool, call.arguments)),
        );
        if self.calls.is_empty() && !self.text.trim().is_empty() {
            lines.push(format!("said     {}", self.text.trim()));
        }
        lines.extend(self.error.clone());
        lines
    }
}

fn table(rows: &[Row]) -> String {
    let widest = |cell: fn(&Row) -> &str, title: &str| {
        rows.iter()
            .map(|row| cell(row).len())
            .fold(title.len(), usize::max)
    };
    let (results, tools) = (
        widest(|row| row.verdict.words(), "Result"),
        widest(|row| &row.tool, "Tool"),
    );
    let mut lines = vec![styled(
        Style::new().bold(),
        format_args!("{:results$}  {:tools$}  Request", "Result", "Tool"),
    )];
    for row in rows {
        let has_passed = row.verdict == Verdict::Passed;
        let color = if has_passed {
            AnsiColor::Green
        } else {
            AnsiColor::Red
        };
        let result = styled(
            color.on_default(),
            format_args!("{:results$}", row.verdict.words()),
        );
        lines.push(format!(
            "{result}  {:tools$}  {}",
            row.tool,
            shown(&row.request)
        ));
        if !has_passed {
            lines.extend(
                row.details()
                    .iter()
                    .map(|line| format!("{:results$}  {:tools$}    {}", "", "", shown(line))),
            );
        }
    }
    lines.join("\n") + "\n"
}

fn shown(text: &str) -> String {
    one_line(&cut(text, SHOWN_CHARS))
}

/// Rounded down to a tenth, so that a rate never looks as if it had reached a limit that it is under.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-6).floor() / 10.0)
}
