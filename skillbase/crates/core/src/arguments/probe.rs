//! Asks a type what null means in one of its fields, by leading its `Deserialize` there.

use std::any::type_name;
use std::cell::Cell;

use serde::de::value::{Error, MapAccessDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};

use super::key::Key;
use crate::schema::{NullMeaning, Step};
use crate::util::panic::catch;

/// Whether `T` is an `Option<Option<_>>`, which serde alone would decode as if it were one `Option`.
pub(super) fn is_double_option<T>() -> bool {
    type_name::<T>()
        .starts_with(type_name::<Option<Option<()>>>().trim_end_matches(['(', ')', '>']))
}

pub(super) fn null_meaning<'de, T: Deserialize<'de>>(path: &[Step]) -> NullMeaning {
    let found = Cell::new(match path {
        [] => NullMeaning::Unknown,
        _ => NullMeaning::Buffered,
    });
    let probe = Probe {
        path,
        field_type: type_name::<T>(),
        found: &found,
    };
    // The probe has no value to give, so decoding always ends in an error, or in an author's `unwrap` of one.
    _ = catch(|| T::deserialize(probe).map(drop));
    found.get()
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    /// What is left of the way.
    path: &'a [Step],
    field_type: &'static str,
    found: &'a Cell<NullMeaning>,
}

impl Probe<'_> {
    /// serde asks for a struct or an enum by name only where it reads their fields without a buffer.
    fn in_sight(self) -> Self {
        if self.path.len() == 1 {
            self.found.set(NullMeaning::Unknown);
        }
        self
    }

    fn descend<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(Self {
            path: self.path.get(1..).ok_or_else(end)?,
            field_type: type_name::<S::Value>(),
            ..self
        })
    }
}

fn end() -> Error {
    Error::custom("the probe has ended")
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(end())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if !self.path.is_empty() {
            return visitor.visit_some(self);
        }
        // A field of another type that reads an `Option` has code of its own, as with `deserialize_with`.
        let is_plain =
            type_name::<V::Value>() == self.field_type && !is_double_option::<V::Value>();
        self.found.set(if is_plain {
            NullMeaning::Absent
        } else {
            NullMeaning::Distinct
        });
        Err(end())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(self.in_sight())
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(MapAccessDeserializer::new(self.in_sight()))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct identifier ignored_any
    }
}

impl<'de> MapAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let key = match self.path.first() {
            Some(Step::Key(key)) => key,
            // Both text and numbers can be read from this.
            Some(Step::Entry) => "1",
            _ => return Err(end()),
        };
        seed.deserialize(Key::unescaped(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.descend(seed).and(Err(end()))
    }
}

impl<'de> SeqAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match self.path.first() {
            Some(Step::Item) => self.descend(seed).and(Err(end())),
            _ => Err(end()),
        }
    }
}
