#![deny(deprecated)]

use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk<T>(T);

#[tool]
impl<T: Clone> Desk<T> {}

#[tool_group(more)] //~
impl<T: Clone> Desk<T> {}

fn main() {}
