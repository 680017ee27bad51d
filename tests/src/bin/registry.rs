//! Prints the names of the built-in skills.

fn main() {
    for skill in skillbase::registry::skills() {
        println!("{}", skill.name());
    }
}
