//! Tells whoever has subscribed to a resource that it has changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use percent_encoding::percent_decode_str;

use super::{Agent, HostSession, Session};
use crate::session::{Listener, Notice, STORE_RETRY_INTERVAL, Target};
use crate::tool::{CallContext, CallError, CallErrorKind, CallOptions};
use crate::util::permits::Permit;
use crate::util::text::echo_up_to;

/// The most bytes that the URIs of one subscription may come to.
const MAX_SUBSCRIBED_BYTES: usize = 128 << 10;
/// Where a session keeps the URIs that it subscribes to.
const NAMESPACE: &str = "subscriptions";

type Uris = BTreeSet<String>;

impl Agent {
    /// Announces that the resource at `uri` has changed. Its subscribers are told the URI and nothing else, on each
    /// replica that shares the agent's session store. A `uri` with no query also reaches those who added one to it.
    pub fn resource_changed(&self, uri: impl Into<String>) {
        self.inner.notices.announce(Notice::Resource(uri.into()));
    }
}

impl CallContext {
    /// As [`Agent::resource_changed`].
    pub fn resource_changed(&self, uri: impl Into<String>) {
        self.agent().resource_changed(uri);
    }
}

/// Hears of changes to some resources until it is dropped.
pub struct Subscription {
    session: Session,
    listener: Listener,
    /// Each URI as the subscriber wrote it, under its [`decoded`] form, both with its query and without.
    uris: BTreeMap<String, Uris>,
    /// The decoded URIs that have been announced, and have not been looked up in `uris` yet.
    announced: Uris,
    /// The subscribed URIs that have changed, and have not been given out yet.
    changed: Uris,
    /// Whether `uris` are the ones that are kept in the session.
    follows_session: bool,
    /// Whether those have to be read again before they are used.
    is_stale: bool,
    has_overflowed: bool,
    _permit: Option<Permit>,
}

impl Session {
    /// Subscribes to changes of the resources at `uris`. One that the caller may not read is never heard of.
    ///
    /// ```
    /// use skillbase::{Agent, Caller, Definition, Resource};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let menu = Resource::fixed("menu", "Today's menu.", "Soup").uri("cafe://menu");
    /// let agent = Agent::builder("cafe").add_skill(Definition::<()>::new("cafe", "Serves lunch.").resource(menu)).build().await?;
    /// let mut subscription = agent.session(Caller::new("u-17")).subscribe(["cafe://menu"]).await?;
    /// agent.resource_changed("cafe://menu");
    /// assert_eq!(subscription.changed().await, "cafe://menu");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If there are over 1,000 URIs or 128 KiB of them, or too many subscriptions are open.
    pub async fn subscribe(
        &self,
        uris: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Subscription, CallError> {
        let mut subscription = Subscription::new(self);
        subscription.follow(uris).await?;
        Ok(subscription)
    }
}

/// What a host needs besides [`Session::subscribe`].
impl Subscription {
    /// The most URIs of one subscription.
    pub const MAX_URIS: usize = 1000;

    /// One that has no URIs yet. It notes changes from now on, so that none is missed before it is told what to
    /// [follow](Self::follow).
    pub fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            listener: session.agent.inner.notices.listener(),
            uris: BTreeMap::new(),
            announced: Uris::new(),
            changed: Uris::new(),
            follows_session: false,
            is_stale: false,
            has_overflowed: false,
            _permit: None,
        }
    }

    /// Waits until it notes the changes on other replicas too.
    pub async fn ready(&self) {
        self.session.agent.inner.notices.follow_store().await;
    }

    /// Sets its URIs.
    ///
    /// # Errors
    ///
    /// As [`Session::subscribe`].
    pub async fn follow(
        &mut self,
        uris: impl IntoIterator<Item: Into<String>>,
    ) -> Result<(), CallError> {
        let uris = uris.into_iter().map(Into::into).collect();
        check_size(&uris)?;
        let Session { agent, state, .. } = &self.session;
        let busy = "Too many subscriptions are open. Close some, or try again later.";
        let permit = agent
            .capacity()
            .subscriptions
            .take(state.identified().share());
        self._permit = Some(permit.ok_or_else(|| CallError::new(CallErrorKind::Busy, busy))?);
        self.uris = by_decoded(uris);
        self.ready().await;
        Ok(())
    }

    /// One that follows the URIs that are [kept](Self::keep) in the session. This is for a host whose requests to
    /// subscribe may reach another replica than the one that holds its stream.
    pub async fn kept_in(session: &Session) -> Self {
        let subscription = Self {
            follows_session: true,
            is_stale: true,
            ..Self::new(session)
        };
        subscription.ready().await;
        subscription
    }

    /// Adds `uri` to those that are kept in the session, or takes it out.
    ///
    /// # Errors
    ///
    /// If the caller has no such resource, there are too many URIs, or the store fails.
    pub async fn keep(
        session: &Session,
        uri: String,
        is_subscribed: bool,
    ) -> Result<(), CallError> {
        if is_subscribed && !session.may_read(&uri).await? {
            return Err(CallError::new(
                CallErrorKind::Unknown,
                format!("There is no resource at `{}`.", echo_up_to(&uri, 200)),
            ));
        }
        let change = |uris: &mut Uris| {
            if !is_subscribed {
                uris.remove(&uri);
                return Ok(());
            }
            uris.insert(uri.clone());
            check_size(uris).inspect_err(|_| _ = uris.remove(&uri))
        };
        HostSession::update_data(session, NAMESPACE, change).await??;
        let notice = Notice::Subscriptions(session.id().unwrap_or_default().to_owned());
        Ok(session.agent.inner.notices.announce_now(notice).await?)
    }
}

impl Session {
    async fn may_read(&self, uri: &str) -> Result<bool, CallError> {
        match self
            .resolve(&Target::Uri(uri.to_owned()), "{}", &CallOptions::new())
            .await
        {
            Ok(reader) => Ok(reader.access() <= self.access()),
            Err(error) if error.kind() == CallErrorKind::Unavailable => Err(error),
            Err(_) => Ok(false),
        }
    }
}

/// A server cannot know how a client has percent-encoded a URI, so they are compared without that.
fn decoded(uri: &str) -> Cow<'_, str> {
    percent_decode_str(uri).decode_utf8_lossy()
}

fn by_decoded(uris: Uris) -> BTreeMap<String, Uris> {
    let mut all = BTreeMap::<String, Uris>::new();
    for uri in uris {
        let without_query = uri.split_once('?').map_or(&*uri, |(start, _)| start);
        for form in [&uri, without_query] {
            all.entry(decoded(form).into_owned())
                .or_default()
                .insert(uri.clone());
        }
    }
    all
}

fn check_size(uris: &Uris) -> Result<(), CallError> {
    if uris.len() <= Subscription::MAX_URIS
        && uris.iter().map(String::len).sum::<usize>() <= MAX_SUBSCRIBED_BYTES
    {
        return Ok(());
    }
    let message = format!(
        "A subscription takes at most {} URIs, of {} KiB in all. Subscribe to fewer.",
        Subscription::MAX_URIS,
        MAX_SUBSCRIBED_BYTES >> 10
    );
    Err(CallError::new(CallErrorKind::InvalidArguments, message))
}

impl Subscription {
    /// Waits for a change, and gives the resource's URI. Several changes may come as one, and after a flood of them
    /// every resource counts as changed. If the wait is dropped, no change is lost.
    pub async fn changed(&mut self) -> String {
        loop {
            if self.is_stale
                && (self.has_overflowed || !self.announced.is_empty() || !self.changed.is_empty())
            {
                self.read_kept_uris().await;
            }
            if std::mem::take(&mut self.has_overflowed) {
                self.announced.extend(self.uris.keys().cloned());
            }
            while let Some(uri) = self.announced.pop_first() {
                self.changed
                    .extend(self.uris.get(&uri).into_iter().flatten().cloned());
            }
            if let Some(uri) = self.changed.first().cloned() {
                let spellings = self.uris.get(&*decoded(&uri));
                let is_subscribed = spellings.is_some_and(|spellings| spellings.contains(&uri));
                let is_told = is_subscribed && self.may_hear_of(&uri).await;
                self.changed.remove(&uri);
                if is_told {
                    return uri;
                }
                continue;
            }
            match self.listener.next().await {
                Some(Notice::Resource(uri)) => {
                    let uri = decoded(&uri);
                    if self.is_stale || self.uris.contains_key(&*uri) {
                        self.announced.insert(uri.into_owned());
                    }
                }
                Some(Notice::Subscriptions(id)) if id == self.session.id().unwrap_or_default() => {
                    self.is_stale = self.follows_session
                }
                Some(Notice::Overflow) => {
                    (self.has_overflowed, self.is_stale) = (true, self.follows_session)
                }
                Some(_) => {}
                None => std::future::pending().await,
            }
        }
    }

    /// The caller's access level may have fallen, so this waits until the store can tell.
    async fn may_hear_of(&self, uri: &str) -> bool {
        loop {
            match self.session.may_read(uri).await {
                Ok(may_read) => return may_read,
                Err(_) if HostSession::has_ended(&self.session).await => return false,
                Err(_) => tokio::time::sleep(STORE_RETRY_INTERVAL).await,
            }
        }
    }

    async fn read_kept_uris(&mut self) {
        if let Ok(session) = self.session.refreshed().await {
            self.uris = by_decoded(session.state.read(NAMESPACE).unwrap_or_default());
            self.is_stale = false;
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription")
            .field("uris", &self.uris)
            .finish_non_exhaustive()
    }
}
