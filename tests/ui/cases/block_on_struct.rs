use skillbase::prelude::*;

#[tool(all)]
struct Desk; //~

fn main() {}
