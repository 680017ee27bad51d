use std::process::Command;

use crate::support::run;

#[test]
fn a_generic_service_is_added_by_name_with_its_public_methods() {
    let desk =
        |arguments: &[&str]| run(Command::new(env!("CARGO_BIN_EXE_order_desk")).args(arguments));
    assert_eq!(
        desk(&["call", "create", "--customer", "Cafe"]).unwrap(),
        "1"
    );
    assert_eq!(desk(&["call", "latest"]).unwrap(), "[]");
    assert!(desk(&["call", "clear"]).is_err());
    desk(&["check"]).unwrap();

    let schemas = desk(&["schema"]).unwrap();
    assert!(
        schemas.contains("Fill it with `add_line`, and then call `place`."),
        "{schemas}"
    );
    assert!(
        !["Self::", "```", "force"]
            .iter()
            .any(|word| schemas.contains(word)),
        "{schemas}"
    );
}
