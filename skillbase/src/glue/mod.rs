//! What the macros' output calls. It is not part of the public API, and changes with any release.
//!
//! Much of it chooses a method by type along a chain of `Deref`s: the first link whose bounds hold wins. That is
//! how one expansion tells a `Result` from a plain value, or text from data, with aliases seen through.

#![allow(missing_debug_implementations)]

mod defaults;
mod members;
mod params;
mod returns;

pub use inventory::submit;

pub use self::defaults::*;
pub use self::members::*;
pub use self::params::*;
pub use self::returns::*;

/// Defines links that each dereference to the next.
macro_rules! chain {
    ($last:ident) => {
        pub struct $last<T: ?Sized>(std::marker::PhantomData<fn(&T)>);

        impl<T: ?Sized> $last<T> {
            const LINK: Self = Self(std::marker::PhantomData);
        }
    };
    ($link:ident, $next:ident $(, $rest:ident)*) => {
        pub struct $link<T: ?Sized>($next<T>);

        impl<T: ?Sized> $link<T> {
            const LINK: Self = Self($next::LINK);
        }

        impl<T: ?Sized> std::ops::Deref for $link<T> {
            type Target = $next<T>;

            fn deref(&self) -> &$next<T> {
                &self.0
            }
        }

        $crate::__private::chain!($next $(, $rest)*);
    };
}
use chain;
