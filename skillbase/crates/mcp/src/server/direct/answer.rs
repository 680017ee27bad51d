//! The message that answers a plain request, on either transport.

use std::pin::pin;
use std::sync::Arc;

use http::HeaderMap;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, RequestId, ServerJsonRpcMessage,
    ServerResult,
};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use skillbase::Access;

use super::plain::{CALL, LIST};
use crate::server::call::call_tool;
use crate::server::convert::{internal, typed};
use crate::server::link::Link;
use crate::server::operation::{Operation, Subject};
use crate::server::shared::{Exchange, Server};
use crate::server::tools;

/// `exchange` has the call's arguments.
pub(super) async fn call(
    server: &Server,
    exchange: &Exchange,
    link: Link,
    id: &RequestId,
    name: String,
    headers: Option<&HeaderMap>,
) -> Result<CallToolResponse, ErrorData> {
    let operation = Operation::start(server, CALL, Subject::Tool(&name), id, &link.meta, headers);
    operation.record_version(|| link.version());
    let link = Arc::new(link);
    let call = pin!(call_tool(
        server,
        exchange,
        &link,
        CallToolRequestParams::new(name)
    ));
    operation.run_call(call).await
}

pub(super) fn message(
    result: Result<CallToolResponse, ErrorData>,
    id: RequestId,
    is_stateless: bool,
) -> ServerJsonRpcMessage {
    match result {
        Ok(response) => {
            ServerJsonRpcMessage::response(for_version(response.into(), is_stateless), id)
        }
        Err(error) => failure(error, id),
    }
}

/// The text of a list of tools. Each entry is written only once, which is why this is no message of rmcp's.
pub(super) async fn list(
    server: &Server,
    exchange: &Exchange,
    link: &Link,
    id: &RequestId,
    headers: &HeaderMap,
    listed_access: Option<Access>,
) -> Result<Vec<u8>, ErrorData> {
    #[derive(Serialize)]
    struct Message<'a> {
        jsonrpc: &'static str,
        id: &'a RequestId,
        result: List<'a>,
    }

    #[derive(Serialize)]
    struct List<'a> {
        #[serde(flatten)]
        other_fields: Map<String, Value>,
        tools: Vec<&'a RawValue>,
    }

    let operation = Operation::start(server, LIST, Subject::None, id, &link.meta, Some(headers));
    operation.record_version(|| link.version());
    let write = async {
        let entries = tools::list(&exchange.catalog().await?, link, listed_access)?;
        let tools = entries
            .iter()
            .map(|entry| entry.json())
            .collect::<Result<Vec<_>, _>>()?;
        let mut text =
            Vec::with_capacity(tools.iter().map(|tool| tool.get().len() + 1).sum::<usize>() + 1024);

        let mut empty = ListToolsResult::default();
        if link.is_stateless {
            server
                .about
                .finish_list((&mut empty.meta, &mut empty.ttl_ms, &mut empty.cache_scope));
        }
        let mut other_fields: Map<_, _> = typed(json!(for_version(
            ServerResult::ListToolsResult(empty),
            link.is_stateless
        )))?;
        other_fields.remove("tools");
        let message = Message {
            jsonrpc: "2.0",
            id,
            result: List {
                other_fields,
                tools,
            },
        };
        serde_json::to_writer(&mut text, &message).map_err(internal)?;
        Ok(text)
    };
    operation.run(write).await
}

fn for_version(mut result: ServerResult, is_stateless: bool) -> ServerResult {
    if is_stateless {
        result.fill_missing_result_type();
    } else {
        result.strip_result_type_for_legacy_peer();
    }
    result
}

pub(super) fn failure(error: ErrorData, id: RequestId) -> ServerJsonRpcMessage {
    tracing::warn!(%id, ?error, "a request was answered with an error");
    ServerJsonRpcMessage::error(error, Some(id))
}
