//! Takes a request through the questions of its call, in whichever way the protocol version has.
//!
//! From 2026-07-28 on, a round ends with the questions and a state, and the client repeats its request with the
//! answers. An older client is sent each question while its request waits.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CancelledNotificationParam, CustomRequest, InputRequiredResult, InputResponses, RequestId,
    ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Value, json};
use skillbase::hosting::text::echo;
use skillbase::hosting::{Conversation, Target};
use skillbase::{
    Answer, CallError, CallOptions, Cancellation, PendingCall, Question, QuestionKind, Reply,
};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::convert::{internal, typed};
use super::link::Link;
use super::progress::with_progress;
use super::shared::{ANSWER_TIMEOUT, Exchange, Server};
use super::{elicitation, sign_in, tasks};

/// No sealed state has this character.
const BEFORE_HANDLE: char = '~';

/// A `tools/call`, a `prompts/get` or a `resources/read`.
pub(super) struct Request<'a> {
    pub(super) target: Target<'static>,
    pub(super) arguments: Arc<str>,
    pub(super) state: Option<String>,
    pub(super) responses: Option<InputResponses>,
    /// Only a tool's call from 2026-07-28 on has one.
    pub(super) conversation: Option<&'a Conversation>,
    /// The handle that the request came with.
    pub(super) handle: Option<&'a str>,
}

pub(super) enum Ended {
    Done(Result<Reply, CallError>),
    InputRequired(Box<InputRequiredResult>),
}

pub(super) async fn run(
    server: &Server,
    exchange: &Exchange,
    link: &Arc<Link>,
    request: Request<'_>,
) -> Result<Ended, ErrorData> {
    let session = request
        .conversation
        .map_or(&exchange.session, Conversation::session);
    let resumed = request
        .state
        .as_ref()
        .map(|state| open(server, exchange, &request, state))
        .transpose()?;
    let options = answers(
        &request,
        resumed.as_ref(),
        link.call_options(&request.target, &request.arguments),
    )?;
    let wait = if tasks::are_wanted(server, link) {
        Duration::ZERO
    } else {
        server.agent.task_wait()
    };
    let mut options = options.task_wait(wait);
    // Over HTTP, a client of 2026-07-28 cancels only by closing its connection.
    if link.is_stateless && exchange.on_stdio.is_none() {
        options = options.cancellation_is_disconnect();
    }
    let call = async |options: CallOptions| {
        let for_later_rounds = (!link.is_stateless).then(|| options.clone());
        let outcome = match &resumed {
            Some(pending) => Box::pin(session.answer_with(pending, options)).await,
            None => {
                session
                    .send(request.target.clone(), &request.arguments, options)
                    .await
            }
        };
        match (
            outcome.as_ref().err().and_then(CallError::waiting_call),
            for_later_rounds,
        ) {
            (Some(pending), Some(options)) => {
                Box::pin(session.ask_user(pending, options, |question| async {
                    tokio::select! {
                        biased;
                        answer = ask_now(link, pending.id(), question) => answer,
                        () = server.closing.cancelled() => None,
                    }
                }))
                .await
            }
            _ => outcome,
        }
    };
    let outcome = for_client(server, exchange, link, options, call).await;
    let Some(pending) = outcome.as_ref().err().and_then(CallError::waiting_call) else {
        return Ok(Ended::Done(
            outcome.inspect_err(|error| sign_in::note(exchange, error)),
        ));
    };
    let (questions, declared) = (pending.questions(), link.capabilities());
    let unaskable = questions.iter().find_map(|question| {
        Some((
            question,
            elicitation::missing_capability(question, &declared)?,
        ))
    });
    let refusal = |why: &str| session.cannot_ask(pending, why);
    match (unaskable, link.is_stateless) {
        // From 2026-07-28 on, the protocol has an error of its own for this.
        (Some((question, needed)), true) => {
            let mut error = ErrorData::missing_required_client_capability(typed(needed)?);
            error.message = refusal(cannot_ask(question)).to_string().into();
            Err(error)
        }
        (Some((question, _)), false) => Ok(Ended::Done(Err(refusal(cannot_ask(question))))),
        (None, false) if pending.needs_approval() => Ok(Ended::Done(Err(refusal(
            "the request for approval got no answer",
        )))),
        // The client has the handle, and can have the question asked again.
        (None, false) if pending.is_task() => Ok(Ended::Done(outcome)),
        (None, false) => Ok(Ended::Done(Err(refusal("its question got no answer")))),
        (None, true) => {
            let requests = questions
                .iter()
                .map(|question| (question.key(), elicitation::request(question, pending.id())));
            let state = seal(server, exchange, &request, pending).await?;
            Ok(Ended::InputRequired(Box::new(InputRequiredResult::new(
                Some(typed(requests.collect())?),
                Some(state),
            ))))
        }
    }
}

fn cannot_ask(question: &Question) -> &'static str {
    match question.kind() {
        QuestionKind::Approval => "it needs approval, and this client cannot ask the user for it",
        QuestionKind::Form(_) => "it needs an answer, and this client cannot ask the user for it",
        QuestionKind::Url(_) => {
            "it needs the user to open a page, and this client cannot ask them to"
        }
        _ => "it needs a capability that this client has not declared",
    }
}

/// What a state is good for. A client may write the same arguments in another order when it repeats them.
fn binding(exchange: &Exchange, request: &Request<'_>, handle: Option<&str>) -> Value {
    let mut arguments = skillbase::hosting::json::to_value(&request.arguments)
        .unwrap_or_else(|| (*request.arguments).into());
    arguments.sort_all_objects();
    let identity = exchange.session.caller().identity_key();
    let parts = [json!(identity), json!(request.target), arguments];
    parts.into_iter().chain(handle.map(Value::from)).collect()
}

/// A state ends with its conversation's handle, if there is one.
async fn seal(
    server: &Server,
    exchange: &Exchange,
    request: &Request<'_>,
    pending: &PendingCall,
) -> Result<String, ErrorData> {
    let handle = match request.conversation {
        Some(conversation) => conversation.handle().await.map_err(internal)?,
        None => None,
    };
    let sealed = server
        .state_key
        .seal(pending, &binding(exchange, request, handle))
        .map_err(internal)?;
    Ok(match handle {
        Some(handle) => format!("{sealed}{BEFORE_HANDLE}{handle}"),
        None => sealed,
    })
}

pub(super) fn handle_in(state: &str) -> Option<String> {
    state
        .split_once(BEFORE_HANDLE)
        .map(|(_, handle)| handle.to_owned())
}

fn open(
    server: &Server,
    exchange: &Exchange,
    request: &Request<'_>,
    state: &str,
) -> Result<PendingCall, ErrorData> {
    const PROBLEM: &str = "the request state is not valid, has expired, or is for another request; send the request afresh";
    let sealed = state
        .split_once(BEFORE_HANDLE)
        .map_or(state, |(sealed, _)| sealed);
    server
        .state_key
        .open(sealed, &binding(exchange, request, request.handle))
        .ok_or_else(|| ErrorData::invalid_params(PROBLEM, None))
}

/// A response to what has not been asked is ignored, since its user may have given it to another question.
fn answers(
    request: &Request<'_>,
    resumed: Option<&PendingCall>,
    mut options: CallOptions,
) -> Result<CallOptions, ErrorData> {
    let open = resumed.map(PendingCall::questions).unwrap_or_default();
    for (key, response) in request.responses.iter().flatten() {
        let malformed = || {
            let problem = format!(
                "the response to `{}` is not a result of its request",
                echo(key)
            );
            ErrorData::invalid_params(problem, None)
        };
        if let Some(question) = open.iter().find(|question| question.key() == key) {
            options = options.answer(
                key,
                elicitation::answer(question, response).ok_or_else(malformed)?,
            );
        }
    }
    Ok(options)
}

async fn ask_now(link: &Link, pending_id: &str, question: Question) -> Option<Answer> {
    if elicitation::missing_capability(&question, &link.capabilities()).is_some() {
        return None;
    }
    let request = elicitation::request(&question, pending_id);
    let request = CustomRequest::new(request["method"].as_str()?, request.get("params").cloned());
    let options = PeerRequestOptions::with_timeout(ANSWER_TIMEOUT);
    let sent = link
        .peer
        .as_ref()?
        .send_request_with_option(ServerRequest::CustomRequest(request), options)
        .await
        .ok()?;
    let mut open = OpenQuestion(Some((sent.peer.clone(), sent.id.clone())));
    let response = sent.await_response().await;
    open.0 = None;
    elicitation::answer(&question, &json!(response.ok()?))
}

/// Tells the client to take a question away if its call ends first.
struct OpenQuestion(Option<(Peer<RoleServer>, RequestId)>);

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if let (Some((client, id)), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            let notice =
                CancelledNotificationParam::new(Some(id), Some("the call has ended".to_owned()));
            runtime.spawn(
                async move { timeout(ANSWER_TIMEOUT, client.notify_cancelled(notice)).await },
            );
        }
    }
}

/// Runs `call` with the client's cancellation and progress, and the server's shutdown.
pub(super) async fn for_client<Call: Future>(
    server: &Server,
    exchange: &Exchange,
    link: &Link,
    options: CallOptions,
    call: impl FnOnce(CallOptions) -> Call,
) -> Call::Output {
    let cancellation = Cancellation::new();
    let options = options
        .cancellation(cancellation.clone())
        .shutdown(server.shutdown.clone());
    let mut call = pin!(async {
        if let Some(request) = &exchange.on_stdio {
            // The pipeline reports a call that was stopped while it waited.
            tokio::select! {
                biased;
                () = request.wait_for_permit() => {}
                () = cancellation.cancelled() => {}
                () = server.shutdown.cancelled() => {}
            }
        }
        with_progress(link, exchange, options, call).await
    });
    tokio::select! {
        biased;
        () = link.cancelled() => cancellation.cancel(),
        () = exchange.session_ended() => cancellation.cancel(),
        // This comes last, so that a yes which follows a cancellation runs nothing.
        outcome = &mut call => return outcome,
    }
    call.await
}
