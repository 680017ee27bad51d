//! Opens a session with an ID that the first release stored.
//!
//! That release kept the host's data under a key of its own, with no owner, and wrote the session's
//! record only at its first call. Here the two become one record.

use std::io;
use std::sync::Arc;

use redis::cmd;
use serde_json::{Value, json};
use skillbase::{SessionKey, SessionRecord};

use super::connection::Connection;
use super::keys;

/// The first release named its sessions by UUIDs, and no later one does.
pub(super) fn is_its_id(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

pub(super) async fn migrate(
    redis: &Arc<Connection>,
    key: &SessionKey,
    record: Option<SessionRecord>,
) -> io::Result<()> {
    let name = format!("skillbase:protocol:{}", json!([key.agent(), key.id()]));
    let Some(host) = redis
        .run::<Option<String>>(cmd("GET").arg(&name).clone())
        .await?
    else {
        return Ok(());
    };
    let mut merged = match record {
        Some(record) => serde_json::from_str(record.json())?,
        None if has_owner(redis, key.id()).await? => return Ok(()),
        None => json!({ "version": 1, "value": {} }),
    };
    let mut host: Value = serde_json::from_str(&host)?;
    if let (Some(Value::Object(stored)), Some(host)) =
        (merged.get_mut("value"), host.get_mut("value"))
    {
        stored.insert("host".into(), host.take());
    }
    let merged = SessionRecord::new(1, merged.to_string());
    redis.run::<bool>(keys::save(key, &merged)).await?;
    redis.run(keys::delete(&name)).await
}

/// Whether any caller has a record under the ID, which is a UUID and so no pattern.
async fn has_owner(redis: &Arc<Connection>, id: &str) -> io::Result<bool> {
    let pattern = format!("skillbase:conversation:*{id}*");
    let mut cursor = 0;
    loop {
        let mut scan = cmd("SCAN");
        scan.arg(cursor)
            .arg("MATCH")
            .arg(&pattern)
            .arg("COUNT")
            .arg(10_000);
        let (next, found): (u64, Vec<String>) = redis.run(scan).await?;
        if next == 0 || !found.is_empty() {
            return Ok(!found.is_empty());
        }
        cursor = next;
    }
}
