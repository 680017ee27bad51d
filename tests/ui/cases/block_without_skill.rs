use skillbase::prelude::*;

struct Desk;

#[tool(all)]
impl Desk { //~
    /// Opens a drawer.
    pub fn open(&self) {}
}

fn main() {}
