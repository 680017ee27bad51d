//! Decodes a part of the arguments that had to be read into a [`Value`] first.
//!
//! It differs from `Value`'s own deserializer in that null for an `Option<Option<T>>` is `Some(None)`, and
//! that it acts on the marks that a [rehearsal](super::rehearsal) puts in a value.

use std::any::type_name;
use std::iter::Chain;
use std::option;

use serde::de::value::{BytesDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, Visitor};
use serde_json::{Map, Value, json, map};

use super::key::Key;
use super::probe::is_double_option;
use super::refusal::Refusal;

/// Each mark is a key that starts with this, which no caller may send.
pub(super) const MARK: &str = "$skillbase:";
/// An object with this key stands for `Some(None)`, which serde's own buffer keeps apart from `None`.
pub(super) const CLEARED: &str = "$skillbase:cleared";
/// An object with this key stands for a value that no type takes.
pub(super) const UNREADABLE: &str = "$skillbase:unreadable";
/// The value of this mark names a key of the same object. That key then comes once more, at the end, with an unreadable
/// value.
pub(super) const REPEATED: &str = "$skillbase:repeated";

pub(super) struct Buffered(pub(super) Value);

impl IntoDeserializer<'_, Refusal> for Buffered {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! as_a_value_does {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
            self.0.$method(visitor).map_err(Refusal::custom)
        }
    )*};
}

impl<'de> Deserializer<'de> for Buffered {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        // The fields of a flattened parameter are gathered in a `Value` first, and must keep their marks.
        let keeps_marks = type_name::<V::Value>() == type_name::<Value>();
        match self.0 {
            Value::Object(mark) if mark.contains_key(CLEARED) && !keeps_marks => {
                visitor.visit_some(Self(Value::Null))
            }
            Value::Object(mark) if mark.contains_key(UNREADABLE) => {
                visitor.visit_newtype_struct(BytesDeserializer::new(&[0xff]))
            }
            Value::Array(items) => {
                SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Object(object) => visitor.visit_map(Entries::new(None, object)),
            scalar => scalar.deserialize_any(visitor).map_err(Refusal::custom),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let is_null = self.0.is_null() || self.0.get(CLEARED).is_some();
        if is_null && !is_double_option::<V::Value>() {
            return visitor.visit_none();
        }
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        // serde_json asks for a `RawValue` by a name of its own.
        if name.starts_with('$') {
            return self
                .0
                .deserialize_newtype_struct(name, visitor)
                .map_err(Refusal::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        match self.0 {
            Value::Object(object) if object.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::new(None, object)))
            }
            other => other
                .deserialize_enum(name, variants, visitor)
                .map_err(Refusal::custom),
        }
    }

    /// An adjacently tagged enum reads its content out of our sight unless its tag, the first field, comes first.
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        let tag = match (fields, &mut self.0) {
            ([tag, _], Value::Object(object)) => object.remove_entry(*tag),
            _ => None,
        };
        match self.0 {
            Value::Object(object) => visitor.visit_map(Entries::new(tag, object)),
            _ => self.deserialize_any(visitor),
        }
    }

    as_a_value_does! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64
    }

    serde::forward_to_deserialize_any! {
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

type Lone = option::IntoIter<(String, Value)>;

struct Entries {
    rest: Chain<Chain<Lone, map::IntoIter>, Lone>,
    /// The value of the latest key.
    value: Value,
}

impl Entries {
    fn new(first: Option<(String, Value)>, mut object: Map<String, Value>) -> Self {
        let last = match object.remove(REPEATED) {
            Some(Value::String(key)) => Some((key, json!({ UNREADABLE: null }))),
            _ => None,
        };
        Self {
            rest: first.into_iter().chain(object).chain(last),
            value: Value::Null,
        }
    }
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Refusal;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Refusal> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(Key::unescaped(&key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Refusal> {
        seed.deserialize(Buffered(self.value.take()))
    }
}
