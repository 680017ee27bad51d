use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", groups = [more])]
impl Desk {}

#[tool_group(more)]
impl Desk {
    #[setup] //~
    fn new() -> Self {
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
