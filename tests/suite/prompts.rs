use support::*;

use crate::questions::tables;

#[test]
fn the_command_line_prints_prompts_and_resources_and_check_names_the_hosts_that_cannot() {
    assert_eq!(
        tables("prompt explain --table users --sentences 4").ok(),
        "Explain users in 4 sentences."
    );
    assert_has(
        tables("prompt explain --help").ok(),
        &["--sentences: an integer from 1 to 9"],
    );
    tables("prompt explain --table users --sentences 40").fails(1, &["sentences:"]);
    assert_eq!(tables("read table://orders/rows").ok(), "12 rows");
    tables("read table://orders").fails(1, &["table://{name}/rows"]);
    assert_has(
        tables("list").ok(),
        &["explain (prompt)", "rows (resource) table://{name}/rows"],
    );
    assert_has(
        tables("check").ok(),
        &[
            "no form for prompt templates",
            "`explain`",
            "no form for resource templates",
        ],
    );
}
