//! A client's file, which is edited in place so that all else in it stays as its user wrote it.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, Table, TableLike};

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

    /// Waits for other installs into the same folder, until what this gives is dropped. Where a folder cannot be locked,
    /// [`save`](Self::save) still notices their changes.
    pub(super) fn lock(path: &Path) -> Option<File> {
        let folder = path.parent()?;
        std::fs::create_dir_all(folder).ok()?;
        File::open(folder)
            .ok()
            .filter(|folder| folder.lock().is_ok())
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
                set_json(&server, keys);
            }
            Tree::Toml(root) => {
                let mut servers = Table::new();
                servers.set_implicit(true);
                let servers = root.entry(self.list).or_insert(servers.into());
                if !servers.get(name).is_some_and(Item::is_table_like) {
                    servers[name] = if servers.is_table() {
                        toml_edit::table()
                    } else {
                        toml_edit::value(toml_edit::InlineTable::new())
                    };
                }
                if let Some(server) = servers[name].as_table_like_mut() {
                    set_toml(server, keys);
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
                let before = root.to_string();
                if let Some(servers) = root.get_mut(self.list).and_then(Item::as_table_like_mut) {
                    servers.remove(name);
                }
                // The comments above a key or a table go with it, though they may be about something else.
                let (after, mut trailing) = (
                    root.to_string(),
                    root.trailing().as_str().unwrap_or_default().to_owned(),
                );
                for comment in before
                    .lines()
                    .filter(|line| line.trim_start().starts_with('#') && !after.contains(line))
                {
                    trailing.extend([comment, "\n"]);
                }
                root.set_trailing(trailing);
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
            self.path
                .canonicalize()
                .map_err(|_| io::Error::other("it is a link to a file that is not there"))?
        } else {
            self.path.clone()
        };
        let earlier = path.metadata().ok();
        if earlier
            .as_ref()
            .is_some_and(|file| file.permissions().readonly())
        {
            return Err(io::Error::other("it is read-only"));
        }
        let mut new = file_beside(&path, has_secret)?;
        new.write_all(self.text().as_bytes())?;
        if let Some(earlier) = earlier {
            // Under `sudo`, the file must stay its user's.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                _ = fchown(&new, Some(earlier.uid()), Some(earlier.gid()));
            }
            if !has_secret {
                new.as_file().set_permissions(earlier.permissions())?;
            }
        }
        new.as_file().sync_all()?;
        if std::fs::read(&path).unwrap_or_default() != self.original.as_bytes() {
            return Err(io::Error::other("another program has just changed it"));
        }
        new.persist(path).map(drop).map_err(io::Error::from)
    }
}

/// A file that is to take the place of `path`. It has the usual permissions unless it `is_private`.
pub(super) fn file_beside(path: &Path, is_private: bool) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if !is_private {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    builder
        .prefix(".new")
        .tempfile_in(path.parent().unwrap_or(Path::new(".")))
}

/// Changes only the values that differ, so that comments among them stay. An inner object loses its other keys.
fn set_json(object: &CstObject, keys: &Map<String, Value>) {
    for (key, value) in keys {
        match (
            object.get(key),
            object.object_value(key).zip(value.as_object()),
        ) {
            (_, Some((inner, keys))) => {
                let others = inner.properties().into_iter().filter(|one| {
                    one.decoded_name()
                        .is_some_and(|name| !keys.contains_key(&name))
                });
                others.for_each(|other| other.remove());
                set_json(&inner, keys);
            }
            (Some(known), _)
                if known
                    .value()
                    .and_then(|known| known.to_serde_value())
                    .as_ref()
                    == Some(value) => {}
            (Some(known), _) => known.set_value(as_json(value)),
            (None, _) if is_empty_object(value) => {}
            (None, _) => _ = object.append(key, as_json(value)),
        }
    }
}

/// As [`set_json`].
fn set_toml(table: &mut dyn TableLike, keys: &Map<String, Value>) {
    for (key, value) in keys {
        let Some(known) = table.get_mut(key) else {
            if !is_empty_object(value) {
                table.insert(key, as_toml(value).into());
            }
            continue;
        };
        if let Some((inner, keys)) = known.as_table_like_mut().zip(value.as_object()) {
            let others: Vec<String> = inner
                .iter()
                .map(|(name, _)| name.to_owned())
                .filter(|name| !keys.contains_key(name))
                .collect();
            others.iter().for_each(|other| _ = inner.remove(other));
            set_toml(inner, keys);
        } else {
            let mut new = as_toml(value);
            *new.decor_mut() = known
                .as_value()
                .map(|known| known.decor().clone())
                .unwrap_or_default();
            *known = new.into();
        }
    }
}

fn is_empty_object(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty)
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
