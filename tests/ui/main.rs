//! Each case marks its mistakes with `//~`, and must give exactly one error for each, on that line.

use std::path::Path;
use std::process::Command;

/// The compiler whose wording the snapshots hold. Refresh them with `TRYBUILD=overwrite`.
const SNAPSHOT_COMPILER: &str = "rustc 1.95.";

#[test]
fn each_mistake_gives_its_snapshot() {
    let version = Command::new(std::env::var("RUSTC").unwrap_or_else(|_| "rustc".into()))
        .arg("--version")
        .output()
        .unwrap();
    if version.stdout.starts_with(SNAPSHOT_COMPILER.as_bytes()) {
        trybuild::TestCases::new().compile_fail("cases/*.rs");
    } else {
        assert!(
            std::env::var_os("SKILLBASE_REQUIRE_SNAPSHOTS").is_none(),
            "the snapshots need {SNAPSHOT_COMPILER}x"
        );
        eprintln!("skipped: the snapshots are worded by {SNAPSHOT_COMPILER}x");
    }
}

#[test]
fn each_snapshot_has_one_error_on_each_mistake_and_no_other() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .collect();
    assert!(cases.len() >= 50);
    let mut wrong = Vec::new();
    for case in cases {
        let source = std::fs::read_to_string(&case).unwrap();
        let marked: Vec<usize> = (1..)
            .zip(source.lines())
            .filter(|(_, line)| line.ends_with("//~"))
            .map(|(number, _)| number)
            .collect();
        let snapshot = format!(
            "\n{}",
            std::fs::read_to_string(case.with_extension("stderr")).unwrap()
        );
        let line_of = |error: &str| {
            error
                .split_once(".rs:")
                .unwrap()
                .1
                .split(':')
                .next()
                .unwrap()
                .parse()
                .unwrap()
        };
        let mut reported: Vec<usize> = snapshot.split("\nerror").skip(1).map(line_of).collect();
        reported.sort_unstable();
        if reported != marked || snapshot.contains("\nwarning") {
            wrong.push(format!(
                "{}: marked {marked:?}, reported {reported:?}",
                case.display()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
