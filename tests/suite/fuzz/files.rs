//! What is read from disk.

use serde_json::json;
use skillbase::skill_files::SkillFiles;
use skillbase::{Agent, Caller};

use super::{fuzz, mutated};

const MANIFEST: &str = "---\nname: a\ndescription: >\n  Use when: asked\nmetadata:\n  version: 1.10\nallowed-tools: [a, b]\n---\n# Body\n";

#[tokio::test]
async fn skill_files() {
    let folder = tempfile::tempdir().unwrap();
    fuzz("SKILL.md", async |rng| {
        std::fs::write(folder.path().join("SKILL.md"), mutated(MANIFEST, rng)).unwrap();
        let (skills, diagnostics) = SkillFiles::new(folder.path()).load(&[]);
        assert!(!skills.is_empty() || diagnostics.iter().any(|diagnostic| diagnostic.is_skipped));
        let builder = skills
            .into_iter()
            .fold(Agent::builder("fuzz"), |builder, skill| {
                builder.add_skill(skill)
            });
        let catalog = builder
            .build()
            .await
            .unwrap()
            .session(Caller::default())
            .catalog()
            .await
            .unwrap();
        catalog
            .skills()
            .for_each(|skill| _ = catalog.manifest(skill, "").to_string());
    })
    .await;
}

#[tokio::test]
async fn documents() {
    let folder = tempfile::tempdir().unwrap();
    let documents = [
        (
            "a.md",
            "---\ntitle: Tea\n---\n# Tea\n\n| a | b |\n|---|---|\n| tea | é |\n\n```\ntea\n```\n- [tea](x) <b>hot</b>\n",
        ),
        (
            "b.html",
            "<title>Tea</title><h1>Tea &amp; é</h1><script>x</script><table><tr><td>tea</table><pre>tea\n</pre><!-- x -->",
        ),
    ];
    std::fs::write(folder.path().join("c.txt"), "Green tea.").unwrap();
    fuzz("documents", async |rng| {
        for (name, text) in documents {
            std::fs::write(
                folder.path().join(name),
                mutated(text, rng).repeat(rng.usize(1..30)),
            )
            .unwrap();
        }
        let builder = Agent::builder("fuzz")
            .add_skill_with("knowledge", json!({ "source_dir": folder.path() }));
        let agent = builder.build().await.unwrap();
        let tools = agent.catalog().tools("fuzz");
        let found = agent
            .call(tools[0].name(), r#"{"query": "green tea"}"#)
            .await
            .unwrap();
        assert!(found.text().contains("tea"));
    })
    .await;
}
