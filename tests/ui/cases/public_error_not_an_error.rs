#[derive(Debug, skillbase::PublicError)]
struct Failure; //~

fn main() {}
