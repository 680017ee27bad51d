//! Searches a folder of documents, with an index in memory.

mod css;
mod folder;
mod hidden;
mod html;
mod index;
mod passages;

use std::path::PathBuf;

use serde::Deserialize;
use skillbase::prelude::*;
use skillbase::{Param, Run, Tool};

use self::folder::Folder;
use self::index::Index;
use self::passages::Passage;

const MAX_COUNT: u8 = 20;

#[derive(Config)]
struct Settings {
    /// The folder of documents. It is read once, when the skill is added.
    source_dir: PathBuf,
    /// The endings of the files to read. `md` and `html` stand for `markdown` and `htm` too, and any other is read as text.
    #[config(default = vec!["md".to_owned(), "txt".to_owned(), "html".to_owned()], min_len = 1)]
    file_types: Vec<String>,
    /// Patterns of the files and folders to leave out, such as `drafts` or `**/*.old.md`.
    #[config(default)]
    exclude_patterns: Vec<String>,
    /// What the model is told of the tool. Say what the documents are about.
    #[config(default = "Searches the knowledge base, and gives the passages that match best.")]
    description: String,
    /// How many passages to give for calls that name no count.
    #[config(default = 5, min = 1, max = 20)]
    count: u8,
    /// The most characters of passages in one result.
    #[config(default = 32768, min = 100)]
    max_content_length: usize,
    /// What the model is told when nothing matches. `{query}` stands for the query.
    #[config(default = "Nothing was found for \"{query}\". Try other words.")]
    no_results_message: String,
    /// Goes before each result.
    response_prefix: Option<String>,
    /// Goes after each result.
    response_postfix: Option<String>,
    /// Words that speech recognition should expect.
    #[config(default)]
    hints: Vec<String>,
}

#[derive(Deserialize)]
struct Search {
    query: String,
    count: Option<u8>,
}

struct Knowledge {
    settings: Settings,
    index: Index,
}

/// Searches a folder of Markdown, text and HTML.
///
/// Answer from the passages that a search gives, and say so if they do not have the answer. The search matches words, so
/// if it finds nothing, try the words that a document would use.
#[skill(name = "knowledge", multiple)]
impl Knowledge {
    #[setup]
    async fn new(settings: Settings) -> Result<Self, String> {
        let folder = Folder::new(
            &settings.source_dir,
            &settings.file_types,
            &settings.exclude_patterns,
        )?;
        let indexing = tokio::task::spawn_blocking(move || {
            folder
                .read()
                .map(|(passages, skipped)| (Index::new(passages), skipped))
        });
        let (index, skipped) = indexing.await.map_err(|error| error.to_string())??;
        for file in skipped {
            tracing::warn!("a document was skipped: {file}");
        }
        Ok(Self { settings, index })
    }

    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let params = [
            Param::new::<String>("query")
                .description("The words to search for.")
                .min_len(1)
                .max_len(1000),
            Param::new::<Option<u8>>("count")
                .description("How many passages to give.")
                .min(1)
                .max(MAX_COUNT),
        ];
        let tool = Tool::declared(
            "search_knowledge",
            &self.settings.description,
            params,
            |call| {
                let search = call.arguments()?;
                Ok(Run::new(async move {
                    Ok(Reply::llm_output(call.skill::<Self>()?.search(search)))
                }))
            },
        );
        registrar
            .tool(tool.read_only().idempotent())
            .hints(&self.settings.hints);
    }

    fn search(&self, Search { query, count }: Search) -> String {
        let settings = &self.settings;
        let found = self
            .index
            .search(&query, count.unwrap_or(settings.count).into());
        let body = if found.is_empty() {
            settings.no_results_message.replace("{query}", &query)
        } else {
            listed(&found, settings.max_content_length)
        };
        let parts = [
            settings.response_prefix.as_deref(),
            Some(&body),
            settings.response_postfix.as_deref(),
        ];
        Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join("\n\n")
    }
}

/// The passages under their ranks and places, as many as there is room for. The last may be cut.
fn listed(passages: &[&Passage], mut room: usize) -> String {
    let mut entries = Vec::new();
    for (
        rank,
        Passage {
            file,
            heading,
            text,
        },
    ) in (1..).zip(passages)
    {
        let place = if heading.is_empty() {
            file.to_string()
        } else {
            format!("{file}, under \"{heading}\"")
        };
        let shown: String = text.chars().take(room).collect();
        let cut = if shown.len() < text.len() { "…" } else { "" };
        room -= shown.chars().count();
        entries.push(format!("[{rank}] {place}\n{shown}{cut}"));
        if room == 0 {
            break;
        }
    }
    entries.join("\n\n")
}
