//! Finding a tool in a catalog, by its name or by what it does.

use std::collections::HashMap;

use super::search::{Candidates, is_telling, rank, search_terms};
use super::{Catalog, Instance};
use crate::tool::{ToolInfo, share_of_phrase};
use crate::util::text::same_name;

impl Catalog {
    /// Up to `limit` of the tools that the caller may use and that match `query`, best first.
    ///
    /// It reads names, descriptions, parameters, enum values, phrases and examples, and each skill's description. A query
    /// that is a tool's name finds that tool first. A skill is indexed when it is first searched.
    ///
    /// ```
    /// use skillbase::prelude::*;
    ///
    /// /// Books a table at the restaurant.
    /// #[skill(name = "tables")]
    /// fn reserve() {}
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let agent = Agent::builder("host").add_skill("tables").build().await?;
    /// assert_eq!(agent.catalog().search("a booking for two", 5)[0].name(), "reserve");
    /// # Ok(()) }
    /// ```
    pub fn search(&self, query: &str, limit: usize) -> Vec<ToolInfo> {
        self.matches(query)
            .take(limit)
            .map(|(_, tool)| tool)
            .collect()
    }

    /// All the matches, best first, each with its instance.
    pub(crate) fn matches(&self, query: &str) -> impl Iterator<Item = (&Instance, ToolInfo)> {
        let ranked = self.ranked(self.for_model().collect(), query);
        let named = self
            .tool_named(query.trim())
            .or_else(|| self.tool_named(&query.trim().to_lowercase().replace(' ', "_")));
        let name = named.as_ref().map(|(_, tool)| tool.name().to_owned());
        let others = ranked
            .filter(move |(_, tool, _)| Some(tool.name()) != name.as_deref())
            .map(|(instance, tool, _)| (instance, self.as_offered(tool)));
        named.into_iter().chain(others)
    }

    /// The tools that an utterance asks for by their phrases or their skill's, best first, each with a score up to 1.
    ///
    /// A tool is among them if the utterance has one of those phrases in it, or shares a word with one that says what it is for.
    /// Words such as `find` and `my` do not. They are ranked as by [`search`](Self::search), and one whose phrase is the whole
    /// utterance scores 1. For a caller of no stated language, every language is tried.
    pub fn rank(&self, utterance: &str) -> Vec<(ToolInfo, f64)> {
        let language = self.language.as_deref();
        let telling = Vec::from_iter(
            search_terms(utterance)
                .into_iter()
                .filter(|term| is_telling(term)),
        );
        let found = self.ranked(self.instances.iter().collect(), utterance);
        let shares: HashMap<&str, f64> =
            found.map(|(_, tool, share)| (tool.name(), share)).collect();
        let mut ranked = Vec::new();
        for instance in &self.instances {
            let of_skill = instance.skill().parts().phrases.to_expect(language);
            // A phrase that its siblings have too says less about a tool.
            let shared_weight = if instance.tools().len() > 1 { 0.9 } else { 1.0 };
            for tool in self.tools_of(instance) {
                let own = tool.phrases_by_language().to_expect(language);
                let said = |phrases: &[&String]| {
                    phrases
                        .iter()
                        .map(|phrase| share_of_phrase(utterance, phrase))
                        .fold(0.0, f64::max)
                };
                let said = said(&own).max(shared_weight * said(&of_skill));
                let mut terms = own
                    .iter()
                    .chain(&of_skill)
                    .flat_map(|phrase| search_terms(phrase));
                if said > 0.0 || terms.any(|term| telling.contains(&term)) {
                    let score = shares
                        .get(tool.name())
                        .map_or(said, |share| share.max(said));
                    ranked.push((tool.clone(), score));
                }
            }
        }
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        ranked
    }

    /// The tools of `instances` that the caller may use and that match, best first, each with its share of the best score.
    fn ranked<'a>(
        &self,
        instances: Vec<&'a Instance>,
        query: &str,
    ) -> impl Iterator<Item = (&'a Instance, &'a ToolInfo, f64)> + use<'a> {
        let candidates = instances.iter().map(|instance| Candidates {
            index: instance.index(),
            is_usable: instance
                .tools()
                .iter()
                .map(|tool| self.may_use(instance, tool))
                .collect(),
        });
        rank(&candidates.collect::<Vec<_>>(), query)
            .into_iter()
            .map(move |found| {
                let instance = instances[found.instance];
                (instance, &instance.tools()[found.tool], found.share)
            })
    }

    /// A tool that a model may call for this caller, whether or not it is listed.
    pub(crate) fn tool_named(&self, name: &str) -> Option<(&Instance, ToolInfo)> {
        self.for_model().find_map(|instance| {
            let is_it =
                |tool: &&ToolInfo| same_name(tool.name(), name) && self.may_use(instance, tool);
            Some((
                instance,
                self.as_offered(instance.tools().iter().find(is_it)?),
            ))
        })
    }
}
