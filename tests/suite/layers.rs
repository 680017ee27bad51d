//! The layers of `docs/architecture.md`, checked on the library's source.

use std::path::{Path, PathBuf};

/// Each may use those before it.
const CORE: &[&str] = &["schema", "arguments", "tool", "skill", "agent"];
const HOSTS: &[&str] = &["mcp", "providers", "skill_files", "swaig"];
const OUTER: &[&str] = &["hosts", "cli", "builtin", "testing"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Fails if code under `folder` has a path from the crate's root that starts with any of `forbidden`.
fn assert_avoids(folder: &str, forbidden: &[String]) {
    for file in sources(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../skillbase/src")
            .join(folder),
    ) {
        // What an exported macro writes is code of the crate that uses it.
        let text = std::fs::read_to_string(&file)
            .unwrap()
            .replace("$crate::", "");
        for line in text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
        {
            let used = forbidden
                .iter()
                .find(|path| line.contains(&format!("crate::{path}")));
            assert!(
                used.is_none(),
                "{} uses crate::{}",
                file.display(),
                used.unwrap()
            );
        }
    }
}

#[test]
fn each_layer_uses_only_those_below_it() {
    for (index, layer) in CORE.iter().enumerate() {
        // A name from the crate's root could be of any layer, so the core names the layer that it means.
        let above = CORE[index + 1..]
            .iter()
            .chain(HOSTS)
            .chain(OUTER)
            .map(|name| format!("{name}::"));
        assert_avoids(
            layer,
            &above
                .chain(('A'..='Z').chain(['{']).map(String::from))
                .collect::<Vec<_>>(),
        );
    }
}

#[test]
fn hosts_and_built_in_skills_use_only_the_public_api() {
    let private = || {
        [
            "arguments::",
            "tool::",
            "skill::",
            "agent::",
            "cli::",
            "schema::rules",
        ]
        .map(String::from)
    };
    for host in HOSTS {
        let others = HOSTS
            .iter()
            .filter(|other| *other != host)
            .flat_map(|other| [format!("{other}::"), format!("hosts::{other}")]);
        assert_avoids(
            &format!("hosts/{host}"),
            &others.chain(private()).collect::<Vec<_>>(),
        );
    }
    assert_avoids("builtin", &[String::new()]);
    assert_avoids("testing", &private());
}
