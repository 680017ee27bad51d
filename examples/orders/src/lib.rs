//! Takes and tracks the orders of a shop.
//!
//! The library does not depend on skillbase. With the feature `ai`, [`OrderService`] is also the skill `orders`, and no
//! signature differs.

mod model;
mod repository;
mod service;
#[cfg(test)]
mod tests;

pub use self::model::{Line, Order, OrderError, OrderId, Sku, Status};
pub use self::repository::{InMemory, Repository, StorageError};
pub use self::service::OrderService;
