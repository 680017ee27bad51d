//! Seeded properties of the argument engine, with the `jsonschema` crate as the judge of what is valid.

use serde_json::{Value, json};
use skillbase::{Agent, ArgumentPolicy, CallErrorKind, ToolInfo};
use support::samples::sample;
use support::skill_of;
use support::types::corpus;

const ROUNDS: usize = 600;

async fn agent(repair: bool) -> Agent {
    let policy = ArgumentPolicy::new()
        .repair(repair)
        .ignore_key("forces_the_slow_pass");
    Agent::builder("properties")
        .arguments(policy)
        .add_skill(skill_of(corpus()))
        .build()
        .await
        .unwrap()
}

/// Each tool with samples of its arguments, and whether its published schema accepts each.
fn cases(agent: &Agent, seed: u64) -> Vec<(ToolInfo, Vec<(Value, bool)>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let of_tool = |tool: ToolInfo| {
        let judge = jsonschema::options()
            .should_validate_formats(false)
            .build(tool.schema())
            .unwrap();
        let samples =
            (0..ROUNDS).map(|_| sample(tool.schema(), tool.schema(), &mut rng, Some(25), 0));
        let judged: Vec<_> = samples
            .map(|value| (value.clone(), judge.is_valid(&value)))
            .collect();
        let valid = judged.iter().filter(|(_, is_valid)| *is_valid).count();
        assert!(
            valid > 50 && valid < ROUNDS - 5,
            "{}: {valid} valid samples test too little",
            tool.name()
        );
        (tool, judged)
    };
    agent
        .catalog()
        .tools("test")
        .into_iter()
        .map(of_tool)
        .collect()
}

async fn outcome(agent: &Agent, tool: &ToolInfo, arguments: &Value) -> Option<String> {
    match agent.call(tool.name(), arguments.to_string()).await {
        Ok(reply) => Some(reply.text().to_owned()),
        Err(error) => {
            assert_eq!(
                error.kind(),
                CallErrorKind::InvalidArguments,
                "{arguments}: {error}"
            );
            assert!(
                !error.to_string().contains("does not fit the schema"),
                "the passes disagree on {arguments}"
            );
            None
        }
    }
}

#[tokio::test]
async fn without_repair_a_call_is_accepted_exactly_when_its_schema_accepts_it() {
    let agent = agent(false).await;
    for (tool, samples) in cases(&agent, 1) {
        for (arguments, is_valid) in samples {
            assert_eq!(
                outcome(&agent, &tool, &arguments).await.is_some(),
                is_valid,
                "{}: {arguments}",
                tool.name()
            );
        }
    }
}

#[tokio::test]
async fn the_fast_and_slow_passes_agree() {
    for agent in [agent(false).await, agent(true).await] {
        // A tool that takes any key would echo the one that forces the slow pass.
        let (closed, open): (Vec<_>, Vec<_>) =
            cases(&agent, 2).into_iter().partition(|(tool, _)| {
                tool.schema()["additionalProperties"] == false || tool.schema()["anyOf"].is_array()
            });
        assert_eq!(
            open.iter().map(|(tool, _)| tool.name()).collect::<Vec<_>>(),
            [""; 0]
        );
        for (tool, mut samples) in closed {
            samples.retain(|(arguments, _)| arguments.is_object());
            assert!(samples.len() > ROUNDS / 2, "{}", tool.name());
            for (arguments, _) in samples {
                let mut marked = arguments.clone();
                marked["forces_the_slow_pass"] = json!(1);
                assert_eq!(
                    outcome(&agent, &tool, &arguments).await,
                    outcome(&agent, &tool, &marked).await,
                    "{arguments}"
                );
            }
        }
    }
}

#[tokio::test]
async fn repair_never_changes_valid_arguments() {
    let (strict, forgiving) = (agent(false).await, agent(true).await);
    for (tool, samples) in cases(&strict, 3) {
        for (arguments, _) in samples.into_iter().filter(|(_, is_valid)| *is_valid) {
            let expected = outcome(&strict, &tool, &arguments).await;
            assert_eq!(
                outcome(&forgiving, &tool, &arguments).await,
                expected,
                "{arguments}"
            );
            let as_text = Value::from(arguments.to_string());
            assert_eq!(
                outcome(&forgiving, &tool, &as_text).await,
                expected,
                "{as_text}"
            );
        }
    }
}

/// `value` as Python prints it, with a comma after each item.
fn as_python(value: &Value) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"));
    match value {
        Value::Null => "None".into(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(items) => format!(
            "[{}]",
            String::from_iter(items.iter().map(|item| as_python(item) + ", "))
        ),
        Value::Object(object) => {
            let entry = |(key, value): (&String, &Value)| {
                format!("{}: {}, ", quoted(key), as_python(value))
            };
            format!("{{{}}}", String::from_iter(object.iter().map(entry)))
        }
    }
}

#[tokio::test]
async fn valid_arguments_mean_the_same_in_each_form_that_is_repaired_and_nothing_when_cut() {
    let (agent, mut rng) = (agent(true).await, fastrand::Rng::with_seed(5));
    for (tool, samples) in cases(&agent, 5) {
        for (arguments, _) in samples
            .into_iter()
            .filter(|(_, is_valid)| *is_valid)
            .take(100)
        {
            let expected = outcome(&agent, &tool, &arguments).await;
            let shouted = arguments
                .as_object()
                .unwrap()
                .iter()
                .map(|(key, value)| (key.to_uppercase(), value.clone()));
            let forms = [
                format!("```json\n{arguments:#}\n```"),
                format!("{{}}{arguments}{arguments}</tool_call>"),
                json!({ "arguments": arguments }).to_string(),
                Value::from_iter(shouted).to_string(),
                as_python(&arguments),
            ];
            for form in &forms {
                let reply = agent.call(tool.name(), form).await.ok();
                assert_eq!(
                    reply.map(|reply| reply.text().to_owned()),
                    expected,
                    "{form}"
                );
            }
            let python: Vec<char> = forms[4].chars().collect();
            let cut = String::from_iter(&python[..rng.usize(1..python.len())]);
            assert!(
                agent
                    .call(tool.name(), format!("{cut}</tool_call>"))
                    .await
                    .is_err(),
                "{cut}"
            );
        }
    }
}

#[tokio::test]
async fn no_input_panics_or_makes_a_long_message() {
    let agent = agent(true).await;
    let mut rng = fastrand::Rng::with_seed(4);
    let splinters = [
        "\"", "\\", "{", "}", "[", "]", ",", ":", "\\ud800", "1e999", "-", "é", "\0", "null",
        "\"a\":1,", "'", "(", ")", "```", "</a>", "None", "\\x", "\\U", "\n", "{}",
    ];
    for (tool, samples) in cases(&agent, 4) {
        for (arguments, _) in samples {
            let mut text: Vec<char> = arguments.to_string().chars().collect();
            for _ in 0..rng.u8(1..4) {
                let start = rng.usize(..=text.len());
                text.splice(
                    start..(start + rng.usize(..3)).min(text.len()),
                    splinters[rng.usize(..splinters.len())].chars(),
                );
            }
            let text = String::from_iter(text);
            if let Err(error) = agent.call(tool.name(), &text).await {
                assert_eq!(error.kind(), CallErrorKind::InvalidArguments, "{text}");
                assert!(error.to_string().len() < 4000, "{text}");
            }
        }
    }
}
