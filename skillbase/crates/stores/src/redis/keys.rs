//! The keys in Redis, and the commands on them. Each command has one key, as a cluster demands.

use std::time::Duration;

use redis::{Cmd, cmd};
use skillbase::hosting::stores::{
    IDLE_LIMIT, KEPT_BYTES_A_CALLER, KEPT_NOTICES, KEPT_RESULTS_A_CALLER,
};
use skillbase::{SessionKey, SessionRecord};

/// A value is its record's JSON with the revision as the first key. The first release wrote none.
const REVISION: &str = r#"{"revision":"#;

const SAVE: &str = r#"
    local stored = redis.call('GET', KEYS[1]) or ''
    local revision = tonumber(string.match(stored, '^{"revision":(%d+),') or 0)
    if revision + 1 ~= tonumber(ARGV[2]) and stored ~= ARGV[1] then return 0 end
    redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[3])
    return 1"#;

/// It takes the new value, the old one and the lifetime. A command that is sent again finds the new value.
const REPLACE: &str = "
    local stored = redis.call('GET', KEYS[1])
    if stored ~= ARGV[2] and stored ~= ARGV[1] then return 0 end
    redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[3])
    return 1";

const CLAIM: &str = "
    if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
    redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
    return 1";

const RELEASE: &str =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

const ADD_NOTICE: &str = "
redis.call('XADD', KEYS[1], 'MAXLEN', ARGV[2], '*', 'notice', ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[3])";

/// One hash holds a caller's large results: `index` lists them, oldest first, `HANDLE` is when one expires, and
/// `HANDLE:N` is a page. It takes the handle, the lifetime in milliseconds, the two limits, and then the pages.
const KEEP_PAGES: &str = "
    local time = redis.call('TIME')
    local now = time[1] * 1000 + math.floor(time[2] / 1000)
    if redis.call('HSETNX', KEYS[1], ARGV[1], string.format('%d', now + ARGV[2])) == 0 then return end
    local new = { handle = ARGV[1], pages = #ARGV - 4, bytes = 0 }
    for page = 1, new.pages do
        redis.call('HSET', KEYS[1], new.handle .. ':' .. (page - 1), ARGV[page + 4])
        new.bytes = new.bytes + #ARGV[page + 4]
    end
    local index = cjson.decode(redis.call('HGET', KEYS[1], 'index') or '[]')
    table.insert(index, new)
    local bytes = 0
    for _, result in ipairs(index) do bytes = bytes + result.bytes end
    while #index > 1 and (bytes > tonumber(ARGV[3]) or #index > tonumber(ARGV[4])
        or tonumber(redis.call('HGET', KEYS[1], index[1].handle)) <= now) do
        local oldest = table.remove(index, 1)
        for page = 0, oldest.pages - 1 do redis.call('HDEL', KEYS[1], oldest.handle .. ':' .. page) end
        redis.call('HDEL', KEYS[1], oldest.handle)
        bytes = bytes - oldest.bytes
    end
    redis.call('HSET', KEYS[1], 'index', cjson.encode(index))
    redis.call('PEXPIRE', KEYS[1], math.max(ARGV[2], redis.call('PTTL', KEYS[1])))";

const PAGE: &str = "
    local time = redis.call('TIME')
    local expiry = tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 0) or 0
    if expiry <= time[1] * 1000 + time[2] / 1000 then return false end
    return redis.call('HGET', KEYS[1], ARGV[1] .. ':' .. ARGV[2])";

pub(super) fn record_name(key: &SessionKey) -> String {
    format!("skillbase:conversation:{key}")
}

pub(super) fn lease_name(key: &SessionKey) -> String {
    format!("skillbase:lease:{key}")
}

pub(super) fn used_name(id: &str) -> String {
    format!("skillbase:used:{id}")
}

fn script(source: &str, name: &str) -> Cmd {
    cmd("EVAL").arg(source).arg(1).arg(name).clone()
}

pub(super) fn load(key: &SessionKey) -> Cmd {
    cmd("GETEX")
        .arg(record_name(key))
        .arg("EX")
        .arg(key.idle_limit().as_secs())
        .clone()
}

pub(super) fn parse(value: String) -> SessionRecord {
    let numbered = value
        .strip_prefix(REVISION)
        .and_then(|rest| rest.split_once(','));
    match numbered.and_then(|(revision, rest)| Some((revision.parse().ok()?, rest))) {
        Some((revision, rest)) => SessionRecord::new(revision, format!("{{{rest}")),
        None => SessionRecord::new(0, value),
    }
}

/// The opposite of [`parse`].
fn value_of(record: &SessionRecord) -> String {
    match (record.revision(), record.json()) {
        (0, json) => json.to_owned(),
        (revision, json) => format!(
            "{REVISION}{revision},{}",
            json.strip_prefix('{').unwrap_or(json)
        ),
    }
}

pub(super) fn save(key: &SessionKey, record: &SessionRecord) -> Cmd {
    let mut command = script(SAVE, &record_name(key));
    command
        .arg(value_of(record))
        .arg(record.revision())
        .arg(key.idle_limit().as_secs());
    command
}

pub(super) fn replace(key: &SessionKey, old: &SessionRecord, new: &SessionRecord) -> Cmd {
    let mut command = script(REPLACE, &record_name(key));
    command
        .arg(value_of(new))
        .arg(value_of(old))
        .arg(key.idle_limit().as_secs());
    command
}

/// Takes or keeps `name` for `holder`, unless someone else has it.
pub(super) fn claim(name: &str, holder: &str, lifetime: Duration) -> Cmd {
    script(CLAIM, name)
        .arg(holder)
        .arg(lifetime.as_millis().max(1).to_string())
        .clone()
}

pub(super) fn release(name: &str, holder: &str) -> Cmd {
    script(RELEASE, name).arg(holder).clone()
}

pub(super) fn delete(name: &str) -> Cmd {
    cmd("DEL").arg(name).clone()
}

/// A stream, and not publish and subscribe: a replica that loses its connection then misses nothing.
fn notices_name(agent: &str) -> String {
    format!("skillbase:notices:{agent}")
}

pub(super) fn add_notice(agent: &str, notice: &str) -> Cmd {
    script(ADD_NOTICE, &notices_name(agent))
        .arg(notice)
        .arg(KEPT_NOTICES)
        .arg(IDLE_LIMIT.as_secs())
        .clone()
}

pub(super) fn notices(agent: &str, after: Option<&str>) -> Cmd {
    let start = after.map_or("-".to_owned(), |id| format!("({id}"));
    cmd("XRANGE")
        .arg(notices_name(agent))
        .arg(start)
        .arg("+")
        .clone()
}

fn pages_name(key: &SessionKey) -> String {
    format!(
        "skillbase:pages:{}",
        serde_json::json!([key.agent(), key.owner()])
    )
}

pub(super) fn keep_pages(key: &SessionKey, pages: &[String], lifetime: Duration) -> Cmd {
    let mut command = script(KEEP_PAGES, &pages_name(key));
    command
        .arg(key.id())
        .arg(lifetime.as_millis().max(1).to_string());
    command
        .arg(KEPT_BYTES_A_CALLER)
        .arg(KEPT_RESULTS_A_CALLER)
        .arg(pages);
    command
}

pub(super) fn page(key: &SessionKey, index: usize) -> Cmd {
    script(PAGE, &pages_name(key))
        .arg(key.id())
        .arg(index)
        .clone()
}
