//! Each key that an attribute takes is in its reference.

use super::{block, config, param, public_error, resource, skill, tool};

#[test]
fn every_key_has_a_row() {
    let (of_skill, of_tool) = (
        include_str!("../../docs/skill.md"),
        include_str!("../../docs/tool.md"),
    );
    let of_config = include_str!("../../docs/config.md");
    let references = [
        (skill::KEYS, of_skill),
        (resource::KEYS, of_skill),
        (tool::PROMPT_KEYS, of_skill),
        (tool::KEYS, of_tool),
        (block::TOOL_KEYS, of_tool),
        (param::KEYS, of_tool),
        (block::GROUP_KEYS, include_str!("../../docs/tool_group.md")),
        (block::GROUP_KEYS, include_str!("../../docs/tool_trait.md")),
        (config::KEYS, of_config),
        (config::STRUCT_KEYS, of_config),
        (
            public_error::KEYS,
            include_str!("../../docs/public_error.md"),
        ),
    ];
    for (keys, page) in references {
        let first_cells = page
            .lines()
            .filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
        let spans = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
        let documented = Vec::from_iter(spans.filter_map(|span| span.split([' ', '(']).next()));
        for (key, _) in keys {
            assert!(documented.contains(key), "`{key}` has no row");
        }
    }
}
