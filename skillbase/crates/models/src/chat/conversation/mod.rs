//! [`Chat`]: the loop that asks the model, runs its calls, and waits for the user.

mod calls;
mod final_answer;
mod handle;
mod questions;
mod requests;
mod settings;
mod summary;
mod work;

pub use self::handle::Chat;
