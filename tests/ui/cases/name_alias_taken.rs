use skillbase::prelude::*;

/// Moves a desk.
#[skill(name = "desk", undocumented_params)]
fn shift(#[param(alias = "to")] from: u8, to: u8) -> u8 { //~
    from + to
}

fn main() {}
