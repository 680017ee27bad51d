//! Finds the documents of a folder and reads them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use glob::Pattern;
use walkdir::{DirEntry, WalkDir};

use super::passages::{Document, Passage};
use super::{hidden, html};

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;
/// The most files and folders, of any kind, that are looked at.
const MAX_ENTRIES: usize = 200_000;
/// Types that SignalWire's skill reads, and that are not text.
const BINARY_TYPES: [&str; 4] = ["pdf", "docx", "xlsx", "pptx"];

pub(super) struct Folder {
    root: PathBuf,
    file_types: Vec<String>,
    excluded: Vec<Pattern>,
}

impl Folder {
    pub(super) fn new(
        root: &Path,
        file_types: &[String],
        exclude_patterns: &[String],
    ) -> Result<Self, String> {
        if !root.is_dir() {
            return Err(format!(
                "`source_dir` is {}, which is not a folder; name the folder of the documents",
                root.display()
            ));
        }
        let pattern = |written: &String| {
            Pattern::new(written.trim_start_matches("./").trim_matches('/')).map_err(|error| {
                format!("`{written}` in `exclude_patterns` is not a pattern: {error}")
            })
        };
        Ok(Self {
            root: root.into(),
            file_types: file_types
                .iter()
                .map(|ending| file_type(ending.trim_start_matches(['*', '.'])))
                .collect(),
            excluded: exclude_patterns
                .iter()
                .map(pattern)
                .collect::<Result<_, _>>()?,
        })
    }

    /// All the passages, and each file that was skipped with the reason.
    pub(super) fn read(&self) -> Result<(Vec<Passage>, Vec<String>), String> {
        let (mut passages, mut skipped, mut bytes) = (Vec::new(), Vec::new(), 0);
        let root = self.root.display();
        let walk = WalkDir::new(&self.root)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name();
        for (count, entry) in walk
            .into_iter()
            .filter_entry(|entry| self.is_wanted(entry))
            .enumerate()
        {
            match entry
                .map_err(|error| error.to_string())
                .and_then(|entry| self.document(&entry))
            {
                Ok(more) => {
                    bytes += more
                        .iter()
                        .map(|passage| passage.text.len() + passage.heading.len())
                        .sum::<usize>();
                    passages.extend(more);
                }
                Err(reason) => skipped.push(reason),
            }
            if count >= MAX_ENTRIES || bytes > MAX_TOTAL_BYTES {
                return Err(format!(
                    "{root} has over {MAX_ENTRIES} files or {} MiB of text; name a smaller folder, or set `exclude_patterns`",
                    MAX_TOTAL_BYTES >> 20
                ));
            }
        }
        if passages.is_empty() {
            let reasons: String = skipped
                .iter()
                .take(5)
                .map(|reason| format!("; {reason}"))
                .collect();
            return Err(format!(
                "{root} has no text in files that end in {}{reasons}",
                self.file_types.join(", ")
            ));
        }
        Ok((passages, skipped))
    }

    /// Hidden files are those of version control and editors, and not the documents.
    fn is_wanted(&self, entry: &DirEntry) -> bool {
        let (name, path) = (entry.file_name().to_string_lossy(), self.relative(entry));
        !name.starts_with('.')
            && !self
                .excluded
                .iter()
                .any(|pattern| pattern.matches(&name) || pattern.matches(&path))
    }

    fn relative(&self, entry: &DirEntry) -> String {
        let path = entry
            .path()
            .strip_prefix(&self.root)
            .unwrap_or(entry.path());
        Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/")
    }

    fn document(&self, entry: &DirEntry) -> Result<Vec<Passage>, String> {
        let kind = file_type(
            &entry
                .path()
                .extension()
                .unwrap_or_default()
                .to_string_lossy(),
        );
        if entry.file_type().is_dir() || !self.file_types.contains(&kind) {
            return Ok(Vec::new());
        }
        let text = text_of(entry, &kind)
            .map_err(|reason| format!("{}: {reason}", entry.path().display()))?;
        let mut document = Document::new(&self.relative(entry));
        match kind.as_str() {
            "md" => document.add_markdown(&hidden::out_of_markdown(&text)),
            "html" => html::add(&mut document, &hidden::out_of_html(&text)),
            _ => document.add_text(&text),
        }
        Ok(document.into_passages())
    }
}

fn file_type(ending: &str) -> String {
    match ending.to_lowercase().as_str() {
        "markdown" => "md".into(),
        "htm" => "html".into(),
        other => other.into(),
    }
}

fn text_of(entry: &DirEntry, kind: &str) -> Result<String, String> {
    if BINARY_TYPES.contains(&kind) {
        return Err(format!(
            "a {kind} file cannot be read; save it as Markdown, text or HTML"
        ));
    }
    // A pipe or a device might never end.
    if !entry.file_type().is_file() {
        return Err("it is not a regular file".into());
    }
    let mut bytes = Vec::new();
    let read = File::open(entry.path())
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_FILE_BYTES {
        return Err(format!("it is over {} MiB; split it", MAX_FILE_BYTES >> 20));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    // With no hint of the West, `£` would be taken for `Ł`.
    let guessed = detector.guess(Some(b"uk"), Utf8Detection::Allow);
    // Pages keep their old declaration when they are saved as UTF-8.
    let declared =
        html::declared_encoding(&bytes).filter(|_| kind == "html" && guessed != encoding_rs::UTF_8);
    let (text, ..) = declared.unwrap_or(guessed).decode(&bytes);
    if text.contains('\0') {
        return Err("it is not text; save it as UTF-8".into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
