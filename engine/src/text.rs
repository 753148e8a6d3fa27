//! Bytes to text. Everything past this module sees LF line endings, no BOM and a final newline.

use std::{fs, io::Read, path::Path};

use crate::skip::Skip;

/// Some 50,000 lines. Larger files are usually amalgamations or data, and a syntax tree takes
/// many times a file's size.
pub const MAX_FILE_BYTES: usize = 2 << 20;

/// Decodes UTF-8, or UTF-16 with a BOM. Other bytes become U+FFFD, so lines keep their numbers.
pub fn decode(bytes: &[u8]) -> Result<String, Skip> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Skip::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(Skip::Binary);
    }
    Ok(normalise(&text))
}

pub fn normalise(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    let mut text = if has_returns { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Each line with its newline, as `split_inclusive` gives them but several times quicker.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1).chain([text.len()]);
    ends.scan(0, |start, end| (*start < end).then(|| &text[std::mem::replace(start, end)..end]))
}

/// Reads and decodes a regular file.
pub fn read(path: &Path) -> Result<String, Skip> {
    let unreadable = |error: std::io::Error| Skip::Unreadable(error.to_string());
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Skip::Unreadable("not a regular file".into()));
    }
    let limit = MAX_FILE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
    fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(unreadable)?;
    decode(&bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "x = 1\ny = 'é'\n";
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{}", clean.trim_end())];
        for bytes in saved.iter().map(String::as_bytes).chain([utf16.as_slice()]) {
            assert_eq!(decode(bytes).as_deref(), Ok(clean));
        }
    }

    #[test]
    fn binary_and_oversized_files_are_refused() {
        assert_eq!(decode(b"x = \0\0"), Err(Skip::Binary));
        assert_eq!(decode(&vec![b'x'; MAX_FILE_BYTES + 1]), Err(Skip::TooLarge));
    }
}
