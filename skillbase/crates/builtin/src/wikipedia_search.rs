use serde::Deserialize;
use skillbase::prelude::*;

use super::fetch::{Service, brief};

const SUMMARY_CHARS: usize = 700;

#[derive(Config)]
struct Wikipedia {
    /// The edition for calls that name none.
    #[config(default = "en", pattern = "^[a-z]{2,12}(-[a-z]{1,12})*$")]
    language: String,
    /// How many articles to give.
    #[config(default = 1, min = 1, max = 5)]
    num_results: u8,
    /// What the model is told when there is none. `{query}` stands for the query.
    #[config(default = "Wikipedia has no article on \"{query}\". Try other words.")]
    no_results_message: String,
    /// Where the wiki is. `{language}` stands for the edition.
    #[config(default = "https://{language}.wikipedia.org", pattern = "^https?://")]
    base_url: String,
    /// The `User-Agent` to send. Wikimedia asks that it name your agent and say how to reach you.
    #[config(pattern = "^[ -~]+$")]
    user_agent: Option<String>,
    /// How many seconds a request may take.
    #[config(default = 10, min = 0.1, max = 60)]
    timeout: f64,
}

/// The API reports its own errors with a 200, and leaves `query` out when nothing matches.
#[derive(Deserialize)]
struct Answer {
    error: Option<serde_json::Value>,
    query: Option<Found>,
}

#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    pages: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    title: String,
    /// The page's rank. Pages do not come in that order.
    #[serde(default)]
    index: u32,
    #[serde(default)]
    extract: String,
}

/// Looks facts up in Wikipedia.
#[skill(name = "wikipedia_search")]
impl Wikipedia {
    /// The opening of the articles that best match a query.
    #[tool(read_only, open_world)]
    async fn search_wiki(
        &self,
        /// The topic.
        #[param(min_len = 1, max_len = 300)]
        query: &str,
        /// The edition, such as fr or de.
        #[param(max_len = 20, pattern = "^[a-z]{2,12}(-[a-z]{1,12})*$")]
        language: Option<&str>,
    ) -> Result<String, ToolError> {
        let base_url = self
            .base_url
            .replace("{language}", edition(language.unwrap_or(&self.language)));
        let (service, count) = (
            Service::new("Wikipedia", self.timeout),
            self.num_results.to_string(),
        );
        let search = [
            ("action", "query"),
            ("format", "json"),
            ("formatversion", "2"),
            ("generator", "search"),
            ("gsrsearch", query),
            ("gsrlimit", &count),
        ];
        let extracts = [
            ("prop", "extracts"),
            ("exintro", "1"),
            ("explaintext", "1"),
            ("exlimit", "max"),
            ("redirects", "1"),
        ];
        let mut request = service
            .get(&base_url, "/w/api.php", &search)?
            .query(&extracts);
        if let Some(user_agent) = &self.user_agent {
            request = request.header("User-Agent", user_agent);
        }
        let answer: Answer = service.json(request).await?;
        if let Some(error) = answer.error {
            let told = match error["code"].as_str().unwrap_or_default() {
                "ratelimited" => service.for_now("has had too many requests"),
                "cirrussearch-too-busy-error" | "cirrussearch-backend-error" | "maxlag" => {
                    service.for_now("is too busy")
                }
                code if code.starts_with("internal_api_error") => {
                    service.for_now("is out of order")
                }
                _ => ToolError::new("Wikipedia could not make that search. Try other words."),
            };
            return Err(told.with_detail(error));
        }
        let mut pages = answer.query.map(|found| found.pages).unwrap_or_default();
        pages.sort_by_key(|page| page.index);
        let articles: Vec<String> = pages
            .iter()
            .take(self.num_results.into())
            .map(|page| {
                format!(
                    "{}: {}",
                    brief(&page.title, 200),
                    brief(&page.extract, SUMMARY_CHARS)
                )
            })
            .collect();
        Ok(if articles.is_empty() {
            self.no_results_message.replace("{query}", query)
        } else {
            articles.join("\n\n")
        })
    }
}

/// The edition for a language tag, where the two differ. Wikipedia would answer with a redirect, or not at all.
fn edition(tag: &str) -> &str {
    let language = match tag.split_once('-') {
        // An edition such as `zh-yue` has no region or script in its name.
        Some((language, rest)) if rest.len() == 2 || rest.starts_with("han") => language,
        _ => tag,
    };
    match language {
        "nb" => "no",
        "jp" => "ja",
        "cz" => "cs",
        "dk" => "da",
        "yue" => "zh-yue",
        other => other,
    }
}
