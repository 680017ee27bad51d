use skillbase::prelude::*;

#[derive(Config)]
enum Desk {} //~

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
