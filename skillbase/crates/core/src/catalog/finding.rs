//! Finding a tool in a catalog, by its name or by what it does.

use super::search::{Candidates, rank};
use super::{Catalog, Instance};
use crate::tool::ToolInfo;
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
        let instances: Vec<&Instance> = self.for_model().collect();
        let candidates = instances.iter().map(|instance| Candidates {
            index: instance.index(),
            is_usable: instance
                .tools()
                .iter()
                .map(|tool| self.may_use(instance, tool))
                .collect(),
        });
        let ranked = rank(&candidates.collect::<Vec<_>>(), query).into_iter();
        let named = self
            .tool_named(query.trim())
            .or_else(|| self.tool_named(&query.trim().to_lowercase().replace(' ', "_")));
        let name = named.as_ref().map(|(_, tool)| tool.name().to_owned());
        let others = ranked
            .map(move |(instance, tool)| (instances[instance], &instances[instance].tools()[tool]))
            .filter(move |(_, tool)| Some(tool.name()) != name.as_deref())
            .map(|(instance, tool)| (instance, self.as_offered(tool)));
        named.into_iter().chain(others)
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
