//! Other people's SKILL.md folders: none is skipped in silence, and an export is the same skill.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;
use skillbase::skill_files::{Scripts, SkillFiles, export};
use skillbase::{Agent, AgentBuilderExt, Caller, Definition, Environment, Resource};
use support::*;

use crate::cli::probe;
use crate::skill_files::{joined, load, manifest, write};

/// Each file's text and whether it may be run, by its path.
fn files(root: &Path) -> BTreeMap<String, (String, bool)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            found.extend(
                files(&path)
                    .into_iter()
                    .map(|(inner, file)| (format!("{name}/{inner}"), file)),
            );
        } else if name != ".skillbase-export" {
            let mode = entry.metadata().unwrap().permissions().mode();
            found.insert(name, (fs::read_to_string(path).unwrap(), mode & 0o100 != 0));
        }
    }
    found
}

async fn exported(from: &Path) -> tempfile::TempDir {
    let (session, _) = load(SkillFiles::new(from).scripts(Scripts::WithApproval)).await;
    let to = tempfile::tempdir().unwrap();
    export(&session, to.path(), "agent").await.unwrap();
    to
}

fn write_program(root: &Path, path: &str, text: &str) {
    write(root, path, text);
    fs::set_permissions(root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
}

const HIDDEN: &str = "---\nname: deploy\ndescription: Ships it.\ndisable-model-invocation: true\nversion: 1.10\n\
    hooks:\n  Stop:\n    - command: \"a: b\"\nallowed-tools:\n  - Bash(git add:*)\nmetadata:\n  needs: {bins: [gh]}\n---\n\nRun it.\n";

#[tokio::test]
async fn a_loaded_skill_is_exported_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "deploy/SKILL.md", HIDDEN);
    write(folder.path(), "deploy/LICENSE", "Free.");
    write(folder.path(), "deploy/a/b/page.html", "<p>");
    write_program(folder.path(), "deploy/scripts/go.sh", "echo gone");
    for name in ["天气", "地图", "café-notes"] {
        write(folder.path(), &format!("{name}/SKILL.md"), manifest(name));
        write(folder.path(), &format!("{name}/scripts/x.py"), "");
    }
    assert_eq!(
        files(exported(folder.path()).await.path()),
        files(folder.path())
    );
}

#[tokio::test]
async fn a_second_round_changes_nothing() {
    let first = exported(&data("skill-files")).await;
    let skill =
        Definition::new("in_rust", "Has a file.").resource(Resource::fixed("notes", "Notes.", "a"));
    export(
        &agent_with(skill).await.session(Caller::default()),
        first.path(),
        "agent",
    )
    .await
    .unwrap();
    assert!(files(first.path()).len() > 20);
    assert_eq!(
        files(exported(first.path()).await.path()),
        files(first.path())
    );

    let (session, _) = load(SkillFiles::new(first.path())).await;
    let text = session
        .call("load_skill", r#"{"skill_name": "in-rust"}"#)
        .await
        .unwrap();
    assert_eq!(text.text().matches("## Resources").count(), 1);
}

#[tokio::test]
async fn a_skill_that_only_a_person_may_choose_is_hidden_from_the_model() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "deploy/SKILL.md", HIDDEN);
    write(folder.path(), "deploy/scripts/go.sh", "echo gone");
    write(folder.path(), "other/SKILL.md", manifest("other"));
    let files = SkillFiles::new(folder.path()).scripts(Scripts::WithoutApproval);
    let full = Agent::builder("test")
        .add_skill_files(&files)
        .build()
        .await
        .unwrap()
        .catalog();
    let (session, _) = load(files).await;
    for catalog in [&full, &session.catalog().await.unwrap()] {
        let offered = format!("{} {:?}", catalog.prompt(), tool_names(catalog));
        assert!(
            offered.contains("other") && !offered.contains("deploy"),
            "{offered}"
        );
    }
    for (tool, arguments) in [
        ("load_skill", json!({ "skill_name": "deploy" })),
        (
            "read_skill_resource",
            json!({ "skill_name": "deploy", "resource_name": "scripts/go.sh" }),
        ),
        (
            "run_skill_script",
            json!({ "skill_name": "deploy", "script_name": "scripts/go.sh" }),
        ),
    ] {
        assert_has(
            session.call(tool, arguments.to_string()).await.unwrap_err(),
            &["Cannot"],
        );
    }

    // What a host serves has every key, and reads back as the same keys.
    let served = full.manifest(full.skills().next().unwrap(), "");
    assert_eq!(served.frontmatter["disable-model-invocation"], true);
    assert_eq!(
        served.frontmatter["hooks"],
        json!({ "Stop": [{ "command": "a: b" }] })
    );
    write(folder.path(), "deploy/SKILL.md", served.to_string());
    let again = load(SkillFiles::new(folder.path()))
        .await
        .0
        .catalog()
        .await
        .unwrap();
    assert_eq!(
        again
            .manifest(again.skills().next().unwrap(), "")
            .frontmatter,
        served.frontmatter
    );
}

#[tokio::test]
async fn no_skill_is_passed_over_in_silence() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let root = folder.path();
    for (path, name) in [
        ("a", "a"),
        ("a/inner", "inner"),
        ("a/.agents/skills/deep", "deep"),
    ] {
        write(root, &format!("{path}/SKILL.md"), manifest(name));
    }
    write(root, "broken/SKILL.md", "No frontmatter.");
    write(root, "broken/below/SKILL.md", manifest("below"));
    write(outside.path(), "linked.md", manifest("linked"));
    fs::create_dir(root.join("linked")).unwrap();
    symlink(
        outside.path().join("linked.md"),
        root.join("linked/SKILL.md"),
    )
    .unwrap();
    symlink(outside.path().join("gone"), root.join("dangling")).unwrap();

    let (_, diagnostics) = load(SkillFiles::new(root)).await;
    let parts = [
        "inner/SKILL.md: warning",
        "deep/SKILL.md: warning",
        "below/SKILL.md: warning",
        "dangling: skipped",
        "--follow-links",
    ];
    assert_has(joined(&diagnostics), &parts);
    let (session, _) = load(SkillFiles::new(root).follow_links(true)).await;
    assert!(session.agent().skill("linked").is_some());
}

#[test]
fn the_warnings_of_a_large_collection_are_summed_up_except_by_check() {
    let folder = tempfile::tempdir().unwrap();
    for n in 0..50 {
        let text = format!("---\nname: other-{n}\ndescription: Does.\nkey{n}: 1\n---\n");
        write(folder.path(), &format!("s{n}/SKILL.md"), text);
    }
    write(folder.path(), "broken/SKILL.md", "No frontmatter.");
    let run = |command| probe(&["--skills", folder.path().to_str().unwrap(), command]);
    let summary = run("list").fails(
        0,
        &[
            "broken/SKILL.md:1: skipped",
            "(50 of this kind)",
            "100 warnings and 1 skipped",
        ],
    );
    assert_eq!(
        (summary.lines().count(), run("check").err.lines().count()),
        (4, 101)
    );
}

#[tokio::test]
async fn a_script_is_found_as_instructions_name_it_and_run_by_what_suits_it() {
    let (folder, programs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(folder.path(), "a/SKILL.md", manifest("a"));
    write(folder.path(), "a/scripts/plain.py", "print()");
    write(
        folder.path(),
        "a/scripts/inline.py",
        "# /// script\n# dependencies = []\n# ///\n",
    );
    write(folder.path(), "a/scripts/typed.ts", "");
    for name in ["uv", "python3", "bun"] {
        write_program(
            programs.path(),
            name,
            &format!("#!/bin/sh\necho {name} \"$HOME\""),
        );
    }
    let environment = Environment::empty()
        .with("PATH", programs.path().to_str().unwrap())
        .with("HOME", "/home/a");
    let builder = Agent::builder("test")
        .environment(environment)
        .disclosure(skillbase::Disclosure::Progressive);
    let files = SkillFiles::new(folder.path()).scripts(Scripts::WithoutApproval);
    let agent = builder.add_skill_files(&files).build().await.unwrap();
    for (script, program) in [
        ("./scripts/plain.py", "python3"),
        ("${CLAUDE_SKILL_DIR}/scripts/inline.py", "uv"),
        ("{baseDir}/scripts/typed.ts", "bun"),
    ] {
        let arguments = json!({ "skill_name": "a", "script_name": script });
        assert_eq!(
            said(&agent, "run_skill_script", arguments).await,
            format!("{program} /home/a")
        );
    }
    let arguments = json!({ "skill_name": "a", "resource_name": "./scripts/plain.py" });
    assert_eq!(
        said(&agent, "read_skill_resource", arguments).await,
        "print()"
    );
}

#[tokio::test]
async fn the_text_resources_of_a_skill_in_rust_get_endings_that_other_loaders_offer() {
    let text = |name: &str, content: &str| Resource::fixed(name, "Text.", content);
    let resources = [
        text("template", "Dear"),
        text("template.txt", "Sir"),
        text("prices", "{\"tea\": 2}"),
        text("guide", "# Guide").mime("text/markdown"),
        text("page.html", "<p>"),
        text("a/b/c.md", "Deep"),
    ];
    let skill = resources
        .into_iter()
        .fold(Definition::new("a", "Has files."), Definition::resource);
    let folder = tempfile::tempdir().unwrap();
    export(
        &agent_with(skill).await.session(Caller::default()),
        folder.path(),
        "agent",
    )
    .await
    .unwrap();
    let found = files(&folder.path().join("a"));
    let names = [
        "SKILL.md",
        "a/b-c.md",
        "a/b/c.md",
        "guide.md",
        "page.html",
        "page.html.txt",
        "prices.json",
        "template-2.txt",
        "template.txt",
    ];
    assert_eq!(Vec::from_iter(found.keys()), names);
    assert_eq!(found["template-2.txt"].0, "Dear");
    assert_has(&found["SKILL.md"].0, &["`prices.json`", "`template-2.txt`"]);
}

#[tokio::test]
async fn an_export_keeps_comments_and_bytes_that_loading_reads_otherwise() {
    let (folder, wide) = (tempfile::tempdir().unwrap(), [0xff, 0xfe, b'a', 0]);
    write(
        folder.path(),
        "a/SKILL.md",
        "<!-- Copyright -->\n---\nname: A\n# why\ndescription: Does.\n---\nBody.\n",
    );
    write(folder.path(), "a/table.csv", wide);
    let to = exported(folder.path()).await;
    assert_eq!(fs::read(to.path().join("a/table.csv")).unwrap(), wide);
    assert_has(
        fs::read_to_string(to.path().join("a/SKILL.md")).unwrap(),
        &["# why\n", "---\n<!-- Copyright -->\n"],
    );
}
