use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use support::*;

use super::*;

/// Each client, its user's file, its project's file, and a file as a person might have left it.
const CLIENTS: [(&str, &str, &str, &str); 6] = [
    (
        "claude-desktop",
        ".config/Claude/claude_desktop_config.json",
        "",
        "{\"z\": 1.10, \"mcpServers\": {\n  \"other\": {}\n}, \"a\": 12345678901234567890123}",
    ),
    (
        "claude-code",
        ".claude.json",
        ".mcp.json",
        "\u{feff}{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {}\r\n\t}\r\n}\r\n",
    ),
    (
        "cursor",
        ".cursor/mcp.json",
        ".cursor/mcp.json",
        "{\n  \"mcpServers\": {\n    \"caf\\u00e9\": {}\n  }\n}",
    ),
    (
        "vscode",
        ".config/Code/User/mcp.json",
        ".vscode/mcp.json",
        "{\n  // Mine\n  \"servers\": {\n    \"other\": {}, /* old */\n  },\n  \"inputs\": [\n    { \"id\": \"other\" },\n  ],\n}\n",
    ),
    (
        "codex",
        ".codex/config.toml",
        ".codex/config.toml",
        "# Mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.other] # old\r\ncommand = \"y\"\r\n",
    ),
    (
        "gemini",
        ".gemini/settings.json",
        ".gemini/settings.json",
        "{\n  \"mcpServers\": {\n    \"other\": {}\n  },\n  \"theme\": \"x\"\n}\n",
    ),
];

#[test]
fn a_file_is_the_same_after_install_and_uninstall() {
    for (client, file, _, before) in CLIENTS {
        let home = Home::new();
        home.write(file, before);
        assert_has(
            home.shop(&["install", client]).ok(),
            &["Installed `corner-shop`", file],
        );
        let once = home.read(file);
        assert_has(&once, &[SHOP, "--set=shop.town=Ghent", "SHOP_KEY"]);
        assert_eq!(once.contains(KEY), client != "vscode", "{once}");
        let is_private = home.path(file).metadata().unwrap().permissions().mode() & 0o077 == 0;
        assert!(is_private || client == "vscode");
        home.shop(&["install", client]).ok();
        assert_eq!(home.read(file), once);
        assert_has(home.shop(&["uninstall", client]).ok(), &["Removed"]);
        assert_eq!(home.read(file), before, "{client}");
        assert_has(home.shop(&["uninstall", client]).ok(), &["is not in"]);
    }
}

#[test]
fn no_secret_goes_into_a_projects_file_or_is_printed() {
    let forms = [
        "",
        "${SHOP_KEY}",
        "${env:SHOP_KEY}",
        "${input:corner-shop.SHOP_KEY}",
        r#"env_vars = ["SHOP_KEY"]"#,
        "${SHOP_KEY}",
    ];
    for ((client, _, file, _), form) in CLIENTS.into_iter().zip(forms) {
        let (home, secret) = (Home::new(), format!("shop.key={KEY}-of-set"));
        let printed = home
            .shop(&["--set", &secret, "install", client, "--print"])
            .ok();
        assert_lacks(&printed, &["PRIVATE"]);
        assert_eq!(home.0.path().read_dir().unwrap().count(), 0);
        let installed = home.shop(&["--set", &secret, "install", client, "--project"]);
        if file.is_empty() {
            installed.fails(2, &["has no projects"]);
            continue;
        }
        installed.ok();
        assert_has(home.read(file), &[form]);
        assert_lacks(home.read(file), &["PRIVATE"]);
    }
}

#[test]
fn the_entry_starts_in_any_folder_with_the_same_settings() {
    let home = Home::new();
    home.write("conf/shop.toml", "[[skills]]\nname = \"shop\"\nconfig = { data_dir = \"files\", town = { \"$env\" = \"TOWN\" } }\n");
    home.write("keys.env", format!("SHOP_KEY={KEY}\n"));
    home.write("linked.json", r#"{"mcpServers": {"corner-shop": {"command": "old", "timeout": 5, "env": {"MINE": "1"}}}}"#);
    std::fs::create_dir(home.path(".cursor")).unwrap();
    std::os::unix::fs::symlink(home.path("linked.json"), home.path(".cursor/mcp.json")).unwrap();
    let arguments = [
        "motto=fresh",
        "--config",
        "conf/shop.toml",
        "--env-file",
        "~/keys.env",
        "install",
        "cursor",
    ];
    run_with(
        home.command(SHOP)
            .envs([("SHOP_ROWS", "7"), ("TOWN", "Lille")])
            .args(arguments),
        b"",
    )
    .ok();

    let file: Value = serde_json::from_str(&home.read("linked.json")).unwrap();
    let entry = &file["mcpServers"]["corner-shop"];
    assert_eq!(
        (&entry["timeout"], &entry["env"]),
        (
            &json!(5),
            &json!({ "MINE": "1", "SHOP_ROWS": "7", "TOWN": "Lille" })
        )
    );
    let words: Vec<&str> = entry["args"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str)
        .collect();
    let mut again = Home::new().command(entry["command"].as_str().unwrap());
    again
        .current_dir("/")
        .envs([("SHOP_ROWS", "7"), ("TOWN", "Lille")])
        .args(words.strip_suffix(&["mcp"]).unwrap());
    let said = run_with(again.args(["call", "settings"]), b"").ok();
    let settings: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    assert_eq!(
        settings,
        json!({ "key": KEY.len(), "town": "Lille", "data_dir": home.path("conf/files"), "rows": 7, "motto": "motto=fresh" })
    );
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone() {
    let utf16: Vec<u8> = "\u{feff}{}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases: [(&str, &[u8], &str); 7] = [
        ("cursor", br#"{"mcpServers": {"#, "not valid JSON"),
        ("cursor", b"[]", "not a JSON object"),
        ("cursor", br#"{"mcpServers": []}"#, "not an object"),
        (
            "cursor",
            br#"{"mcpServers": {}, "mcpServers": {}}"#,
            "twice",
        ),
        ("cursor", &utf16, "UTF-8"),
        (
            "codex",
            b"a = 1\nkey = \"PRIVATE",
            "line 2 is not valid TOML",
        ),
        ("codex", b"mcp_servers = 1", "not a table"),
    ];
    for (client, content, says) in cases {
        let (home, file) = (
            Home::new(),
            if client == "codex" {
                ".codex/config.toml"
            } else {
                ".cursor/mcp.json"
            },
        );
        home.write(file, content);
        assert_lacks(
            home.shop(&["install", client])
                .fails(1, &["was left alone", says, SHOP]),
            &["PRIVATE"],
        );
        home.shop(&["uninstall", client]).fails(1, &[says]);
        assert_eq!(std::fs::read(home.path(file)).unwrap(), content);
    }
}

#[test]
fn nothing_is_installed_that_would_not_start_as_it_is() {
    let home = Home::new();
    run_with(home.command(SHOP).args(["install", "cursor"]), b"")
        .fails(1, &["SHOP_KEY: The key of", "SHOP_TOWN: The town"]);
    home.shop(&["--set", "shop.rows=500", "install", "cursor"])
        .fails(1, &["nothing was installed", "rows"]);
    home.shop(&["--set", "shop.key=PRIVATE$word", "install", "gemini"])
        .fails(1, &["`$` in SHOP_KEY", "--env-file"]);
    assert_eq!(home.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_plugin_has_the_program_and_the_skills_and_takes_no_other_folder() {
    let home = Home::new();
    for _ in 0..2 {
        let made = home.shop(&["bundle", "--for", "plugin", "out"]);
        assert_has(&made.err, &["SHOP_KEY"]);
        assert_eq!(made.status, 0);
    }
    assert_has(
        home.read("out/plugin.json"),
        &[r#""name": "corner-shop""#, r#""version": "1.2.0""#],
    );
    assert_has(
        home.read("out/skills/shop/SKILL.md"),
        &["../../bin/corner-shop '--set=shop.town=Ghent' call"],
    );
    assert_has(
        home.read("out/mcp.json"),
        &["./bin/corner-shop", "--set=shop.town=Ghent"],
    );
    assert_has(
        run_with(
            home.command(home.path("out/bin/corner-shop"))
                .arg("--version"),
            b"",
        )
        .ok(),
        &["1.2.0"],
    );
    home.shop(&["bundle", "--for", "plugin", "."])
        .fails(1, &["holds something else"]);
    home.shop(&["--set", "shop.key=abcdef", "bundle", "--for", "plugin", "b"])
        .fails(2, &["holds no secret"]);
    home.shop(&["--set", "shop.data_dir=x", "bundle", "--for", "plugin", "b"])
        .fails(2, &["this machine's files"]);
}

#[test]
fn a_reinstall_keeps_what_the_user_wrote_and_no_stale_value() {
    let home = Home::new();
    let entry = "{\"mcpServers\": {\"corner-shop\": {\"command\": \"npx\", \"env\": {\n// Mine\n\"SHOP_KEY\": \"${env:MY_KEY}\", \"SHOP_ROWS\": \"500\"}}}}";
    home.write(".cursor/mcp.json", entry);
    home.shop(&["install", "cursor"])
        .fails(1, &["nothing was installed", "500"]);
    home.write("rows.env", "SHOP_ROWS=5\n");
    assert_has(
        home.shop(&["--env-file", "rows.env", "install", "cursor"])
            .ok(),
        &["ran \"npx\""],
    );
    assert_has(home.read(".cursor/mcp.json"), &["// Mine", "${env:MY_KEY}"]);
    assert_lacks(home.read(".cursor/mcp.json"), &["SHOP_ROWS", KEY]);

    let table = "[mcp_servers.corner-shop]\ncommand = 'x' # one\nenv_vars = ['MY_CA']\n# two\n[mcp_servers.corner-shop.env]\n# three\nA = '1'\n";
    home.write(".codex/config.toml", table);
    home.shop(&["install", "codex", "--project"]).ok();
    assert_has(
        home.read(".codex/config.toml"),
        &["# one", "# two", "# three", r#"["MY_CA", "SHOP_KEY"]"#],
    );
    home.shop(&["uninstall", "codex", "--project"]).ok();
    assert_eq!(home.read(".codex/config.toml").trim(), "# two\n# three");

    let remote = r#"{"mcpServers": {"corner-shop": {"url": "https://a.example"}}}"#;
    home.write(".claude.json", remote);
    home.shop(&["install", "claude-code"])
        .fails(1, &["a remote server"]);
    assert_eq!(home.read(".claude.json"), remote);
}

#[test]
fn a_secret_in_an_unexpected_place_reaches_no_other_person() {
    let home = Home::new();
    let misspelt = home.shop(&["--set", "shop.kye=PRIVATE", "install", "cursor", "--print"]);
    assert_lacks(misspelt.fails(2, &["no setting `kye`"]), &["PRIVATE"]);
    let claim = ["--claim", "site=https://u:PRIVATE@a.example"];
    for command in [
        &["install", "cursor", "--project"][..],
        &["bundle", "--for", "plugin", "out"],
    ] {
        home.shop(&[&claim, command].concat())
            .fails(2, &["has a password"]);
    }
    let town = [
        "--set",
        "shop.town=https://PRIVATE@a.example",
        "install",
        "cursor",
        "--project",
    ];
    run_with(home.command(SHOP).env("SHOP_KEY", KEY).args(town), b"").ok();
    assert_lacks(home.read(".cursor/mcp.json"), &["PRIVATE"]);
}

#[test]
fn a_path_from_a_variable_is_made_absolute_and_a_bundle_replaces_no_other_file() {
    let home = Home::new();
    let mut command = home.command(SHOP);
    command.envs([("SHOP_KEY", KEY), ("SHOP_TOWN", "Ely"), ("D", "data")]);
    run_with(
        command.args(["--set-from", "shop.data_dir=D", "install", "codex"]),
        b"",
    )
    .ok();
    assert_has(
        home.read(".codex/config.toml"),
        &[home.path("data").to_str().unwrap()],
    );
    home.write("notes.txt", "Mine");
    home.shop(&["bundle", "--for", "mcpb", "--author", "A shop", "notes.txt"])
        .fails(1, &["is not a bundle"]);
    assert_eq!(home.read("notes.txt"), "Mine");
}

#[test]
fn an_install_waits_for_another_and_loses_nothing_of_it() {
    let home = Home::new();
    std::thread::scope(|threads| {
        threads.spawn(|| home.shop(&["install", "cursor"]).ok());
        run_with(
            home.command(env!("CARGO_BIN_EXE_probe"))
                .args(["install", "cursor"]),
            b"",
        )
        .ok();
    });
    let file: Value = serde_json::from_str(&home.read(".cursor/mcp.json")).unwrap();
    assert_eq!(file["mcpServers"].as_object().unwrap().len(), 2);
}
