//! The macros of [skillbase](https://docs.rs/skillbase), which re-exports them and documents their use.

#![warn(missing_docs)]

mod check;
mod entry;
mod errors;
mod expand;
mod model;
mod parse;
#[cfg(test)]
mod snapshots;

use proc_macro::TokenStream;

/// Makes an impl block, which may be that of a trait, or a free function, a skill.
///
/// The first paragraph of the doc comment is the skill's description, and the rest its instructions.
///
/// | Key | Meaning |
/// |---|---|
/// | `name = "weather"` | Required. Up to 64 lower-case letters and digits, with single `_` or `-` between |
/// | `description`, `instructions` | In place of the doc comment |
/// | `version = "1.2.0"` | `1.0.0` unless given |
/// | `env = ["KEY"]`, `programs = ["git"]` | What must be there when the skill is added |
/// | `multiple` | An agent can have several instances |
/// | `hints = [..]`, `phrases(en = [..], fr_CA = [..])` | Words to expect in speech; things that people say to ask for it |
/// | `access = "admin"` | The level for each tool, resource and prompt that states none |
/// | `license`, `compatibility`, `metadata(key = "..")` | For SKILL.md |
/// | `groups = [billing]` | Its [`tool_group`](macro@tool_group) blocks |
/// | `traits = [Stock]` | The [`tool_trait`](macro@tool_trait)s whose tools it offers, their supertraits among them |
/// | `undocumented_params` | Parameters need no description |
/// | `crate = path` | Where skillbase is, if it was renamed |
///
/// Inside the block:
///
/// | Attribute | On |
/// |---|---|
/// | [`#[tool]`](macro@tool) | A function that the model can call |
/// | `#[resource(name, description, title, mime, uri, access, blocking, timeout)]` | A constant or function that gives text or bytes to read. The variables of `uri = "table://{name}/rows"` are its parameters |
/// | `#[prompt(name, description, title, access, blocking, timeout, undocumented_params)]` | A function that gives text or `PromptMessage`s for the user to start from |
/// | `#[setup]` | A function from an optional [`Config`] struct and `#[inject]` services to `Self` or a `Result` of it |
/// | `#[register]` | A method that takes `&mut Registrar`, to add what depends on configuration |
/// | `#[cleanup]` | A method that runs when the skill is removed or the agent shuts down |
#[proc_macro_attribute]
pub fn skill(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::skill(keys.into(), item.into()).into()
}

/// Makes a function of a [`skill`](macro@skill) a tool. It may take `&self` or `self: Arc<Self>`, and may be
/// `async` or return `impl Future`.
///
/// | Key | Meaning |
/// |---|---|
/// | `name`, `description`, `title` | In place of the function's name and doc comment; a name for people |
/// | `access = "admin"` | The level that a caller needs |
/// | `phrases(en = [..])` | Things that people say to ask for it |
/// | `approval`, `approval = "Drop {table}?"` | Each call must be approved, in these words if there are any |
/// | `asks` | It calls `CallContext::ask` somewhere other than in its own body. A voice host must know |
/// | `timeout = "5s"` | For an `async` or `blocking` tool |
/// | `blocking` | A sync tool that runs on a thread of its own |
/// | `read_only`, `destructive`, `idempotent`, `open_world` | Hints for hosts. A `destructive` tool is left to finish. MCP takes `destructive` and `open_world` as true unless you write `= false` |
/// | `max_result_bytes = 40_000` | A larger result is cut into pages |
/// | `pinned` | A model is shown it from the start, even where it must search for the other tools |
/// | `undocumented_params` | Its parameters need no description |
/// | `meta(host = json!(..))` | Settings for one host |
///
/// A parameter comes from the model, unless it is `#[inject] name: &T` for the `CallContext` or a provided service,
/// or `#[ask("Keep a copy of {table}?")] name: T` for an answer from the user, who may decline an `Option`.
/// It is described by its doc comment or an `# Arguments` list, and takes `#[param(..)]`:
///
/// | Key | Meaning |
/// |---|---|
/// | `name`, `description` | In place of its identifier and doc comment |
/// | `default`, `default = expr` | It may be left out |
/// | `min`, `max` | Limits on a number |
/// | `min_len`, `max_len` | Limits on the length of text or a collection |
/// | `pattern` | A regular expression that text must match |
/// | `alias = "old"`, `alias = [..]` | Other keys that are accepted, and not published |
/// | `flatten` | The fields of its struct are the tool's parameters |
/// | `complete = Self::names` | On a prompt or a resource: suggestions from `fn(&self, typed: &str) -> Vec<String>`, which may be `async` |
///
/// Each `#[example("What the user says", item = "rice", amount = 2)]` on the tool shows a model one use of it. Its
/// values are written as in `json!`.
#[proc_macro_attribute]
pub fn tool(_: TokenStream, item: TokenStream) -> TokenStream {
    entry::stray_tool(item.into()).into()
}

/// Holds more tools, resources and prompts of a [`skill`](macro@skill), in any module of its crate.
///
/// Write `#[tool_group(billing)]` on a further impl block, and `groups = [billing]` on the skill. After the name it
/// takes the keys `undocumented_params` and `crate`. A group that no skill lists is warned of as unused.
#[proc_macro_attribute]
pub fn tool_group(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::tool_group(keys.into(), item.into()).into()
}

/// Makes the `#[tool]`, `#[resource]` and `#[prompt]` members of a trait a set that several skills can offer.
///
/// A skill implements the trait with a plain `impl`, and lists it in `traits = [..]`. The trait gains `Send + Sync` as
/// supertraits, and each of its `async fn`s must give a `Send` future. It takes the keys `undocumented_params` and `crate`.
#[proc_macro_attribute]
pub fn tool_trait(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::tool_trait(keys.into(), item.into()).into()
}

/// Fills a struct from a skill's configuration. A field's doc comment is its description.
///
/// | `#[config(..)]` | Meaning |
/// |---|---|
/// | `name`, `description` | In place of the field's identifier and doc comment |
/// | `env = "KEY"` | The variable that is read when no value is given |
/// | `default`, `default = expr` | The value when there is neither |
/// | `hidden` | Keeps the value out of listings and errors. A `Secret` is always hidden |
/// | `min`, `max`, `min_len`, `max_len`, `pattern` | Limits, as on a parameter |
/// | `flatten` | The fields of another `Config` struct are this one's too |
/// | `skip` | State rather than configuration, built by its `Default` |
/// | `crate = path` | On the struct: where skillbase is, if it was renamed |
#[proc_macro_derive(Config, attributes(config))]
pub fn derive_config(item: TokenStream) -> TokenStream {
    entry::config(item.into()).into()
}
