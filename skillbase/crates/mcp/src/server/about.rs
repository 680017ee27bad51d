//! What the server says of itself, and of how long its lists hold.

use std::io;

use rmcp::model::{CacheScope, Icon, Implementation, MetaObject};
use serde_json::json;
use skillbase::hosting::check_icon;
use skillbase::{Agent, Changes};

use super::Mcp;

/// The protocol requires a version, even of a program that states none.
const NO_VERSION: &str = "0.0.0";
/// How long a client may keep a list. One that listens for changes drops it sooner.
const LIST_TTL_MS: u64 = 60_000;

/// What each of rmcp's lists has, though they share no trait.
pub(super) type ListFields<'a> = (
    &'a mut Option<MetaObject>,
    &'a mut Option<u64>,
    &'a mut Option<CacheScope>,
);

pub(super) struct About {
    pub(super) server: Implementation,
    /// This is `None` if each session may have skills of its own.
    changes: Option<Changes>,
}

impl About {
    pub(super) fn new(agent: &Agent, settings: &Mcp) -> io::Result<Self> {
        settings
            .icon
            .as_deref()
            .map(check_icon)
            .transpose()
            .map_err(io::Error::other)?;
        let mut server = Implementation::new(agent.name(), agent.version().unwrap_or(NO_VERSION));
        server.title.clone_from(&settings.title);
        server.icons = settings.icon.as_ref().map(|url| vec![Icon::new(url)]);
        Ok(Self {
            server,
            changes: (!agent.plans_sessions()).then(|| agent.changes()),
        })
    }

    /// From 2026-07-28 on there is no handshake, so a result names its server.
    pub(super) fn sign(&self, meta: &mut Option<MetaObject>) {
        let server = json!({ "name": self.server.name, "version": self.server.version });
        meta.get_or_insert_default()
            .insert("io.modelcontextprotocol/serverInfo".into(), server);
    }

    /// Adds what a list has from 2026-07-28 on. It depends on the caller, so no shared cache may keep it.
    pub(super) fn finish_list(&self, (meta, ttl_ms, scope): ListFields<'_>) {
        self.sign(meta);
        (*ttl_ms, *scope) = (Some(self.list_ttl_ms()), Some(CacheScope::Private));
    }

    /// Lists may be kept only while the agent's skills are those that the server started with.
    pub(super) fn list_ttl_ms(&self) -> u64 {
        match &self.changes {
            Some(changes) if !changes.is_pending() => LIST_TTL_MS,
            _ => 0,
        }
    }
}
