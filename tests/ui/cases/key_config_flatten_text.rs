use skillbase::prelude::*;

#[derive(Config)]
pub struct Desk {
    #[config(flatten)] //~
    pub label: String,
}

fn main() {}
