use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", traits = [Stock])] //~
impl Desk {}

fn main() {}
