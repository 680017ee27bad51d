//! The options of `chat` and `eval`.

use std::time::Duration;

use clap::Args;
use serde_json::Value;

use crate::Answer;
use crate::chat::{Chat, Model};
use crate::cli::questions::parse_answer;

#[derive(Args)]
pub(super) struct ModelOptions {
    /// The model; API is openai, openai-responses, anthropic or gemini
    #[arg(long, value_name = "API:NAME")]
    model: Model,
    /// Another server than the provider's own, such as http://localhost:8080
    #[allow(rustdoc::bare_urls)]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Sets a field of each request, such as temperature=0
    #[arg(long, value_name = "NAME=JSON", value_parser = parameter)]
    parameter: Vec<(String, Value)>,
    /// Lets Anthropic or Responses search the tools itself
    #[arg(long)]
    deferred_loading: bool,
    /// How long the server may send nothing [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    idle_timeout: Option<u32>,
}

impl ModelOptions {
    pub(super) fn model(&self) -> Model {
        let mut model = self.model.clone();
        if let Some(url) = &self.base_url {
            model = model.base_url(url);
        }
        if let Some(seconds) = self.idle_timeout {
            model = model.idle_timeout(Duration::from_secs(seconds.into()));
        }
        if self.deferred_loading {
            model = model.deferred_loading();
        }
        for (name, value) in &self.parameter {
            model = model.parameter(name, value.clone());
        }
        model
    }
}

#[derive(Args)]
pub(in crate::cli) struct ChatOptions {
    #[command(flatten)]
    pub(super) model: ModelOptions,
    /// How many replies of the model one message may take
    #[arg(long, value_name = "COUNT", default_value_t = Chat::DEFAULT_MAX_TURNS)]
    pub(super) max_turns: usize,
    /// The most tokens that the whole chat may use
    #[arg(long, value_name = "TOKENS")]
    pub(super) token_budget: Option<u64>,
    /// The most tool calls that the whole chat may make
    #[arg(long, value_name = "COUNT")]
    pub(super) call_budget: Option<u64>,
    /// The size of the model's context, to shorten requests before they are refused
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) context_window: Option<u64>,
    /// Approves every call
    #[arg(long)]
    pub(super) yes: bool,
    /// Answers a question; null declines it
    #[arg(long = "answer", value_name = "KEY=JSON", value_parser = parse_answer)]
    pub(super) answers: Vec<(String, Answer)>,
    /// One message, or `-` to read it from stdin; with none, a conversation begins
    pub(super) message: Vec<String>,
}

#[derive(Args)]
pub(in crate::cli) struct EvalOptions {
    #[command(flatten)]
    pub(super) model: ModelOptions,
    /// Prints the report as JSON
    #[arg(long)]
    pub(super) json: bool,
    /// Fails if a smaller share of the examples passes, as in 0.9 or 90%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    pub(super) min_pass_rate: Option<f64>,
    /// Tries only the examples of these tools
    #[arg(value_name = "TOOL")]
    pub(super) tools: Vec<String>,
}

/// What is not JSON is text.
fn parameter(text: &str) -> Result<(String, Value), &'static str> {
    let halves = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = halves.ok_or("write NAME=JSON, as in temperature=0")?;
    match serde_json::from_str(value) {
        Ok(json) => Ok((name.to_owned(), json)),
        Err(_) if value.starts_with(['{', '[']) => {
            Err("the value is not valid JSON; put it in single quotes")
        }
        Err(_) => Ok((name.to_owned(), value.into())),
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("write a share from 0 to 1, as in 0.9, or a percentage, as in 90%")
}
