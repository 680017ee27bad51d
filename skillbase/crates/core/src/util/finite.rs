//! Finds NaN and infinity in a value, which serde_json would write as null.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

use crate::util::text::cut;

/// A number that JSON cannot hold, and where it is.
#[derive(Debug)]
pub(crate) struct NotFinite {
    /// `None` if the value failed to serialize for a reason of its own, which serde_json will report.
    number: Option<f64>,
    path: String,
}

impl NotFinite {
    fn under(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

impl fmt::Display for NotFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = match self.number {
            Some(f64::INFINITY) => "infinity",
            Some(f64::NEG_INFINITY) => "minus infinity",
            _ => "NaN",
        };
        match self.path.trim_start_matches('.') {
            "" => write!(f, "it is {number}, which has no JSON form"),
            path => write!(
                f,
                "`{}` is {number}, which has no JSON form",
                cut(path, 200)
            ),
        }
    }
}

impl std::error::Error for NotFinite {}

impl ser::Error for NotFinite {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self {
            number: None,
            path: String::new(),
        }
    }
}

pub(crate) fn check_finite(value: &(impl Serialize + ?Sized)) -> Result<(), NotFinite> {
    match check(value) {
        Err(found) if found.number.is_some() => Err(found),
        _ => Ok(()),
    }
}

fn check(value: &(impl Serialize + ?Sized)) -> Result<(), NotFinite> {
    value.serialize(Check::default())
}

/// As the serializer of a compound value, it knows which part comes next.
#[derive(Default)]
struct Check {
    variant: Option<Name>,
    index: usize,
    key: String,
}

impl Check {
    fn part<T: Serialize + ?Sized>(
        &mut self,
        part: &T,
        key: Option<&str>,
    ) -> Result<(), NotFinite> {
        self.index += 1;
        check(part).map_err(|found| {
            let step = key.map_or_else(|| format!("[{}]", self.index - 1), |key| format!(".{key}"));
            let variant = self.variant.map(|variant| format!(".{variant}"));
            found.under(&step).under(&variant.unwrap_or_default())
        })
    }
}

type Name = &'static str;

macro_rules! accept {
    ($($method:ident($($type:ty),*) -> $output:ty = $value:expr;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$output, NotFinite> {
            Ok($value)
        }
    )*};
    ($($method:ident($($type:ty),*))*) => {
        accept! { $($method($($type),*) -> () = ();)* }
    };
}

impl Serializer for Check {
    type Ok = ();
    type Error = NotFinite;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<(), NotFinite> {
        if number.is_finite() {
            Ok(())
        } else {
            Err(NotFinite {
                number: Some(number),
                path: String::new(),
            })
        }
    }

    fn serialize_f32(self, number: f32) -> Result<(), NotFinite> {
        self.serialize_f64(number.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), NotFinite> {
        check(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), NotFinite> {
        check(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), NotFinite> {
        Self::default().part(value, Some(variant))
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Self, NotFinite> {
        Ok(Self {
            variant: Some(variant),
            ..self
        })
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        index: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self, NotFinite> {
        self.serialize_tuple_variant(name, index, variant, len)
    }

    accept! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }

    accept! {
        serialize_seq(Option<usize>) -> Self = Self::default();
        serialize_tuple(usize) -> Self = Self::default();
        serialize_tuple_struct(Name, usize) -> Self = Self::default();
        serialize_map(Option<usize>) -> Self = Self::default();
        serialize_struct(Name, usize) -> Self = Self::default();
    }
}

macro_rules! check_parts {
    ($($compound:ident: $method:ident($($key:ident)?);)*) => {$(
        impl ser::$compound for Check {
            type Ok = ();
            type Error = NotFinite;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? part: &T) -> Result<(), NotFinite> {
                self.part(part, None$(.or(Some($key)))?)
            }

            fn end(self) -> Result<(), NotFinite> {
                Ok(())
            }
        }
    )*};
}

check_parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStruct: serialize_field(key);
    SerializeStructVariant: serialize_field(key);
}

impl ser::SerializeMap for Check {
    type Ok = ();
    type Error = NotFinite;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), NotFinite> {
        self.key = serde_json::to_string(key).unwrap_or_default();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), NotFinite> {
        let key = std::mem::take(&mut self.key);
        self.part(value, Some(key.trim_matches('"')))
    }

    fn end(self) -> Result<(), NotFinite> {
        Ok(())
    }
}
