//! Joins the events of a stream into the JSON of a whole reply. Nothing here reads or waits.

mod anthropic;
mod arguments;
mod calls;
mod completions;
mod gemini;
mod join;
mod responses;

pub(super) use self::join::Join;
use crate::providers::Api;

pub(super) fn joiner(api: Api) -> Box<dyn Join> {
    match api {
        Api::OpenaiChat => Box::<completions::Completion>::default(),
        Api::OpenaiResponses => Box::<responses::Response>::default(),
        Api::Anthropic => Box::<anthropic::Message>::default(),
        Api::Gemini => Box::<gemini::Candidate>::default(),
    }
}
