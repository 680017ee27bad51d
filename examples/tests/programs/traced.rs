use std::process::Command;
use std::sync::mpsc;

use axum::body::Bytes;
use axum::http::Uri;

use crate::support::run;

#[tokio::test(flavor = "multi_thread")]
async fn a_collector_receives_the_span_and_the_duration_of_a_call() {
    let (sender, received) = mpsc::channel();
    let collector = axum::Router::new().fallback(async move |uri: Uri, body: Bytes| {
        _ = sender.send((
            uri.path().to_owned(),
            String::from_utf8_lossy(&body).into_owned(),
        ));
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, collector).into_future());

    let mut program = Command::new(env!("CARGO_BIN_EXE_traced"));
    program.envs([
        ("OTEL_EXPORTER_OTLP_ENDPOINT", url.as_str()),
        ("NO_PROXY", "127.0.0.1"),
    ]);
    assert_eq!(
        run(program.args(["call", "count_words", "--text", "one two"])).unwrap(),
        "2"
    );

    // Protocol Buffers hold text as it is.
    let received = Vec::from_iter(received.try_iter());
    for (path, text) in [
        ("/v1/traces", "execute_tool count_words"),
        ("/v1/metrics", "gen_ai.execute_tool.duration"),
    ] {
        assert!(
            received
                .iter()
                .any(|(to, body)| to == path && body.contains(text)),
            "{received:?}"
        );
    }
}
