use std::fs;
use std::path::Path;

use serde_json::json;
use skillbase::skill_files::{Diagnostic, Scripts, SkillFiles, export};
use skillbase::{
    Agent, CallErrorKind, Caller, Content, Definition, Disclosure, Resource, Secret, Session,
};
use support::*;

use crate::cli::probe;

pub async fn load(files: SkillFiles) -> (Session, Vec<Diagnostic>) {
    let (skills, diagnostics) = files.load(&[]);
    let builder = Agent::builder("test")
        .disclosure(Disclosure::Progressive)
        .timeout(std::time::Duration::from_secs(2));
    (
        skills
            .into_iter()
            .fold(builder, |builder, skill| builder.add_skill(skill))
            .build()
            .await
            .unwrap()
            .session(Caller::default()),
        diagnostics,
    )
}

pub fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), content).unwrap();
}

pub fn manifest(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does things.\n---\nBody.\n")
}

pub fn joined(diagnostics: &[Diagnostic]) -> String {
    diagnostics
        .iter()
        .map(|diagnostic| format!("{diagnostic}\n"))
        .collect()
}

#[tokio::test]
async fn every_recorded_file_has_its_outcome() {
    let recorded = json_data("skill-files/expected.json");
    for (case, expected) in recorded.as_object().unwrap() {
        let (session, diagnostics) = load(SkillFiles::new(data("skill-files").join(case))).await;
        let (skills, said) = (session.agent().skills(), joined(&diagnostics));
        assert_eq!(
            skills.len(),
            usize::from(expected["loads"] == true),
            "{case}: {said}"
        );
        assert!(
            diagnostics
                .iter()
                .all(|diagnostic| diagnostic.line.is_some() && diagnostic.message.contains(';')),
            "{said}"
        );
        match skills.first().map(|instance| instance.skill()) {
            Some(skill) => {
                let found = json!({ "loads": true, "name": skill.name(), "description": skill.description(), "warns": !diagnostics.is_empty() });
                assert_eq!(&found, expected, "{case}: {said}");
            }
            None => assert_has(
                &diagnostics[0].message,
                &[expected["message_names"].as_str().unwrap()],
            ),
        }
    }
    let (all, _) = load(SkillFiles::new(data("skill-files"))).await;
    assert_eq!(
        all.agent().skills().len(),
        recorded
            .as_object()
            .unwrap()
            .values()
            .filter(|case| case["loads"] == true)
            .count()
    );
    assert!(
        all.agent()
            .skill("paint-mixer")
            .unwrap()
            .skill()
            .metadata()
            .values()
            .any(|value| value == "1.10")
    );
}

#[tokio::test]
async fn other_slips_are_repaired_with_their_lines() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "a/SKILL.md",
        "---\nname: My Skill\nargument-hint: [a] [b]\ndescription: `Ticks` first,\n  then: more\nmetadata:\n  tags: [x]\n---\n",
    );
    write(
        folder.path(),
        "2048/SKILL.md",
        "---\nname: 2048\ndescription: 1.10\n---",
    );
    write(folder.path(), "b/SKILL.md", manifest("2048"));
    write(
        folder.path(),
        "c/SKILL.md",
        b"---\nname: c\ndescription: caf\xe9\n---\n",
    );
    write(
        folder.path(),
        "d/SKILL.md",
        manifest("d") + &"x".repeat(1 << 20),
    );
    write(folder.path(), "node_modules/e/SKILL.md", manifest("e"));
    let (session, diagnostics) = load(SkillFiles::new(folder.path())).await;
    let skills = session.agent().skills();
    assert!(
        skills
            .iter()
            .map(|one| (one.key(), one.skill().description()))
            .eq([("2048", "1.10"), ("my-skill", "`Ticks` first, then: more")])
    );
    assert_has(
        joined(&diagnostics),
        &[
            "SKILL.md:2: warning",
            "SKILL.md:3: warning",
            "SKILL.md:4: warning",
            "SKILL.md:6: warning",
            "added before",
            "SKILL.md:3: skipped: this is not UTF-8",
            "1024 KiB",
        ],
    );
    probe(&["--skills", "no-such-folder", "list"]).fails(1, &["no-such-folder"]);
}

#[cfg(unix)]
#[tokio::test]
async fn no_path_or_link_leads_out_of_a_skill() {
    use std::os::unix::fs::symlink;

    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (root, private) = (folder.path(), outside.path().join("private.txt"));
    write(outside.path(), "private.txt", "private");
    write(outside.path(), "linked/SKILL.md", manifest("linked"));
    write(root, "a/SKILL.md", manifest("a"));
    write(root, "a/deep/er/note.txt", "\u{feff}note");
    write(root, "a/dot.png", [137, 80]);
    write(root, "a/.env", "KEY=1");
    symlink(&private, root.join("a/leak.txt")).unwrap();
    symlink(outside.path().join("linked"), root.join("linked")).unwrap();
    symlink(root, root.join("loop")).unwrap();

    let (session, diagnostics) = load(SkillFiles::new(root)).await;
    assert!(
        session.agent().skills()[0]
            .resources()
            .iter()
            .map(|resource| resource.name())
            .eq(["deep/er/note.txt", "dot.png"])
    );
    assert_has(
        joined(&diagnostics),
        &[
            "leak.txt: skipped: it leads out",
            "linked: skipped: this is a link",
        ],
    );
    assert_eq!(
        session.read_resource("a", "dot.png").await.unwrap(),
        Content::Bytes(vec![137, 80])
    );
    assert_eq!(
        session
            .read_resource("a", private.to_str().unwrap())
            .await
            .unwrap_err()
            .kind(),
        CallErrorKind::Unknown
    );
    fs::remove_file(root.join("a/dot.png")).unwrap();
    symlink(&private, root.join("a/dot.png")).unwrap();
    assert_has(
        session.read_resource("a", "dot.png").await.unwrap_err(),
        &["leads out"],
    );
    assert_eq!(
        load(SkillFiles::new(root).follow_links(true))
            .await
            .0
            .agent()
            .skills()
            .len(),
        2
    );
}

#[cfg(unix)]
#[tokio::test]
async fn scripts_run_only_when_switched_on_and_within_limits() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a/SKILL.md", manifest("a"));
    write(
        folder.path(),
        "a/scripts/say.sh",
        "printf '<%s>' \"$@\" \"$CARGO\"",
    );
    write(folder.path(), "a/scripts/fail.sh", "echo why >&2; exit 3");
    write(folder.path(), "a/scripts/flood.sh", "yes");
    write(
        folder.path(),
        "a/scripts/hang.sh",
        "sleep 600 > held & wait",
    );
    write(folder.path(), "a/scripts/leave.sh", "echo hi; sleep 600 &");
    // `timeout` leaves the script's process group, and keeps its output open.
    write(
        folder.path(),
        "a/scripts/escape.sh",
        "timeout 20 sleep 20 & sleep 0.2; echo hi",
    );
    let run = |script: &str, args| {
        json!({ "skill_name": "a", "script_name": format!("scripts/{script}.sh"), "args": args })
            .to_string()
    };
    let with = async |scripts| {
        load(SkillFiles::new(folder.path()).scripts(scripts))
            .await
            .0
    };

    assert_has(
        with(Scripts::Off)
            .await
            .call("run_skill_script", run("say", json!([])))
            .await
            .unwrap_err(),
        &["no tools"],
    );
    assert!(
        with(Scripts::WithApproval)
            .await
            .call("run_skill_script", run("say", json!([])))
            .await
            .unwrap_err()
            .pending()
            .is_some()
    );
    let session = with(Scripts::WithoutApproval).await;
    assert_eq!(
        session
            .call("run_skill_script", run("say", json!(["a b", "$(id); *"])))
            .await
            .unwrap()
            .text(),
        "<a b><$(id); *><>"
    );
    for leaves in ["run_a_leave", "run_a_escape"] {
        assert_eq!(session.call(leaves, "").await.unwrap().text(), "hi");
    }
    assert_has(
        session.call("run_a_fail", "").await.unwrap_err(),
        &["3", "why"],
    );
    assert_has(
        session.call("run_a_flood", "").await.unwrap_err(),
        &["over 64 KiB"],
    );

    // The script's own child holds this pipe open, so reading it ends only when that child is gone.
    let held = folder.path().join("a/held");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&held)
            .status()
            .unwrap()
            .success()
    );
    let (sender, closed) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(fs::read(held).is_ok()));
    assert_eq!(
        session.call("run_a_hang", "").await.unwrap_err().kind(),
        CallErrorKind::TimedOut
    );
    assert!(
        closed
            .recv_timeout(std::time::Duration::from_secs(30))
            .unwrap()
    );
}

#[tokio::test]
async fn any_description_survives_export_and_no_secret_does() {
    let mut rng = fastrand::Rng::with_seed(6);
    let pieces = [
        "---", "\n", "\"", "'", "\\", ": ", " #", "\t", "é", "😀", "\u{85}", "\u{2028}", "\0", "{",
        "&a", "null", " ", "\r",
    ];
    let key = Secret::new("export-secret");
    for _ in 0..40 {
        let description = format!(
            "a{}z",
            (0..8)
                .map(|_| pieces[rng.usize(..pieces.len())])
                .collect::<String>()
        );
        let skill = Definition::new("odd_one", &description)
            .metadata(&description, "1.10")
            .instructions("---\nUse export-secret.");
        let skill = skill
            .tool(raw_echo("echo", json!({})))
            .resource(Resource::fixed("a/b.txt", "Notes.", key.expose()));
        let folder = tempfile::tempdir().unwrap();
        export(
            &agent_with(skill).await.session(Caller::default()),
            folder.path(),
            "my agent",
        )
        .await
        .unwrap();

        let (session, diagnostics) = load(SkillFiles::new(folder.path())).await;
        assert_eq!(joined(&diagnostics), "");
        let loaded = session.agent().skill("odd-one").unwrap();
        assert_eq!(
            (
                loaded.skill().description(),
                &loaded.skill().metadata()[&description]
            ),
            (description.as_str(), &"1.10".to_owned())
        );
        assert_has(
            loaded.skill().instructions(),
            &["---\nUse [secret].", "'my agent' call TOOL", "### echo"],
        );
        assert_eq!(
            session
                .read_resource("odd-one", "a/b.txt")
                .await
                .unwrap()
                .as_text(),
            Some("[secret]")
        );
    }
}

#[tokio::test]
async fn an_export_replaces_only_what_an_export_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let run = async |version: &str, resource: &str| {
        let skill = |name: &str| {
            Definition::new(name, format!("Version {version}."))
                .resource(Resource::fixed(resource, "Notes.", "notes"))
        };
        let agent = Agent::builder("test")
            .add_skill(skill("a"))
            .add_skill(skill("b"))
            .build()
            .await
            .unwrap();
        export(&agent.session(Caller::default()), folder.path(), "agent").await
    };
    let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap_or_default();
    run("1", "old.txt").await.unwrap();
    write(folder.path(), "a/mine.txt", "mine");
    run("2", "new.txt").await.unwrap();
    assert_eq!(
        [read("a/old.txt"), read("a/new.txt"), read("a/mine.txt")],
        ["", "notes", "mine"]
    );

    assert_has(
        run("3", "mine.txt").await.unwrap_err(),
        &["mine.txt", "not written by an export"],
    );
    write(folder.path(), "b/SKILL.md", "edited");
    assert_has(
        run("3", "new.txt").await.unwrap_err(),
        &["SKILL.md", "edited"],
    );
    assert_has(read("a/SKILL.md"), &["Version 2."]);
}

#[tokio::test]
async fn no_word_of_a_description_is_lost_in_silence() {
    for (yaml, description, note) in [
        (
            "description: Handles\n  bug #12 too",
            "Handles bug",
            "comment",
        ),
        ("description: !important thing", "thing", "first word"),
        ("description: &more things", "things", "first word"),
        (
            "description:\n  Use when: asked\n  for it",
            "Use when: asked for it",
            "plain text",
        ),
        (
            "description: Does x: y\n# a comment",
            "Does x: y",
            "plain text",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(
            folder.path(),
            "a/SKILL.md",
            format!("---\nname: a\n{yaml}\nmetadata:\n  version: 1.10\n  empty:\n---\n"),
        );
        let (session, diagnostics) = load(SkillFiles::new(folder.path())).await;
        let skill = session.agent().skills()[0].skill().clone();
        assert_eq!(
            (skill.description(), skill.version()),
            (description, "1.10")
        );
        assert_has(joined(&diagnostics), &[note]);
    }
}

#[tokio::test]
async fn a_slip_inside_the_metadata_is_repaired_and_a_lost_cause_has_one_line_number() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "a/SKILL.md",
        "---\nname: a\ndescription: Does.\nmetadata:\n  size: big\n  note: see: here\n---\n",
    );
    write(
        folder.path(),
        "b/SKILL.md",
        "---\nname: b\ndescription: Does.\nmetadata:\n    a: b\n  c: d\n---\n",
    );
    let (session, diagnostics) = load(SkillFiles::new(folder.path())).await;
    assert_has(
        format!("{:?}", session.agent().skills()[0].skill().metadata()),
        &["big", "see: here"],
    );
    assert_has(
        joined(&diagnostics),
        &[
            "SKILL.md:6: warning: the value of `note`",
            "SKILL.md:6: skipped",
        ],
    );
    assert_lacks(joined(&diagnostics), &["line "]);
}
