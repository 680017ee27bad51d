//! Finds NaN and infinity in a value, which serde_json would write as null.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::Error;

/// Fails if `value` holds a number that JSON cannot.
pub(crate) fn check_finite(value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    value.serialize(Check)
}

struct Check;

type Name = &'static str;

macro_rules! accept {
    ($($method:ident($($type:ty),*) -> $output:ty = $value:expr;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$output, Error> {
            Ok($value)
        }
    )*};
    ($($method:ident($($type:ty),*))*) => {
        accept! { $($method($($type),*) -> () = ();)* }
    };
}

impl Serializer for Check {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        if number.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format!("{number} has no JSON form")))
        }
    }

    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(number.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        check_finite(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        check_finite(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        check_finite(value)
    }

    accept! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }

    accept! {
        serialize_seq(Option<usize>) -> Self = Self;
        serialize_tuple(usize) -> Self = Self;
        serialize_tuple_struct(Name, usize) -> Self = Self;
        serialize_tuple_variant(Name, u32, Name, usize) -> Self = Self;
        serialize_map(Option<usize>) -> Self = Self;
        serialize_struct(Name, usize) -> Self = Self;
        serialize_struct_variant(Name, u32, Name, usize) -> Self = Self;
    }
}

macro_rules! check_parts {
    ($($compound:ident: $($method:ident($($key:ty)?))*;)*) => {$(
        impl ser::$compound for Check {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? part: &T) -> Result<(), Error> {
                check_finite(part)
            })*

            fn end(self) -> Result<(), Error> {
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
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}
