use serde::{Deserialize, Serialize};

use crate::StorageError;

/// An order's number, as printed on the receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ai", derive(schemars::JsonSchema))]
pub struct OrderId(pub u32);

/// A product's code, such as `AB-123`.
///
/// # Examples
///
/// ```
/// let kettle = orders::Sku("AB-123".into());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ai", derive(schemars::JsonSchema))]
pub struct Sku(pub String);

/// How far an order has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ai", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Draft,
    Placed,
    Shipped,
    Cancelled,
}

/// So many of one product.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ai", derive(schemars::JsonSchema))]
pub struct Line {
    /// What is bought.
    pub sku: Sku,
    pub quantity: u16,
    /// The price of one, in cents.
    pub cents: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ai", derive(schemars::JsonSchema))]
pub struct Order {
    pub id: OrderId,
    pub customer: String,
    pub status: Status,
    pub lines: Vec<Line>,
    pub tags: Vec<String>,
    pub notes: Vec<String>,
}

impl Order {
    pub fn cents(&self) -> u64 {
        self.lines
            .iter()
            .map(|line| u64::from(line.quantity) * u64::from(line.cents))
            .sum()
    }
}

#[derive(Debug, thiserror::Error)]
#[cfg_attr(feature = "ai", derive(skillbase::PublicError))]
pub enum OrderError {
    #[error("There is no order {}.", .0.0)]
    NotFound(OrderId),
    #[error("The order has no line for {}.", .0.0)]
    NoSuchLine(Sku),
    #[error("That cannot be done to an order whose status is {0:?}.")]
    WrongStatus(Status),
    #[error("An order with no lines cannot be placed.")]
    Empty,
    #[error(transparent)]
    Storage(#[from] StorageError),
}
