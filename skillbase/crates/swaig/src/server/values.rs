//! The types and ranges of values, as in the schema of SignalWire's SDK 3.7.5.

use serde_json::Value;
use skillbase::hosting::text::excerpt;

use self::Kind::{Boolean, Integer, List, Number, OneOf, Span, Text};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Boolean,
    Integer(i64, i64),
    Number(f64, f64),
    Text,
    OneOf(&'static [&'static str]),
    /// A length of time, such as `1h30m`.
    Span,
    List,
}

const ANY_INTEGER: Kind = Integer(i64::MIN, i64::MAX);

/// Some names with spaces between them, and the kinds of value that each of them takes.
pub(super) type Table = &'static [(&'static str, &'static [Kind])];

pub(super) const PARAMS: Table = &[
    (
        "acknowledge_interruptions asr_diarize asr_smart_format asr_speaker_affinity audible_debug audible_latency barge_functions \
         cache_mode enable_accounting enable_inner_dialog enable_pause enable_thinking enable_turn_detection enable_vision \
         function_wait_for_talking functions_on_no_response hold_on_process inner_dialog_synced interrupt_on_noise \
         languages_enabled llm_diarize_aware persist_global_data save_conversation speak_when_spoken_to start_paused \
         static_greeting_no_barge swaig_allow_settings swaig_allow_swml swaig_post_conversation swaig_set_global_data \
         transfer_summary transparent_barge verbose_logs wait_for_user",
        &[Boolean],
    ),
    (
        "ai_model ai_name app_name attention_timeout_prompt background_file barge_match_string conscience conversation_id \
         debug_webhook_url digit_terminators hard_stop_prompt hold_music inner_dialog_model inner_dialog_prompt interrupt_prompt \
         local_tz openai_asr_engine static_greeting thinking_model vad_config video_idle_file video_listening_file \
         video_talking_file vision_model wake_prefix",
        &[Text],
    ),
    ("ai_volume background_file_volume", &[Integer(-50, 50)]),
    (
        "attention_timeout",
        &[Integer(10_000, 600_000), Integer(0, 0)],
    ),
    (
        "background_file_loops conversation_sliding_window",
        &[ANY_INTEGER],
    ),
    ("barge_min_words", &[Integer(1, 99)]),
    ("convo", &[List]),
    ("debug", &[Boolean, ANY_INTEGER]),
    ("debug_webhook_level", &[Integer(0, 2)]),
    ("digit_timeout", &[Integer(0, 30_000)]),
    ("direction", &[OneOf(&["inbound", "outbound"])]),
    (
        "eleven_labs_similarity eleven_labs_stability",
        &[Number(0.0, 1.0)],
    ),
    ("enable_barge", &[Boolean, Text]),
    ("end_of_speech_timeout", &[Integer(250, 10_000)]),
    ("energy_level", &[Number(0.0, 100.0)]),
    (
        "first_word_timeout speech_event_timeout turn_detection_timeout",
        &[Integer(0, 10_000)],
    ),
    ("hard_stop_time", &[Span]),
    ("inactivity_timeout", &[Integer(10_000, 3_600_000)]),
    ("initial_sleep_ms", &[Integer(0, 300_000)]),
    ("input_poll_freq", &[Integer(1000, 10_000)]),
    ("max_emotion", &[Integer(1, 30)]),
    ("max_response_tokens", &[Integer(1, 16_384)]),
    ("outbound_attention_timeout", &[Integer(10_000, 600_000)]),
    ("pom_format", &[OneOf(&["markdown", "xml"])]),
    ("speech_gen_quick_stops", &[Integer(0, 10)]),
    ("speech_timeout", &[Integer(0, 600_000)]),
    ("summary_mode", &[OneOf(&["string", "original"])]),
    ("swaig_post_swml_vars", &[Boolean, List]),
    ("transparent_barge_max_time", &[Integer(0, 60_000)]),
    (
        "tts_number_format",
        &[OneOf(&["international", "national"])],
    ),
];
pub(super) const PROMPT: Table = &[
    ("confidence top_p", &[Number(0.0, 1.0)]),
    ("frequency_penalty presence_penalty", &[Number(-2.0, 2.0)]),
    ("max_tokens", &[Integer(0, 4096)]),
    ("temperature", &[Number(0.0, 1.5)]),
    ("text", &[Text]),
];
pub(super) const LANGUAGE: Table = &[
    ("code engine model name voice", &[Text]),
    ("emotion speed", &[OneOf(&["auto"])]),
    ("fillers function_fillers speech_fillers", &[List]),
];

/// What is wrong with each value of the object at `place`. Null leaves a value unset.
pub(super) fn mistakes(place: &str, object: &Value, table: Table) -> Vec<String> {
    let mistake = |(key, value): (&String, &Value)| {
        let (_, kinds) = table
            .iter()
            .find(|(names, _)| names.split(' ').any(|name| name == key))?;
        let fits =
            value.is_null() || is_variable(value) || kinds.iter().any(|kind| kind.has(value));
        let wanted = || Vec::from_iter(kinds.iter().map(|kind| kind.in_words())).join(", or ");
        (!fits).then(|| {
            format!(
                "`{key}` of {place} is {}; make it {}",
                excerpt(&value.to_string()),
                wanted()
            )
        })
    };
    object
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(mistake)
        .collect()
}

/// SignalWire fills such a value in during the call.
fn is_variable(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        (text.starts_with("${") || text.starts_with("%{")) && text.ends_with('}')
    })
}

impl Kind {
    fn has(self, value: &Value) -> bool {
        let is_within = |min: f64, max: f64| {
            value
                .as_f64()
                .is_some_and(|number| (min..=max).contains(&number))
        };
        match self {
            Boolean => value.is_boolean(),
            Integer(min, max) => {
                is_within(min as f64, max as f64)
                    && value.as_f64().is_some_and(|number| number.fract() == 0.0)
            }
            Number(min, max) => is_within(min, max),
            Text => value.is_string(),
            OneOf(words) => words.iter().any(|word| value == word),
            Span => value.as_str().is_some_and(|text| {
                ['h', 'm', 's']
                    .into_iter()
                    .fold(text, after_amount_of)
                    .is_empty()
            }),
            List => value.is_array(),
        }
    }

    fn in_words(self) -> String {
        match self {
            Boolean => "`true` or `false`".to_owned(),
            Integer(i64::MIN, _) => "an integer".to_owned(),
            Integer(min, max) if min == max => min.to_string(),
            Integer(min, max) => format!("an integer from {min} to {max}"),
            Number(min, max) => format!("a number from {min} to {max}"),
            Text => "text".to_owned(),
            OneOf(words) => format!("\"{}\"", words.join("\" or \"")),
            Span => "a length of time such as \"1h30m\" or \"45s\"".to_owned(),
            List => "a list".to_owned(),
        }
    }
}

/// `text` without the number and the `unit` that it starts with, if it does.
fn after_amount_of(text: &str, unit: char) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(unit)
        .filter(|_| rest.len() < text.len())
        .unwrap_or(text)
}
