//! The names that SignalWire knows, as of its SDK 3.7.5.

use std::sync::LazyLock;

use serde_json::Value;
use skillbase::hosting::text::{excerpt, suggest};

use super::values;

/// Our own function, through which the model sends the answer to a tool's question.
pub(super) const ANSWER_FUNCTION: &str = "skillbase_answer_question";

/// The names that may stand in one place.
pub(super) struct Vocabulary {
    kind: &'static str,
    /// The names, with spaces between them.
    names: &'static str,
    /// Whether SignalWire takes more than it lists, so that only a near miss is a mistake.
    is_open: bool,
}

const fn closed(kind: &'static str, names: &'static str) -> Vocabulary {
    Vocabulary {
        kind,
        names,
        is_open: false,
    }
}

const fn open(kind: &'static str, names: &'static str) -> Vocabulary {
    Vocabulary {
        kind,
        names,
        is_open: true,
    }
}

impl Vocabulary {
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(' ')
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// What is wrong with a name at `place`, if anything is.
    pub(super) fn unknown(&self, place: &str, name: &str) -> Option<String> {
        let is_near = |known: &str| {
            strsim::osa_distance(&name.to_lowercase(), known) <= (known.len() / 4).clamp(1, 2)
        };
        if self.has(name) || self.is_open && !self.names().any(is_near) {
            return None;
        }
        let fix = suggest(name, self.names(), &format!("{}s", self.kind));
        Some(format!(
            "{place} has the unknown {} `{}`; {fix}",
            self.kind,
            excerpt(name)
        ))
    }

    pub(super) fn unknown_keys(&self, place: &str, object: &Value) -> Vec<String> {
        let keys = object
            .as_object()
            .into_iter()
            .flat_map(|object| object.keys());
        keys.filter_map(|key| self.unknown(place, key)).collect()
    }
}

pub(super) const VERBS: Vocabulary = closed(
    "verb",
    "ai ai_sidecar amazon_bedrock answer cond connect denoise detect_machine enter_queue execute execute_rpc goto hangup \
     join_conference join_room label live_transcribe live_translate pay play prompt receive_fax record record_call request \
     return send_digits send_fax send_sms set sip_refer sleep stop_denoise stop_record_call stop_tap switch tap transfer \
     unset user_event",
);
pub(super) const ANSWER: Vocabulary = open("option", "codecs max_duration password username");
pub(super) const AI: Vocabulary = closed(
    "key",
    "SWAIG global_data hints languages multilingual params post_prompt post_prompt_auth_password post_prompt_auth_user \
     post_prompt_url prompt pronounce",
);
pub(super) const PROMPT: Vocabulary = open(
    "key",
    "confidence contexts frequency_penalty max_tokens model pom presence_penalty temperature text top_p",
);
pub(super) const SWAIG: Vocabulary = open(
    "key",
    "defaults functions includes internal_fillers mcp_servers native_functions",
);
pub(super) const LANGUAGE: Vocabulary = open(
    "option",
    "code emotion engine fillers function_fillers model name params speech_fillers speed voice",
);
pub(super) static PARAMS: LazyLock<Vocabulary> = LazyLock::new(|| {
    let names = Vec::from_iter(values::PARAMS.iter().map(|(names, _)| *names));
    open("parameter", names.join(" ").leak())
});
pub(super) const NATIVE_FUNCTIONS: Vocabulary = closed(
    "native function",
    "adjust_response_latency check_time wait_for_user wait_seconds",
);
/// The functions that SignalWire adds to an agent with steps.
pub(super) const STEP_FUNCTIONS: Vocabulary =
    closed("function", "change_context gather_submit next_step");
/// The functions that SignalWire runs or calls by itself.
pub(super) const RESERVED_FUNCTIONS: Vocabulary = closed(
    "function",
    "adjust_response_latency change_context check_for_input check_time end_call gather_submit get_ideal_strategy \
     get_visual_input hangup hangup_hook next_step pause_conversation startup_hook summarize_conversation wait_for_user \
     wait_seconds",
);
pub(super) const CONTEXT: Vocabulary = closed(
    "key",
    "consolidate enter_fillers exit_fillers full_reset history initial_step isolated pom post_prompt prompt steps \
     system_prompt user_prompt valid_contexts valid_steps",
);
pub(super) const STEP: Vocabulary = closed(
    "key",
    "end functions gather_info history name pom reset skip_to_next_step skip_user_turn step_criteria text valid_contexts \
     valid_steps",
);
pub(super) const GATHER_INFO: Vocabulary = closed(
    "key",
    "completion_action isolated output_key prompt questions",
);
pub(super) const QUESTION: Vocabulary =
    closed("key", "confirm functions isolated key prompt question type");
pub(super) const RESET: Vocabulary =
    closed("key", "consolidate full_reset system_prompt user_prompt");
pub(super) const ANSWER_TYPES: Vocabulary = open("type", "boolean integer number string");
