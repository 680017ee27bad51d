use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk", register = Desk<f32>)] //~
struct Desk<T>(T);

#[tool(all)]
impl<T: Ord> Desk<T> {
    /// Opens a drawer.
    pub fn open(&self) {}
}

fn main() {}
