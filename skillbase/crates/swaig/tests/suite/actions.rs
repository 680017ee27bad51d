//! Our actions against the replies recorded from SignalWire's Python SDK, in the recording's order.

use serde_json::json;
use skillbase::{Param, Reply};
use skillbase_swaig::action::*;
use skillbase_swaig::{DataMap, Webhook, definition, reply_body};
use support::*;

macro_rules! each {
    ($($action:expr),* $(,)?) => { vec![$(Reply::new().with_action($action)),*] };
}

#[test]
fn every_action_equals_its_recording() {
    let (to, from, next, status) = (
        "+15555550100",
        "+15555550101",
        "https://example.com/next",
        "https://example.com/s",
    );
    let (mp3, connector, stream) = (
        "https://example.com/a.mp3",
        "https://example.com/pay",
        "wss://example.com/tap",
    );
    let (data, swml) = (
        || json!({ "k": 1 }),
        || json!({ "version": "1.0.0", "sections": { "main": [{ "play": { "url": "say:Hello" } }] } }),
    );
    let on_hold = Reply::llm_output("status: on hold")
        .with_action(tool_prompt("Please hold"))
        .with_action(post_process());
    let replies = [
        vec![Reply::llm_output("Hi"), Reply::llm_output("ok").with_action(tool_prompt("Tell them"))],
        each![post_process(), custom("say", "Hi")],
        vec![Reply::verbatim("Hi").with_action(stop())],
        each![
            connect(to), connect(to).temporary().from(from),
            swml_transfer(next).ai_response("Back"), swml_transfer(next).ai_response("Back").temporary(),
            update_global_data(data()), remove_global_data("k"), remove_global_data(["a", "b"]),
            set_metadata(data()), remove_metadata("k"), remove_metadata(["a", "b"]), set_semantic_state(data()),
            user_event(json!({ "type": "ping" })), change_step("pay"), change_context("sales"),
            execute_swml(swml()), execute_swml(swml()).transfer(), hangup(), stop(), hold(), hold().timeout(5000),
        ],
        vec![on_hold.with_action(hold().timeout(60).step("a").timeout_step("b"))],
        each![
            wait_for_user(true), wait_for_user(false), wait_for_user_seconds(10), wait_for_user_after_answering(), say("Hi"),
            play_background_file(mp3), play_background_file_and_wait(mp3), stop_background_file(),
            add_dynamic_hints([json!("Cabby"), json!({ "pattern": "cab bee", "replace": "Cabby", "ignore_case": true })]), clear_dynamic_hints(),
            set_end_of_speech_timeout(800), set_speech_event_timeout(900), change_voice("rime.spore"), toggle_functions([("f", false)]),
            enable_functions_on_timeout(true), enable_extensive_data(true), remove_from_history(), replace_in_history("Done"),
            update_settings(json!({ "temperature": 0.3 })), switch_context("S"), switch_context("S").user_prompt("U").consolidate().full_reset(),
            simulate_user_input("yes"), send_sms(to, from).body("Hi"),
            send_sms(to, from).media(&["https://example.com/a.png"]).tags(&["t"]).region("us"),
            pay(connector),
            pay(connector).charge_amount("9.99").description("Order").status_url(status).postal_code("90210").ai_response("Paid")
                .parameters(&[("n", "v")]).prompts(json!([{ "for": "payment-card-number", "actions": [{ "type": "Say", "phrase": "Card?" }] }])),
            record_call(),
            record_call().control_id("r1").stereo().format(RecordingFormat::Mp3).direction(Direction::Speak).terminators("#").beep()
                .initial_timeout(4).end_silence_timeout(3).max_length(60).status_url(status),
            stop_record_call(), stop_record_call().control_id("r1"), join_room("room"), sip_refer("sip:a@example.com"),
            join_conference("conf"), join_conference("conf").muted().beep(Beep::OnEnter).max_participants(5).record(),
            tap(stream), tap(stream).control_id("t1").direction(Direction::Listen).codec(Codec::Pcma).rtp_ptime(30).status_url(status),
            stop_tap(), stop_tap().control_id("t1"), execute_rpc("m").params(data()).call_id("c").node_id("n"),
            rpc_dial(to, from, "https://example.com/swml"), rpc_ai_message("c", "Hi"), rpc_ai_global_data("c", data()), rpc_ai_unhold("c"),
        ],
    ]
    .concat();
    let recorded = json_data("signalwire-golden/function_result_actions.json");
    assert_eq!(replies.len(), recorded["cases"].as_array().unwrap().len());
    for (reply, case) in replies.iter().zip(recorded["cases"].as_array().unwrap()) {
        assert_eq!(reply_body(reply), case["json"], "{}", case["method"]);
    }
    for case in recorded["envelope"].as_array().unwrap() {
        let reply = case["response"]
            .as_str()
            .map_or_else(Reply::new, Reply::llm_output);
        let reply = case["say"]
            .as_str()
            .into_iter()
            .fold(reply, Reply::with_verbatim);
        assert_eq!(
            reply_body(&if case["post_process"] == true {
                reply.with_action(post_process())
            } else {
                reply
            }),
            case["json"]
        );
    }
}

#[tokio::test]
async fn a_data_map_equals_its_recording_and_is_offered_to_no_other_host() {
    let said = Reply::llm_output;
    let webhook = Webhook::new("post", "https://example.com/stock/${enc:args.sku}")
        .header("X-Key", "dummy")
        .params(json!({ "sku": "${args.sku}" }));
    let webhook = webhook
        .for_each("rows", "lines", 3, "${this.name} ")
        .output(&said("Stock: ${lines}"))
        .error_keys(&["error"]);
    let map = DataMap::new()
        .expression(
            "${args.sku}",
            "^test$",
            &said("Test item"),
            Some(&said("Not a test")),
        )
        .webhook(webhook);
    let tool = map.output(&said("Unavailable")).into_tool(
        "stock",
        "Stock level",
        [Param::new::<String>("sku").description("Item code")],
    );
    let catalog = agent_with(skill_of([tool])).await.catalog();
    assert_eq!(
        definition(&catalog.tools("swaig")[0]).unwrap(),
        json_data("signalwire-golden/datamap_function.json")
    );
    assert!(catalog.tools("mcp").is_empty());
}
