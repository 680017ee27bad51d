//! Opens a session for one request: reads it from its store, and runs `on_session` if that has not run.

use std::sync::Arc;

use super::Session;
use super::session::Mode;
use super::session_plan::plan;
use crate::catalog::{Catalog, SessionOverlay, SkillView};
use crate::session::{Access, Checkout, SessionState, StoredSession};
use crate::tool::{CallError, CallOptions, Services};

impl Session {
    pub(crate) fn stored(&self) -> Option<&Arc<StoredSession>> {
        match &self.mode {
            Mode::Stored(stored) => Some(stored),
            Mode::Stateless { stored, .. } => stored.as_ref(),
            Mode::None | Mode::Handle | Mode::Carried(_) => None,
        }
    }

    /// Reads the session from its store, unless it has none or its call has done so.
    async fn check_out(&self) -> Result<Option<Box<Checkout>>, CallError> {
        Ok(match self.stored().filter(|_| self.in_call.is_none()) {
            Some(stored) => Some(Box::pin(Checkout::open(&self.state, stored)).await?),
            None => None,
        })
    }

    pub(crate) fn needs_opening(&self) -> bool {
        self.overlays.is_some() || self.stored().is_some()
    }

    /// Does all that a call may have to wait for before its tool can be found.
    pub(crate) async fn open_for_call(
        &self,
        takes_lock: bool,
    ) -> Result<Option<Box<Checkout>>, CallError> {
        let checkout = match self
            .stored()
            .filter(|_| takes_lock && self.in_call.is_none())
        {
            Some(stored) => Some(Box::pin(Checkout::open_locked(&self.state, stored)).await?),
            None => self.check_out().await?,
        };
        if self.overlays.is_some() {
            let mut session = self.clone();
            session.enter_call(checkout.as_deref());
            Box::pin(session.run_on_session()).await?;
        }
        Ok(checkout)
    }

    /// Makes this the handle of one call, which works on the state that it has checked out.
    pub(crate) fn enter_call(&mut self, checkout: Option<&Checkout>) {
        if let Some(checkout) = checkout {
            self.state = checkout.state().clone();
        }
        self.in_call = Some(self.planning_level());
    }

    /// The session as its store has it now, with `on_session` run.
    pub(crate) async fn refreshed(&self) -> Result<Self, CallError> {
        let mut session = self.clone();
        session.enter_call(self.check_out().await?.as_deref());
        session.run_on_session_within_limits().await?;
        Ok(session)
    }

    /// As [`refreshed`](Self::refreshed), but it reads the store only if what `on_session` chooses depends on that.
    pub(super) async fn planned_now(&self) -> Result<Self, CallError> {
        if self.overlays.is_some() && self.is_in_shared_store() {
            return self.refreshed().await;
        }
        self.run_on_session_within_limits().await?;
        Ok(self.clone())
    }

    fn is_in_shared_store(&self) -> bool {
        matches!(self.mode, Mode::Stored(_)) && self.agent.store().is_shared()
    }

    /// The access level that `on_session` is shown.
    pub(super) fn planning_level(&self) -> Access {
        match (self.in_call, &self.mode) {
            (Some(level), _) | (None, &Mode::Carried(level)) => level,
            // Every replica must make the same choice, whenever it first sees the session.
            _ if self.is_in_shared_store() => self.state.access(),
            _ => self.state.identified().access(),
        }
    }

    pub(super) fn overlay_at(&self, level: Access) -> Option<&SessionOverlay> {
        self.overlays.as_ref()?.at(level).get()
    }

    fn overlay(&self) -> Option<&SessionOverlay> {
        self.overlays.as_ref()?.at(self.planning_level()).get()
    }

    async fn run_on_session(&self) -> Result<(), CallError> {
        if let Some(overlays) = &self.overlays {
            let level = self.planning_level();
            let plan = || {
                plan(
                    &self.agent,
                    self.state.identified().clone().with_access(level),
                )
            };
            let planning = overlays.at(level).get_or_try_init(plan);
            self.state
                .identified()
                .credentials
                .redacted_in(planning)
                .await?;
        }
        Ok(())
    }

    async fn run_on_session_within_limits(&self) -> Result<(), CallError> {
        if self.overlays.is_none() || self.overlay().is_some() {
            return Ok(());
        }
        let (caller, options) = (Some(self.state.identified()), CallOptions::new());
        Box::pin(
            self.agent
                .limit("on_session", caller, &options, self.run_on_session()),
        )
        .await
    }

    /// The session's skills, with those of `on_session` if that has run.
    pub(crate) fn skills(&self) -> SkillView<'_> {
        self.agent.view(self.overlay())
    }

    pub(crate) fn current_catalog(&self) -> Catalog {
        self.skills()
            .catalog(&self.agent.settings().presentation, &self.state)
    }

    /// The services of the handle, of `on_session` and of the agent.
    pub(crate) fn services(&self) -> [Option<&Services>; 3] {
        let planned = self.overlay().map(|overlay| &overlay.services);
        [
            Some(&self.services),
            planned,
            Some(&self.agent.settings().services),
        ]
    }

    /// The handle's services, with the `Session` and the `Agent` that a tool is given.
    pub(crate) fn services_in_call(&self) -> Services {
        let mut session = self.clone();
        session.agent.given_in = Some(Arc::new(self.clone()));
        let mut services = self.services.clone();
        services.add(session.agent.clone());
        services.add(session);
        services
    }

    /// Changes and saves the session outside a call, under the limits of one. `name` is for errors.
    pub(crate) async fn change<R>(
        &self,
        name: &str,
        change: impl FnOnce(&SessionState) -> R,
    ) -> Result<R, CallError> {
        let update = async {
            let Some(checkout) = self.check_out().await? else {
                let changed = change(&self.state);
                self.state.announce_new_catalog(&self.state);
                return Ok(changed);
            };
            checkout.lock().await?;
            let changed = change(checkout.state());
            checkout.save().await?;
            Ok(changed)
        };
        self.agent
            .limit(
                name,
                Some(self.state.identified()),
                &CallOptions::new(),
                update,
            )
            .await
    }
}
