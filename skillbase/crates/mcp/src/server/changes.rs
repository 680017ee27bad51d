//! Tells a client that a list or a resource has changed.

use rmcp::model::{ResourceUpdatedNotificationParam, SubscriptionFilter};
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, Peer, RoleServer};
use skillbase::{Session, Subscription};

use super::results::protocol_error;
use super::shared::{Exchange, Server};

/// Gives the task that tells a client before 2026-07-28 of changes to the lists, and to the resources that its session has
/// subscribed to. The task ends when the client has gone.
pub(super) async fn announce(
    session: Session,
    client: Peer<RoleServer>,
) -> impl Future<Output = ()> {
    let (mut lists, mut resources) = (session.changes(), Subscription::kept_in(&session).await);
    async move {
        loop {
            let is_heard = tokio::select! {
                is_open = lists.changed() => {
                    is_open
                        && client.notify_tool_list_changed().await.is_ok()
                        && client.notify_resource_list_changed().await.is_ok()
                        && client.notify_prompt_list_changed().await.is_ok()
                }
                uri = resources.changed() => client.notify_resource_updated(ResourceUpdatedNotificationParam::new(uri)).await.is_ok(),
            };
            if !is_heard {
                return;
            }
        }
    }
}

/// The acknowledgement shows the client which of its URIs were taken.
pub(super) fn accepted(requested: &SubscriptionFilter) -> SubscriptionFilter {
    let mut accepted = requested.clone();
    if let Some(uris) = &mut accepted.resource_subscriptions {
        uris.truncate(Subscription::MAX_URIS);
    }
    accepted
}

/// `subscriptions/listen`, from 2026-07-28 on.
pub(super) async fn listen(
    server: &Server,
    subscription: SubscriptionContext,
) -> Result<(), ErrorData> {
    let exchange = Exchange::of(subscription.request_context())?;
    let session = &exchange.session;
    let heard = exchange.listening.lock().take();
    let (mut lists, mut resources) = heard.map_or_else(
        || (session.changes(), Subscription::new(session)),
        |heard| *heard,
    );
    let uris = subscription
        .accepted()
        .resource_subscriptions
        .iter()
        .flatten()
        .cloned();
    resources
        .follow(uris.collect::<Vec<_>>())
        .await
        .map_err(protocol_error)?;
    let sink = subscription.sink();
    loop {
        let changed_resource = tokio::select! {
            () = subscription.cancelled() => return Ok(()),
            () = server.shutdown.cancelled() => return Ok(()),
            uri = resources.changed() => Some(uri),
            true = lists.changed() => None,
        };
        // The sink refuses what the client did not ask for.
        if let Some(uri) = changed_resource {
            _ = sink.notify_resource_updated(uri).await;
        } else {
            _ = sink.notify_tool_list_changed().await;
            _ = sink.notify_resource_list_changed().await;
            _ = sink.notify_prompt_list_changed().await;
        }
    }
}
