//! Skills that the tests of several crates use.

mod archive;
mod bank;
mod depot;
mod files;
mod shredder;

pub use self::archive::*;
pub use self::bank::*;
pub use self::depot::*;
pub use self::files::*;
pub use self::shredder::*;
