//! The three functions that every contestant calls, and their arguments.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Units {
    Celsius,
    Fahrenheit,
}

#[derive(Deserialize, JsonSchema)]
pub struct Customer {
    name: String,
    email: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Item {
    sku: String,
    title: String,
    #[schemars(range(min = 1, max = 99))]
    quantity: u32,
    cents: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Sum {
    sum: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Forecast {
    degrees: usize,
    units: Units,
    days: u8,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    id: u64,
    cents: u64,
    letters: usize,
}

pub async fn add(a: i64, b: i64) -> Sum {
    Sum { sum: a + b }
}

pub async fn weather(location: &str, units: Units, days: u8) -> Forecast {
    Forecast {
        degrees: location.len(),
        units,
        days,
    }
}

pub async fn order(id: u64, customer: &Customer, items: &[Item]) -> Receipt {
    let letters = items
        .iter()
        .map(|item| item.sku.len() + item.title.len())
        .sum::<usize>()
        + customer.name.len()
        + customer.email.len();
    Receipt {
        id,
        cents: items
            .iter()
            .map(|item| item.cents * u64::from(item.quantity))
            .sum(),
        letters,
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct AddArguments {
    pub a: i64,
    pub b: i64,
}

#[derive(Deserialize, JsonSchema)]
pub struct WeatherArguments {
    pub location: String,
    pub units: Units,
    pub days: u8,
}

#[derive(Deserialize, JsonSchema)]
pub struct OrderArguments {
    pub id: u64,
    pub customer: Customer,
    pub items: Vec<Item>,
}

/// An order of `items` items. A sloppy one has its quantities in quotes.
pub fn order_text(items: u32, is_sloppy: bool) -> String {
    let item = |n: u32| {
        let quantity = if is_sloppy {
            json!((1 + n % 9).to_string())
        } else {
            json!(1 + n % 9)
        };
        format!(
            r#"{{"sku":"SKU-{n:06}","title":"A thing of some use, no. {n:04}","quantity":{quantity},"cents":{}}}"#,
            100 + n % 900
        )
    };
    let items: Vec<String> = (0..items).map(item).collect();
    format!(
        r#"{{"id":1,"customer":{{"name":"A customer","email":"someone@example.com"}},"items":[{}]}}"#,
        items.join(",")
    )
}

/// Each tool with its argument text: 15 bytes, 50 bytes and 2 KB.
pub fn all() -> [(&'static str, String); 3] {
    [
        ("add", r#"{"a":17,"b":25}"#.to_owned()),
        (
            "weather",
            r#"{"location":"Den Haag","units":"celsius","days":3}"#.to_owned(),
        ),
        ("order", order_text(23, false)),
    ]
}
