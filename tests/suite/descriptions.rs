//! A model reads doc comments as plain words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{SkillInfo, SkillSpec, ToolInfo};
use support::{agent_with, assert_has, assert_lacks};

/// A product's code, such as `AB-123`. See [`Line`], and look one up with [`Shop::find`].
///
/// # Examples
///
/// ```ignore
/// let DOCTEST = 1;
/// ```
#[derive(Serialize, Deserialize, JsonSchema)]
struct Sku(String);

#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    /// What is bought.
    sku: Sku,
}

/// # The shop
///
/// Sells things, as [the
/// guide][guide] says. <!-- COMMENT
///
/// goes on -->
///
/// Start with [`Self::create`],
/// and not with `place`.
///
/// # Examples
///
/// ```ignore
/// let DOCTEST = 1;
/// ```
///
/// [guide]: https://shop.example/guide
#[skill(name = "described_shop")]
#[derive(Config)]
struct Shop {
    /// The [`Sku`] of a gift. <!-- COMMENT -->
    #[config(default)]
    gift: String,
}

#[tool(all)]
impl Shop {
    /// Starts a draft. Fill it with [`add_line`](Self::add_line), look with [this][Shop::find()], and
    /// then call [`Self::place`]. An index such as `a[0]`, [optional] words and [a-z](x|y) stay.
    ///
    /// ```ignore
    /// # let HIDDEN = 1;
    /// ```
    ///
    /// ```json
    /// {"kept": ["[`Self::place`]"]}
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::reset`].
    pub fn create(&self) -> &str {
        &self.gift
    }

    /// Adds a line. Its `place` is a shelf.
    ///
    /// # Arguments
    ///
    /// * `place` - Where it is, before [`Self::place`].
    pub fn add_line(
        &self,
        sku: Sku,
        place: String,
        #[param(description = "The lines.")] lines: Vec<Line>,
    ) -> Line {
        drop((place, lines));
        Line { sku }
    }

    /// Finds a product.
    #[tool(name = "search")]
    #[deprecated(since = "1.0.0", note = "use [`Self::create`]")]
    pub fn find(&self) {}

    /// Places the order, unlike [`Self::reset`].
    #[allow(deprecated)]
    pub fn place(&self) {}

    #[tool(skip)]
    #[allow(dead_code)]
    pub fn reset(&self) {}
}

async fn tools(spec: SkillSpec) -> Vec<ToolInfo> {
    agent_with(spec).await.catalog().tools("test").to_vec()
}

#[tokio::test]
async fn a_link_to_a_tool_is_its_final_name_and_any_other_is_its_text() {
    let tools = tools(
        SkillSpec::of::<Shop>()
            .prefix("shop")
            .rename("place", "checkout"),
    )
    .await;
    let [create, add_line, search, place] = &tools[..] else {
        panic!()
    };
    let expected = format!(
        "Starts a draft. Fill it with `shop_add_line`, look with `shop_search`, and then call `{}`. \
         An index such as `a[0]`, [optional] words and [a-z](x|y) stay.\n\n```json\n{{\"kept\": [\"[`Self::place`]\"]}}\n```",
        place.name()
    );
    assert_eq!(create.description(), expected);
    assert_has(place.name(), &["checkout"]);
    assert_eq!(place.description(), "Places the order, unlike `reset`.");
    assert_eq!(
        search.description(),
        "Finds a product.\n\nDeprecated: use `shop_create`."
    );
    assert_eq!(
        add_line.description(),
        "Adds a line. Its `place` is a shelf."
    );
    assert_eq!(
        add_line.schema()["properties"]["place"]["description"],
        format!("Where it is, before `{}`.", place.name())
    );
}

#[tokio::test]
async fn a_type_describes_a_parameter_and_a_field_keeps_both_descriptions() {
    let tools = tools(SkillSpec::of::<Shop>().prefix("shop")).await;
    let of_type =
        "A product's code, such as `AB-123`. See `Line`, and look one up with `shop_search`.";
    let properties = &tools[1].schema()["properties"];
    assert_eq!(properties["sku"]["description"], of_type);
    assert_has(
        &properties["lines"],
        &["The lines.", "What is bought.", of_type],
    );
    assert_has(
        tools[1].output_schema().unwrap(),
        &["What is bought.", of_type],
    );
}

#[tokio::test]
async fn a_skill_and_its_settings_are_plain_words_too() {
    let info = SkillInfo::of::<Shop>();
    assert_eq!(info.description(), "Sells things, as the guide says.");
    assert_eq!(
        info.instructions(),
        "Start with `create`,\nand not with `place`."
    );
    assert_eq!(
        info.config_schema().unwrap()["properties"]["gift"]["description"],
        "The `Sku` of a gift."
    );

    let agent = agent_with(SkillSpec::of::<Shop>().prefix("shop")).await;
    let prompt = agent.catalog().prompt();
    assert_has(
        &prompt,
        &["Start with `shop_create`,\nand not with `shop_place`."],
    );
    assert_lacks(&prompt, &["DOCTEST", "COMMENT", "Examples"]);
}

#[tokio::test]
async fn a_parameter_whose_type_has_no_description_is_refused_when_its_skill_is_added() {
    /// Takes a line.
    #[skill(name = "undescribed_line")]
    fn take(line: Option<Line>, skus: Vec<Sku>) {
        drop((line, skus));
    }

    let refusal = Trial::new("undescribed_line").start().await.unwrap_err();
    assert_has(
        &refusal,
        &["the parameter `line` of `take` has no description"],
    );
    assert_lacks(&refusal, &["skus"]);
}

#[tokio::test]
async fn the_rarer_forms_of_rustdoc_are_plain_words_too() {
    /// A postal address.
    #[derive(Deserialize, JsonSchema)]
    #[allow(dead_code)]
    #[rustfmt::skip]
    struct Address {
        /** A town.
         *
         * # Examples
         *
         * ```ignore
         * DOCTEST
         * ```
         */
        town: String,
    }

    /// Has a [`Self::size`].
    #[skill(name = "described_post")]
    #[allow(dead_code)]
    struct Post {
        size: u8,
    }
    #[tool(all)]
    impl Post {
        /// Sends, as <a href="post.html">the post</a> does. Call `send()` or `Self::send` once.
        ///
        /// > ```ignore
        /// > DOCTEST
        /// > ```
        ///
        /// # Arguments
        ///
        /// * `from`, `to` - An end
        ///   of the way.
        ///
        /// It takes a day.
        pub fn send(&self, from: Option<Address>, to: Address) {
            drop((from, to));
        }
    }

    let send = &tools(SkillSpec::new(Post { size: 1 }).prefix("p")).await[0];
    assert_eq!(
        send.description(),
        "Sends, as the post does. Call `p_send` or `p_send` once.\n\nIt takes a day."
    );
    for end in ["from", "to"] {
        let schema = &send.schema()["properties"][end];
        assert_eq!(
            schema["description"],
            "An end of the way. A postal address."
        );
        assert_eq!(schema["properties"]["town"]["description"], "A town.");
    }
}
