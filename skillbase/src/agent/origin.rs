//! A session as the pipeline uses it: where a call is admitted, and what it reaches from there.

use std::sync::{Arc, OnceLock};

use super::Session;
use super::handle::OuterSession;
use crate::call::{Admission, Home, Limits, Origin, Pipeline, Scope};
use crate::session::Backend;
use crate::tool::{CallError, CallOptions, Services};

impl Origin for Session {
    fn limits(&self, options: &CallOptions) -> Limits {
        self.agent.pipeline().limits(options)
    }

    async fn admit(&self) -> Result<Arc<Admission>, CallError> {
        let in_flight = self.agent.pipeline().admit(self.state.identified())?;
        let checkout = self.check_out().await?;
        self.overlay(checkout.state()).await?;
        Ok(Arc::new(Admission {
            checkout,
            _in_flight: in_flight,
        }))
    }

    fn into_scope(mut self, admission: Option<&Admission>) -> Scope {
        if let Some(admission) = admission {
            self.state = admission.checkout.state().clone();
        }
        self.planned_access = Some(self.access_to_plan_for(&self.state));
        Scope {
            overlay: self.planned(&self.state).cloned(),
            session: self.state.clone(),
            nesting: None,
            home: Arc::new(InCall {
                session: self,
                services: OnceLock::new(),
            }),
        }
    }
}

/// A session as a call holds it.
struct InCall {
    session: Session,
    /// Made when a tool first asks for one.
    services: OnceLock<Services>,
}

impl Home for InCall {
    fn pipeline(&self) -> &Pipeline {
        self.session.agent.pipeline()
    }

    fn store(&self) -> &Backend {
        self.session.agent.store()
    }

    fn services(&self) -> &Services {
        self.services
            .get_or_init(|| self.session.clone().into_services())
    }
}

impl Session {
    /// The handle's services, and the handles that a tool is given. Those work on its call's own state,
    /// and so need no second lock.
    fn into_services(mut self) -> Services {
        self.is_checked_out = true;
        let outer = self.clone();
        self.agent.given_in = Some(OuterSession {
            state: self.state.clone(),
            key: Arc::new(move || outer.key()),
        });
        let mut services = self.services.clone();
        services.add(self.agent.clone());
        services.add(self);
        services
    }
}
