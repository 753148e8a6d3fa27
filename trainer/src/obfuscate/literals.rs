//! Spells numbers and strings another way, with the same values.

use byline_engine::language::Language;
use byline_engine::token::Class;
use rand::prelude::*;

use super::code::Code;

/// Padding keeps an integer from having one spelling, which a network would simply learn.
const MAX_LEADING_ZEROS: usize = 3;

pub fn rewrite(code: &mut Code, rng: &mut StdRng) {
    let mut verbatim = false;
    for piece in &mut code.pieces {
        // Only a macro's body is ordinary code: other directives, and `extern "C"`, read their strings as they stand.
        if piece.in_directive && piece.is(Class::Keyword) {
            verbatim = !piece.text.ends_with("define");
        }
        let respelt = match piece.token.class {
            _ if piece.in_directive && verbatim || piece.parent == "linkage_specification" => None,
            Class::Number => integer(code.language, &piece.text, rng),
            Class::String => string(code.language, &piece.text),
            _ => None,
        };
        if let Some(text) = respelt {
            piece.text = text.into();
        }
    }
}

fn integer(language: Language, text: &str, rng: &mut StdRng) -> Option<String> {
    let unsigned = text.trim_start_matches(['-', '+']);
    let digits = unsigned.trim_end_matches(['l', 'L', 'u', 'U']);
    let (sign, suffix) = (&text[..text.len() - unsigned.len()], &unsigned[digits.len()..]);
    // A leading zero means octal, and past 31 bits C++ would give another base another type.
    let value: i32 = digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))?;
    let zeros = "0".repeat(rng.random_range(0..=MAX_LEADING_ZEROS));
    let octal = if language == Language::Python { "0o" } else { "0" };
    Some(match rng.random_range(0..3) {
        0 => format!("{sign}0x{zeros}{value:x}{suffix}"),
        1 => format!("{sign}0X{zeros}{value:X}{suffix}"),
        _ => format!("{sign}{octal}{zeros}{value:o}{suffix}"),
    })
}

/// Octal escapes mean the same in all three languages, and end after three digits.
fn string(language: Language, text: &str) -> Option<String> {
    let (prefix, quoted) = text.split_at(text.find(['"', '\''])?);
    if prefix.contains(['r', 'R', 'f', 'F', 't', 'T']) || language == Language::Java && quoted.starts_with("\"\"\"") {
        return None;
    }
    let mut respelt = prefix.to_owned();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                // These run on over the next characters, which must stay as they are.
                escaped @ ('x' | 'u' | 'U' | 'N' | '0'..='9') => {
                    let rest = characters.as_str();
                    let named = rest.find('}').filter(|_| rest.starts_with('{')).map(|end| end + 1);
                    let (code, after) = rest.split_at(named.or_else(|| rest.find(|c: char| !c.is_ascii_hexdigit()))?);
                    respelt += &format!("\\{escaped}{code}");
                    characters = after.chars();
                }
                escaped => respelt.extend(['\\', escaped]),
            },
            ' '..='~' if !matches!(character, '"' | '\'') => respelt += &format!("\\{:03o}", u32::from(character)),
            _ => respelt.push(character),
        }
    }
    Some(respelt)
}
