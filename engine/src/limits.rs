//! What is too much to parse. One pass over the bytes decides, so a refusal is quick and the same on every machine.
//! `docs/limits.md` sets each limit beside the most that public repositories hold.

use crate::{skip::Skip, text::MAX_FILE_BYTES};

/// Words and marks, wherever they stand. Judging a file takes up to some 700 bytes for each, and the largest tables in
/// public code have under 500,000.
pub const MAX_TOKENS: usize = 600_000;

/// Finding a column costs its line's length. The longest lines of data in public code are under 300 KB.
pub const MAX_LINE_BYTES: usize = 512 << 10;

/// Compilers stop at a few hundred. Brackets left open in strings and comments count too, and reach some 700.
pub const MAX_NESTING: usize = 10_000;

pub fn check(text: &[u8]) -> Result<(), Skip> {
    // Normalising may have added a final newline.
    if text.len() > MAX_FILE_BYTES + 1 {
        Err(Skip::TooLarge)
    } else if text.len() > MAX_LINE_BYTES && text.split(|&byte| byte == b'\n').any(|line| line.len() > MAX_LINE_BYTES) {
        Err(Skip::LineTooLong)
    } else if text.len() > MAX_NESTING && nesting(text) > MAX_NESTING {
        Err(Skip::TooDeep)
    } else if text.len() > MAX_TOKENS && tokens(text) > MAX_TOKENS {
        Err(Skip::TooManyTokens)
    } else {
        Ok(())
    }
}

fn nesting(text: &[u8]) -> usize {
    let (mut open, mut deepest) = (0usize, 0);
    for byte in text {
        open += usize::from(matches!(byte, b'(' | b'[' | b'{'));
        open = open.saturating_sub(usize::from(matches!(byte, b')' | b']' | b'}')));
        deepest = deepest.max(open);
    }
    deepest
}

fn tokens(text: &[u8]) -> usize {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.chunk_by(|a, b| in_word(a) && in_word(b)).filter(|run| !run[0].is_ascii_whitespace()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_admits_its_own_value_and_no_more() {
        for (piece, limit, skip) in [
            ("\n", MAX_FILE_BYTES + 1, Skip::TooLarge),
            ("x", MAX_LINE_BYTES, Skip::LineTooLong),
            ("[\n", MAX_NESTING, Skip::TooDeep),
            ("ab\n", MAX_TOKENS, Skip::TooManyTokens),
        ] {
            assert_eq!(check(piece.repeat(limit).as_bytes()), Ok(()), "{skip}");
            assert_eq!(check(piece.repeat(limit + 1).as_bytes()), Err(skip));
        }
        assert_eq!(check("f(a[{}])\n".repeat(MAX_NESTING).as_bytes()), Ok(()));
    }
}
