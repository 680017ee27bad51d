use skillbase::PublicError;

#[derive(Debug, PublicError)]
#[public_error(krate = skillbase)] //~
#[public] //~
enum Failure {
    #[public]
    #[internal] //~
    Both,
    #[public("Sold out.")] //~
    WithWords,
    #[public_error(public)] //~
    WithKey,
    OnField(#[internal] String), //~
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("failed")
    }
}

impl std::error::Error for Failure {}

#[derive(PublicError)]
union Bits { //~
    number: u8,
}

fn main() {}
