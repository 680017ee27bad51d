//! `SKILLBASE_LOG`, whose directives name targets, as in `hyper=debug`, or skills, as in `weather=debug`.

use std::fmt;

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use crate::hosting::text::folded;

pub(super) struct LogFilter(pub(super) Targets);

/// The level that a directive gives the skill of a span.
#[derive(Clone, Copy)]
struct SkillLevel(LevelFilter);

impl LogFilter {
    fn names_anything(&self) -> bool {
        self.0.iter().next().is_some()
    }

    fn highest_level(&self) -> LevelFilter {
        let levels = self
            .0
            .iter()
            .map(|(_, level)| level)
            .chain(self.0.default_level());
        levels.max().unwrap_or(LevelFilter::OFF)
    }

    /// `key` is a skill's name, which for one of several instances is followed by that instance's own.
    fn level_of(&self, key: &str) -> Option<LevelFilter> {
        let key = folded(key);
        let is_named = |name: &str| {
            key.strip_prefix(&folded(name))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
        };
        let named = self.0.iter().filter(|(name, _)| is_named(name));
        named
            .max_by_key(|(name, _)| name.len())
            .map(|(_, level)| level)
    }
}

fn is_span_of_skill(metadata: &Metadata<'_>) -> bool {
    metadata.is_span()
        && *metadata.level() == Level::ERROR
        && metadata.fields().field("skill").is_some()
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogFilter {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if is_span_of_skill(metadata) {
            Interest::always()
        } else if self.names_anything() {
            Interest::sometimes()
        } else if self.0.would_enable(metadata.target(), metadata.level()) {
            Interest::always()
        } else {
            Interest::never()
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.highest_level())
    }

    fn enabled(&self, metadata: &Metadata<'_>, context: Context<'_, S>) -> bool {
        if is_span_of_skill(metadata) {
            return true;
        }
        let nearest = context
            .lookup_current()
            .and_then(|span| span.scope().find(|span| is_span_of_skill(span.metadata())));
        match nearest.and_then(|span| span.extensions().get().copied()) {
            Some(SkillLevel(level)) => *metadata.level() <= level,
            None => self.0.would_enable(metadata.target(), metadata.level()),
        }
    }

    /// rmcp logs an error for each answer that finds its client or its session gone, though that is how every subscription ends.
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        let target = event.metadata().target();
        if target != "rmcp::service" || self.0.would_enable(target, &Level::DEBUG) {
            return true;
        }
        let mut is_client_gone = false;
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "error" {
                let error = format!("{value:?}");
                is_client_gone = error == "channel closed" || error == "Transport closed";
            }
        });
        !is_client_gone
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if !self.names_anything() || !is_span_of_skill(attributes.metadata()) {
            return;
        }
        let mut skill = SkillField(String::new());
        attributes.record(&mut skill);
        if let Some((level, span)) = self.level_of(&skill.0).zip(context.span(id)) {
            span.extensions_mut().insert(SkillLevel(level));
        }
    }
}

struct SkillField(String);

impl Visit for SkillField {
    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == "skill" {
            value.clone_into(&mut self.0);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}
