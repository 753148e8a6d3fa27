//! Seeded mutation, for the tests of everything that parses what others wrote.
//!
//! A test runs a few rounds. `BYLINE_FUZZ_ROUNDS=N` runs the first N, and `A..B` runs those from A up to B.

use std::{
    env,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use rand::prelude::*;

/// Where lengths, counts and indexes wrap or run out.
const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "2",
    "-1",
    "255",
    "65535",
    "2147483648",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "1e38",
    "",
];

const REPORT_EVERY: Duration = Duration::from_secs(20);

/// Gives each round a generator seeded with its number, and fails if any round panics. `round` says whether its input
/// was accepted. Some must be and some not, or the rounds tested one half of the parser only.
pub fn run(usual_rounds: u64, round: impl Fn(&mut StdRng) -> bool) {
    let rounds = asked_rounds().unwrap_or(0..usual_rounds);
    let (mut accepted, mut refused, mut failed, mut reported) = (0u64, 0u64, Vec::new(), Instant::now());
    for number in rounds.clone() {
        match catch_unwind(AssertUnwindSafe(|| round(&mut StdRng::seed_from_u64(number)))) {
            Ok(true) => accepted += 1,
            Ok(false) => refused += 1,
            Err(_) => {
                eprintln!("round {number} failed");
                failed.push(number);
            }
        }
        if number + 1 == rounds.end || reported.elapsed() > REPORT_EVERY {
            eprintln!("{accepted} accepted, {refused} refused, {} failed", failed.len());
            reported = Instant::now();
        }
    }
    assert!(failed.is_empty(), "these rounds failed: {failed:?}");
    assert!(accepted + refused < usual_rounds || accepted > 0 && refused > 0, "{accepted} accepted, {refused} refused");
}

fn asked_rounds() -> Option<Range<u64>> {
    let asked = env::var("BYLINE_FUZZ_ROUNDS").ok()?;
    let (first, end) = asked.split_once("..").unwrap_or(("0", &asked));
    let number = |text: &str| text.parse().expect("BYLINE_FUZZ_ROUNDS is N or A..B");
    Some(number(first)..number(end))
}

/// `sample` with up to four changes. `words` are those that mean something in its format.
pub fn mutate(rng: &mut StdRng, sample: &[u8], words: &[&str]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..*[1, 1, 1, 2, 2, 4].choose(rng).unwrap() {
        if bytes.is_empty() {
            break;
        }
        let at = rng.random_range(0..bytes.len());
        let span = at..bytes.len().min(at + (1 << rng.random_range(0..6)));
        let word = words.choose(rng).map_or(Vec::new(), |word| word.as_bytes().to_vec());
        let (place, with) = match rng.random_range(0..14) {
            0 => (at..at + 1, vec![rng.random()]),
            1 => (at..at + 1, vec![bytes[at] ^ (1 << rng.random_range(0..8))]),
            2 => (at..at + 1, vec![bytes[at].wrapping_add_signed(rng.random_range(-2..=2))]),
            3 => (span, Vec::new()),
            4 => (at..bytes.len(), Vec::new()),
            5 => (at..at, word),
            6 => (at..bytes.len().min(at + word.len()), word),
            7 => (run_at(&bytes, at, u8::is_ascii_alphanumeric), word),
            8 => (line_at(&bytes, at), Vec::new()),
            9 => {
                let to = line_at(&bytes, rng.random_range(0..bytes.len())).start;
                (to..to, bytes[line_at(&bytes, at)].to_vec())
            }
            10 => (span.clone(), bytes[span].repeat(rng.random_range(2..50))),
            _ => (run_at(&bytes, at, u8::is_ascii_digit), NUMBERS.choose(rng).unwrap().as_bytes().to_vec()),
        };
        bytes.splice(place, with);
    }
    bytes
}

/// The first run of bytes of one kind at or after `from`.
fn run_at(bytes: &[u8], from: usize, is_kind: fn(&u8) -> bool) -> Range<usize> {
    let start = from + bytes[from..].iter().position(is_kind).unwrap_or(0);
    start..start + bytes[start..].iter().take_while(|byte| is_kind(byte)).count()
}

fn line_at(bytes: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr2(b'\n', 0, &bytes[..at]).map_or(0, |end| end + 1);
    start..memchr::memchr2(b'\n', 0, &bytes[at..]).map_or(bytes.len(), |end| at + end + 1)
}
