//! What the tests and their fixture programs share.

pub mod types;

/// The examples in the README and the manual, compiled and run as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        readme: "../../README.md",
    }
}
