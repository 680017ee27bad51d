//! Chooses a method by type, along a chain of `Deref`s.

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

        $crate::__private::chain::chain!($next $(, $rest)*);
    };
}
pub(super) use chain;
