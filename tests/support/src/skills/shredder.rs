use skillbase::prelude::*;

use crate::*;

pub struct Shredder(pub Events);

/// Shreds pages.
#[skill(name = "shredder", undocumented_params)]
impl Shredder {
    /// Shreds a page.
    #[tool(approval, destructive)]
    fn shred(&self, page: u32) -> String {
        self.0.add(format!("shredded {page}"));
        format!("Page {page} is gone.")
    }
}
