//! What a tool can have SignalWire do, for [`Reply::with_action`](skillbase::Reply::with_action).
//!
//! ```
//! # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
//! use skillbase::Reply;
//! use skillbase::swaig::action;
//!
//! let reply = Reply::llm_output("Tell them that you are putting them through.")
//!     .with_action(action::connect("+15555550100").from("+15555550101"))
//!     .with_action(action::post_process());
//! ```

use serde_json::{Value, json};
use skillbase::Action;

use super::HOST;
pub use super::verbs::*;

pub(super) const POST_PROCESS: &str = "post_process";
pub(super) const TOOL_PROMPT: &str = "tool_prompt";

/// Lets the model speak once more before the other actions run.
pub fn post_process() -> Action {
    Action::new(HOST, POST_PROCESS, Value::Null)
}

/// Tells the model what to do next, apart from the reply's text, which becomes the bare result.
pub fn tool_prompt(instruction: impl Into<String>) -> Action {
    Action::new(HOST, TOOL_PROMPT, instruction.into().into())
}

macro_rules! simple_actions {
    ($($(#[$doc:meta])* $function:ident($($argument:ident: $type:ty),*) => $name:literal: $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $function($($argument: $type),*) -> Action {
            custom($name, $value)
        }
    )*};
}

simple_actions! {
    /// Speaks text.
    say(text: impl Into<String>) => "say": text.into();
    /// Acts as if the caller had said this.
    simulate_user_input(text: impl Into<String>) => "user_input": text.into();
    /// Changes the agent's voice.
    change_voice(voice: impl Into<String>) => "change_voice": voice.into();
    /// Ends the call.
    hangup() => "hangup": true;
    /// Ends the agent's part in the call.
    stop() => "stop": true;
    /// Sets whether the agent waits for the caller to speak.
    wait_for_user(enabled: bool) => "wait_for_user": enabled;
    /// Waits some seconds for the caller to speak.
    wait_for_user_seconds(seconds: u32) => "wait_for_user": seconds;
    /// Answers, and then waits for the caller to speak.
    wait_for_user_after_answering() => "wait_for_user": "answer_first";
    /// Merges an object into the call's global data. Skill data travels by itself.
    update_global_data(data: Value) => "set_global_data": data;
    /// Removes a key, or a list of keys, from the call's global data.
    remove_global_data(keys: impl Into<Value>) => "unset_global_data": keys;
    /// Merges an object into the function's metadata.
    set_metadata(data: Value) => "set_meta_data": data;
    /// Removes a key, or a list of keys, from the function's metadata.
    remove_metadata(keys: impl Into<Value>) => "unset_meta_data": keys;
    /// Sets the call's semantic state.
    set_semantic_state(state: Value) => "set_global_data": json!({ "semantic_state": state });
    /// Moves to a step of the present context.
    change_step(step: impl Into<String>) => "change_step": step.into();
    /// Moves to another context.
    change_context(context: impl Into<String>) => "change_context": context.into();
    /// Plays a file behind the conversation.
    play_background_file(url: impl Into<String>) => "playback_bg": url.into();
    /// Plays a file, while the agent makes no bid for the caller's attention.
    play_background_file_and_wait(url: impl Into<String>) => "playback_bg": json!({ "file": url.into(), "wait": true });
    /// Stops the background file.
    stop_background_file() => "stop_playback_bg": true;
    /// Adds speech hints: words, or objects with `pattern`, `replace` and `ignore_case`.
    add_dynamic_hints(hints: impl IntoIterator<Item: Into<Value>>) => "add_dynamic_hints": Value::from_iter(hints);
    /// Removes the hints that were added during the call.
    clear_dynamic_hints() => "clear_dynamic_hints": json!({});
    /// Sets the silence that ends the caller's turn.
    set_end_of_speech_timeout(milliseconds: u32) => "end_of_speech_timeout": milliseconds;
    /// Sets how long to wait after the last speech event.
    set_speech_event_timeout(milliseconds: u32) => "speech_event_timeout": milliseconds;
    /// Switches functions on or off, by name.
    toggle_functions(functions: impl IntoIterator<Item = (impl Into<String>, bool)>) => "toggle_functions":
        Value::from_iter(functions.into_iter().map(|(name, active)| json!({ "function": name.into(), "active": active })));
    /// Sets whether functions may be called when the caller has gone silent.
    enable_functions_on_timeout(enabled: bool) => "functions_on_speaker_timeout": enabled;
    /// Sets whether the model gets the whole result for this turn alone.
    enable_extensive_data(enabled: bool) => "extensive_data": enabled;
    /// Takes this call and its result out of the model's history.
    remove_from_history() => "replace_in_history": true;
    /// Puts text in the model's history in place of this call and its result.
    replace_in_history(text: impl Into<String>) => "replace_in_history": text.into();
    /// Changes settings of the model, such as `temperature`.
    update_settings(settings: Value) => "settings": settings;
}
