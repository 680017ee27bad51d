//! Decodes arguments straight into a method's parameters, with no struct generated for them.
//!
//! The parameters are a list of the form `(first, (second, ()))`, which serves any number of them.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::Map;

use super::buffered::Buffered;
pub use super::key::Text;
use super::layout::Layout;

/// Where one parameter's value is put.
pub trait Slot<'de> {
    /// The type that is decoded.
    type Value;

    /// Decodes the value.
    fn fill<D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error>;

    /// The value, or what stands for one that did not come.
    fn finish(self) -> Option<Self::Value>;
}

/// The slot of a parameter, with what makes its default.
#[derive(Debug)]
pub struct ParamSlot<T> {
    pub(crate) value: Option<T>,
    pub(crate) default: Option<fn() -> T>,
}

impl<'de, T: Deserialize<'de>> Slot<'de> for ParamSlot<T> {
    type Value = T;

    fn fill<D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        T::deserialize(deserializer).map(|value| self.value = Some(value))
    }

    fn finish(self) -> Option<T> {
        self.value
            .or_else(|| self.default.map(|default| default()))
            .or_else(absent)
    }
}

/// A list of [`Slot`]s.
pub trait Slots<'de> {
    /// The list of their values.
    type Values;

    /// Decodes a value into the slot at `index`.
    fn fill<D: Deserializer<'de>>(&mut self, index: usize, deserializer: D)
    -> Result<(), D::Error>;

    /// The values, with defaults for those that did not come; `None` if a required one did not.
    fn finish(self) -> Option<Self::Values>;
}

impl<'de> Slots<'de> for () {
    type Values = ();

    /// The keys past the last slot are those of a flattened configuration, which is decoded apart.
    fn fill<D: Deserializer<'de>>(&mut self, _: usize, deserializer: D) -> Result<(), D::Error> {
        de::IgnoredAny::deserialize(deserializer).map(drop)
    }

    fn finish(self) -> Option<()> {
        Some(())
    }
}

impl<'de, First: Slot<'de>, Rest: Slots<'de>> Slots<'de> for (First, Rest) {
    type Values = (First::Value, Rest::Values);

    fn fill<D: Deserializer<'de>>(
        &mut self,
        index: usize,
        deserializer: D,
    ) -> Result<(), D::Error> {
        match index {
            0 => self.0.fill(deserializer),
            _ => self.1.fill(index - 1, deserializer),
        }
    }

    fn finish(self) -> Option<Self::Values> {
        Some((self.0.finish()?, self.1.finish()?))
    }
}

/// What `T` is when it is left out: `None` for an `Option`, and nothing for other types. This is serde's own rule.
pub(super) fn absent<'de, T: Deserialize<'de>>() -> Option<T> {
    struct Absent;

    impl<'de> Deserializer<'de> for Absent {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("missing"))
        }

        fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            visitor.visit_none()
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
            newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }

    T::deserialize(Absent).ok()
}

/// Fills `slots` from an object of arguments.
pub(super) struct ParamsVisitor<'a, S> {
    pub(super) layout: &'a Layout,
    pub(super) slots: S,
}

impl<'de, S: Slots<'de>> ParamsVisitor<'_, S> {
    fn finish<E: de::Error>(self) -> Result<S::Values, E> {
        self.slots
            .finish()
            .ok_or_else(|| E::custom("a required parameter is missing"))
    }

    /// The fields of a flattened struct can come between other parameters, so they are gathered first.
    fn gather<A: MapAccess<'de>>(mut self, mut map: A) -> Result<S::Values, A::Error> {
        let mut gathered: Vec<_> = self
            .layout
            .flattened
            .iter()
            .map(|slot| (*slot, Map::new()))
            .collect();
        while let Some(key) = map.next_key::<Text<'de>>()? {
            let index = self.layout.visit_str(&key)?;
            match gathered.iter_mut().find(|(slot, _)| *slot == index) {
                Some((_, fields)) => _ = fields.insert(key.to_owned(), map.next_value()?),
                None => map.next_value_seed(One {
                    slots: &mut self.slots,
                    index,
                })?,
            }
        }
        for (index, fields) in gathered {
            self.slots
                .fill(index, Buffered(fields.into()))
                .map_err(de::Error::custom)?;
        }
        self.finish()
    }
}

impl<'de, S: Slots<'de>> DeserializeSeed<'de> for ParamsVisitor<'_, S> {
    type Value = S::Values;

    fn deserialize<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<S::Values, D::Error> {
        if self.layout.is_one_struct() {
            self.slots.fill(0, deserializer)?;
            return self.finish();
        }
        deserializer.deserialize_map(self)
    }
}

impl<'de, S: Slots<'de>> Visitor<'de> for ParamsVisitor<'_, S> {
    type Value = S::Values;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<S::Values, A::Error> {
        if !self.layout.flattened.is_empty() {
            return self.gather(map);
        }
        while let Some(index) = map.next_key_seed(self.layout)? {
            map.next_value_seed(One {
                slots: &mut self.slots,
                index,
            })?;
        }
        self.finish()
    }
}

/// Reads a key, and gives the index of its slot.
impl<'de> DeserializeSeed<'de> for &Layout {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for &Layout {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<usize, E> {
        self.slot_of(key)
            .ok_or_else(|| E::custom("no parameter takes this key"))
    }
}

struct One<'a, S> {
    slots: &'a mut S,
    index: usize,
}

impl<'de, S: Slots<'de>> DeserializeSeed<'de> for One<'_, S> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.slots.fill(self.index, deserializer)
    }
}
