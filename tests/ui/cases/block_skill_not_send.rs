use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk(std::rc::Rc<u8>); //~

#[tool(all)]
impl Desk {
    /// Opens a drawer.
    pub fn open(&self) {}
}

fn main() {}
