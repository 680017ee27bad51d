//! Reads text files as people really save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The bytes of a file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!(
            "it is over the limit of {} KiB",
            limit >> 10
        )));
    }
    Ok(bytes)
}

/// The text of a file, with `\n` for each line's end.
pub(crate) struct Decoded {
    pub(crate) text: String,
    #[cfg_attr(not(feature = "skill-files"), expect(dead_code))]
    pub(crate) was_utf16: bool,
}

/// Decodes UTF-8, or UTF-16 with its mark as PowerShell writes it. The error is a line number.
pub(crate) fn decode(bytes: &[u8]) -> Result<Decoded, usize> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
        Some(bad) => Err(1 + text[..bad].matches('\n').count()),
        None => Ok(Decoded {
            text,
            was_utf16: encoding != encoding_rs::UTF_8,
        }),
    }
}

/// The text of a file, or a message that names the file, the cause and the fix.
#[cfg(feature = "cli")]
pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String, String> {
    let name = path.display();
    let bytes = read(path, limit).map_err(|error| format!("{name}: cannot be read: {error}"))?;
    match decode(&bytes) {
        Ok(decoded) => Ok(decoded.text),
        Err(line) => Err(format!(
            "{name}:{line}: this is not UTF-8 text; save the file as UTF-8"
        )),
    }
}
