use schemars::JsonSchema;
use serde::Deserialize;
use skillbase::{Definition, Resource, Skill, Tool};

pub struct Formatter;

#[derive(Deserialize, JsonSchema)]
struct Format {
    /// The document.
    text: String,
    /// Columns in a line.
    #[serde(default = "usual_width")]
    #[schemars(range(min = 20, max = 200))]
    width: u8,
}

fn usual_width() -> u8 {
    72
}

impl Skill for Formatter {
    fn define() -> Definition<Self> {
        let guide = Resource::fixed(
            "style-guide",
            "How documents are written here.",
            crate::STYLE_GUIDE,
        );
        let format = |Format { text, width }| async move { crate::reflow(&text, width.into()) };
        Definition::new("formatter", "Formats documents in the house style.")
            .instructions("Read the style guide before you rewrite anything.")
            .resource(guide.mime("text/markdown"))
            .tool(
                Tool::new(
                    "format_document",
                    "Fills each paragraph of a document to a width.",
                    format,
                )
                .read_only(),
            )
    }
}
