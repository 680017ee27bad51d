//! Expansions to read, under `snapshots/`. Refresh them with `SNAPSHOTS=overwrite`.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;

use crate::entry;

fn assert_expands(name: &str, expansion: TokenStream) {
    let text = prettyplease::unparse(&syn::parse2(expansion).unwrap());
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("snapshots")
        .join(name)
        .with_extension("rs.txt");
    if std::env::var_os("SNAPSHOTS").is_some_and(|value| value == "overwrite") {
        std::fs::write(&path, &text).unwrap();
    }
    assert_eq!(
        text,
        std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")
    );
}

#[test]
fn a_skill_with_one_tool() {
    let item = quote! {
        /// Tells the weather.
        impl Weather {
            /// Forecast for a place.
            #[tool(read_only)]
            async fn get_weather(
                &self,
                /// City or postal code.
                location: &str,
                /// How many days ahead.
                #[param(default = 1, max = 14)]
                days: u8,
            ) -> Result<Forecast, ToolError> {
                self.fetch(location, days).await
            }
        }
    };
    assert_expands("skill", entry::skill(quote!(name = "weather"), item));
}

#[test]
fn a_struct_and_its_block() {
    let definition = quote! {
        /// Takes orders.
        struct Orders<R>(R);
    };
    let block = quote! {
        impl<R: Repository> Orders<R> {
            /// Starts a draft.
            pub fn create(&self, customer: impl Into<String>) -> OrderId {
                self.0.insert(customer.into())
            }
        }
    };
    let keys = quote!(name = "orders", env = ["SHOP_URL"], register = Orders<Postgres>);
    let (definition, block) = (
        entry::skill(keys, definition),
        entry::tool(quote!(all), block),
    );
    assert_expands("struct", quote!(#definition #block));
}

#[test]
fn a_group_with_a_resource() {
    let item = quote! {
        impl Shop {
            /// The terms of payment.
            #[resource]
            const TERMS: &str = "Thirty days.";
        }
    };
    assert_expands("group", entry::tool_group(quote!(billing), item));
}

#[test]
fn a_configuration() {
    let item = quote! {
        struct Weather {
            /// Key for the service.
            #[config(env = "WEATHER_API_KEY")]
            api_key: Secret,
            #[config(skip)]
            cache: Cache,
        }
    };
    assert_expands("config", entry::config(item));
}
