//! Making a parameter's default, and showing it in the schema.

use std::borrow::Cow;
use std::mem::discriminant;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Text;
use super::chain::chain;
use crate::{Param, Parameter, Secret};

#[diagnostic::on_unimplemented(
    message = "this literal cannot be the default of a `{Self}`",
    label = "of another type",
    note = "write an expression of the parameter's type, such as `default = Units::Celsius`"
)]
pub trait FromLiteral<Literal> {
    fn from_literal(literal: Literal) -> Self;
}

pub fn from_literal<T: FromLiteral<L>, L>(literal: L) -> T {
    T::from_literal(literal)
}

macro_rules! from_literal {
    ($literal:ty => $($target:ty),*: |$value:ident| $conversion:expr) => {$(
        #[diagnostic::do_not_recommend]
        impl FromLiteral<$literal> for $target {
            fn from_literal($value: $literal) -> Self {
                $conversion
            }
        }
    )*};
}

// A literal out of the type's range is refused when the skill is added, before any of these casts runs.
from_literal!(i128 => i8, i16, i32, i64, isize, u8, u16, u32, u64, u128, usize, f32, f64: |value| value as Self);
from_literal!(i128 => NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<usize>, NonZero<i32>, NonZero<i64>:
    |value| Self::new(from_literal(value)).unwrap_or(Self::MAX));
from_literal!(i128 => Value: |value| serde_json::Number::from_i128(value).into());
from_literal!(i128 => i128: |value| value);
from_literal!(f64 => f32: |value| value as Self);
from_literal!(f64 => f64: |value| value);
from_literal!(f64 => Value: |value| value.into());
from_literal!(bool => bool: |value| value);
from_literal!(bool => Value: |value| value.into());
from_literal!(char => char: |value| value);
from_literal!(&'static str => String, PathBuf, Box<str>, Arc<str>, Cow<'_, str>, Text<'_>, Secret, Value: |value| value.into());

#[diagnostic::do_not_recommend]
impl<L, T: FromLiteral<L>> FromLiteral<L> for Option<T> {
    fn from_literal(literal: L) -> Self {
        Some(T::from_literal(literal))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `Default`",
    label = "needs a value to start from",
    note = "derive or implement `Default` for it; a `default` key can also take a value, as in `default = ..`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

pub fn default_of<T: HasDefault>() -> T {
    T::default()
}

chain!(ShownBySerde, ShownByVariant, NotShown);

pub fn shown<T>(_: fn() -> T) -> ShownBySerde<T> {
    ShownBySerde::LINK
}

impl<T: Serialize> ShownBySerde<T> {
    pub fn json(&self, default: fn() -> T) -> Value {
        // The value goes by way of text, so that an `f32` of 0.1 is not shown as 0.10000000149.
        serde_json::to_string(&default())
            .and_then(|text| serde_json::from_str(&text))
            .unwrap_or_default()
    }
}

impl<T: Parameter> ShownByVariant<T> {
    /// The name of a unit variant, found by decoding each name that the schema lists.
    pub fn json(&self, default: fn() -> T) -> Value {
        let schema = schemars::schema_for!(T).to_value();
        let variants = [&schema]
            .into_iter()
            .chain(schema["oneOf"].as_array().into_iter().flatten());
        let mut names = variants.flat_map(|variant| {
            variant["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(variant.get("const"))
        });
        let wanted = discriminant(&default());
        let is_enum_only = schema["type"] == "string" || schema["oneOf"].is_array();
        let found = names.find(|name| {
            T::deserialize(*name).is_ok_and(|variant| discriminant(&variant) == wanted)
        });
        found.filter(|_| is_enum_only).cloned().unwrap_or_default()
    }
}

impl<T> NotShown<T> {
    pub fn json(&self, _: fn() -> T) -> Value {
        Value::Null
    }
}

/// Gives a parameter the `Default` of its type. That may be computed, as a new ID is, which two runs of it show.
pub fn with_default(param: Param, json: impl Fn() -> Value) -> Param {
    match json() {
        first if first == json() => param.default(first),
        sample => param.computed_default(sample),
    }
}
