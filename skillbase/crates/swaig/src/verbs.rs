//! The actions that have options, most of which run a SWML verb. Their defaults are those of SignalWire's SDK.

use serde::Serialize;
use serde_json::{Value, json};
use skillbase::Action;

use super::HOST;

/// Any action, by its name on the wire.
pub fn custom(name: impl Into<String>, value: impl Into<Value>) -> Action {
    let name = name.into();
    Action::new(HOST, name.clone(), Value::from_iter([(name, value.into())]))
}

/// Defines a function, the builder that it returns, that builder's setters, and how it becomes an action.
macro_rules! actions {
    ($(
        $(#[$doc:meta])*
        $function:ident($($argument:ident: $type:ty),*) -> $builder:ident = $start:tt {
            $($(#[$setter_doc:meta])* $setter:ident($($value:ident: $value_type:ty)?) => $key:literal: $json:expr;)*
        } |$options:ident| $finish:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $function($($argument: $type),*) -> $builder {
            $builder(json!($start))
        }

        #[doc = concat!("The options of [`", stringify!($function), "`].")]
        #[derive(Clone, Debug)]
        #[must_use = "give it to `Reply::with_action`"]
        pub struct $builder(Value);

        impl $builder {$(
            $(#[$setter_doc])*
            pub fn $setter(mut self $(, $value: $value_type)?) -> Self {
                self.0[$key] = json!($json);
                self
            }
        )*}

        impl From<$builder> for Action {
            fn from($builder($options): $builder) -> Self {
                $finish
            }
        }
    )*};
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $wire:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub enum $name {$(
            #[doc = concat!("`", $wire, "`")]
            #[serde(rename = $wire)]
            $variant,
        )*}
    )*};
}

choices! {
    /// Which side of a call is recorded or tapped.
    Direction { Speak = "speak", Listen = "listen", Both = "both" }
    /// The file format of a recording.
    RecordingFormat { Wav = "wav", Mp3 = "mp3", Mp4 = "mp4" }
    /// The codec of a tap.
    Codec { Pcmu = "PCMU", Pcma = "PCMA" }
    /// When a conference beeps.
    Beep { Always = "true", Never = "false", OnEnter = "onEnter", OnExit = "onExit" }
}

fn document(verbs: impl IntoIterator<Item = Value>) -> Value {
    json!({ "version": "1.0.0", "sections": { "main": Value::from_iter(verbs) } })
}

fn run_verb(verb: &'static str, options: Value) -> Action {
    Action::new(
        HOST,
        verb,
        json!({ "SWML": document([json!({ verb: options })]) }),
    )
}

/// `options` without the keys that belong outside the verb, and the values of those.
fn split<const N: usize>(mut options: Value, keys: [&str; N]) -> (Value, [Value; N]) {
    let outer = keys.map(|key| {
        options
            .as_object_mut()
            .and_then(|options| options.remove(key))
            .unwrap_or_default()
    });
    (options, outer)
}

/// The verb that sets what the agent says when the call comes back to it.
fn on_return(response: Value) -> Option<Value> {
    (!response.is_null()).then(|| json!({ "set": { "ai_response": response } }))
}

/// The flag beside the document is a string, not a boolean.
fn hand_over(verb: &'static str, options: Value) -> Action {
    let (options, [is_final, response]) = split(options, ["transfer", "ai_response"]);
    let verbs = on_return(response)
        .into_iter()
        .chain([json!({ verb: options })]);
    Action::new(
        HOST,
        verb,
        json!({ "SWML": document(verbs), "transfer": is_final }),
    )
}

/// The options, or the value of `key` if that is the only one.
fn bare_if_alone(options: Value, key: &str) -> Value {
    if options.as_object().is_some_and(|all| all.len() == 1) {
        options[key].clone()
    } else {
        options
    }
}

fn rpc(method: &str, options: Value) -> Action {
    let (params, [call_id]) = split(options, ["call_id"]);
    let rpc = if params == json!({}) {
        execute_rpc(method)
    } else {
        execute_rpc(method).params(params)
    };
    call_id
        .as_str()
        .into_iter()
        .fold(rpc, ExecuteRpc::call_id)
        .into()
}

/// Sends an event to the client of a call made from a browser or an app.
pub fn user_event(event: Value) -> Action {
    run_verb("user_event", json!({ "event": event }))
}

/// Joins a room.
pub fn join_room(name: impl Into<String>) -> Action {
    run_verb("join_room", json!({ "name": name.into() }))
}

/// Transfers a SIP call with a REFER.
pub fn sip_refer(to_uri: impl Into<String>) -> Action {
    run_verb("sip_refer", json!({ "to_uri": to_uri.into() }))
}

/// Merges an object into the global data of another call.
pub fn rpc_ai_global_data(call_id: impl Into<String>, data: Value) -> Action {
    rpc(
        "ai_message",
        json!({ "call_id": call_id.into(), "global_data": data }),
    )
}

/// Takes another call off hold.
pub fn rpc_ai_unhold(call_id: impl Into<String>) -> Action {
    rpc("ai_unhold", json!({ "call_id": call_id.into() }))
}

/// Dials a number, and runs the SWML at `dest_swml` on that call.
pub fn rpc_dial(
    to_number: impl Into<String>,
    from_number: impl Into<String>,
    dest_swml: impl Into<String>,
) -> Action {
    let devices = json!({ "type": "phone", "params": { "to_number": to_number.into(), "from_number": from_number.into() } });
    rpc(
        "dial",
        json!({ "devices": devices, "dest_swml": dest_swml.into() }),
    )
}

actions! {
    /// Connects the caller to a phone number or a SIP address, for good.
    connect(to: impl Into<String>) -> Connect = { "to": to.into(), "transfer": "true" } {
        /// The caller ID to show.
        from(address: impl Into<String>) => "from": address.into();
        /// Brings the caller back to the agent when the other side hangs up.
        temporary() => "transfer": "false";
    } |options| hand_over("connect", options);

    /// Hands the call to another SWML document, for good.
    swml_transfer(destination: impl Into<String>) -> SwmlTransfer = { "dest": destination.into(), "transfer": "true" } {
        /// What the agent says if the call comes back.
        ai_response(text: impl Into<String>) => "ai_response": text.into();
        /// Brings the caller back to the agent afterwards.
        temporary() => "transfer": "false";
    } |options| hand_over("transfer", options);

    /// Runs a SWML document.
    execute_swml(document: Value) -> ExecuteSwml = { "SWML": document } {
        /// Leaves the agent for it.
        transfer() => "transfer": "true";
    } |options| Action::new(HOST, "execute_swml", options);

    /// Puts the caller on hold, for five minutes.
    hold() -> Hold = { "timeout": 300 } {
        /// For how long, up to 900 seconds.
        timeout(seconds: u32) => "timeout": seconds.min(900);
        /// The step to go to when the hold is ended.
        step(step: impl Into<String>) => "step": step.into();
        /// The step to go to when the time runs out.
        timeout_step(step: impl Into<String>) => "timeout_step": step.into();
    } |options| custom("hold", bare_if_alone(options, "timeout"));

    /// Replaces the system prompt.
    switch_context(system_prompt: impl Into<String>) -> SwitchContext = { "system_prompt": system_prompt.into() } {
        /// A message to add as the user's.
        user_prompt(text: impl Into<String>) => "user_prompt": text.into();
        /// Sums up the conversation so far.
        consolidate() => "consolidate": true;
        /// Forgets the conversation so far.
        full_reset() => "full_reset": true;
    } |options| custom("context_switch", bare_if_alone(options, "system_prompt"));

    /// Sends a text message, which needs a body or media.
    send_sms(to_number: impl Into<String>, from_number: impl Into<String>) -> SendSms =
        { "to_number": to_number.into(), "from_number": from_number.into() } {
        /// The text.
        body(text: impl Into<String>) => "body": text.into();
        /// The URLs of pictures or other media.
        media(urls: &[&str]) => "media": urls;
        /// Tags to find the message by.
        tags(tags: &[&str]) => "tags": tags;
        /// The region to send from.
        region(region: impl Into<String>) => "region": region.into();
    } |options| run_verb("send_sms", options);

    /// Starts recording the call in the background.
    record_call() -> RecordCall = { "stereo": false, "format": "wav", "direction": "both", "beep": false, "input_sensitivity": 44.0 } {
        /// A name to stop it by.
        control_id(id: impl Into<String>) => "control_id": id.into();
        /// Records each side on its own channel.
        stereo() => "stereo": true;
        /// The file format.
        format(format: RecordingFormat) => "format": format;
        /// The sides to record.
        direction(direction: Direction) => "direction": direction;
        /// The keys that stop it.
        terminators(keys: impl Into<String>) => "terminators": keys.into();
        /// Beeps first.
        beep() => "beep": true;
        /// How readily sound counts as speech, from 0 to 100.
        input_sensitivity(level: f64) => "input_sensitivity": level;
        /// How long to wait for speech.
        initial_timeout(seconds: u32) => "initial_timeout": seconds;
        /// The silence that ends it.
        end_silence_timeout(seconds: u32) => "end_silence_timeout": seconds;
        /// The longest that it may be.
        max_length(seconds: u32) => "max_length": seconds;
        /// Where to report its status.
        status_url(url: impl Into<String>) => "status_url": url.into();
    } |options| run_verb("record_call", options);

    /// Stops the latest recording.
    stop_record_call() -> StopRecordCall = {} {
        /// The recording to stop instead.
        control_id(id: impl Into<String>) => "control_id": id.into();
    } |options| run_verb("stop_record_call", options);

    /// Streams the call's audio to a WebSocket or RTP address.
    tap(uri: impl Into<String>) -> Tap = { "uri": uri.into(), "direction": "both" } {
        /// A name to stop it by.
        control_id(id: impl Into<String>) => "control_id": id.into();
        /// The sides to stream.
        direction(direction: Direction) => "direction": direction;
        /// The codec.
        codec(codec: Codec) => "codec": codec;
        /// The length of each RTP packet.
        rtp_ptime(milliseconds: u32) => "rtp_ptime": milliseconds;
        /// Where to report its status.
        status_url(url: impl Into<String>) => "status_url": url.into();
    } |options| run_verb("tap", options);

    /// Stops the latest tap.
    stop_tap() -> StopTap = {} {
        /// The tap to stop instead.
        control_id(id: impl Into<String>) => "control_id": id.into();
    } |options| run_verb("stop_tap", options);

    /// Joins a conference.
    join_conference(name: impl Into<String>) -> JoinConference = { "name": name.into() } {
        /// Joins muted.
        muted() => "muted": true;
        /// When to beep.
        beep(when: Beep) => "beep": when;
        /// Whether the conference starts when this caller joins.
        start_on_enter(starts: bool) => "start_on_enter": starts;
        /// Ends the conference when this caller leaves.
        end_on_exit() => "end_on_exit": true;
        /// What to play while waiting.
        wait_url(url: impl Into<String>) => "wait_url": url.into();
        /// The most people in it.
        max_participants(count: u32) => "max_participants": count;
        /// Records it from the start.
        record() => "record": "record-from-start";
        /// The region to hold it in.
        region(region: impl Into<String>) => "region": region.into();
        /// Keeps the silence at the ends of the recording.
        keep_silence() => "trim": "do-not-trim";
        /// The call to coach.
        coach(call_id: impl Into<String>) => "coach": call_id.into();
        /// Where to report its status.
        status_callback(url: impl Into<String>) => "status_callback": url.into();
        /// The events to report, with spaces between.
        status_callback_event(events: impl Into<String>) => "status_callback_event": events.into();
        /// The HTTP method to report with.
        status_callback_method(method: impl Into<String>) => "status_callback_method": method.into();
        /// Where to report the recording's status.
        recording_status_callback(url: impl Into<String>) => "recording_status_callback": url.into();
        /// The recording's events to report, with spaces between.
        recording_status_callback_event(events: impl Into<String>) => "recording_status_callback_event": events.into();
        /// The HTTP method to report the recording with.
        recording_status_callback_method(method: impl Into<String>) => "recording_status_callback_method": method.into();
        /// What to run afterwards, by the outcome.
        result(cases: Value) => "result": cases;
    } |options| run_verb("join_conference", bare_if_alone(options, "name"));

    /// Collects a card payment by keypad.
    pay(payment_connector_url: impl Into<String>) -> Pay = {
        "payment_connector_url": payment_connector_url.into(), "input": "dtmf", "payment_method": "credit-card", "timeout": "5",
        "max_attempts": "1", "security_code": "true", "min_postal_code_length": "0", "token_type": "reusable", "currency": "usd",
        "language": "en-US", "voice": "woman", "valid_card_types": "visa mastercard amex", "postal_code": "true",
        "ai_response": "The payment status is ${pay_result}, do not mention anything else about collecting payment if successful."
    } {
        /// The amount, as a decimal.
        charge_amount(amount: impl Into<String>) => "charge_amount": amount.into();
        /// The currency's code.
        currency(code: impl Into<String>) => "currency": code.into();
        /// What is paid for.
        description(text: impl Into<String>) => "description": text.into();
        /// Where to report its status.
        status_url(url: impl Into<String>) => "status_url": url.into();
        /// How long to wait for each digit.
        timeout(seconds: u32) => "timeout": seconds.to_string();
        /// How often the caller may try.
        max_attempts(count: u32) => "max_attempts": count.to_string();
        /// Does not ask for the security code.
        without_security_code() => "security_code": "false";
        /// The postal code, if it is known.
        postal_code(code: impl Into<String>) => "postal_code": code.into();
        /// Does not ask for a postal code.
        without_postal_code() => "postal_code": "false";
        /// The fewest digits of a postal code.
        min_postal_code_length(digits: u32) => "min_postal_code_length": digits.to_string();
        /// Asks for a token that can be used only once.
        one_time_token() => "token_type": "one-time";
        /// The language of the prompts.
        language(tag: impl Into<String>) => "language": tag.into();
        /// The voice of the prompts.
        voice(voice: impl Into<String>) => "voice": voice.into();
        /// The cards that are taken.
        valid_card_types(cards: &[&str]) => "valid_card_types": cards.join(" ");
        /// Names and values for the payment connector.
        parameters(pairs: &[(&str, &str)]) => "parameters":
            Value::from_iter(pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })));
        /// Prompts in place of the usual ones, as SWML's `pay` verb lists them.
        prompts(prompts: Value) => "prompts": prompts;
        /// What the agent is told afterwards.
        ai_response(text: impl Into<String>) => "ai_response": text.into();
    } |options| {
        let (options, [response]) = split(options, ["ai_response"]);
        Action::new(HOST, "pay", json!({ "SWML": document(on_return(response).into_iter().chain([json!({ "pay": options })])) }))
    };

    /// Calls a method of SignalWire's RPC interface.
    execute_rpc(method: impl Into<String>) -> ExecuteRpc = { "method": method.into() } {
        /// The call that it is about.
        call_id(id: impl Into<String>) => "call_id": id.into();
        /// The node that has that call.
        node_id(id: impl Into<String>) => "node_id": id.into();
        /// Its parameters.
        params(params: Value) => "params": params;
    } |options| run_verb("execute_rpc", options);

    /// Puts a system message into another call's conversation.
    rpc_ai_message(call_id: impl Into<String>, text: impl Into<String>) -> RpcAiMessage =
        { "call_id": call_id.into(), "role": "system", "message_text": text.into() } {
        /// The role to send it as.
        role(role: impl Into<String>) => "role": role.into();
    } |options| rpc("ai_message", options);
}
