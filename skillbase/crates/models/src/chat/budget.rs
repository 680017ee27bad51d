//! Counts what a chat has used, and holds it to its budgets.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{ChatError, ChatErrorKind, Usage};

#[derive(Default)]
pub(super) struct Account {
    pub(super) used: Usage,
    pub(super) token_budget: Option<u64>,
    pub(super) call_budget: Option<u64>,
}

/// A chat's account, and those of the chats that it runs within. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Meter {
    own: Arc<Mutex<Account>>,
    outer: Vec<Arc<Mutex<Account>>>,
}

impl Meter {
    pub(super) fn own(&self) -> MutexGuard<'_, Account> {
        lock(&self.own)
    }

    /// Makes what this counts from now on count for `outer` too.
    pub(super) fn join(&mut self, outer: &Self) {
        self.outer = outer.accounts().cloned().collect();
    }

    /// Counts `now` in place of `before`, which was counted earlier for the same reply.
    pub(super) fn correct(&self, before: Usage, now: Usage) {
        for account in self.accounts() {
            let used = &mut lock(account).used;
            *used = used
                .combine(before, u64::saturating_sub)
                .combine(now, u64::saturating_add);
        }
    }

    pub(super) fn add_calls(&self, tool_calls: u64) {
        self.correct(
            Usage::default(),
            Usage {
                tool_calls,
                ..Usage::default()
            },
        );
    }

    /// Refuses work of about this many more tokens and calls, if it would pass any budget.
    pub(super) fn check(&self, tokens: u64, calls: u64) -> Result<(), ChatError> {
        for account in self.accounts() {
            let Account {
                used,
                token_budget,
                call_budget,
            } = *lock(account);
            let limits = [
                ("tokens", token_budget, used.total_tokens(), tokens),
                ("tool calls", call_budget, used.tool_calls, calls),
            ];
            for (what, budget, used, more) in limits {
                if let Some(budget) =
                    budget.filter(|budget| more > 0 && used.saturating_add(more) > *budget)
                {
                    let need = if used < budget {
                        format!(", and its next step needs {more}")
                    } else {
                        String::new()
                    };
                    let message = format!(
                        "the chat has used {used} of its budget of {budget} {what}{need}; raise the budget, or start a new chat"
                    );
                    return Err(ChatError::new(ChatErrorKind::OverBudget, message));
                }
            }
        }
        Ok(())
    }

    fn accounts(&self) -> impl Iterator<Item = &Arc<Mutex<Account>>> {
        [&self.own].into_iter().chain(&self.outer)
    }
}

fn lock(account: &Mutex<Account>) -> MutexGuard<'_, Account> {
    account.lock().unwrap_or_else(PoisonError::into_inner)
}
