//! The entries of an object, checked as they stream by.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::{Guided, Place, misfit};
use crate::arguments::key::Key;
use crate::schema::rules::{ObjectRule, RuleId};

pub(super) struct Entries<'a, A> {
    inner: A,
    keys: Keys<'a>,
}

/// The keys that have come so far.
struct Keys<'a> {
    /// The place of the value that belongs to the latest.
    at: Place<'a>,
    rule: &'a ObjectRule,
    count: usize,
    /// A bit for each property.
    seen: u64,
    /// The index of the latest among the properties; past them if it is unlisted.
    latest: usize,
    unlisted: Option<Box<Unlisted>>,
}

/// The keys of a map.
#[derive(Default)]
struct Unlisted {
    seen: HashSet<Box<str>>,
    latest: String,
}

impl<'a, A> Entries<'a, A> {
    pub(super) fn new(at: Place<'a>, rule: &'a ObjectRule, inner: A) -> Self {
        Self {
            inner,
            keys: Keys {
                at,
                rule,
                count: 0,
                seen: 0,
                latest: 0,
                unlisted: None,
            },
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        let Keys {
            rule, count, seen, ..
        } = self.keys;
        seen & rule.required_bits == rule.required_bits && rule.len.admits(count)
    }
}

impl Keys<'_> {
    /// The rule for the value of a key that is allowed here and has not come before.
    fn admit(&mut self, key: &str) -> Option<RuleId> {
        self.count += 1;
        let Some(index) = self
            .rule
            .properties
            .iter()
            .position(|known| known.name == key)
        else {
            return self.admit_unlisted(key);
        };
        let is_new = self.seen & 1 << index == 0;
        self.seen |= 1 << index;
        self.latest = index;
        is_new.then_some(self.rule.properties[index].rule)
    }

    fn admit_unlisted(&mut self, key: &str) -> Option<RuleId> {
        let (rule, unlisted) = (
            self.rule.unlisted(key)?,
            self.unlisted.get_or_insert_default(),
        );
        self.latest = usize::MAX;
        key.clone_into(&mut unlisted.latest);
        unlisted.seen.insert(key.into()).then_some(rule)
    }

    fn note_failure(&self) {
        let listed = self
            .rule
            .properties
            .get(self.latest)
            .map(|property| &property.name);
        let key = listed.or(self.unlisted.as_ref().map(|unlisted| &unlisted.latest));
        self.at
            .note_failure(format_args!(".{}", key.map_or("", String::as_str)));
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(NextKey(&mut self.keys, seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner
            .next_value_seed(Guided(self.keys.at, seed))
            .inspect_err(|_| self.keys.note_failure())
    }
}

/// Checks a key on its way to the seed that asked for it.
struct NextKey<'k, 'a, S>(&'k mut Keys<'a>, S);

impl<'de, S: DeserializeSeed<'de>> NextKey<'_, '_, S> {
    fn pass_on<E: de::Error>(self, key: Key<'_, 'de, E>) -> Result<S::Value, E> {
        let Self(keys, seed) = self;
        keys.at = keys
            .at
            .with_rule(keys.admit(key.text()).ok_or_else(misfit)?);
        seed.deserialize(key).inspect_err(|_| keys.note_failure())
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for NextKey<'_, '_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for NextKey<'_, '_, S> {
    type Value = S::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E: de::Error>(self, key: &'de str) -> Result<S::Value, E> {
        self.pass_on(Key::Borrowed(key))
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<S::Value, E> {
        self.pass_on(Key::Unescaped(key, std::marker::PhantomData))
    }
}
