use std::process::Command;

#[test]
fn the_readme_shows_this_program_and_what_it_prints() {
    let readme = include_str!("../../../README.md").replace("\r\n", "\n");
    assert!(readme.contains(&include_str!("../../src/bin/quickstart.rs").replace("\r\n", "\n")));

    let arguments = [
        "call",
        "monthly_payment",
        "--amount",
        "200000",
        "--rate",
        "6",
    ];
    let printed = String::from_utf8(
        Command::new(env!("CARGO_BIN_EXE_quickstart"))
            .args(arguments)
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert_eq!(printed, "1199.10 a month for 360 months\n");
    assert!(readme.contains(&arguments.join(" ")) && readme.contains(&printed));
}
