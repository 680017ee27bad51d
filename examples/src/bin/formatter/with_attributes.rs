use skillbase::prelude::*;

pub struct Formatter;

/// Formats documents in the house style.
///
/// Read the style guide before you rewrite anything.
#[skill(name = "formatter")]
impl Formatter {
    /// How documents are written here.
    #[resource(name = "style-guide", mime = "text/markdown")]
    const GUIDE: &str = crate::STYLE_GUIDE;

    /// Fills each paragraph of a document to a width.
    #[tool(read_only)]
    fn format_document(
        /// The document.
        text: &str,
        /// Columns in a line.
        #[param(default = 72, min = 20, max = 200)]
        width: u8,
    ) -> String {
        crate::reflow(text, width.into())
    }
}
