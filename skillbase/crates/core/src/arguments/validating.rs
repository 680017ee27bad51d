//! The one pass: a [`Deserializer`] that checks each value against its rule on the way to the handler's type.
//!
//! It stops at the first fault and wastes no words on it, because the slower pass explains it.
//! It is compiled in the crate of the handler, so what it calls for each value is marked `#[inline]`.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess,
    Visitor,
};

use super::Mismatch;
use super::buffered::Buffered;
use super::key::{Key, Text};
use super::probe::is_double_option;
use super::tree::Tree;
use super::validate::Validator;
use crate::schema::rules::{ArrayRule, ObjectRule, Rule, RuleId};

/// Decodes `text` with `seed`, checking it against the rules of `validator`.
pub(super) fn decode<'de, S: DeserializeSeed<'de>>(
    text: &'de str,
    validator: Validator<'_>,
    levels: usize,
    seed: S,
) -> Result<S::Value, Mismatch> {
    let pass = Pass {
        validator,
        failed_at: Cell::new(String::new()),
    };
    let mut json = serde_json::Deserializer::from_str(text);
    let at = Place {
        pass: &pass,
        rule: pass.validator.rules.root(),
        levels,
    };
    match Validating(at, seed)
        .deserialize(&mut json)
        .and_then(|value| json.end().map(|()| value))
    {
        Ok(value) => Ok(value),
        Err(error) => Err(Mismatch::new(pass.failed_at.take(), &error)),
    }
}

struct Pass<'a> {
    validator: Validator<'a>,
    /// The path of an error, built from the inside out as the error travels up.
    failed_at: Cell<String>,
}

/// Where the pass stands: the rule for the next value, and how many more levels may be opened.
#[derive(Clone, Copy)]
struct Place<'a> {
    pass: &'a Pass<'a>,
    rule: &'a Rule,
    levels: usize,
}

impl Place<'_> {
    #[inline]
    fn with_rule(self, rule: usize) -> Self {
        Self {
            rule: &self.pass.validator.rules[rule],
            ..self
        }
    }

    #[inline]
    fn inside<E: de::Error>(self) -> Result<Self, E> {
        Ok(Self {
            levels: self.levels.checked_sub(1).ok_or_else(invalid)?,
            ..self
        })
    }

    /// Whether the value can be checked piece by piece, without looking back.
    #[inline]
    fn streams(self) -> bool {
        match self.rule {
            Rule::Any | Rule::Choice(..) | Rule::Union(_) => false,
            Rule::Array(rule) => !rule.unique,
            Rule::Object(rule) => {
                rule.properties.len() <= u64::BITS as usize && !rule.passes_a_null
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn buffer<'de, D: Deserializer<'de>>(self, deserializer: D) -> Result<Buffered, D::Error> {
        let value = Tree::strict(self.levels).deserialize(deserializer)?;
        require(self.pass.validator.is_valid(&value, self.rule))?;
        Ok(Buffered(value))
    }

    #[cold]
    fn note_failure(self, step: fmt::Arguments<'_>) {
        let inner = self.pass.failed_at.take();
        self.pass.failed_at.set(format!("{step}{inner}"));
    }
}

#[cold]
fn invalid<E: de::Error>() -> E {
    E::custom("does not fit the schema")
}

#[inline]
fn require<E: de::Error>(is_valid: bool) -> Result<(), E> {
    if is_valid { Ok(()) } else { Err(invalid()) }
}

/// A deserializer, seed or visitor that checks what passes through it.
struct Validating<'a, T>(Place<'a>, T);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Validating<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.1.deserialize(Validating(self.0, deserializer))
    }
}

macro_rules! stream_or_buffer {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let Self(at, inner) = self;
            if at.streams() {
                inner.$method($($argument,)* Validating(at, visitor))
            } else {
                at.buffer(inner)?.$method($($argument,)* visitor).map_err(de::Error::custom)
            }
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Validating<'_, D> {
    type Error = D::Error;

    stream_or_buffer! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_unit() deserialize_identifier()
        deserialize_seq() deserialize_tuple(len: usize) deserialize_map()
        deserialize_unit_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: Names)
    }

    // serde_json would skip the value, or read it as bytes, out of the visitor's sight.
    serde::forward_to_deserialize_any!(ignored_any bytes byte_buf);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let Self(at, inner) = self;
        match at.rule {
            _ if is_double_option::<V::Value>() => visitor.visit_some(Self(at, inner)),
            Rule::Union(union) if union.nullable.is_some() => {
                inner.deserialize_option(Validating(at, visitor))
            }
            Rule::Any | Rule::Null | Rule::Choice(..) | Rule::Union(_) => at
                .buffer(inner)?
                .deserialize_option(visitor)
                .map_err(de::Error::custom),
            _ => visitor.visit_some(Self(at, inner)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if self.0.streams() {
            visitor.visit_newtype_struct(self)
        } else {
            self.0
                .buffer(self.1)?
                .deserialize_newtype_struct(name, visitor)
                .map_err(de::Error::custom)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let Self(at, inner) = self;
        let Rule::String(rule) = at.rule else {
            return at
                .buffer(inner)?
                .deserialize_enum(name, variants, visitor)
                .map_err(de::Error::custom);
        };
        let variant = Text::deserialize(inner)?;
        require(rule.allows(&variant))?;
        visitor.visit_enum((*variant).into_deserializer())
    }
}

macro_rules! visit_checked {
    ($($method:ident($value:ident: $type:ty) if $is_valid:ident($checked:expr);)*) => {$(
        #[inline]
        fn $method<E: de::Error>(self, $value: $type) -> Result<V::Value, E> {
            require($is_valid(self.0.rule, $checked))?;
            self.1.$method($value)
        }
    )*};
}

#[inline]
fn allows_integer(rule: &Rule, value: i128) -> bool {
    match rule {
        Rule::Integer(rule) => rule.allows(value),
        Rule::Number(rule) => rule.allows_integer(value),
        _ => false,
    }
}

#[inline]
fn allows_text(rule: &Rule, text: &str) -> bool {
    matches!(rule, Rule::String(rule) if rule.allows(text))
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Validating<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.expecting(f)
    }

    visit_checked! {
        visit_i64(value: i64) if allows_integer(value.into());
        visit_u64(value: u64) if allows_integer(value.into());
        visit_i128(value: i128) if allows_integer(value);
        visit_u128(value: u128) if allows_integer(value.try_into().unwrap_or(i128::MAX));
        visit_str(text: &str) if allows_text(text);
        visit_borrowed_str(text: &'de str) if allows_text(text);
    }

    #[inline]
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        let Place { pass, rule, .. } = self.0;
        require(matches!(rule, Rule::Number(rule) if rule.allows(value)))?;
        require(!pass.validator.rounding.spoils_float(value, rule))?;
        self.1.visit_f64(value)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<V::Value, E> {
        require(matches!(self.0.rule, Rule::Boolean))?;
        self.1.visit_bool(value)
    }

    fn visit_unit<E: de::Error>(self) -> Result<V::Value, E> {
        require(matches!(self.0.rule, Rule::Null))?;
        self.1.visit_unit()
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.1.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let Rule::Union(union) = self.0.rule else {
            return Err(invalid());
        };
        self.1.visit_some(Validating(
            self.0.with_rule(union.nullable.ok_or_else(invalid)?),
            deserializer,
        ))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let Rule::Array(rule) = self.0.rule else {
            return Err(invalid());
        };
        let mut items = Items {
            at: self.0.inside()?,
            rule,
            inner,
            count: 0,
        };
        let value = self.1.visit_seq(&mut items)?;
        require(rule.len.allows(items.count))?;
        Ok(value)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let Rule::Object(rule) = self.0.rule else {
            return Err(invalid());
        };
        let mut entries = Entries::new(self.0.inside()?, rule, inner);
        let value = self.1.visit_map(&mut entries)?;
        require(entries.is_complete())?;
        Ok(value)
    }
}

struct Items<'a, A> {
    at: Place<'a>,
    rule: &'a ArrayRule,
    inner: A,
    count: usize,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Items<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let item = self.inner.next_element_seed(Validating(
            self.at.with_rule(self.rule.item(self.count)),
            seed,
        ));
        match &item {
            Ok(item) => self.count += usize::from(item.is_some()),
            Err(_) => self.at.note_failure(format_args!("[{}]", self.count)),
        }
        item
    }
}

/// The entries of an object, checked as they stream by.
struct Entries<'a, A> {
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
    #[inline]
    fn new(at: Place<'a>, rule: &'a ObjectRule, inner: A) -> Self {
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

    #[inline]
    fn is_complete(&self) -> bool {
        let Keys {
            rule, count, seen, ..
        } = self.keys;
        seen & rule.required_bits == rule.required_bits && rule.len.allows(count)
    }
}

impl Keys<'_> {
    /// The rule for the value of a key that is allowed here and has not come before.
    #[inline]
    fn accept(&mut self, key: &str) -> Option<RuleId> {
        self.count += 1;
        let properties = &self.rule.properties;
        let is_key = |index: &usize| {
            properties
                .get(*index)
                .is_some_and(|known| known.name == key)
        };
        // Models mostly write the keys in the order of the schema.
        let expected = Some(self.count - 1).filter(is_key);
        let Some(index) = expected.or_else(|| (0..properties.len()).find(is_key)) else {
            return self.accept_unlisted(key);
        };
        let is_new = self.seen & 1 << index == 0;
        self.seen |= 1 << index;
        self.latest = index;
        is_new.then_some(self.rule.properties[index].rule)
    }

    fn accept_unlisted(&mut self, key: &str) -> Option<RuleId> {
        let (rule, unlisted) = (
            self.rule.unlisted(key)?,
            self.unlisted.get_or_insert_default(),
        );
        self.latest = usize::MAX;
        key.clone_into(&mut unlisted.latest);
        unlisted.seen.insert(key.into()).then_some(rule)
    }

    #[cold]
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

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(NextKey(&mut self.keys, seed))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner
            .next_value_seed(Validating(self.keys.at, seed))
            .inspect_err(|_| self.keys.note_failure())
    }
}

/// Checks a key on its way to the seed that asked for it.
struct NextKey<'k, 'a, S>(&'k mut Keys<'a>, S);

impl<'de, S: DeserializeSeed<'de>> NextKey<'_, '_, S> {
    #[inline]
    fn pass_on<E: de::Error>(self, key: Key<'_, 'de, E>) -> Result<S::Value, E> {
        let Self(keys, seed) = self;
        keys.at = keys
            .at
            .with_rule(keys.accept(key.text()).ok_or_else(invalid)?);
        seed.deserialize(key).inspect_err(|_| keys.note_failure())
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for NextKey<'_, '_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for NextKey<'_, '_, S> {
    type Value = S::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, key: &'de str) -> Result<S::Value, E> {
        self.pass_on(Key::Borrowed(key))
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<S::Value, E> {
        self.pass_on(Key::unescaped(key))
    }
}
