//! The agent that `interop/test_faults.py` puts under stress. Variables that start with `S_` shape it.

use std::io::Write;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::mcp::Mcp;
use skillbase::prelude::*;
use skillbase::serde_json::Value;
use skillbase::skill_files::{Scripts, SkillFiles};
use skillbase::swaig::{Context, Event, Step, Swaig};
use skillbase::{
    Access, Approval, CallInfo, Caller, Definition, Progress, Section, SessionPlan, Tool,
};

fn var(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn num(name: &str) -> Option<u64> {
    var(name).and_then(|v| v.parse().ok())
}

fn ms(n: u64) -> Duration {
    Duration::from_millis(n)
}

/// The outside effect of a tool: a line in the file S_JOURNAL.
fn note(line: impl std::fmt::Display) {
    if let Some(path) = var("S_JOURNAL") {
        let mut f = std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        f.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

const KEY: &str = "made-up-key-4711";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Data {
    count: u32,
    memo: String,
    mean: f64,
}

struct Kit(Secret);

/// Tools for stress tests.
#[skill(name = "kit", undocumented_params)]
impl Kit {
    /// Answers at once.
    #[tool(access = "guest")]
    fn ping() -> &'static str {
        "pong"
    }

    /// Measures text.
    #[tool]
    fn length(text: &str) -> usize {
        text.len()
    }

    /// Takes anything.
    #[tool]
    fn any(value: Value) -> &'static str {
        drop(value);
        "taken"
    }

    /// Sums.
    #[tool]
    fn sum(items: Vec<u32>) -> u64 {
        items.iter().map(|n| u64::from(*n)).sum()
    }

    /// A large result.
    #[tool]
    fn big(bytes: usize) -> String {
        "x".repeat(bytes)
    }

    /// Sleeps.
    #[tool]
    async fn nap(millis: u64) -> &'static str {
        tokio::time::sleep(ms(millis)).await;
        note("nap");
        "woke"
    }

    /// Has its effect, inline, after blocking.
    #[tool(inline)]
    fn inline_charge(millis: u64) -> &'static str {
        std::thread::sleep(ms(millis));
        note("charged");
        "charged"
    }

    /// Has its effect and then waits.
    #[tool]
    async fn charge(millis: u64) -> &'static str {
        note("charged");
        tokio::time::sleep(ms(millis)).await;
        "charged"
    }

    /// Blocks past its timeout.
    #[tool(blocking, timeout = "200ms")]
    fn stuck(millis: u64) -> &'static str {
        note(format!("stuck for {millis}"));
        std::thread::sleep(ms(millis));
        "unstuck"
    }

    /// A quick blocking tool.
    #[tool(blocking, timeout = "1s")]
    fn quick_blocking() -> &'static str {
        note("quick");
        "quick"
    }

    /// Destroys, slowly, and counts it.
    #[tool(destructive, timeout = "1s")]
    async fn wipe(millis: u64, #[inject] call: &CallContext) -> Result<u32, ToolError> {
        note("wiping");
        tokio::time::sleep(ms(millis)).await;
        note("wiped");
        call.update_skill_data(|d: &mut Data| {
            d.count += 1;
            d.count
        })
    }

    /// Counts, then waits.
    #[tool(access = "guest")]
    async fn count(
        #[param(default)] millis: u64,
        #[inject] call: &CallContext,
    ) -> Result<u32, ToolError> {
        let n = call.update_skill_data(|d: &mut Data| {
            d.count += 1;
            d.count
        })?;
        if millis > 0 {
            tokio::time::sleep(ms(millis)).await;
        }
        Ok(n)
    }

    /// Announces that a resource has changed.
    #[tool]
    fn announce(uri: &str, #[inject] call: &CallContext) {
        call.resource_changed(uri);
    }

    /// Keeps a memo, or tells it.
    #[tool]
    fn memo(text: Option<String>, #[inject] call: &CallContext) -> Result<String, ToolError> {
        call.update_skill_data(|d: &mut Data| {
            if let Some(t) = text {
                d.memo = t;
                "kept".into()
            } else {
                d.memo.clone()
            }
        })
    }

    /// Keeps the mean of some numbers.
    #[tool]
    fn mean(items: Vec<f64>, #[inject] call: &CallContext) -> Result<&'static str, ToolError> {
        call.update_skill_data(|d: &mut Data| {
            d.mean = items.iter().sum::<f64>() / items.len() as f64
        })?;
        Ok("kept")
    }

    /// Waits, and then tells the count.
    #[tool(read_only)]
    async fn peek(
        #[param(default)] millis: u64,
        #[inject] call: &CallContext,
    ) -> Result<u32, ToolError> {
        note("peeking");
        tokio::time::sleep(ms(millis)).await;
        Ok(call.skill_data::<Data>()?.count)
    }

    /// Counts its own reads.
    #[resource]
    fn visits(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        call.update_skill_data(|d: &mut Data| {
            d.count += 1;
            d.count
        })
    }

    /// Raises the level.
    #[tool(access = "guest")]
    fn raise(#[inject] call: &CallContext) {
        call.set_access(Access::Admin)
    }

    /// Pays.
    #[tool(approval)]
    fn pay(amount: u32, #[inject] call: &CallContext) -> String {
        note(format!("paid {amount} as {}", call.caller().id()));
        "paid".into()
    }

    /// Reports progress.
    #[tool(timeout = "2s")]
    async fn flood(reports: usize, size: usize, #[inject] call: &CallContext) -> &'static str {
        for n in 0..reports {
            call.report(Progress::new(n).message("p".repeat(size)));
            tokio::task::yield_now().await;
        }
        note("flooded");
        "flooded"
    }

    /// Fails, quoting its argument.
    #[tool]
    fn lookup(text: &str) -> Result<(), ToolError> {
        Err(ToolError::new(format!("Nothing is filed under {text}")))
    }

    /// Leaks in several ways.
    #[tool]
    async fn leak(&self, how: &str) -> Result<String, ToolError> {
        let key = self.0.expose().to_owned();
        match how {
            "panic" => panic!("bad key {key}"),
            "spawn" => {
                tokio::spawn(async move { panic!("bad key {key}") }).await?;
                Ok("".into())
            }
            "internal" => Err(std::io::Error::other(format!("GET /?key={key} failed")).into()),
            _ => Err(ToolError::new(format!("bad key {key}"))),
        }
    }

    #[cleanup]
    fn close(&self) {
        note("cleanup")
    }
}

struct Vault;

/// VAULT-DESCRIPTION.
///
/// VAULT-INSTRUCTIONS.
#[skill(name = "vault", access = "admin", undocumented_params, hints = ["VAULT-HINT"])]
impl Vault {
    /// VAULT-RESOURCE-DOC.
    #[resource]
    const PLANS: &str = "VAULT-CONTENT";

    /// VAULT-TOOL-DOC.
    #[tool]
    fn open_vault() -> &'static str {
        "VAULT-OPENED"
    }
}

#[derive(Deserialize, JsonSchema)]
struct One {
    /// A number.
    n: Option<u32>,
}

fn tool(name: String) -> Tool {
    Tool::new(name, "Gives its number back.", |one: One| async move {
        format!("{:?}", one.n)
    })
}

async fn stall(hook: &str) {
    if var("S_STALL").as_deref() == Some(hook) {
        std::future::pending::<()>().await
    }
    if var("S_PANIC").as_deref() == Some(hook) {
        panic!("GET /?key={KEY} failed")
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() -> std::process::ExitCode {
    let hook = var("S_STALL").or(var("S_PANIC")).unwrap_or_default();
    let mut b = Agent::builder("stress")
        .add_skill(Kit(Secret::new(KEY)))
        .add_skill(Vault)
        .add_skill("math");
    // The tests of locks and stores then need no handle to call into one session.
    let mut mcp = Mcp::new().session_per_caller();
    for user in var("S_USERS")
        .unwrap_or_default()
        .split(',')
        .filter(|u| !u.is_empty())
    {
        mcp = mcp.bearer_token(format!("token-of-{user}"), Caller::new(user));
    }
    for n in 0..num("S_TOKENS").unwrap_or(0) {
        mcp = mcp.bearer_token(format!("token-{n:026}"), Caller::new(format!("u{n}")));
    }
    if var("S_IDENTIFY").is_some() || hook == "identify" {
        mcp = mcp.identify(|request| async move {
            stall("identify").await;
            let get = |name: &str| {
                request
                    .headers()
                    .get(name)
                    .and_then(|v| v.to_str().ok())
                    .map(str::to_owned)
            };
            Ok(get("accept-language").into_iter().fold(
                Caller::new(get("x-user").unwrap_or_default()),
                Caller::with_language,
            ))
        });
    }
    let mut swaig = Swaig::new()
        .on_start(|_: Event| async { stall("on_start").await })
        .on_summary(|_: Event| async { stall("on_summary").await });
    if var("S_STEPS").is_some() {
        let step = Step::new("sum").text("Add up.").functions(&["calculate"]);
        swaig = swaig.context(Context::new("default").step(step));
    }
    b = b.mcp(mcp).swaig(swaig);
    match hook.as_str() {
        "before_call" => {
            b = b.before_call(|_: CallInfo| async {
                stall("before_call").await;
                Ok(())
            })
        }
        "approver" => {
            b = b.approver(|_: CallInfo| async {
                stall("approver").await;
                Approval::Approve
            })
        }
        "on_session" => {
            b = b.on_session(|plan: SessionPlan| async {
                stall("on_session").await;
                Ok(plan)
            })
        }
        _ => {}
    }
    if var("S_TENANTS").is_some() {
        b = b.on_session(|plan: SessionPlan| async {
            let name: String = plan.caller().claim("tenant").unwrap_or_default();
            let id = plan.caller().id().to_owned();
            if id == "banned" {
                return Err(ToolError::new("This caller is banned."));
            }
            if name == "no-math" {
                return Ok(plan.without_skill("math"));
            }
            let own = Definition::<()>::new("own", "A session's own.")
                .setup(|_| async {
                    note("own setup");
                    Ok(())
                })
                .tool(tool("own_tool".into()))
                .cleanup(|_| async {
                    note("own cleanup");
                    Ok(())
                });
            Ok(plan
                .replace_prompt(format!("You answer for {name}."))
                .section(Section::new("Caller").body(id))
                .add_skill(own))
        });
    }
    if var("S_AUDIT").is_some() {
        b = b.after_call(|call, outcome| {
            note(format!("audit {} {}", call.tool().name(), outcome.is_ok()))
        });
    }
    if let Some(n) = num("S_TIMEOUT_MS") {
        b = b.timeout(ms(n))
    }
    if let Some(n) = num("S_DEADLINE_MS") {
        b = b.shutdown_deadline(ms(n))
    }
    if let Some(n) = num("S_IN_FLIGHT") {
        b = b.max_in_flight(n as usize)
    }
    if let Some(folder) = var("S_SCRIPTS") {
        b = b.add_skill_files(&SkillFiles::new(folder).scripts(Scripts::WithoutApproval));
    }
    if var("S_SLOW_SETUP").is_some() {
        b = b.add_skill(
            Definition::<()>::new("slow", "Never starts.").setup(|_| async {
                note("setting up");
                std::future::pending().await
            }),
        );
    }
    if var("S_PROGRESSIVE").is_some() {
        b = b.disclosure(skillbase::Disclosure::ProgressiveWithTools);
    }
    let _flush = NoteOnDrop;
    b.run().await
}

/// Stands for what a program flushes as `main` ends.
struct NoteOnDrop;

impl Drop for NoteOnDrop {
    fn drop(&mut self) {
        if var("S_DESTRUCTOR").is_some() {
            note("main ended")
        }
    }
}
