//! The `knowledge` skill.

use serde_json::{Value, json};
use skillbase::Session;
use skillbase::testing::Trial;
use support::{said_in, *};
use tempfile::TempDir;

const BILLING: &str = "---\ntags: frontmatter\n---\n# Billing\n\nInvoices go out monthly.\n\n## Refunds\n\nA refund takes five days.\n\n\
    ```sh\n# not a heading\nrefund --now\n```\n\nLate fees\n---------\n\nPay late and it costs 2%.\n\n## We are closed on Sundays\n";
const PARKING: &str = "<!doctype html><title>Visiting</title><style>p { color: red }</style><script>if (a<b) secret()</script>\
    <nav><nav>menu</nav>links</nav><h1>Getting <em>here</em></h1><h2>Parking</h2><p>The caf&eacute; has a\n  gar<b>age</b>.<p>It is free.\
    <table><tr><th>Level<th>Spaces<tr><td>1<td>40</table>";

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

async fn start(folder: &TempDir, mut config: Value) -> Session {
    config["source_dir"] = json!(folder.path());
    Trial::new("knowledge")
        .config(config)
        .start()
        .await
        .unwrap()
}

async fn search(session: &Session, query: &str) -> String {
    said_in(session, "search_knowledge", json!({ "query": query })).await
}

#[tokio::test]
async fn passages_come_ranked_with_their_file_and_heading() {
    let notes = "Ask the desk about refunds, keys, towels, maps and anything else that you need. 駐車場は無料です。";
    let folder = folder(&[
        ("help/billing.md", BILLING.as_bytes()),
        ("visit.HTM", PARKING.as_bytes()),
        ("notes.txt", notes.as_bytes()),
    ]);
    let session = start(&folder, json!({})).await;
    assert_eq!(
        search(&session, "How long do refunds take?").await,
        format!(
            "[1] help/billing.md, under \"Billing > Refunds\"\nA refund takes five days.\n\n```sh\n# not a heading\nrefund --now\n```\n\n[2] notes.txt\n{notes}"
        )
    );
    assert_eq!(
        search(&session, "cafe garage").await,
        "[1] visit.HTM, under \"Visiting > Getting here > Parking\"\nThe café has a garage.\nIt is free.\nLevel | Spaces\n1 | 40"
    );
    for (query, expected) in [
        ("fee", "Billing > Late fees"),
        ("sunday", "closed on Sundays"),
        ("駐車場", "notes.txt"),
    ] {
        assert_has(search(&session, query).await, &[expected]);
    }
    for unread in ["frontmatter", "secret", "color", "menu links", "the"] {
        assert_has(search(&session, unread).await, &["Nothing was found"]);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_named_and_skipped() {
    let (logs, _guard) = Events::of_logs();
    let utf16: Vec<u8> = "\u{feff}# Keys\r\nKeys are at the desk."
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let deep = "<div>".repeat(100_000) + "Deep keys.";
    let folder = folder(&[
        ("windows.md", &utf16),
        ("deep.html", deep.as_bytes()),
        ("binary.txt", b"\0\x01\x02 keys"),
        ("huge.txt", &vec![b'a'; 17 << 20]),
        ("scan.pdf", b"%PDF keys"),
    ]);
    #[cfg(unix)]
    for (target, link) in [("absent", "broken.md"), (".", "loop")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let session = start(
        &folder,
        json!({ "file_types": ["md", ".txt", "html", "pdf"] }),
    )
    .await;
    assert_has(
        search(&session, "keys").await,
        &["windows.md, under \"Keys\"\nKeys are", "Deep keys."],
    );
    let logged = logs.take().concat();
    assert_has(
        &logged,
        &[
            "binary.txt: it is not text",
            "huge.txt: it is over 16 MiB",
            "scan.pdf",
        ],
    );
    #[cfg(unix)]
    assert_has(&logged, &["broken.md", "loop"]);
}

#[tokio::test]
async fn it_takes_the_settings_of_signalwire_s_skill() {
    let long = "Towels are in the cupboard. ".repeat(200);
    let folder = folder(&[
        ("a.txt", long.as_bytes()),
        ("drafts/b.md", b"Unicorns."),
        (".git/c.md", b"Unicorns."),
        ("x/d.old.md", b"Unicorns."),
    ]);
    let config = json!({
        "tool_name": "search_faq", "description": "Searches the FAQ.", "count": 2, "max_content_length": 1500, "hints": ["towel"],
        "exclude_patterns": ["drafts", "**/*.old.md"], "no_results_message": "No {query}.", "response_prefix": "<", "response_postfix": ">",
    });
    let session = start(&folder, config).await;
    let found = said_in(&session, "search_faq", json!({ "query": "towels" })).await;
    assert!(
        found.starts_with("<\n\n[1] a.txt\nTowels")
            && found.ends_with("…\n\n>")
            && found.len() < 1550,
        "{found}"
    );
    assert_lacks(
        said_in(
            &session,
            "search_faq",
            json!({ "query": "towels", "count": "1" }),
        )
        .await,
        &["[2]", "…"],
    );
    assert_eq!(
        said_in(&session, "search_faq", json!({ "query": "unicorns" })).await,
        "<\n\nNo unicorns.\n\n>"
    );
}

#[tokio::test]
async fn a_folder_with_nothing_to_search_fails_at_start_up() {
    let empty = folder(&[("a.png", b"a")]);
    for (path, expected) in [
        (empty.path().join("absent"), "not a folder"),
        (
            empty.path().into(),
            "no text in files that end in md, txt, html",
        ),
    ] {
        assert_has(
            Trial::new("knowledge")
                .config(json!({ "source_dir": path }))
                .start()
                .await
                .unwrap_err(),
            &[expected],
        );
    }
}

#[tokio::test]
async fn markup_changes_no_fact_and_hides_no_text() {
    let page = "<title>Doses</title><nav>menu<main><h1>Adults</h1><p>Take 10<sup>3</sup> mg of para&shy;cetamol for <del>$50</del> $40.\
        <table><tr><td><td><p>Day<td><p>Night</table>";
    let notes = format!(
        "---\ntitle: \"Guest network\"\n---\nThe Wi-Fi takes 1,000 people. ![](data:image/png;base64,{})",
        "QUJD".repeat(900)
    );
    let folder = folder(&[
        ("a.html", page.as_bytes()),
        ("b.md", notes.as_bytes()),
        ("drafts/c.md", b"Unicorns."),
    ]);
    let session = start(&folder, json!({ "exclude_patterns": ["./drafts"] })).await;
    assert_eq!(
        search(&session, "doses").await,
        "[1] a.html, under \"Doses > Adults\"\nTake 10^3 mg of paracetamol for $40.\n| Day | Night"
    );
    for query in ["guest", "wifi", "1000"] {
        assert_eq!(
            search(&session, query).await,
            "[1] b.md, under \"Guest network\"\nThe Wi-Fi takes 1,000 people. ![]()"
        );
    }
    assert_has(search(&session, "unicorns").await, &["Nothing was found"]);
}

#[tokio::test]
async fn only_what_a_reader_sees_is_quoted() {
    let page = "<style>/* old */ .old, div#draft { color: red; display: none } @media print { .wide { display: none } }</style>\
        <p hidden>UNSEEN rule<p>First rule.<div style='DISPLAY: None'><div>UNSEEN</div>UNSEEN rule</div>\
        <ul><li class='a old'>UNSEEN<ul><li>UNSEEN</ul><li class=wide>Second rule.<li hidden>UNSEEN</ul><img hidden>\
        <div id=draft><h2>UNSEEN</h2></div><p style='font-size: 0.9em' class='hidden md:block'>Third <!-- UNSEEN -->rule.\
        <div class=cookie-banner>UNSEEN</div><span style='visibility:hidden'>UNSEEN</span>";
    let notes = "# Rules <!-- UNSEEN -->\n\nFourth <!-- UNSEEN rule -->rule, of <script> and `<!-- code -->`.\n\n<!-- UNSEEN\n\n# UNSEEN rule\n-->\n\
        [//]: # (UNSEEN rule)\n\n<div hidden>\n\nUNSEEN *rule*\n\n</div>\n\nFifth rule é.";
    let folder = folder(&[("a.html", page.as_bytes()), ("b.md", notes.as_bytes())]);
    let session = start(&folder, json!({})).await;
    let found = search(&session, "rule").await;
    assert_has(
        &found,
        &[
            "First rule.\nSecond rule.\nThird rule.",
            "Fourth rule, of <script> and `<!-- code -->`.",
            "Fifth rule é.",
        ],
    );
    assert_lacks(found, &["UNSEEN"]);
}

#[tokio::test]
async fn each_piece_of_a_table_has_its_header() {
    let rows = |row: fn(u32) -> String| String::from_iter((0..150).map(row));
    let markdown = format!(
        "Prices.\n\n| Plan | Seats |\n|---|--:|\n{}\nAfterword.",
        rows(|n| format!("| Tier m{n}. It is good. | {n} |\n"))
    );
    let page = format!(
        "<table><tr><th>Plan<th>Seats{}</table>",
        rows(|n| format!("<tr><td>Tier h{n}. It is good.<td>{n}"))
    );
    let folder = folder(&[("a.md", markdown.as_bytes()), ("b.html", page.as_bytes())]);
    let session = start(&folder, json!({ "count": 1 })).await;
    for n in [0, 41, 77, 149] {
        let found = search(&session, &format!("m{n}")).await;
        assert_has(
            &found,
            &[
                "| Plan | Seats |\n|---|--:|\n| Tier",
                &format!("| Tier m{n}. It is good. | {n} |"),
            ],
        );
        assert_eq!(found.matches("Seats").count(), 1);
        assert_has(
            search(&session, &format!("h{n}")).await,
            &[
                "Plan | Seats\nTier",
                &format!("Tier h{n}. It is good. | {n}"),
            ],
        );
    }
}

#[tokio::test]
async fn older_encodings_are_read() {
    let folder = folder(&[
        ("word.html", b"<meta charset=windows-1252><p>The caf\xe9 sells tea for \x803, and it\x92s good."),
        ("pounds.txt", b"Standard tea costs \xa34.99 for \xbd a pound."),
        ("euro.html", b"<meta http-equiv=Content-Type content='text/html; charset=ISO-8859-15'>Tea is \xa42."),
        ("russian.txt", b"\xc7\xe4\xe5\xf1\xfc \xef\xf0\xee\xe4\xe0\xfe\xf2 \xf5\xee\xf0\xee\xf8\xe8\xe9 \xf7\xe0\xe9: tea"),
    ]);
    let found = search(&start(&folder, json!({})).await, "tea").await;
    assert_has(
        found,
        &[
            "£4.99 for ½",
            "Tea is €2.",
            "The café sells tea for €3, and it’s good.",
            "Здесь продают хороший чай",
        ],
    );
}

#[tokio::test]
async fn the_styles_of_a_page_are_followed_and_its_cells_stay_in_their_columns() {
    let page = "<style>.a .b, .m.n, .r>.s, [data-own], aside, .tab { display: none } .tab.on { display: block } \
        @media screen { .z { visibility: hidden } } .fade { opacity: 0; animation: in 1s } a:hover { display: none }</style>\
        <div class=a><p><b class=b>UNSEEN</b>One</div><p class='m n'>UNSEEN<p class=m>two<div class=r><i class=s>UNSEEN</i><u><i class=s>three</i></u></div>\
        <p data-own>UNSEEN<aside>UNSEEN</aside><p class=tab>UNSEEN<p class='tab on'>four<p class=z>UNSEEN<p class=fade><a>five</a>\
        <p class=tab style='display:block'>six<span style='text-decoration: line-through'>UNSEEN</span><p style='left:-9999px'>UNSEEN\
        <table><tr><th>Plan<th>Mon<th>Tue</tr><tr><td rowspan=2>A<td>1<td rowspan=2>2</td></tr><tr><td>3<tr><td colspan=2>B<td>4</table>";
    let folder = folder(&[("a.html", page.as_bytes())]);
    assert_eq!(
        search(&start(&folder, json!({})).await, "plan").await,
        "[1] a.html\nOne\ntwo\nthree\nfour\nfive\nsix\nPlan | Mon | Tue\nA | 1 | 2\nA | 3 | 2\nB | B | 4"
    );
}
