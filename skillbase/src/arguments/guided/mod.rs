//! The one pass: a [`Deserializer`] that checks each value against its rule on the way to the handler's type.
//!
//! It stops at the first fault and wastes no words on it, because the slower pass explains it.

mod entries;

use std::cell::Cell;
use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess,
    Visitor,
};
use serde_json::Value;

use self::entries::Entries;
use super::Mismatch;
use super::fits::Checker;
use super::key::Text;
use super::tree::Tree;
use crate::schema::rules::{ArrayRule, Rule, Rules};

/// Decodes `text` with `seed`, checking it against `rules`.
pub(super) fn decode<'de, S: DeserializeSeed<'de>>(
    text: &'de str,
    rules: &Rules,
    levels: usize,
    seed: S,
) -> Result<S::Value, Mismatch> {
    let pass = Pass {
        checker: Checker::new(rules, text.len()),
        failed_at: Cell::new(String::new()),
    };
    let mut json = serde_json::Deserializer::from_str(text);
    let at = Place {
        pass: &pass,
        rule: rules.root(),
        levels,
    };
    match Guided(at, seed)
        .deserialize(&mut json)
        .and_then(|value| json.end().map(|()| value))
    {
        Ok(value) => Ok(value),
        Err(error) => Err(Mismatch::new(pass.failed_at.take(), &error)),
    }
}

struct Pass<'a> {
    checker: Checker<'a>,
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
    fn with_rule(self, rule: usize) -> Self {
        Self {
            rule: &self.pass.checker.rules[rule],
            ..self
        }
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        Ok(Self {
            levels: self.levels.checked_sub(1).ok_or_else(misfit)?,
            ..self
        })
    }

    /// Whether the value can be checked piece by piece, without looking back.
    fn streams(self) -> bool {
        match self.rule {
            Rule::Any | Rule::Choice(..) | Rule::Union(_) => false,
            Rule::Array(rule) => !rule.unique,
            Rule::Object(rule) => rule.properties.len() <= u64::BITS as usize,
            _ => true,
        }
    }

    fn buffer<'de, D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let value = Tree::strict(self.levels).deserialize(deserializer)?;
        require(self.pass.checker.fits(&value, self.rule))?;
        Ok(value)
    }

    fn note_failure(self, step: fmt::Arguments<'_>) {
        let inner = self.pass.failed_at.take();
        self.pass.failed_at.set(format!("{step}{inner}"));
    }
}

fn misfit<E: de::Error>() -> E {
    E::custom("does not fit the schema")
}

fn require<E: de::Error>(fits: bool) -> Result<(), E> {
    if fits { Ok(()) } else { Err(misfit()) }
}

/// A deserializer, seed or visitor that checks what passes through it.
struct Guided<'a, T>(Place<'a>, T);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guided<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.1.deserialize(Guided(self.0, deserializer))
    }
}

macro_rules! stream_or_buffer {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let Self(at, inner) = self;
            if at.streams() {
                inner.$method($($argument,)* Guided(at, visitor))
            } else {
                at.buffer(inner)?.$method($($argument,)* visitor).map_err(de::Error::custom)
            }
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guided<'_, D> {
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
            Rule::Union(union) if union.nullable.is_some() => {
                inner.deserialize_option(Guided(at, visitor))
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
        require(rule.admits(&variant))?;
        visitor.visit_enum((*variant).into_deserializer())
    }
}

macro_rules! visit_checked {
    ($($method:ident($value:ident: $type:ty) if $fits:ident($checked:expr);)*) => {$(
        fn $method<E: de::Error>(self, $value: $type) -> Result<V::Value, E> {
            require($fits(self.0.rule, $checked))?;
            self.1.$method($value)
        }
    )*};
}

fn integer_fits(rule: &Rule, value: i128) -> bool {
    match rule {
        Rule::Integer(rule) => rule.admits(value),
        _ => float_fits(rule, value as f64),
    }
}

fn float_fits(rule: &Rule, value: f64) -> bool {
    matches!(rule, Rule::Number(rule) if rule.admits(value))
}

fn text_fits(rule: &Rule, text: &str) -> bool {
    matches!(rule, Rule::String(rule) if rule.admits(text))
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Guided<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.expecting(f)
    }

    visit_checked! {
        visit_i64(value: i64) if integer_fits(value.into());
        visit_u64(value: u64) if integer_fits(value.into());
        visit_i128(value: i128) if integer_fits(value);
        visit_u128(value: u128) if integer_fits(value.try_into().unwrap_or(i128::MAX));
        visit_f64(value: f64) if float_fits(value);
        visit_str(text: &str) if text_fits(text);
        visit_borrowed_str(text: &'de str) if text_fits(text);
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
            return Err(misfit());
        };
        self.1.visit_some(Guided(
            self.0.with_rule(union.nullable.ok_or_else(misfit)?),
            deserializer,
        ))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let Rule::Array(rule) = self.0.rule else {
            return Err(misfit());
        };
        let mut items = Items {
            at: self.0.inside()?,
            rule,
            inner,
            count: 0,
        };
        let value = self.1.visit_seq(&mut items)?;
        require(rule.len.admits(items.count))?;
        Ok(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let Rule::Object(rule) = self.0.rule else {
            return Err(misfit());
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

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let item = self
            .inner
            .next_element_seed(Guided(self.at.with_rule(self.rule.item(self.count)), seed));
        match &item {
            Ok(item) => self.count += usize::from(item.is_some()),
            Err(_) => self.at.note_failure(format_args!("[{}]", self.count)),
        }
        item
    }
}
