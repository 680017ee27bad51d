//! Which parameter each key of the arguments belongs to.

use serde_json::Value;

use crate::schema::SchemaError;
use crate::schema::rules::{Rule, Rules};

/// Which of a handler's slots each top-level key goes to.
#[derive(Debug, Default)]
pub(super) struct Layout {
    keys: Vec<(String, usize)>,
    /// The flattened map that takes all other keys.
    rest: Option<usize>,
    pub(super) flattened: Vec<usize>,
    /// Each alias, and the name of its parameter.
    pub(super) aliases: Vec<(String, String)>,
    slots: usize,
}

impl Layout {
    pub(super) fn new(slots: usize) -> Self {
        Self {
            slots,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn slot_of(&self, key: &str) -> Option<usize> {
        self.keys
            .iter()
            .find(|(known, _)| known == key)
            .map(|(_, slot)| *slot)
            .or(self.rest)
    }

    /// Call it once every key is routed.
    pub(super) fn add_alias(&mut self, alias: &str, name: &str) -> Result<(), SchemaError> {
        let is_taken = self.keys.iter().any(|(key, _)| key == alias)
            || self.aliases.iter().any(|(key, _)| key == alias);
        if is_taken || self.rest.is_some() {
            let reason = format!(
                "its alias `{alias}` is a key of another parameter or of a flattened map; remove it"
            );
            return Err(SchemaError::new(name, reason));
        }
        self.aliases.push((alias.to_owned(), name.to_owned()));
        Ok(())
    }

    /// An alias that comes beside its parameter's name is left as it is, and so refused.
    pub(super) fn resolve_aliases(&self, arguments: &mut Value) {
        let Value::Object(object) = arguments else {
            return;
        };
        for (alias, name) in &self.aliases {
            if !object.contains_key(name)
                && let Some(value) = object.remove(alias)
            {
                object.insert(name.clone(), value);
            }
        }
    }

    pub(super) fn is_one_struct(&self) -> bool {
        self.slots == 1 && self.flattened.len() == 1
    }

    pub(super) fn route(&mut self, key: &str, slot: usize) -> Result<(), SchemaError> {
        match self.keys.iter().find(|(known, _)| known == key) {
            Some((_, taken)) if *taken != slot => Err(SchemaError::new(
                key,
                "two parameters have this name; rename one",
            )),
            Some(_) => Ok(()),
            None => {
                self.keys.push((key.to_owned(), slot));
                Ok(())
            }
        }
    }

    pub(super) fn route_fields(
        &mut self,
        rule: &Rule,
        rules: &Rules,
        slot: usize,
    ) -> Result<(), SchemaError> {
        match rule {
            Rule::Object(object) => {
                if object.others.is_some() || !object.patterns.is_empty() {
                    self.rest = Some(slot);
                }
                object
                    .properties
                    .iter()
                    .try_for_each(|property| self.route(&property.name, slot))
            }
            Rule::Union(union) => union
                .branches
                .iter()
                .try_for_each(|id| self.route_fields(&rules[*id], rules, slot)),
            _ => Ok(()),
        }
    }
}
