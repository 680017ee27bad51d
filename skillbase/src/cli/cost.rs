//! What an agent's tools and prompt cost a model, and whether a search finds each tool.

use std::cmp::Reverse;

use serde_json::Value;

use super::dialects::{self, Dialect};
use crate::hosting::DEFAULT_MATCHES;
use crate::hosting::text::{code_list, excerpt};
use crate::{Catalog, ToolInfo};

/// A rule of thumb for English and JSON. Each model's own count differs.
const BYTES_A_TOKEN: usize = 4;
const LARGEST_NAMED: usize = 5;

/// What one host sends a model before anything is said.
pub(super) struct Cost {
    host: &'static str,
    prompt: usize,
    /// Each tool that fits the host and its bytes, largest first.
    tools: Vec<(String, usize)>,
}

impl Cost {
    pub(super) fn on_each_host(catalog: &Catalog) -> Vec<Self> {
        let prompt = catalog.prompt().to_string().len();
        dialects::all()
            .map(|dialect| Self::new(dialect, catalog, prompt))
            .collect()
    }

    fn new(dialect: &Dialect, catalog: &Catalog, prompt: usize) -> Self {
        let size = |tool: &ToolInfo| {
            let defined = (dialect.define)(std::slice::from_ref(tool)).ok()?;
            // Gemini has one wrapper for all its tools.
            let definition: &Value = defined.first()?;
            let definition = definition
                .pointer("/functionDeclarations/0")
                .unwrap_or(definition);
            Some((tool.name().to_owned(), definition.to_string().len()))
        };
        let mut tools: Vec<_> = catalog
            .tools(dialect.host)
            .iter()
            .filter_map(size)
            .collect();
        tools.sort_by_key(|(_, bytes)| Reverse(*bytes));
        Self {
            host: dialect.name,
            prompt,
            tools,
        }
    }

    fn definitions(&self) -> usize {
        self.tools.iter().map(|(_, bytes)| bytes).sum()
    }

    fn tokens(&self) -> usize {
        (self.definitions() + self.prompt).div_ceil(BYTES_A_TOKEN)
    }
}

/// The cost on the chosen host, or else the highest.
fn judged<'a>(costs: &'a [Cost], chosen: Option<&Dialect>) -> Option<&'a Cost> {
    let candidates = costs
        .iter()
        .filter(|cost| chosen.is_none_or(|chosen| chosen.name == cost.host));
    candidates.max_by_key(|cost| cost.tokens())
}

pub(super) fn report(costs: &[Cost], chosen: Option<&Dialect>) -> String {
    let mut lines = vec![format!(
        "{:16}  {:>6}  {:>16}  {:>12}  {:>16}",
        "host", "tools", "definition bytes", "prompt bytes", "estimated tokens"
    )];
    for cost in costs {
        let (tools, definitions, tokens) = (cost.tools.len(), cost.definitions(), cost.tokens());
        lines.push(format!(
            "{:16}  {tools:>6}  {definitions:>16}  {:>12}  {tokens:>16}",
            cost.host, cost.prompt
        ));
    }
    if let Some(cost) = judged(costs, chosen).filter(|cost| !cost.tools.is_empty()) {
        let largest = cost.tools.iter().take(LARGEST_NAMED);
        let largest: Vec<String> = largest
            .map(|(name, bytes)| format!("`{name}` ({bytes} bytes)"))
            .collect();
        lines.push(format!(
            "The largest tools on {}: {}.",
            cost.host,
            largest.join(", ")
        ));
    }
    lines.join("\n") + "\n"
}

pub(super) fn over_budget(
    costs: &[Cost],
    chosen: Option<&Dialect>,
    budget: usize,
) -> Option<String> {
    let cost = judged(costs, chosen).filter(|cost| cost.tokens() > budget)?;
    Some(format!(
        "{}: the tools and the prompt take about {} tokens, and the budget is {budget}; shorten the largest tools, or list fewer",
        cost.host,
        cost.tokens()
    ))
}

/// The examples and phrases with which a model's search would not find their own tool.
pub(super) fn search_warnings(catalog: &Catalog) -> Vec<String> {
    let mut warnings = Vec::new();
    for tool in catalog
        .offered_skills()
        .flat_map(|one| catalog.tools_of(one))
    {
        for request in tool
            .examples()
            .iter()
            .map(|example| example.request())
            .chain(tool.all_phrases())
        {
            let found = catalog.search(request, DEFAULT_MATCHES);
            if found.iter().all(|other| other.name() != tool.name()) {
                let instead = if found.is_empty() {
                    "nothing".to_owned()
                } else {
                    code_list(found.iter().map(ToolInfo::name))
                };
                warnings.push(format!(
                    "a search for \"{}\" finds {instead}, and not `{}`; use words that tell it from the other tools",
                    excerpt(request),
                    tool.name()
                ));
            }
        }
    }
    warnings
}
