//! The providers' dialects, by their names on the command line.

use skillbase::hosting::Dialect;

use super::Provider;

macro_rules! register {
    ($($name:literal: $provider:expr,)*) => {$(
        inventory::submit!(Dialect::new($name, $provider.host(), |tools| $provider.definitions(tools)));
    )*};
}

register! {
    "openai": Provider::openai(),
    "openai-strict": Provider::openai().strict(),
    "openai-responses": Provider::openai_responses(),
    "anthropic": Provider::anthropic(),
    "anthropic-strict": Provider::anthropic().strict(),
    "gemini": Provider::gemini(),
    "local": Provider::openai().local(),
}
