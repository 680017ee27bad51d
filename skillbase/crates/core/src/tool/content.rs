//! Text or bytes.

/// What a resource holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// UTF-8 text.
    Text(String),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Content {
    /// The text, if that is what it is.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The bytes of either kind.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

macro_rules! content_from {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Content {
            fn from(content: $source) -> Self {
                Self::$variant(content.into())
            }
        }
    )*)*};
}

content_from! {
    Text: String, &String, &str, std::borrow::Cow<'_, str>;
    Bytes: Vec<u8>, &[u8], std::borrow::Cow<'_, [u8]>;
}

impl<const N: usize> From<&[u8; N]> for Content {
    fn from(bytes: &[u8; N]) -> Self {
        Self::Bytes(bytes.to_vec())
    }
}
