//! Asks a model for one reply: sends the request, reads its stream, and tries again where that is safe.

use std::time::Duration;

use futures_util::StreamExt;
use reqwest::Response;
use serde_json::Value;
use skillbase::hosting::HttpClient;
use sse_stream::SseByteStream;
use tokio::sync::mpsc::Sender;
use tracing::Instrument;

use super::body::{Body, within_idle_time};
use super::budget::Meter;
use super::endpoint::Endpoint;
use super::history::read::size;
use super::listener::Listener;
use super::model::Transport;
use super::refusal::Refused;
use super::request::Request;
use super::retry::{self, Failure};
use super::spans::ModelCall;
use super::stream::{Join, joiner};
use super::{ChatError, ChatErrorKind, Event, Usage};
use crate::providers::{
    Api, Ending, MAX_KEPT_ARGUMENT_BYTES, ModelTurn, ReplyError, error_words, quoted,
};

/// The most calls that one reply may make.
const MAX_CALLS: usize = 1000;
/// How long the end of a body is waited for after its last event, so that the connection can be used again.
const LINGER: Duration = Duration::from_millis(100);

impl Endpoint {
    /// The model's next reply, with no call run. Its text and its usage go to `events` as they come.
    pub(super) async fn reply(
        &self,
        request: &Request,
        events: &Sender<Event>,
        meter: &Meter,
    ) -> Result<ModelTurn, ChatError> {
        let call = ModelCall::start(&self.model, self.url.host_str(), &self.metrics);
        let turn = self
            .read_reply(request, Listener::new(events, meter, request.tokens), &call)
            .instrument(call.span.clone())
            .await;
        call.end(turn.as_ref().err());
        turn
    }

    async fn read_reply(
        &self,
        request: &Request,
        mut listener: Listener<'_>,
        call: &ModelCall<'_>,
    ) -> Result<ModelTurn, ChatError> {
        let reply = match &self.model.transport {
            Transport::Http(client) => {
                self.send_with_retries(client, &request.body, &mut listener)
                    .await?
            }
            Transport::Script(script) => {
                listener.begin_try()?;
                script.reply(request).inspect_err(|_| listener.fail_try())?
            }
        };
        let usage = Usage::of(self.model.api, &reply);
        // Responses reports a request that it refuses as a reply with an error.
        if usage.is_none() && !reply["error"].is_null() {
            listener.count_refusal();
        } else {
            listener.count_reply(usage, size(&reply));
        }
        call.record_reply(&reply, usage);
        if let Some(usage) = usage {
            listener.tell(Event::Usage(usage)).await;
        }
        let turn = self.model.api.read(&reply).map_err(|error| {
            // The model's own words, as in a refusal, say nothing about the request.
            let refused = Refused::in_error(None, &reply, &error.to_string())
                .filter(|_| error.ending() != Ending::Refused);
            ChatError::from(error).refusing(refused)
        })?;
        if matches!(turn.ending, Ending::Refused | Ending::Failed) {
            return Err(ReplyError::new(turn.ending, &turn.reason).into());
        }
        if turn.calls.len() > MAX_CALLS {
            let message = format!(
                "the reply makes {} calls, and the limit is {MAX_CALLS}",
                turn.calls.len()
            );
            return Err(ChatError::new(ChatErrorKind::TooLarge, message));
        }
        // A server may send the whole of a reply at once.
        if !listener.has_heard_text && !turn.text.is_empty() {
            _ = listener.events.send(Event::Text(turn.text.clone())).await;
        }
        Ok(turn)
    }

    async fn send_with_retries(
        &self,
        client: &HttpClient,
        request: &str,
        listener: &mut Listener<'_>,
    ) -> Result<Value, ChatError> {
        let mut retries = 0;
        loop {
            listener.begin_try()?;
            let failure = match self.send(client, request, listener).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            listener.fail_try();
            // What the user has seen cannot be taken back.
            let may_retry = retries < self.model.retries && !listener.has_heard;
            let Some(wait) = failure.wait(retries).filter(|_| may_retry) else {
                return Err(failure.error);
            };
            tracing::info!(model = %self.model, error = %failure.error, ?wait, "sending the request again");
            _ = listener
                .events
                .send(Event::Retry {
                    wait,
                    error: failure.error,
                })
                .await;
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn send(
        &self,
        client: &HttpClient,
        request: &str,
        listener: &mut Listener<'_>,
    ) -> Result<Value, Failure> {
        let post = client
            .for_url(&self.url)
            .post(self.url.clone())
            .headers(self.headers.clone());
        let response = within_idle_time(self, post.body(request.to_owned()).send()).await?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        let (mut body, mut join) = (Body::new(self, response), joiner(self.model.api));
        let has_events = self.read_events(&mut body, &mut *join, listener).await?;
        if join.is_closed() {
            _ = tokio::time::timeout(LINGER, body.read_to_end()).await;
        } else if let Some(failure) = body.failure.take() {
            return Err(failure);
        }
        let text = String::from_utf8_lossy(&body.bytes);
        // Older llama.cpp reports an error in a field of its own, which a parser of events skips.
        if let Some(error) = text.lines().find_map(|line| line.strip_prefix("error:")) {
            return Err(
                self.stream_error(&serde_json::from_str(error).unwrap_or_else(|_| error.into()))
            );
        }
        if !has_events {
            check_values(&text)?;
        }
        if !has_events && let Ok(whole) = serde_json::from_str(&text) {
            return Ok(whole);
        }
        // Gemini ends a stream with an error that is no event.
        let bare = text
            .rfind("\n{")
            .and_then(|start| serde_json::from_str(&text[start..]).ok());
        bare.map_or(Ok(()), |bare| self.check_event(&bare))?;
        join.finish().ok_or_else(|| match text.trim() {
            text if has_events || text.is_empty() || text.starts_with(':') => self.broke_off(),
            text => {
                let message = format!(
                    "{} sent no stream, so the base URL may be wrong: {}",
                    self.server(),
                    quoted(text)
                );
                Failure::new(ChatError::new(ChatErrorKind::Provider, message), false)
            }
        })
    }

    /// Joins events until the stream closes or the body ends, and tells whether there was any.
    async fn read_events(
        &self,
        body: &mut Body<'_>,
        join: &mut dyn Join,
        listener: &mut Listener<'_>,
    ) -> Result<bool, Failure> {
        let mut events = SseByteStream::new(body.chunks());
        let mut has_events = false;
        while !join.is_closed()
            && let Some(event) = events.next().await
        {
            let event = event.map_err(|_| self.broke_off())?;
            let data = event.data.as_deref().unwrap_or_default().trim();
            has_events |= !data.is_empty();
            check_values(data)?;
            match (event.event.as_deref(), serde_json::from_str::<Value>(data)) {
                _ if data.is_empty() => {}
                _ if data == "[DONE]" => join.hear_done(),
                (Some("error"), json) => {
                    return Err(self.stream_error(&json.unwrap_or_else(|_| data.into())));
                }
                (_, Ok(json)) => {
                    self.check_event(&json)?;
                    listener.count_event(self.model.api, &json);
                    for piece in join.push(json) {
                        listener.tell(piece).await;
                    }
                }
                (Some("ping"), Err(_)) => {}
                // Skipping an event that cannot be read could leave a hole in a call's arguments.
                (_, Err(_)) => return Err(self.broke_off()),
            }
        }
        Ok(has_events)
    }

    fn check_event(&self, event: &Value) -> Result<(), Failure> {
        if event["type"] == "error" || event["object"] == "error" || !event["error"].is_null() {
            return Err(self.stream_error(event));
        }
        Ok(())
    }

    fn stream_error(&self, event: &Value) -> Failure {
        let words = error_words(event)
            .or(event.as_str())
            .map_or_else(|| event.to_string(), Into::into);
        let message = format!("{} sent an error: {}", self.server(), quoted(&words));
        let refused = Refused::in_error(None, event, &words);
        Failure::new(
            ChatError::new(ChatErrorKind::Provider, message).refusing(refused),
            retry::may_pass_in_stream(event),
        )
    }

    fn broke_off(&self) -> Failure {
        let message = format!(
            "the stream from {} broke off, so none of its calls was run",
            self.server()
        );
        Failure::new(ChatError::new(ChatErrorKind::Connection, message), true)
    }

    /// The failure of a response whose status is not a success.
    async fn refusal(&self, response: Response) -> Failure {
        let (status, headers) = (response.status(), response.headers().clone());
        let mut body = Body::new(self, response);
        body.read_to_end().await;
        let text = String::from_utf8_lossy(&body.bytes);
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let pause = retry::pause(&headers, &json);

        let mut message = format!("{} answered {}", self.server(), status.as_u16());
        let words = error_words(&json).or(Some(text.trim()).filter(|text| !text.is_empty()));
        message.extend(
            words
                .or(status.canonical_reason())
                .map(|words| format!(": {}", quoted(words))),
        );
        let variable = self.key_variable();
        let advice = match (status.as_u16(), pause) {
            (300..=399, _) => Some("a redirect is not followed, so give the final URL".to_owned()),
            (401 | 403, _) if self.model.key.is_none() => {
                Some(format!("no key was sent; {}", self.key_advice()))
            }
            (401, _) => Some(format!("check the key, which is read from {variable}")),
            (400, _) if self.model.api == Api::OpenaiChat && text.contains("reasoning_effort") => {
                Some(format!(
                    "this model takes tools through Responses, so name it `openai-responses:{}`",
                    self.model.name
                ))
            }
            (404, _) => Some("check the model's name and the base URL".to_owned()),
            (_, Some(pause)) if pause > retry::LONGEST_WAIT => {
                Some(format!("try again in {} seconds", pause.as_secs()))
            }
            _ => None,
        };
        message.extend(advice.map(|advice| format!(" ({advice})")));
        let refused = Refused::in_error(Some(status.as_u16()), &json, &text);
        Failure {
            error: ChatError::new(ChatErrorKind::Provider, message)
                .with_status(status.as_u16())
                .refusing(refused),
            may_pass: retry::may_pass(status, &headers),
            pause,
        }
    }
}

/// Refuses JSON with more values than any call's arguments may have. Parsed, each would take many times its bytes.
fn check_values(json: &str) -> Result<(), Failure> {
    const LIMIT: usize = MAX_KEPT_ARGUMENT_BYTES / 2;
    if json.len() <= LIMIT {
        return Ok(());
    }
    let (mut values, mut is_in_text, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_text = !is_in_text,
            b',' | b'[' | b'{' if !is_in_text => values += 1,
            _ => {}
        }
    }
    if values <= LIMIT {
        return Ok(());
    }
    let message =
        format!("the reply has {values} JSON values in one piece, and the limit is {LIMIT}");
    Err(Failure::new(
        ChatError::new(ChatErrorKind::TooLarge, message),
        false,
    ))
}
