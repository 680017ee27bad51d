//! Tools that SignalWire runs itself, with no call to our server.

use serde_json::{Value, json};
use skillbase::{Param, Reply, Run, Tool, ToolError};

use super::{HOST, reply_body};

/// What SignalWire does for a tool: it tries the expressions in turn, and if none gives an output, makes one request.
///
/// Text may hold templates such as `${args.sku}` and, in a URL, `${enc:args.sku}`. All of it goes into the SWML
/// document, keys included, and skillbase never sees the calls: it cannot check their arguments or access.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
/// use skillbase::swaig::{DataMap, Webhook};
/// use skillbase::{Param, Reply};
///
/// let lookup = Webhook::new("GET", "https://example.com/stock/${enc:args.sku}").output(&Reply::llm_output("${count} left."));
/// let sku = Param::new::<String>("sku").description("Item code.");
/// let tool = DataMap::new().webhook(lookup).into_tool("stock", "Tells the stock of an item.", [sku]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DataMap(Value);

pub(super) fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}

fn expression(text: &str, pattern: &str, output: &Reply, otherwise: Option<&Reply>) -> Value {
    let mut expression =
        json!({ "string": text, "pattern": pattern, "output": reply_body(output) });
    otherwise
        .into_iter()
        .for_each(|otherwise| expression["nomatch-output"] = reply_body(otherwise));
    expression
}

impl DataMap {
    /// A map with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives `output` if `text` matches `pattern`, and otherwise `otherwise`, if there is one.
    pub fn expression(
        mut self,
        text: &str,
        pattern: &str,
        output: &Reply,
        otherwise: Option<&Reply>,
    ) -> Self {
        push(
            &mut self.0["expressions"],
            expression(text, pattern, output, otherwise),
        );
        self
    }

    /// Adds a request. SignalWire makes only the first whose [`require_args`](Webhook::require_args) are met, even if that one fails.
    pub fn webhook(mut self, webhook: Webhook) -> Self {
        push(&mut self.0["webhooks"], webhook.0);
        self
    }

    /// The output when nothing else gave one.
    pub fn output(mut self, output: &Reply) -> Self {
        self.0["output"] = reply_body(output);
        self
    }

    /// A tool that only SignalWire is offered.
    pub fn into_tool(
        self,
        name: impl Into<String>,
        description: impl Into<String>,
        params: impl IntoIterator<Item = Param>,
    ) -> Tool {
        let tool = Tool::declared(name, description, params, |_| {
            Ok(Run::new(async {
                Err(ToolError::new(
                    "Only SignalWire can run this tool, during a phone call.",
                ))
            }))
        });
        tool.meta(HOST, json!({ "data_map": self.0 }))
            .only_for(HOST)
    }
}

/// A request in a [`DataMap`]. In its output the reply's fields are at the root, and arguments are `${input.args.x}`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Webhook(Value);

impl Webhook {
    /// A request with the method `GET` or `POST`. SignalWire sends any other as a `GET`.
    pub fn new(method: &str, url: &str) -> Self {
        Self(json!({ "url": url, "method": method.to_uppercase() }))
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.0[key] = value;
        self
    }

    /// Adds a header. Templates are not expanded in it.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0["headers"][name] = value.into();
        self
    }

    /// The JSON body, which makes the request a `POST`. Write a query into the URL.
    pub fn params(self, params: Value) -> Self {
        self.with("params", params)
    }

    /// Adds the tool's arguments to the JSON body, which makes the request a `POST`.
    pub fn input_args_as_params(self) -> Self {
        self.with("input_args_as_params", true.into())
    }

    /// Makes the request only if at least one of these arguments was given.
    pub fn require_args(self, names: &[&str]) -> Self {
        self.with("require_args", names.into())
    }

    /// Builds the text `output_key` by appending `append` for each `${this}` of the reply's list `input_key`.
    pub fn for_each(self, input_key: &str, output_key: &str, max: u32, append: &str) -> Self {
        self.with(
            "foreach",
            json!({ "input_key": input_key, "output_key": output_key, "max": max, "append": append }),
        )
    }

    /// Chooses the output by the reply, as [`DataMap::expression`] does by the arguments.
    pub fn expression(
        mut self,
        text: &str,
        pattern: &str,
        output: &Reply,
        otherwise: Option<&Reply>,
    ) -> Self {
        push(
            &mut self.0["expressions"],
            expression(text, pattern, output, otherwise),
        );
        self
    }

    /// The output, unless the reply has one of the [`error_keys`](Self::error_keys). A 404 or a 500 gives it too.
    pub fn output(self, output: &Reply) -> Self {
        self.with("output", reply_body(output))
    }

    /// The keys whose presence in the reply means failure. Include `http_code` to make an error status count as one.
    pub fn error_keys(self, keys: &[&str]) -> Self {
        self.with("error_keys", keys.into())
    }
}
