//! Decodes a part of the arguments that had to be read into a [`Value`] first.
//!
//! It differs from `Value`'s own deserializer in that null for an `Option<Option<T>>` is `Some(None)`.

use std::iter::Chain;
use std::option;

use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde_json::{Error, Map, Value, map};

use super::key::Key;
use super::probe::is_double_option;

pub(super) struct Buffered(pub(super) Value);

impl IntoDeserializer<'_, Error> for Buffered {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! as_a_value_does {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.0.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Buffered {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Array(items) => {
                SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Object(object) => visitor.visit_map(Entries::new(None, object)),
            scalar => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() && !is_double_option::<V::Value>() {
            return visitor.visit_none();
        }
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        // serde_json asks for a `RawValue` by a name of its own.
        if name.starts_with('$') {
            return self.0.deserialize_newtype_struct(name, visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0 {
            Value::Object(object) if object.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::new(None, object)))
            }
            other => other.deserialize_enum(name, variants, visitor),
        }
    }

    /// An adjacently tagged enum reads its content out of our sight unless its tag, the first field, comes first.
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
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

struct Entries {
    rest: Chain<option::IntoIter<(String, Value)>, map::IntoIter>,
    /// The value of the latest key.
    value: Value,
}

impl Entries {
    fn new(first: Option<(String, Value)>, object: Map<String, Value>) -> Self {
        Self {
            rest: first.into_iter().chain(object),
            value: Value::Null,
        }
    }
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(Key::unescaped(&key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(Buffered(self.value.take()))
    }
}
