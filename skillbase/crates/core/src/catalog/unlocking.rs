//! What a caller gains when a tool raises their access level.

use super::Catalog;
use crate::session::Access;
use crate::tool::ToolInfo;

impl Catalog {
    /// The highest level that the caller can reach through the tools that say what they grant.
    pub fn reachable_access(&self) -> Access {
        let mut level = self.access;
        while let Some(higher) = self
            .granting_above(level)
            .filter_map(ToolInfo::grants)
            .max()
        {
            level = higher;
        }
        level
    }

    /// The tools that a caller of `level` may use, and that grant a higher one.
    pub fn granting_above(&self, level: Access) -> impl Iterator<Item = &ToolInfo> {
        let tools = self.for_model().flat_map(|instance| instance.tools());
        tools.filter(move |tool| tool.access() <= level && tool.grants() > Some(level))
    }

    /// The instructions that this caller's prompt has and that of `before` lacks, if there are any.
    pub fn instructions_above(&self, before: Access) -> Option<String> {
        let known = self.at(before).prompt().sections;
        let gained = self
            .prompt()
            .sections
            .into_iter()
            .filter(|section| !known.contains(section));
        let gained: Vec<String> = gained.map(|section| section.to_string()).collect();
        (!gained.is_empty()).then(|| gained.join("\n\n"))
    }
}
