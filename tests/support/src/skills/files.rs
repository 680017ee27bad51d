use skillbase::prelude::*;

pub struct Files;

/// Holds files.
#[skill(name = "files")]
impl Files {
    /// Any file.
    #[resource(uri = "files://{+path}")]
    fn file(path: &str) -> String {
        format!("file {path:?}")
    }

    /// A private file.
    #[resource(uri = "files://private/{name}", access = "admin")]
    fn private(name: &str) -> String {
        format!("private {name}")
    }

    /// The list of files.
    #[resource(uri = "files://index")]
    const INDEX: &str = "the index";

    /// The audit.
    #[resource(access = "admin")]
    const AUDIT: &str = "the audit";

    /// A dish.
    #[resource(uri = "menu://café/{dish}")]
    fn dish(dish: &str) -> String {
        dish.to_owned()
    }

    /// One page of a book.
    #[resource(uri = "book://{title}/{page}{?zoom,note}")]
    fn page(
        title: Option<&str>,
        page: u8,
        #[param(default = false)] zoom: bool,
        note: Option<&str>,
    ) -> String {
        format!("{title:?} {page} {zoom} {note:?}")
    }
}
