//! A client's file, which is edited in place so that all else in it stays as its user wrote it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table};

use crate::file;

/// Claude Code keeps its history in the same file.
const MAX_BYTES: usize = 64 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) struct Document {
    path: PathBuf,
    original: String,
    /// The key under which it has the servers.
    list: &'static str,
    tree: Tree,
}

enum Tree {
    Json(CstRootNode, CstObject),
    Toml(DocumentMut),
}

impl Document {
    /// A file that is not there is empty. No error quotes the file, which may hold keys.
    pub(super) fn open(path: &Path, list: &'static str) -> Result<Self, String> {
        let bytes = match file::read(path, MAX_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| format!("it cannot be read: {error}"))?,
        };
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'));
        Self::parse(
            path,
            list,
            text.ok_or("it is not UTF-8 text, which the client needs too; save it as UTF-8")?,
        )
    }

    pub(super) fn parse(path: &Path, list: &'static str, original: String) -> Result<Self, String> {
        let text = original.trim_start_matches(BYTE_ORDER_MARK);
        let tree = if path.extension().is_some_and(|ending| ending == "toml") {
            let at_line = |error: toml_edit::TomlError| {
                let before = text.bytes().take(error.span().map_or(0, |span| span.start));
                format!(
                    "line {} is not valid TOML: {}",
                    1 + before.filter(|byte| *byte == b'\n').count(),
                    error.message()
                )
            };
            let root: DocumentMut = text.parse().map_err(at_line)?;
            if root
                .get(list)
                .is_some_and(|servers| !servers.is_table_like())
            {
                return Err(format!("its `{list}` is not a table"));
            }
            Tree::Toml(root)
        } else {
            // Comments and last commas are all that a client allows beyond JSON.
            let options = ParseOptions {
                allow_loose_object_property_names: false,
                allow_missing_commas: false,
                allow_single_quoted_strings: false,
                ..ParseOptions::default()
            };
            let root = CstRootNode::parse(text, &options)
                .map_err(|error| format!("it is not valid JSON: {error}"))?;
            let object = root
                .object_value_or_create()
                .ok_or("it is not a JSON object")?;
            if object.get(list).is_some() && object.object_value(list).is_none() {
                return Err(format!("its `{list}` is not an object"));
            }
            // A client reads the last of two, and an edit would go to the first.
            if let Some(key) = [Some(object.clone()), object.object_value(list)]
                .iter()
                .flatten()
                .find_map(repeated_key)
            {
                return Err(format!("it has the key `{key}` twice; keep one"));
            }
            Tree::Json(root, object)
        };
        Ok(Self {
            path: path.to_owned(),
            original,
            list,
            tree,
        })
    }

    pub(super) fn server(&self, name: &str) -> Option<Value> {
        match &self.tree {
            Tree::Json(_, object) => object
                .object_value(self.list)?
                .get(name)?
                .value()?
                .to_serde_value(),
            Tree::Toml(root) => {
                let table: toml::Table = root.to_string().parse().ok()?;
                serde_json::to_value(table.get(self.list)?.get(name)?).ok()
            }
        }
    }

    /// Sets these keys of a server, and leaves its others, such as a user's own time limit.
    pub(super) fn set_server(&mut self, name: &str, keys: &Map<String, Value>) {
        match &mut self.tree {
            Tree::Json(_, object) => {
                let server = object
                    .object_value_or_set(self.list)
                    .object_value_or_set(name);
                for (key, value) in keys {
                    match server.get(key) {
                        Some(known) => known.set_value(as_json(value)),
                        None => _ = server.append(key, as_json(value)),
                    }
                }
            }
            Tree::Toml(root) => {
                let mut servers = Table::new();
                servers.set_implicit(true);
                let servers = root.entry(self.list).or_insert(servers.into());
                if servers.get(name).is_none() {
                    servers[name] = if servers.is_table() {
                        toml_edit::table()
                    } else {
                        toml_edit::value(toml_edit::InlineTable::new())
                    };
                }
                for (key, value) in keys {
                    servers[name][key] = Item::Value(as_toml(value));
                }
            }
        }
    }

    pub(super) fn remove_server(&mut self, name: &str) {
        match &mut self.tree {
            Tree::Json(_, object) => {
                if let Some(server) = object
                    .object_value(self.list)
                    .and_then(|servers| servers.get(name))
                {
                    server.remove();
                }
            }
            Tree::Toml(root) => {
                let removed = root
                    .get_mut(self.list)
                    .and_then(Item::as_table_like_mut)
                    .and_then(|servers| servers.remove(name));
                // The comments above a table count as part of it, though they may be about what comes before.
                let above = removed
                    .as_ref()
                    .and_then(Item::as_table)
                    .and_then(|table| table.decor().prefix()?.as_str());
                if let Some(comments) = above.filter(|above| above.contains('#')) {
                    root.set_trailing(format!(
                        "{comments}{}",
                        root.trailing().as_str().unwrap_or_default()
                    ));
                }
            }
        }
    }

    /// Replaces those of VS Code's prompts whose IDs start with `prefix`.
    pub(super) fn set_inputs(&mut self, prefix: &str, inputs: &[Value]) {
        let Tree::Json(_, object) = &self.tree else {
            return;
        };
        for input in object
            .array_value("inputs")
            .map(|all| all.elements())
            .unwrap_or_default()
        {
            if input.to_serde_value().is_some_and(|input| {
                input["id"]
                    .as_str()
                    .is_some_and(|id| id.starts_with(prefix))
            }) {
                input.remove();
            }
        }
        for input in inputs {
            object.array_value_or_set("inputs").append(as_json(input));
        }
    }

    pub(super) fn text(&self) -> String {
        let text = match &self.tree {
            Tree::Json(root, _) => root.to_string(),
            Tree::Toml(root) if self.original.contains("\r\n") => {
                root.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
            }
            Tree::Toml(root) => root.to_string(),
        };
        let mark = self
            .original
            .starts_with(BYTE_ORDER_MARK)
            .then_some(BYTE_ORDER_MARK);
        mark.into_iter().chain(text.chars()).collect()
    }

    /// Replaces the file in one step. One that `has_secret` can be read by its owner alone.
    pub(super) fn save(&self, has_secret: bool) -> io::Result<()> {
        // People link these files to a folder of their settings, and the link must stay.
        let path = if self.path.is_symlink() {
            self.path.canonicalize()?
        } else {
            self.path.clone()
        };
        let permissions = path.metadata().ok().map(|known| known.permissions());
        if permissions
            .as_ref()
            .is_some_and(std::fs::Permissions::readonly)
        {
            return Err(io::Error::other("it is read-only"));
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(self.text().as_bytes())?;
        if let Some(permissions) = permissions.filter(|_| !has_secret) {
            new.as_file().set_permissions(permissions)?;
        }
        new.as_file().sync_all()?;
        new.persist(path).map(drop).map_err(io::Error::from)
    }
}

fn repeated_key(object: &CstObject) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    object
        .properties()
        .iter()
        .filter_map(|property| property.decoded_name())
        .find(|key| !seen.insert(key.clone()))
}

fn as_json(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(as_json).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.iter()
                .map(|(key, value)| (key.clone(), as_json(value)))
                .collect(),
        ),
    }
}

/// An entry has only texts, and lists and tables of them.
fn as_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(as_toml).collect(),
        Value::Object(keys) => keys
            .iter()
            .map(|(key, value)| (key.as_str(), as_toml(value)))
            .collect(),
        other => other.to_string().into(),
    }
}
