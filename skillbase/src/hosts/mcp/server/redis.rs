//! Conversations kept in Redis, so that any replica can serve any request.
//!
//! A call leases its conversation, runs, and writes the result only if the lease is still its own. So no tool runs twice,
//! no update overwrites another, and a replica that dies holds nobody up for longer than the lease.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, Cmd, FromRedisValue, Script, cmd};
use rmcp::ErrorData;
use rmcp::transport::streamable_http_server::session::store::{
    SessionState, SessionStore, SessionStoreError,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};

use super::conversations::{IDLE_LIMIT, Key, reidentified};
use super::internal;
use crate::hosts::web::random_id;
use crate::version::FormatVersion;
use crate::{Agent, Caller, SavedSession, Secret, Session};

const LEASE: Duration = Duration::from_secs(5);
const MAX_WAIT_FOR_LEASE: Duration = Duration::from_secs(60);
const MAX_WAIT_FOR_REDIS: Duration = Duration::from_secs(2);

/// While the lease `KEYS[1]` is `ARGV[1]`, writes `ARGV[3]` to `KEYS[2]` if it is given, and keeps the lease `ARGV[2]` ms.
static WHILE_LEASED: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
         if ARGV[3] then redis.call('SET', KEYS[2], ARGV[3], 'EX', ARGV[4]) end
         return redis.call('PEXPIRE', KEYS[1], ARGV[2])",
    )
});

#[derive(Serialize, Deserialize)]
struct Record<T> {
    version: FormatVersion<1>,
    value: T,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// The caller as the application last identified them.
    identified: Caller,
    session: SavedSession,
}

pub(super) struct Redis {
    agent: Agent,
    client: Client,
    connection: OnceCell<ConnectionManager>,
}

/// The cause is for the operator, not the client.
fn unavailable(cause: impl std::fmt::Display) -> ErrorData {
    tracing::error!("the session store failed: {cause}");
    internal(
        "The session store is unavailable, so this conversation was not changed. Try again later.",
    )
}

fn encode(value: impl Serialize) -> Result<String, ErrorData> {
    serde_json::to_string(&Record {
        version: FormatVersion,
        value,
    })
    .map_err(internal)
}

impl Redis {
    pub(super) fn new(agent: &Agent, url: &Secret) -> io::Result<Self> {
        let malformed = |_| {
            io::Error::other(
                "the Redis URL is malformed; write redis://[:password@]host[:port][/database]",
            )
        };
        Ok(Self {
            agent: agent.clone(),
            client: Client::open(url.expose()).map_err(malformed)?,
            connection: OnceCell::new(),
        })
    }

    fn name(&self, kind: &str, key: impl Serialize) -> String {
        format!("skillbase:{kind}:{}", json!([self.agent.name(), key]))
    }

    async fn connection(&self) -> Result<ConnectionManager, ErrorData> {
        let connect = || {
            let config = ConnectionManagerConfig::new()
                .set_number_of_retries(1)
                .set_connection_timeout(Some(MAX_WAIT_FOR_REDIS))
                .set_response_timeout(Some(MAX_WAIT_FOR_REDIS));
            self.client.get_connection_manager_with_config(config)
        };
        self.connection
            .get_or_try_init(connect)
            .await
            .cloned()
            .map_err(unavailable)
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, ErrorData> {
        command
            .query_async(&mut self.connection().await?)
            .await
            .map_err(unavailable)
    }

    async fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, ErrorData> {
        let text: Option<String> = self
            .run(cmd("GETEX").arg(name).arg("EX").arg(IDLE_LIMIT.as_secs()))
            .await?;
        let record = text
            .map(|text| serde_json::from_str::<Record<T>>(&text))
            .transpose();
        Ok(record.map_err(unavailable)?.map(|record| record.value))
    }

    /// The conversation as its last call left it.
    pub(super) async fn session(&self, key: &Key, caller: &Caller) -> Result<Session, ErrorData> {
        // rmcp reads its own record only when a session is new to a replica, which would let it lapse while in use.
        if !key.1.is_empty() {
            self.run::<()>(
                cmd("EXPIRE")
                    .arg(self.name("protocol", &key.1))
                    .arg(IDLE_LIMIT.as_secs()),
            )
            .await?;
        }
        Ok(
            match self.read::<Kept>(&self.name("conversation", key)).await? {
                Some(kept) if kept.identified == *caller => self.agent.restore(kept.session),
                Some(kept) => reidentified(&self.agent, &kept.session, caller),
                None => self.agent.session(caller.clone()),
            },
        )
    }

    /// Runs `call` as the only one of its conversation, and gives its result once what it changed is stored.
    pub(super) async fn update<Call: Future>(
        &self,
        key: &Key,
        caller: &Caller,
        call: impl FnOnce(Session) -> Call,
    ) -> Result<Call::Output, ErrorData> {
        let lease = Lease::take(self, key).await?;
        let session = self.session(key, caller).await?;
        let output = tokio::select! {
            output = call(session.clone()) => output,
            lost = lease.renew_until_lost() => return Err(lost),
        };
        lease
            .hold(
                Duration::ZERO,
                Some(encode(Kept {
                    identified: caller.clone(),
                    session: session.save(),
                })?),
            )
            .await?;
        Ok(output)
    }

    pub(super) async fn end(&self, key: &Key) -> Result<(), ErrorData> {
        self.run(cmd("DEL").arg(self.name("conversation", key)))
            .await
    }
}

struct Lease<'a> {
    store: &'a Redis,
    key: &'a Key,
    token: String,
}

impl<'a> Lease<'a> {
    async fn take(store: &'a Redis, key: &'a Key) -> Result<Self, ErrorData> {
        let (token, deadline) = (
            random_id().map_err(internal)?,
            Instant::now() + MAX_WAIT_FOR_LEASE,
        );
        let mut take = cmd("SET");
        take.arg(store.name("lease", key))
            .arg(&token)
            .arg("NX")
            .arg("EX")
            .arg(LEASE.as_secs());
        while !store.run::<bool>(&take).await? {
            if Instant::now() > deadline {
                return Err(internal(
                    "Another call of this conversation is still running. Try again when it has ended.",
                ));
            }
            sleep(Duration::from_millis(10)).await;
        }
        Ok(Self { store, key, token })
    }

    async fn hold(&self, more: Duration, record: Option<String>) -> Result<(), ErrorData> {
        let mut script = WHILE_LEASED.key(self.store.name("lease", self.key));
        script
            .key(self.store.name("conversation", self.key))
            .arg(&self.token)
            .arg(more.as_millis().to_string());
        script.arg(record.map(|record| (record, IDLE_LIMIT.as_secs())));
        match script
            .invoke_async(&mut self.store.connection().await?)
            .await
        {
            Ok(true) => Ok(()),
            Ok(false) => Err(unavailable("the call's lease had run out")),
            Err(cause) => {
                tracing::error!("the session store failed: {cause}");
                Err(internal(
                    "The session store failed during the call. Check whether it took effect before you repeat it.",
                ))
            }
        }
    }

    async fn renew_until_lost(&self) -> ErrorData {
        loop {
            sleep(LEASE / 4).await;
            if let Err(lost) = self.hold(LEASE, None).await {
                return lost;
            }
        }
    }
}

/// The handshake of a version with sessions, for a replica that did not see it.
#[async_trait::async_trait]
impl SessionStore for Redis {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        Ok(self.read(&self.name("protocol", id)).await?)
    }

    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        Ok(self
            .run(
                cmd("SETEX")
                    .arg(self.name("protocol", id))
                    .arg(IDLE_LIMIT.as_secs())
                    .arg(encode(state)?),
            )
            .await?)
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        Ok(self.run(cmd("DEL").arg(self.name("protocol", id))).await?)
    }
}
