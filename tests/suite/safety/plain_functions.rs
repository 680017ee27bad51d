//! Functions that are not `async`.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use skillbase::{CallErrorKind, PartialArgument};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::*;

struct Mill {
    began: UnboundedSender<String>,
    gate: Arc<std::sync::RwLock<()>>,
}

/// Grinds.
#[skill(name = "mill")]
impl Mill {
    /// Waits, as a blocking library does.
    #[tool]
    fn grind(&self, #[inject] call: &CallContext) {
        self.began.send(call.caller().id().into()).unwrap();
        drop(self.gate.read());
    }

    /// Waits under a limit of its own.
    #[tool(timeout = "50ms")]
    fn hurry(&self) {
        drop(self.gate.read());
    }

    /// Tells its thread.
    #[tool]
    fn plain() -> String {
        format!("{:?}", std::thread::current().id())
    }

    /// Names a thread.
    #[prompt(undocumented_params)]
    fn about(#[param(complete = Self::threads)] thread: String) -> String {
        thread
    }

    fn threads(&self, _: &str) -> Vec<String> {
        vec![Self::plain()]
    }

    /// Tells its thread.
    #[tool(inline)]
    fn quick() -> String {
        Self::plain()
    }
}

#[tokio::test]
async fn a_function_that_waits_holds_up_no_other_tool_or_caller() {
    let (gate, opening) = (
        Arc::<std::sync::RwLock<()>>::default(),
        Arc::new(Barrier::new(2)),
    );
    let (closed, step) = (gate.clone(), opening.clone());
    std::thread::spawn(move || {
        let _closed = closed.write();
        step.wait();
        step.wait();
    });
    opening.wait();
    let (began, mut begun) = unbounded_channel();
    let builder = Agent::builder("test").timeout(Duration::from_secs(600));
    let agent = builder
        .add_skill(Mill { began, gate })
        .build()
        .await
        .unwrap();
    let grind = |caller: &str| {
        let session = agent.session(Caller::new(caller));
        tokio::spawn(async move { session.call("grind", "{}").await })
    };
    let mut calls: Vec<_> = (0..600).map(|_| grind("ann")).collect();
    for _ in 0..48 {
        assert_eq!(begun.recv().await.unwrap(), "ann");
    }
    calls.push(grind("bob"));
    assert_eq!(begun.recv().await.unwrap(), "bob");
    assert_eq!(
        error_kind(agent.call("hurry", "{}").await),
        CallErrorKind::TimedOut
    );
    assert_ne!(said(&agent, "plain", "{}").await, Mill::plain());
    assert_eq!(said(&agent, "quick", "{}").await, Mill::plain());

    let (session, partial) = (
        agent.session(Caller::default()),
        PartialArgument::new("thread", ""),
    );
    assert_ne!(
        session.complete_prompt("about", partial).await.unwrap(),
        [Mill::plain()]
    );

    opening.wait();
    for call in calls {
        call.await.unwrap().unwrap();
    }
}

struct Latch(std::sync::Mutex<std::sync::mpsc::Receiver<()>>);

/// Is slow to close.
#[skill(name = "latch")]
impl Latch {
    #[cleanup]
    fn close(&self) {
        _ = self.0.lock().unwrap().recv();
    }
}

#[tokio::test]
async fn a_cleanup_that_waits_is_left_at_the_deadline() {
    let (_held, latch) = std::sync::mpsc::channel();
    let builder = Agent::builder("test").shutdown_deadline(Duration::from_millis(20));
    let agent = builder
        .add_skill(Latch(latch.into()))
        .build()
        .await
        .unwrap();
    let (logs, _guard) = Events::of_logs();
    agent.shutdown().await;
    assert_has(logs.take().concat(), &["given up", "latch"]);
    agent.shutdown().await;
    assert_lacks(logs.take().concat(), &["given up"]);
}
