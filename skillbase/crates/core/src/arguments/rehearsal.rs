//! Tries arguments on their types before a call, to learn what serde does with them out of sight.
//!
//! serde reads tagged and untagged enums and flattened fields from a buffer. There it takes null for an
//! `Option<Option<T>>` as `None`, it makes `None` of a flattened `Option` that fails, and it lets a variant ignore
//! keys. No schema shows which types do that. But the errors that serde swallows can be [recorded](refusal::record),
//! so a rehearsal decodes the arguments with one property changed, and sees how those errors change.

use std::slice;

use serde::de::Error as _;
use serde_json::{Map, Value, json};

use super::buffered::{CLEARED, REPEATED, UNREADABLE};
use super::layout::Layout;
use super::refusal::{self, Refusal};
use super::survey::{Given, Place, survey};
use super::validate::Validator;
use super::{ArgumentPolicy, Mismatch, Param, Signature, tree};
use crate::util::panic::catch;
use crate::util::wide_integers;

/// Refuses arguments of which a part would be lost. If their nulls need marks, it gives them checked and marked.
///
/// Any other mistake is left for the one pass, which knows its path.
pub(super) fn rehearse(
    text: &str,
    signature: &Signature,
    policy: &ArgumentPolicy,
    null_is_absent: bool,
) -> Result<Option<Value>, Mismatch> {
    let Some(params) = &signature.rehearsed else {
        return Ok(None);
    };
    let Ok(sent) = tree::parse_strictly(text, policy.max_depth) else {
        return Ok(None);
    };
    let (rules, layout) = (&signature.schema.rules, &signature.layout);
    let validator = Validator::for_call(rules, text, policy, null_is_absent);
    let all = survey(&sent, &validator);
    let (nulls, mut kept): (Vec<_>, Vec<_>) = all.iter().partition(|given| given.is_null);
    let is_involved = |(slot, _): &(usize, &Param)| {
        !nulls.is_empty() || all.iter().any(|given| is_of_slot(given, *slot, layout))
    };
    let mut rehearsal = Rehearsal {
        params: params.iter().enumerate().filter(is_involved).collect(),
        layout,
        arguments: sent.clone(),
        swallowed: Vec::new(),
    };
    for null in &nulls {
        for place in &null.places {
            let object = place.object_in(&mut rehearsal.arguments);
            object
                .into_iter()
                .for_each(|object| _ = object.remove(&null.property.name));
        }
    }
    match rehearsal.decode(rehearsal.arguments.clone()) {
        Some(swallowed) => rehearsal.swallowed = swallowed,
        // The one pass may take such an integer, but then nothing else would have been rehearsed.
        None if wide_integers::quoted(text) != text => {
            return Err(mismatch("", "an integer is beyond 64 bits"));
        }
        None => return Ok(None),
    }
    for null in nulls {
        if rehearsal.put_back(null) {
            kept.push(null);
        }
    }
    for given in kept {
        rehearsal.check_is_read(given, &validator, text.len())?;
    }
    let is_marked = rehearsal.arguments != sent && validator.is_valid(&sent, rules.root());
    if validator.is_spent() {
        return Err(mismatch(
            "",
            "the arguments are too intricate to check; send less at once",
        ));
    }
    Ok(is_marked.then_some(rehearsal.arguments))
}

fn is_of_slot(given: &Given<'_>, slot: usize, layout: &Layout) -> bool {
    let keys = given.places.iter().map(Place::first_key);
    keys.map(|key| layout.slot_of(key.unwrap_or(&given.property.name)))
        .any(|own| own == Some(slot))
}

fn mismatch(path: &str, problem: &str) -> Mismatch {
    Mismatch::new(path.to_owned(), &serde_json::Error::custom(problem))
}

struct Rehearsal<'a> {
    /// The parameters that are tried, each with its slot.
    params: Vec<(usize, &'a Param)>,
    layout: &'a Layout,
    arguments: Value,
    /// The errors that serde swallows when it decodes `arguments`.
    swallowed: Vec<Refusal>,
}

impl Rehearsal<'_> {
    /// Puts a null back in the form that its field takes, if there is one, and tells whether it means "clear this".
    fn put_back(&mut self, null: &Given<'_>) -> bool {
        let key = &null.property.name;
        let plain = self.with(&null.places, key, &Value::Null);
        let swallowed = self.decode(plain.clone());
        let Some(swallowed) = swallowed.filter(|all| all.len() <= self.swallowed.len()) else {
            return false;
        };
        // Only a field with an `Option` inside its `Option` takes the mark as well as it takes null.
        let cleared = self.with(&null.places, key, &json!({ CLEARED: null }));
        let clears = self.decode(cleared.clone()).as_ref() == Some(&swallowed);
        self.arguments = if clears { cleared } else { plain };
        self.swallowed = swallowed;
        clears
    }

    fn check_is_read(
        &self,
        given: &Given<'_>,
        validator: &Validator<'_>,
        bytes: usize,
    ) -> Result<(), Mismatch> {
        let may_be_lost = given.has_rivals || !self.swallowed.is_empty();
        // All of its places are tried at once first, so that a long list does not take quadratic time.
        if !may_be_lost || self.doubt(&given.places, &given.property.name).is_none() {
            return Ok(());
        }
        let key = &given.property.name;
        for place in given
            .places
            .iter()
            .take_while(|_| validator.spend(bytes / 8))
        {
            let problem = match self.doubt(slice::from_ref(place), key) {
                Some(Doubt::Unfinished(Refusal::Missing(other)))
                    if given.object.property(other).is_some() =>
                {
                    format!("`{key}` is taken only together with `{other}`; give both or neither")
                }
                Some(Doubt::Unread(Some(cause))) => format!("`{key}` would be lost: {cause}"),
                Some(Doubt::Unread(None)) => {
                    format!(
                        "`{key}` would be lost, since it is not read beside these other keys; leave it out"
                    )
                }
                _ => continue,
            };
            return Err(mismatch(&place.to_string(), &problem));
        }
        Ok(())
    }

    /// A struct refuses a key that comes again at its end, after it has read the others and before it looks for
    /// missing ones. So where `key` is part of a struct that succeeds, repeating it adds an error.
    fn doubt(&self, places: &[Place<'_>], key: &str) -> Option<Doubt> {
        let mut swallowed = self.decode(self.with(places, REPEATED, &key.into()))?;
        let is_unread = swallowed == self.swallowed;
        if is_unread {
            // A flattened enum reads its key and never looks for a second, so the value is spoilt as well.
            swallowed = self.decode(self.with(places, key, &json!({ UNREADABLE: null })))?;
        }
        if swallowed.len() >= self.swallowed.len() + places.len() {
            return None;
        }
        let mut pairs = self.swallowed.iter().zip(&swallowed);
        let replaced = pairs
            .find(|(old, new)| old != new)
            .map(|(old, _)| old.clone());
        match replaced {
            Some(replaced) if !is_unread => Some(Doubt::Unfinished(replaced)),
            _ => Some(Doubt::Unread(replaced)),
        }
    }

    /// The arguments with `key` set to `value` in each of `places`.
    fn with(&self, places: &[Place<'_>], key: &str, value: &Value) -> Value {
        let mut arguments = self.arguments.clone();
        for place in places {
            if let Some(object) = place.object_in(&mut arguments) {
                object.insert(key.to_owned(), value.clone());
            }
        }
        arguments
    }

    /// The errors that are swallowed on the way, if the types take `arguments`.
    fn decode(&self, mut arguments: Value) -> Option<Vec<Refusal>> {
        let arguments = arguments.as_object_mut()?;
        let mut takes = |(slot, param): &(usize, &Param)| {
            if !param.is_flattened {
                return arguments
                    .get_mut(&param.name)
                    .map(Value::take)
                    .is_none_or(param.takes);
            }
            let mut fields = Map::new();
            for (key, value) in arguments.iter() {
                let owner = value.as_str().filter(|_| key == REPEATED).unwrap_or(key);
                if self.layout.slot_of(owner) == Some(*slot) {
                    fields.insert(key.clone(), value.clone());
                }
            }
            (param.takes)(fields.into())
        };
        // An author's code may `unwrap` an error that only a rehearsal can cause.
        let (outcome, swallowed) = refusal::record(|| catch(|| self.params.iter().all(&mut takes)));
        outcome.ok()?.then_some(swallowed)
    }
}

/// Why a property may be lost.
enum Doubt {
    /// The property's struct read all of its keys, and this error came next.
    Unfinished(Refusal),
    /// Nothing read it to the end of its struct, perhaps because of this error.
    Unread(Option<Refusal>),
}
