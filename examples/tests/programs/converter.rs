use std::process::Command;

use crate::support::run;

fn converter(config: impl AsRef<std::ffi::OsStr>, words: &str) -> Result<String, String> {
    run(Command::new(env!("CARGO_BIN_EXE_converter"))
        .arg("--config")
        .arg(config)
        .args(words.split(' ')))
}

#[test]
fn two_tools_of_one_name_are_told_apart_by_the_file() {
    let call = |words| {
        converter(
            concat!(env!("CARGO_MANIFEST_DIR"), "/converter.toml"),
            words,
        )
    };
    assert_eq!(
        call("call length_convert --amount 5 --from miles --to kilometres").unwrap(),
        "8.0"
    );
    assert_eq!(
        call("call exchange --amount 10 --from EUR --to USD").unwrap(),
        "12.50 USD"
    );
    assert!(
        call("call exchange --amount 10 --from EUR --to GBP")
            .unwrap_err()
            .contains("no rate for GBP")
    );
}

#[test]
fn a_clash_names_both_skills_and_the_fix() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        "[[skills]]\nname = 'lengths'\n[[skills]]\nname = 'money'\nconfig.rates = {}",
    )
    .unwrap();
    let error = converter(file.path(), "check").unwrap_err();
    assert!(
        error.contains("`convert` of `money` clashes with that of `lengths`; use `prefix`"),
        "{error}"
    );
}
