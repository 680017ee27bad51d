//! The layers of `docs/architecture.md`, checked on the parsed source of both crates.
//!
//! Each path that a file names is followed through re-exports to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// Each may use those before it, and the helpers, which are in none of them.
const LAYERS: &[&str] = &[
    "schema",
    "arguments",
    "session",
    "tool",
    "skill",
    "catalog",
    "call",
    "agent",
    "hosts",
    "chat",
    "__private",
    "builtin",
    "cli",
    "testing",
];
const HOSTS: &[&str] = &["mcp", "providers", "skill_files", "swaig"];

/// A path from the crate's root.
type Name = Vec<String>;

/// One file.
#[derive(Default)]
struct Module {
    text: String,
    /// What each name that a `use` brings in stands for, as written.
    imports: BTreeMap<String, Name>,
    globs: Vec<Name>,
    /// Every path outside comments, as written.
    paths: Vec<Name>,
    /// Whether it holds more than `mod` and `use`.
    has_code: bool,
}

impl Module {
    fn import(&mut self, mut path: Name, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(path.clone(), tree));
            }
            UseTree::Glob(_) => {
                self.paths.push(path.clone());
                return self.globs.push(path);
            }
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        let name = if name == "self" {
            path.last().unwrap().clone()
        } else {
            name.to_string()
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.paths.push(path.clone());
        self.imports.entry(name).or_insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(item) => self.import(Vec::new(), &item.tree),
            Item::Mod(_) | Item::ExternCrate(_) => {}
            _ => {
                self.has_code = true;
                visit::visit_item(self, item);
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(
            path.segments
                .iter()
                .map(|step| step.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(name: &str) -> Self {
        let mut all = Self(BTreeMap::new());
        all.add(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("..")
                .join(name)
                .join("src"),
            Vec::new(),
        );
        all
    }

    fn add(&mut self, folder: &Path, parent: Name) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let mut name = parent.clone();
            match path.file_stem().unwrap().to_str().unwrap() {
                "mod" | "lib" => {}
                "glue" => name.push("__private".into()),
                stem => name.push(stem.into()),
            }
            if path.is_dir() {
                self.add(&path, name);
            } else {
                self.add_file(name, std::fs::read_to_string(path).unwrap());
            }
        }
    }

    fn add_file(&mut self, name: Name, text: String) {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&text).unwrap());
        self.0.insert(name, Module { text, ..module });
    }

    /// The file that defines what `path` names in the file `at`, unless that is another crate's.
    fn resolve(&self, at: &Name, path: &[String]) -> Option<Name> {
        let (first, rest) = path.split_first()?;
        match first.as_str() {
            "crate" | "skillbase" => self.descend(Vec::new(), rest),
            "self" => self.descend(at.clone(), rest),
            "super" if rest.first().is_some_and(|next| next == "super") => {
                self.resolve(&at[..at.len() - 1].to_vec(), rest)
            }
            "super" => self.descend(at[..at.len() - 1].to_vec(), rest),
            // A lone name is a variable, even where a module is called the same.
            _ if !rest.is_empty() && self.0.contains_key(&[at, &path[..1]].concat()) => {
                self.descend(at.clone(), path)
            }
            _ => {
                let imported = self.0[at]
                    .imports
                    .get(first)
                    .filter(|imported| imported[0] != *first)?;
                self.resolve(at, &[imported, rest].concat())
            }
        }
    }

    fn descend(&self, at: Name, path: &[String]) -> Option<Name> {
        let Some((first, rest)) = path.split_first() else {
            return Some(at);
        };
        let child = [&at, &path[..1]].concat();
        if self.0.contains_key(&child) {
            return self.descend(child, rest);
        }
        match self.0[&at].imports.get(first) {
            Some(imported) if imported[0] != *first => {
                self.resolve(&at, &[imported, rest].concat())
            }
            _ => Some(at),
        }
    }

    /// For each file with code, the other files with code that it uses.
    fn uses(&self) -> BTreeMap<&Name, BTreeSet<Name>> {
        let with_code = self.0.iter().filter(|(_, module)| module.has_code);
        let used = with_code.map(|(name, module)| {
            let used = module
                .paths
                .iter()
                .filter_map(|path| self.resolve(name, path));
            (
                name,
                used.filter(|other| other != name && self.0[other].has_code)
                    .collect(),
            )
        });
        used.collect()
    }

    /// The files that are in a circle of imports, or between two.
    fn circles(&self) -> Vec<String> {
        let mut left = self.uses();
        loop {
            let before = left.clone();
            let is_used = |name: &Name| before.values().any(|used| used.contains(name));
            left.retain(|name, used| {
                is_used(name) && used.iter().any(|other| before.contains_key(other))
            });
            if left.len() == before.len() {
                return left.keys().map(|name| name.join("::")).collect();
            }
        }
    }
}

fn layer(name: &Name) -> Option<usize> {
    LAYERS
        .iter()
        .position(|layer| name.first().is_some_and(|first| first == layer))
}

#[test]
fn a_circle_is_seen_through_re_exports_and_inline_paths() {
    let mut made = Crate(BTreeMap::new());
    let files = [
        ("", "pub use self::a::A; pub use self::b::B;"),
        ("a", "use super::B; pub struct A(B);"),
        ("b", "pub struct B; fn make() -> crate::A { loop {} }"),
        ("c", "use crate::a::A; pub struct C(A);"),
    ];
    for (name, text) in files {
        made.add_file(
            name.split_whitespace().map(Into::into).collect(),
            text.into(),
        );
    }
    assert_eq!(made.circles(), ["a", "b"]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for name in ["skillbase", "skillbase-macros"] {
        assert_eq!(Crate::read(name).circles(), [""; 0], "in {name}");
    }
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let library = Crate::read("skillbase");
    let uses = library.uses();
    assert!(
        uses.values().flatten().count() > 500,
        "few paths were followed"
    );
    for (name, used) in uses {
        for other in used {
            assert!(layer(&other) <= layer(name), "{name:?} uses {other:?}");
        }
    }
}

#[test]
fn no_host_uses_another() {
    let host = |name: &Name| {
        name.get(1)
            .filter(|host| name[0] == "hosts" && HOSTS.contains(&host.as_str()))
            .cloned()
    };
    let library = Crate::read("skillbase");
    for (name, used) in library
        .uses()
        .into_iter()
        .filter(|(name, _)| layer(name) == layer(&vec!["hosts".into()]))
    {
        for other in used {
            assert!(
                host(&other).is_none() || host(&other) == host(name),
                "{name:?} uses {other:?}"
            );
        }
    }
}

#[test]
fn the_core_names_no_host() {
    let hosts = layer(&vec!["hosts".into()]);
    let library = Crate::read("skillbase");
    for (name, module) in library
        .0
        .iter()
        .filter(|(name, _)| !name.is_empty() && **name != ["manual"] && layer(name) < hosts)
    {
        let text = module.text.to_lowercase();
        for host in [
            "mcp",
            "swaig",
            "signalwire",
            "openai",
            "anthropic",
            "gemini",
        ] {
            assert!(!text.contains(host), "{name:?} names {host}");
        }
    }
}

/// They name the library as any other crate would, and only what its root exports.
#[test]
fn built_in_skills_use_only_the_public_api() {
    let library = Crate::read("skillbase");
    for (name, module) in library
        .0
        .iter()
        .filter(|(name, _)| name.starts_with(&["builtin".into()]))
    {
        for path in &module.paths {
            let is_private = path[0] == "crate"
                || (path[0] == "skillbase" && layer(&path[1..].to_vec()).is_some());
            assert!(!is_private, "{name:?} uses {path:?}");
        }
    }
}
