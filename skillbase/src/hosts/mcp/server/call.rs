//! One `tools/call`, with its progress, cancellation and approval.

use std::pin::pin;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ProgressNotificationParam, ProgressToken,
    RequestStateCodec,
};
use serde_json::json;
use tokio::sync::mpsc;

use super::approval::{self, Verdict};
use super::handler::Context;
use super::{results, verbatim};
use crate::hosts::mcp::HOST;
use crate::{
    CallError, CallOptions, Cancellation, HostRequest, PendingCall, Progress, Reply, Session,
};

/// A client that cannot keep up misses the reports past these, rather than holding the tool back.
const WAITING_REPORTS: usize = 64;

pub(super) struct ToolCall {
    pub(super) request: CallToolRequestParams,
    pub(super) context: Context,
}

impl ToolCall {
    pub(super) async fn answer(
        self: &Arc<Self>,
        session: &Session,
        seal: &RequestStateCodec,
    ) -> Result<CallToolResponse, ErrorData> {
        let verdict = match approval::answered(&self.request, seal)? {
            Some(verdict) => verdict,
            None => {
                let outcome = self.run(session, None).await;
                let Some(pending) = outcome.as_ref().err().and_then(CallError::pending) else {
                    return results::result(outcome).map(Into::into);
                };
                Box::pin(approval::ask(
                    pending.clone(),
                    &self.request.name,
                    seal,
                    &self.context,
                ))
                .await?
            }
        };
        match verdict {
            Verdict::Run(pending) => {
                results::result(self.run(session, Some(&pending)).await).map(Into::into)
            }
            Verdict::Respond(response) => Ok(*response),
        }
    }

    async fn run(
        self: &Arc<Self>,
        session: &Session,
        approved: Option<&PendingCall>,
    ) -> Result<Reply, CallError> {
        let call = self.clone();
        let raw = move || json!({ "name": call.request.name, "arguments": call.request.arguments, "_meta": call.context.meta });
        let options = CallOptions::new().request(HostRequest::new(HOST, raw));
        match self.context.meta.get_progress_token() {
            Some(token) => {
                Box::pin(self.run_with_progress(session, approved, options, token)).await
            }
            None => self.run_until_cancelled(session, approved, options).await,
        }
    }

    async fn run_with_progress(
        &self,
        session: &Session,
        approved: Option<&PendingCall>,
        options: CallOptions,
        token: ProgressToken,
    ) -> Result<Reply, CallError> {
        let (sender, mut reports) = mpsc::channel(WAITING_REPORTS);
        let options = options.on_progress(move |report| _ = sender.try_send(report));
        let mut call = pin!(self.run_until_cancelled(session, approved, options));
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut call => break outcome,
                Some(report) = reports.recv() => self.notify(token.clone(), report).await,
            }
        };
        reports.close();
        while let Some(report) = reports.recv().await {
            self.notify(token.clone(), report).await;
        }
        outcome
    }

    async fn notify(&self, token: ProgressToken, report: Progress) {
        let mut notice = ProgressNotificationParam::new(token, report.done as f64);
        (notice.total, notice.message) = (report.total.map(|total| total as f64), report.message);
        _ = self.context.peer.notify_progress(notice).await;
    }

    async fn run_until_cancelled(
        &self,
        session: &Session,
        approved: Option<&PendingCall>,
        options: CallOptions,
    ) -> Result<Reply, CallError> {
        let cancellation = Cancellation::new();
        let options = options.cancellation(cancellation.clone());
        let mut call = pin!(async {
            match approved {
                Some(pending) => Box::pin(session.resume_with(pending, options)).await,
                None => {
                    session
                        .call_with(
                            &self.request.name,
                            verbatim::arguments(&self.request),
                            options,
                        )
                        .await
                }
            }
        });
        tokio::select! {
            biased;
            outcome = &mut call => return outcome,
            () = self.context.ct.cancelled() => cancellation.cancel(),
        }
        call.await
    }
}
