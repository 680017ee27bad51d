use skillbase::prelude::*;

#[tool_trait]
pub trait Store<Item> {}

pub struct Desk;

impl Store<u8> for Desk {}

/// Minds a desk.
#[skill(name = "desk", traits = [Store<u8>])] //~
impl Desk {}

fn main() {}
