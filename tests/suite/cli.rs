use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use support::*;

pub const PROBE: &str = env!("CARGO_BIN_EXE_probe");
pub const VALUES: &str = env!("CARGO_BIN_EXE_values");
pub const DESK: &str = env!("CARGO_BIN_EXE_desk");

/// Starts a program as an MCP server on stdio, and gives it with its input and the lines of its output.
pub fn start_mcp(program: &mut Command) -> (Child, ChildStdin, Lines<BufReader<ChildStdout>>) {
    let piped = program
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut server = piped.spawn().unwrap();
    let (input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    (server, input, BufReader::new(output).lines())
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.status == 0 && self.err.is_empty(), "{self:?}");
        self.out.trim_end().to_owned()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) -> String {
        assert_eq!(self.status, status, "{self:?}");
        assert_has(&self.err, parts);
        self.err
    }
}

pub fn run_with(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

pub fn probe(arguments: &[&str]) -> Ran {
    run_with(Command::new(PROBE).args(arguments), b"")
}

pub fn desk(arguments: &[&str]) -> Ran {
    run_with(
        Command::new(DESK)
            .env("DESK_LABEL", "front")
            .args(arguments),
        b"",
    )
}

/// Runs the desk, with no variables, on a file of `content`.
fn desk_on(option: &str, name: &str, content: impl AsRef<[u8]>, arguments: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    run_with(
        Command::new(DESK)
            .current_dir(&folder)
            .args([option, name])
            .args(arguments),
        b"",
    )
}

/// `text` as editors and shells on each system save it.
fn encodings(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn every_recorded_argument_case_has_its_outcome() {
    check_cases(PROBE, "argument-cases.json");
}

#[test]
fn every_recorded_value_case_has_its_outcome() {
    check_cases(VALUES, "value-cases.json");
}

fn check_cases(program: &str, file: &str) {
    for case in json_data(file).as_array().unwrap() {
        let ran = run_with(
            Command::new(program).args(["call", case["tool"].as_str().unwrap(), "-"]),
            case["arguments"].as_str().unwrap().as_bytes(),
        );
        match case["expect"]["error_names"].as_array() {
            Some(names) => {
                _ = ran.fails(
                    1,
                    &names
                        .iter()
                        .map(|name| name.as_str().unwrap())
                        .collect::<Vec<_>>(),
                )
            }
            None => assert_eq!(ran.json(), case["expect"]["ok"], "{}", case["id"]),
        }
    }
}

#[test]
fn a_flag_is_read_by_its_parameter_s_type() {
    let search = probe(&[
        "call",
        "search",
        "--query",
        "007",
        "--exact",
        "--tags",
        "1",
        "--tags=b,c",
        "--limit=5",
        "--note",
        "--help",
    ]);
    assert_eq!(
        search.json(),
        json!({ "query": "007", "limit": 5, "exact": true, "tags": ["1", "b,c"], "note": "--help" })
    );
    assert_eq!(
        probe(&["call", "convert", "--value", "-4e1", "--unit", "Kelvin"]).json(),
        json!({ "value": -40.0, "unit": "kelvin" })
    );
    let order = probe(&[
        "call",
        "order",
        "--id",
        "18446744073709551615",
        "--customer",
        r#"{"name":"A","zip":"01"}"#,
        "--items",
        "[]",
    ]);
    assert_eq!(
        order.json(),
        json!({ "id": u64::MAX, "customer": { "name": "A", "zip": "01" }, "items": [] })
    );
    assert_eq!(
        probe(&["call", "get-weather", r#"{"location": "Oslo"}"#, "--json"]).json()["text"],
        "Asked about Oslo."
    );
}

#[test]
fn the_exit_status_tells_a_failed_call_from_wrong_usage() {
    probe(&["call", "search", "--query", "a", "--limt", "5"]).fails(1, &["did you mean `limit`?"]);
    probe(&["call", "search", "--query", "a", "--query", "b"]).fails(1, &["query", "repeated"]);
    probe(&["call", "serch"]).fails(1, &["did you mean `search`?"]);
    probe(&["call", "stall"]).fails(1, &["timed out after 200ms"]);
    probe(&["call", "--json", "refuse"]).fails(1, &[r#""kind":"failed""#, "the shelf is empty"]);
    assert_lacks(
        probe(&["call", "explode"]).fails(1, &["internal error"]),
        &["private detail"],
    );
    for usage in [
        &["call"][..],
        &["frobnicate"],
        &["call", "search", "--query"],
        &["call", "search", "a", "b"],
        &["schema", "--for", "fax"],
        &["--access", "root", "list"],
    ] {
        probe(usage).fails(2, &["error"]);
    }
}

#[test]
fn help_sets_nothing_up() {
    let bare = |arguments: &[&str]| run_with(Command::new(DESK).args(arguments), b"");
    assert_has(bare(&["--help"]).ok(), &["list", "call", "--config"]);
    assert_has(
        bare(&["call", "clear", "--help"]).ok(),
        &["Clears the desk.", "needs approval"],
    );
    assert_has(
        probe(&["call", "search", "--help"]).ok(),
        &[
            "--limit: an integer from 1 to 100; default 10",
            "Most results to return.",
        ],
    );
    bare(&["check"]).fails(1, &["label: missing", "DESK_LABEL"]);
    let list = bare(&["list"]);
    assert_has(&list.out, &["from $DESK_LABEL"]);
    list.fails(1, &["label: missing"]);
}

#[test]
fn listings_show_skills_and_never_a_secret() {
    let listed = probe(&["list", "--json"]).json();
    assert_eq!(
        (
            &listed["skills"][0]["name"],
            &listed["skills"][0]["tools"][1]["name"]
        ),
        (&json!("echo"), &json!("search"))
    );
    assert_eq!(
        probe(&["schema"]).json()[1]["annotations"],
        json!({ "readOnlyHint": true })
    );
    assert_eq!(
        desk(&["prompt"]).ok(),
        "You mind a desk.\n\n## desk\n\nKeep it tidy."
    );
    assert_has(
        desk(&["check"]).ok(),
        &[
            "1 skill set up, with 4 tools.",
            "warning: `label` is for guests",
        ],
    );
    for format in [&["list"][..], &["list", "--json"]] {
        let listed = desk_on(
            "--env-file",
            ".env",
            "DESK_LABEL=front\nDESK_KEY=drawer-key",
            format,
        )
        .ok();
        assert_has(&listed, &["front", "[secret]"]);
        assert_lacks(listed, &["drawer-key", "key_length"]);
    }
}

#[test]
fn a_value_is_not_said_to_read_its_settings() {
    let as_value = |command| run_with(Command::new(DESK).env("AS_VALUE", "1").arg(command), b"");
    assert_has(desk(&["list"]).ok(), &["Configuration", "$DESK_KEY"]);
    assert_lacks(as_value("list").ok(), &["Configuration", "$DESK_KEY"]);
    assert_lacks(desk(&["check"]).ok(), &["as a value"]);
    assert_has(as_value("check").ok(), &["as a value", "`key`"]);
}

#[test]
fn access_and_approval_are_given_by_flags() {
    desk(&["call", "key_length"]).fails(1, &["not available", "--access"]);
    assert_eq!(desk(&["--access", "Admin", "call", "key_length"]).ok(), "0");
    desk(&["call", "key_length", "--help"]).fails(1, &["there is no tool"]);
    assert_has(
        desk(&["--access", "admin", "call", "key_length", "--help"]).ok(),
        &["Usage: call key_length"],
    );
    desk(&["call", "clear"]).fails(1, &["approval", "--yes"]);
    desk(&["call", "clear", "--yes", "--answer", "approval=false"]).fails(1, &["did not approve"]);
    assert_eq!(
        [
            desk(&["call", "--yes", "clear"]).ok(),
            desk(&["call", "clear", "--yes"]).ok()
        ],
        ["Cleared."; 2]
    );
}

#[test]
fn an_env_file_is_read_as_people_write_it() {
    let cases = [
        ("# note\n\nexport DESK_LABEL = a b # note\n", "a b"),
        ("DESK_LABEL=C:\\new\\pa$$word#1", "C:\\new\\pa$$word#1"),
        (
            "DESK_LABEL='it \"is\" # so' # note\nOTHER=\n",
            "it \"is\" # so",
        ),
        ("DESK_LABEL=first\nDESK_LABEL=\"é\\\"\ntwo\"\n", "é\"\ntwo"),
    ];
    for (text, label) in cases {
        for content in encodings(text) {
            assert_eq!(
                desk_on("--env-file", ".env", content, &["call", "label"]).ok(),
                label
            );
        }
    }
    assert_lacks(
        desk_on("--env-file", ".env", "A=1\n\nhunter2\n", &["list"])
            .fails(1, &[".env:3", "NAME=value"]),
        &["hunter2"],
    );
    desk_on("--env-file", ".env", "A=1\nB=\"open\n", &["list"]).fails(1, &[".env:2", "quote"]);
    desk_on("--env-file", ".env", b"A=1\nB=caf\xe9", &["list"]).fails(1, &[".env:2", "UTF-8"]);
}

#[test]
fn a_required_variable_of_an_env_file_is_in_the_environment_and_no_other_is() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.json"),
        r#"{"skills": [{"name": "plain"}]}"#,
    )
    .unwrap();
    let read = |file: &str, set: &[(&str, &str)]| {
        std::fs::write(
            folder.path().join(".env"),
            format!("DESK_LABEL=a\nDESK_URL={file}"),
        )
        .unwrap();
        let line = [
            "--config",
            "a.json",
            "--env-file",
            ".env",
            "call",
            "variables",
        ];
        run_with(
            Command::new(DESK)
                .current_dir(&folder)
                .envs(set.to_vec())
                .args(line),
            b"",
        )
        .json()
    };
    assert_eq!(
        read(r#"'C:\new $HOME "é" # b'"#, &[]),
        json!([r#"C:\new $HOME "é" # b"#, null])
    );
    assert_eq!(read("\"it's\ntwo\"", &[]), json!(["it's\ntwo", null]));
    assert_eq!(
        read("file", &[("DESK_URL", "process")]),
        json!(["process", null])
    );
}

#[cfg(unix)]
#[test]
fn a_client_s_file_of_servers_is_taken_as_it_is() {
    let server = json!({ "command": "${PROGRAM}", "args": ["${env:VERB:-mcp}"], "cwd": "${workspaceFolder}", "env": { "DESK_LABEL": 7, "DESK_JOURNAL": null }, "alwaysAllow": [] });
    let run = |server: &Value, tool| {
        let folder = tempfile::tempdir().unwrap();
        let file = json!({ "mcpServers": { "far-desk": server, "off": { "command": "absent", "disabled": true } }, "theme": "dark" });
        std::fs::write(folder.path().join("client.json"), file.to_string()).unwrap();
        let line = ["--config", "client.json", "call", tool];
        run_with(
            Command::new(PROBE)
                .current_dir(&folder)
                .env("PROGRAM", DESK)
                .args(line),
            b"",
        )
    };
    assert_eq!(run(&server, "far_desk_label").ok(), "7");
    run(&json!({ "command": "${ABSENT}" }), "a").fails(
        1,
        &[
            "mcpServers.far-desk",
            "`${ABSENT}` is not a variable that is set",
        ],
    );
    run(&json!({ "command": DESK, "excludeTools": ["clear"] }), "a")
        .fails(1, &["`excludeTools` is not read"]);
}

#[test]
fn a_configuration_file_adds_and_configures_skills() {
    let toml = "[[skills]]\nname = \"desk\"\nconfig = { label = \"é\" }\n\n[[skills]]\nname = \"spare\"\nprefix = \"my\"\naccess = \"guest\"\n";
    let json = r#"{"version": 1, "skills": [{"name": "desk", "config": {"label": "é"}}, {"name": "spare", "rename": {"repeat": "my_repeat"}, "access": "guest"}]}"#;
    for (name, text) in [("a.toml", toml), ("A.JSON", json)] {
        for content in encodings(text) {
            assert_eq!(
                desk_on("--config", name, &content, &["call", "label"]).ok(),
                "é"
            );
            assert_eq!(
                desk_on(
                    "--config",
                    name,
                    &content,
                    &["--access", "guest", "call", "my_repeat", "--word", "w"]
                )
                .ok(),
                "w"
            );
        }
    }
}

#[test]
fn an_error_in_a_configuration_file_gives_the_file_the_place_and_the_nearest_name() {
    let cases = [
        (
            "a.toml",
            "[[skills]]\nname = \"desk\"\nprefx = \"a\"",
            &["a.toml", "skills[0].prefx", "`prefix`"][..],
        ),
        (
            "a.toml",
            "\n[[skills]]\nname = \"spair\"",
            &["a.toml:2: skills[0]", "`spare`"],
        ),
        (
            "a.toml",
            "[[skills]]\nname = \"desk\"\n[skills.config]\nlable = 1",
            &["a.toml:1", "`label`"],
        ),
        ("a.toml", "[[skills]]\nkey = hunter2", &["a.toml:2", "TOML"]),
        ("a.toml", "version = 2", &["version"]),
        ("a.json", "{\n\"skills\": [,]}", &["a.json", "line 2"]),
    ];
    for (name, text, parts) in cases {
        assert_lacks(
            desk_on("--config", name, text, &["check"]).fails(1, parts),
            &["hunter2"],
        );
    }
    desk(&["--config", "absent.toml", "list"]).fails(1, &["absent.toml", "cannot be read"]);
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_call_and_runs_the_cleanup() {
    for (signal, status) in [("-TERM", 143), ("-INT", 130)] {
        let folder = tempfile::tempdir().unwrap();
        let journal = folder.path().join("journal");
        let mut command = Command::new(DESK);
        command
            .args(["call", "wait"])
            .env("DESK_LABEL", "a")
            .env("DESK_JOURNAL", &journal)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut String::new())
            .unwrap();
        Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_eq!(std::fs::read_to_string(journal).unwrap(), "cleaned up");
    }
}

#[test]
fn a_key_in_the_wrong_place_of_a_configuration_is_not_printed() {
    let said = desk_on(
        "--config",
        "a.toml",
        "[skills]\nname = 'desk'\nkey = 'sk-top'",
        &["list"],
    )
    .err;
    assert!(
        said.contains("[[skills]]") && !said.contains("sk-top"),
        "{said}"
    );
}

#[test]
fn a_quoted_windows_path_is_read_as_it_is() {
    assert_eq!(
        desk_on(
            "--env-file",
            "a.env",
            r#"DESK_LABEL="C:\new\dir\""#,
            &["call", "label"]
        )
        .ok(),
        r"C:\new\dir\"
    );
}

#[test]
fn a_fraction_that_a_float_would_lose_is_no_integer() {
    for id in [
        "4503599627370497.5",
        r#""5.0000000000000001""#,
        r#""1e-400""#,
    ] {
        probe(&["call", "order", &format!(r#"{{"id":{id}}}"#)])
            .fails(1, &["id: expected an integer"]);
    }
}

#[test]
fn help_names_every_variant_of_a_flattened_enum() {
    let help = run_with(
        Command::new(env!("CARGO_BIN_EXE_showcase")).args(["call", "flattened_enum", "--help"]),
        b"",
    );
    assert_has(
        help.ok(),
        &[
            r#"one of "circle", "box", "dot""#,
            r#"Only with kind = "circle", and then required."#,
        ],
    );
}

#[test]
fn an_export_warns_of_the_options_that_its_instructions_lack() {
    desk_on("--env-file", "a.env", "DESK_LABEL=a", &["export", "out"])
        .fails(0, &["without `--env-file`"]);
}

#[test]
fn mcp_repairs_or_explains_what_its_transport_would_drop() {
    let meta = r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
    let (mut server, mut input, mut lines) = start_mcp(&mut Command::new(PROBE));
    let long = json!({ "query": "a", "limit": "x".repeat(100_000) }).to_string();
    for (arguments, said) in [
        (r#""{\"query\":\"a\"}""#, "limit"),
        (r#"{"query":"a","query":"b"}"#, "query: "),
        (&long, "100000 characters"),
        (r#"{"query":"a","limit":1e400}"#, "out of range"),
        ("[1]", "got an array"),
        (r#"{"query":"\ud800"}"#, "not valid JSON"),
        ("null", "query: missing"),
        (r#""""#, "query: missing"),
    ] {
        let params = format!(r#"{{"name":"search","arguments":{arguments},"_meta":{meta}}}"#);
        writeln!(
            input,
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#
        )
        .unwrap();
        let answer: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(answer["result"]["isError"], said != "limit", "{answer}");
        assert_has(&answer["result"]["content"][0]["text"], &[said]);
    }
    drop(input);
    assert!(server.wait().unwrap().success());
}
