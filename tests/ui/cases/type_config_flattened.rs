use skillbase::prelude::*;

pub struct Drawer;

#[derive(Config)]
pub struct Desk {
    #[config(flatten)]
    pub drawer: Drawer, //~
}

fn main() {}
