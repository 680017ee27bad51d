use skillbase::prelude::*;

#[tool_trait]
pub trait Stock {
    #[setup] //~
    fn new() -> Self;
}

fn main() {}
