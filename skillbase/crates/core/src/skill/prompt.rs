//! A system prompt as plain text and titled sections.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

/// A titled part of a prompt.
///
/// ```
/// use skillbase::Section;
///
/// let section = Section::new("Forecasts").body("Look the place up first.").bullets(["Name the place back."]);
/// assert_eq!(section.to_string(), "## Forecasts\n\nLook the place up first.\n\n- Name the place back.");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Section {
    /// The heading.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The text under the heading.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// The list after the text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bullets: Vec<String>,
    /// Whether the list is numbered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub numbered_bullets: bool,
    /// The sections within.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subsections: Vec<Section>,
}

impl Section {
    /// A section with only a title so far.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    /// Sets the text.
    #[must_use]
    pub fn body(mut self, body: impl Into<String>) -> Self {
        self.body = body.into();
        self
    }

    /// Adds to the list.
    #[must_use]
    pub fn bullets(mut self, bullets: impl IntoIterator<Item: Into<String>>) -> Self {
        self.bullets.extend(bullets.into_iter().map(Into::into));
        self
    }

    /// Numbers the list.
    #[must_use]
    pub fn numbered(mut self) -> Self {
        self.numbered_bullets = true;
        self
    }

    /// Adds a section within this one.
    #[must_use]
    pub fn subsection(mut self, section: Section) -> Self {
        self.subsections.push(section);
        self
    }

    fn collect_blocks(&self, level: usize, blocks: &mut Vec<String>) {
        let heading = (!self.title.is_empty())
            .then(|| format!("{} {}", "#".repeat(level.min(6)), self.title));
        let mut list = String::new();
        for (index, bullet) in self.bullets.iter().enumerate() {
            let mark = if self.numbered_bullets {
                format!("{}. ", index + 1)
            } else {
                "- ".to_owned()
            };
            _ = writeln!(
                list,
                "{mark}{}",
                bullet.replace('\n', &format!("\n{:1$}", "", mark.len()))
            );
        }
        let own = heading
            .into_iter()
            .chain([self.body.trim().to_owned(), list.trim_end().to_owned()]);
        blocks.extend(own.filter(|block| !block.is_empty()));
        self.subsections
            .iter()
            .for_each(|section| section.collect_blocks(level + 1, blocks));
    }
}

/// Markdown.
impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut blocks = Vec::new();
        self.collect_blocks(2, &mut blocks);
        f.write_str(&blocks.join("\n\n"))
    }
}

/// An agent's whole prompt: its plain text, then its own sections and its skills'. It displays as Markdown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The plain text, which may be empty.
    pub text: String,
    /// The sections, in order.
    pub sections: Vec<Section>,
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.text.trim().to_owned()]
            .into_iter()
            .chain(self.sections.iter().map(Section::to_string));
        f.write_str(
            &parts
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("\n\n"),
        )
    }
}
