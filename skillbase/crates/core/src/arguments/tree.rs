//! Reads JSON into a [`Value`], noticing what `Value` would let pass: repeated keys and deep nesting.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Number, Value};

use super::buffered::MARK;
use super::{Fault, Faults, Path};

pub(super) const TOO_DEEP: &str = "nested too deep";

/// Any crate in a build can switch on serde_json's `arbitrary_precision`, which hands floats over as maps.
static NUMBER_KEY: LazyLock<Option<&str>> = LazyLock::new(|| {
    let keeps_digits = "1.10"
        .parse::<Number>()
        .is_ok_and(|number| number.to_string() == "1.10");
    keeps_digits.then_some("$serde_json::private::Number")
});

/// Parses `text`, found at `path`, and gives with it a fault for each repeated key.
pub(super) fn parse(
    text: &str,
    path: Path<'_>,
    levels: usize,
) -> serde_json::Result<(Value, Faults)> {
    let repeats = RefCell::default();
    let tree = Tree {
        path,
        levels,
        repeats: Some(&repeats),
    };
    Ok((tree.read(text)?, repeats.into_inner()))
}

/// Parses `text`, and fails on a repeated key.
pub(super) fn parse_strictly(text: &str, levels: usize) -> serde_json::Result<Value> {
    Tree::strict(levels).read(text)
}

#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    path: Path<'a>,
    /// How many more levels may be opened.
    levels: usize,
    /// Where repeated keys are noted. Without it, the first one is an error.
    repeats: Option<&'a RefCell<Faults>>,
}

impl Tree<'_> {
    pub(super) fn strict(levels: usize) -> Self {
        Self {
            path: Path::Root,
            levels,
            repeats: None,
        }
    }

    fn read(self, text: &str) -> serde_json::Result<Value> {
        let mut json = serde_json::Deserializer::from_str(text);
        let value = self.deserialize(&mut json)?;
        json.end().map(|()| value)
    }

    fn levels_inside<E: de::Error>(&self) -> Result<usize, E> {
        self.levels
            .checked_sub(1)
            .ok_or_else(|| E::custom(TOO_DEEP))
    }
}

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let levels = self.levels_inside()?;
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(Tree {
            path: Path::Index(&self.path, items.len()),
            levels,
            ..self
        })? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let levels = self.levels_inside()?;
        let mut object = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            if *NUMBER_KEY == Some(&key) {
                return map
                    .next_value::<String>()?
                    .parse()
                    .map(Value::Number)
                    .map_err(de::Error::custom);
            }
            // A `Value` that is decoded from this one would be replaced by what such a key holds.
            if key.starts_with("$serde_json::private") || key.starts_with(MARK) {
                let faults = self
                    .repeats
                    .ok_or_else(|| de::Error::custom("a key is reserved"))?;
                faults.borrow_mut().add(|| {
                    Fault::new(
                        Path::Key(&self.path, &key),
                        "this key is reserved; use another",
                    )
                });
            }
            let value = map.next_value_seed(Tree {
                path: Path::Key(&self.path, &key),
                levels,
                ..self
            })?;
            match (object.entry(key), self.repeats) {
                (Entry::Vacant(entry), _) => _ = entry.insert(value),
                (Entry::Occupied(entry), Some(repeats)) => repeats.borrow_mut().add(|| {
                    Fault::new(
                        Path::Key(&self.path, entry.key()),
                        "the key is repeated; give it once",
                    )
                }),
                (Entry::Occupied(_), None) => return Err(de::Error::custom("a key is repeated")),
            }
        }
        Ok(object.into())
    }
}
