//! Argument types of every awkward kind, each as the whole arguments of a tool.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroI32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::{Parameter, Reply, Tool};

macro_rules! arguments {
    ($($item:item)*) => {$(#[derive(Serialize, Deserialize, JsonSchema)] $item)*};
}

arguments! {
    #[serde(rename_all = "lowercase")]
    pub enum Unit {
        /// Freezes at 0.
        Celsius,
        /// Freezes at 273.
        Kelvin,
    }

    pub struct Empty {}

    pub struct Scalars {
        text: String,
        path: std::path::PathBuf,
        flag: bool,
        signed: i64,
        #[schemars(range(min = 1, max = 99))]
        small: u8,
        unsigned: u64,
        float: f64,
        letter: char,
        #[schemars(length(min = 2, max = 4), regex(pattern = "^[a-z]+$"))]
        code: Option<String>,
        #[serde(default = "ten")]
        limit: u16,
        nonzero: Option<NonZeroI32>,
        unit: Option<Unit>,
    }

    pub struct Item {
        sku: String,
        #[schemars(range(min = 1, max = 9))]
        quantity: u16,
        note: Option<String>,
    }

    pub struct Nested {
        #[schemars(length(min = 1, max = 3))]
        items: Vec<Item>,
        gaps: Vec<Option<i8>>,
        best: Option<Item>,
    }

    #[serde(tag = "kind", rename_all = "lowercase")]
    pub enum Shape {
        Circle { radius: u8 },
        Box { width: u8, depth: Option<u8> },
        Dot,
    }

    pub enum Command {
        Stop,
        Wait(u8),
        Move { by: i8 },
    }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent {
        Count(u8),
        Names(Vec<String>),
    }

    #[serde(untagged)]
    pub enum Loose {
        Count(u8),
        Names(Vec<String>),
    }

    pub struct Tagged {
        shape: Shape,
        commands: Vec<Command>,
        adjacent: Option<Adjacent>,
        loose: Option<Loose>,
    }

    pub struct Flattened {
        id: u8,
        #[serde(flatten)]
        item: Item,
    }

    pub struct FlattenedEnum {
        id: u8,
        #[serde(flatten)]
        shape: Shape,
    }

    pub struct HoldsFlattened {
        inner: FlattenedEnum,
    }

    pub struct Sequences {
        set: BTreeSet<u8>,
        triple: [u8; 3],
        pair: (u8, u8),
        mixed: (u8, String),
    }

    pub struct Maps {
        scores: BTreeMap<String, u8>,
        by_number: Option<BTreeMap<u8, bool>>,
    }

    pub struct Anything {
        value: Value,
    }

    pub struct Tree {
        label: u8,
        #[serde(default)]
        children: Vec<Tree>,
    }

    #[serde(tag = "op")]
    pub enum Formula {
        Number { value: i8 },
        Not { of: Box<Formula> },
    }

    pub struct Recursive {
        tree: Tree,
        formula: Option<Formula>,
    }

    pub struct Keywords {
        title: String,
        format: u8,
        properties: Item,
        #[serde(rename = "type")]
        kind: Option<bool>,
        default: Option<u8>,
    }

    pub struct Formats {
        #[schemars(url)]
        url: String,
        #[schemars(extend("format" = "date-time"))]
        moment: String,
        #[schemars(extend("format" = "uuid"))]
        id: String,
    }
}

fn ten() -> u16 {
    10
}

pub fn corpus() -> Vec<Tool> {
    vec![
        echo::<Empty>("empty"),
        echo::<Scalars>("scalars"),
        echo::<Nested>("nested"),
        echo::<Tagged>("tagged"),
        echo::<Flattened>("flattened"),
        echo::<FlattenedEnum>("flattened_enum"),
        echo::<HoldsFlattened>("holds_flattened"),
        echo::<Sequences>("sequences"),
        echo::<Maps>("maps"),
        echo::<Anything>("anything"),
        echo::<Recursive>("recursive"),
        echo::<Keywords>("keywords"),
        echo::<Formats>("formats"),
    ]
}

/// A tool that returns the arguments that it decoded.
pub fn echo<A: Parameter + Serialize + Send + 'static>(name: &str) -> Tool {
    Tool::new(name, "Repeats its arguments.", |arguments: A| async move {
        Reply::json(&arguments)
    })
}
