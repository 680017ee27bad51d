use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    #[config(default = "30")] //~
    _patience: std::time::Duration,
}

fn main() {}
