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

/// Whether `bytes` start as UTF-16 does, which PowerShell writes.
pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// Decodes UTF-8 or marked UTF-16, without the mark and with `\n` for each line's end. The error is a line number.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, usize> {
    let line_of = |valid: &str| 1 + valid.matches('\n').count();
    let text = if is_utf16(bytes) {
        let unit = if bytes[0] == 0xff {
            u16::from_le_bytes
        } else {
            u16::from_be_bytes
        };
        let mut text = String::new();
        for character in
            char::decode_utf16(bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])))
        {
            text.push(character.map_err(|_| line_of(&text))?);
        }
        text
    } else {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // UTF-16 without its mark is valid UTF-8, with a zero for every other byte.
        let valid = valid.split('\0').next().unwrap_or_default();
        (valid.len() == bytes.len())
            .then(|| valid.to_owned())
            .ok_or_else(|| line_of(valid))?
    };
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// The text of a file, or a message that names the file, the cause and the fix.
#[cfg(feature = "cli")]
pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String, String> {
    let bytes = read(path, limit)
        .map_err(|error| format!("{}: cannot be read: {error}", path.display()))?;
    decode(&bytes).map_err(|line| {
        format!(
            "{}:{line}: this is not UTF-8 text; save the file as UTF-8",
            path.display()
        )
    })
}
