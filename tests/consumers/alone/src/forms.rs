//! Awkward but correct skills.

use std::borrow::Cow;
use std::path::Path;

use skillbase::prelude::*;
use skillbase::{schemars, serde};

/// Has conditional tools and awkward names.
#[derive(Default)]
pub struct Awkward {
    calls: u8,
}

const FALLBACK: &str = "fallback";

#[doc = include_str!("included.md")]
#[skillbase::skill(name = "awkward", undocumented_params)]
impl Awkward {
    /// Says which alternative was compiled.
    #[cfg(debug_assertions)]
    #[tool]
    fn profile() -> &'static str {
        "checked"
    }

    /// Says which alternative was compiled.
    #[cfg(not(debug_assertions))]
    #[tool]
    fn profile() -> &'static str {
        "unchecked"
    }

    /// Is never there.
    #[cfg(any())]
    #[tool]
    fn absent(thing: NoSuchType) {}

    /// Is a tool by a condition.
    #[cfg_attr(all(), tool(name = "conditional"), inline)]
    fn maybe() -> u8 {
        1
    }

    /// Has raw identifiers.
    #[skillbase::tool]
    fn r#match(r#type: &str, #[skillbase::param(name = "in", default = -3)] r#ref: i8) -> String {
        format!("{type}{ref}")
    }

    /// Is named like the glue's own.
    #[tool]
    fn call(&self, name: u8, args: u8, call: u8, definition: u8, value: u8) -> u8 {
        self.calls + name + args + call + definition + value
    }

    /// Is named like the trait's method.
    #[tool]
    fn define() -> u8 {
        7
    }

    /// Has explicit lifetimes.
    #[tool]
    fn longer<'a>(first: &'a str, second: Option<&'a str>, spare: Cow<'a, str>) -> Cow<'a, str> {
        second
            .filter(|second| second.len() > first.len())
            .map_or(spare, Cow::from)
    }

    /// Borrows in every way.
    #[tool]
    fn borrow(
        bytes: &[u8],
        path: &Path,
        point: &Point,
        more: Option<&[i32]>,
        other: Option<&Point>,
    ) -> String {
        format!(
            "{bytes:?} {} {} {more:?} {:?}",
            path.display(),
            point.x,
            other.map(|other| other.x)
        )
    }

    /// Has a default of every kind.
    #[tool]
    fn defaults(
        #[param(default = "x")] owned: String,
        #[param(default = FALLBACK)] borrowed: &str,
        #[param(default = 1)] float: f64,
        #[param(default = 1)] optional: Option<u8>,
        #[param(default = 60 * 60, max = 5_000_000_000)] large: u64,
        #[param(default)] list: &[u8],
        #[param(default = Side::Right)] side: Side,
    ) -> String {
        let side = if matches!(side, Side::Left) {
            "left"
        } else {
            "right"
        };
        [
            owned,
            format!("{borrowed} {float} {optional:?} {large} {list:?} {side}"),
        ]
        .join(" ")
    }

    /// Is deprecated.
    #[deprecated]
    #[tool]
    fn old(mut count: u8) -> u8 {
        count += 1;
        count
    }
}

/// A side, which can be read but not written.
#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(crate = "skillbase::serde", rename_all = "lowercase")]
pub enum Side {
    /// Port.
    Left,
    /// Starboard.
    Right,
}

/// A skill that is also its tools' parameter and result.
#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(crate = "skillbase::serde")]
pub struct Point {
    x: i32,
}

/// Adds points.
#[skill(name = "point", undocumented_params)]
impl Point {
    /// Adds points to this one.
    #[tool]
    fn plus(&self, others: Vec<Self>) -> Self {
        Self {
            x: self.x + others.into_iter().map(|other| other.x).sum::<i32>(),
        }
    }
}

/// A generic skill.
pub struct Holder<T>(pub T);

/// Holds a value.
#[skill(name = "holder")]
impl<T: serde::Serialize> Holder<T> {
    /// Shows the value.
    #[tool]
    fn show(&self) -> &T {
        &self.0
    }
}

macro_rules! multiplier {
    ($skill:ident, $name:literal, $tool:ident, $number:ty, $factor:expr) => {
        #[doc = concat!("The skill of `", stringify!($tool), "`.")]
        pub struct $skill;

        #[doc = concat!("Multiplies by ", $factor, ".")]
        #[skill(name = $name)]
        impl $skill {
            #[doc = concat!("Multiplies by ", $factor, ".")]
            #[tool]
            fn $tool(
                /// The number.
                #[param(default = $factor, min = 0)]
                number: $number,
            ) -> $number {
                number * $factor
            }
        }
    };
}

multiplier!(Doubler, "doubler", double, i32, 2);

/// A module where the usual names mean other things.
pub mod shadowed {
    #![allow(dead_code)]

    struct Box;
    struct Option;
    struct String;
    struct Vec;
    struct Ok;
    struct Some;
    struct None;
    trait Default {}
    trait Into {}
    type Result<T> = core::result::Result<T, core::num::TryFromIntError>;

    /// A skill among them.
    #[derive(skillbase::Config)]
    pub struct Narrower {
        /// What to add.
        #[config(default = 0)]
        offset: i64,
    }

    /// Narrows numbers.
    #[skillbase::skill(name = "narrower", undocumented_params)]
    impl Narrower {
        /// Narrows the first number to a byte.
        #[tool]
        fn narrow(&self, numbers: &[i64], #[param(default = "")] note: &str) -> Result<u8> {
            u8::try_from(numbers[0] + self.offset + i64::from(!note.is_empty()))
        }
    }
}
