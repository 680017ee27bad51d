use serde_json::{Value, json};
use support::*;

use super::*;

fn settings(ran: Ran) -> Value {
    assert_eq!(ran.status, 0, "{ran:?}");
    serde_json::from_str(ran.out.lines().last().unwrap()).unwrap()
}

#[test]
fn a_placeholder_that_a_client_left_is_no_value() {
    let home = Home::new();
    let with = |name: &str, value: &str| {
        let mut command = home.command(SHOP);
        run_with(
            command.env("SHOP_KEY", KEY).env(name, value).args([
                "--set=shop.town=Ghent",
                "call",
                "settings",
            ]),
            b"",
        )
    };
    for placeholder in [
        "${SHOP_ROWS}",
        "${user_config.rows}",
        "${env:ROWS}",
        "$SHOP_ROWS",
        "%SHOP_ROWS%",
    ] {
        assert_eq!(settings(with("SHOP_ROWS", placeholder))["rows"], 10);
    }
    with("SHOP_KEY", "${input:key}").fails(1, &["set SHOP_KEY"]);
    for password in ["$ABCDEF", "${a}b{c}"] {
        assert_eq!(settings(with("SHOP_KEY", password))["key"], password.len());
    }
}

#[test]
fn a_path_starts_at_the_home_folder_or_at_its_file() {
    let home = Home::new();
    let folder = |written: &str| {
        home.write(
            "conf/a.json",
            json!({ "skills": [{ "name": "shop", "config": { "data_dir": written } }] })
                .to_string(),
        );
        settings(home.shop(&["--config", "~/conf/a.json", "call", "settings"]))["data_dir"].take()
    };
    assert_eq!(folder("~/files"), json!(home.path("files")));
    assert_eq!(folder("files"), json!(home.path("conf/files")));
    assert_eq!(folder("~files"), json!(home.path("conf/~files")));
    // Release 0.1 started it at the working folder.
    home.write("files/stock", "");
    assert_eq!(folder("files"), "files");
    let of_set = settings(home.shop(&[
        "--set",
        "shop.data_dir=~",
        "--set",
        "shop.town=~",
        "call",
        "settings",
    ]));
    assert_eq!(
        (
            Path::new(of_set["data_dir"].as_str().unwrap()),
            &of_set["town"]
        ),
        (&*home.path(""), &json!("~"))
    );
}

#[test]
fn with_no_command_it_serves_mcp_or_tells_the_client_why_not() {
    let home = Home::new();
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let initialize = format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "id": 2, "method": "initialize", "params": hello })
    );
    let served = run_with(
        home.command(SHOP)
            .env("SHOP_KEY", KEY)
            .arg("--set=shop.town=Ghent"),
        initialize.as_bytes(),
    );
    assert_has(served.ok(), &[r#""version":"1.2.0""#]);

    let probe = format!(
        "{}\n{initialize}",
        json!({ "jsonrpc": "2.0", "id": 1, "method": "server/discover" })
    );
    for (arguments, says) in [
        (&[][..], "set SHOP_KEY"),
        (&["--config", "none.toml"], "none.toml"),
    ] {
        let refused = run_with(home.command(SHOP).args(arguments), probe.as_bytes());
        assert_eq!((refused.status, refused.out.lines().count()), (1, 2));
        refused
            .out
            .lines()
            .for_each(|line| assert_has(line, &["-32603", "The server cannot start", says]));
    }
    home.shop(&["mcp", "--set", "a.b=c"])
        .fails(2, &["put `--set` before the command"]);
    home.shop(&["--stdio"]).fails(2, &["the command `mcp`"]);
}
