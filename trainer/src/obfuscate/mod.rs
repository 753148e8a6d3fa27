//! Seeded rewrites that disguise who wrote some code. Source that parses still parses afterwards.
//!
//! Names are matched by spelling, with no type information, so the result need not compile: a method that the code
//! declares is renamed together with a library's method of the same name.

mod code;
mod comments;
mod flatten;
mod layout;
mod literals;
mod rename;
#[cfg(test)]
mod tests;

use byline_engine::language::Language;
use byline_engine::syntax::Syntax;
use rand::prelude::*;

use code::Code;
pub use layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Removes comments and empties Python's docstrings.
    StripComments,
    /// Replaces the names that the code declares with random letters.
    Rename,
    /// Spells integers in another base, and strings as escapes.
    RewriteLiterals,
    /// Leaves only the white space that the language needs.
    DestroyLayout,
}

impl Pass {
    pub const ALL: [Pass; 4] = [Pass::StripComments, Pass::Rename, Pass::RewriteLiterals, Pass::DestroyLayout];
}

/// Runs every pass. Give each file its own seed: one seed hands out the same names in the same order.
///
/// `None` means that the text is too large or too slow to parse.
pub fn obfuscate(language: Language, text: &str, seed: u64) -> Option<String> {
    apply(&Pass::ALL, language, text, seed)
}

/// Runs some passes in order, on one parse.
pub fn apply(passes: &[Pass], language: Language, text: &str, seed: u64) -> Option<String> {
    let syntax = Syntax::parse(language, text).ok()?;
    let mut code = Code::new(&syntax);
    let mut rng = StdRng::seed_from_u64(seed);
    for pass in passes {
        match pass {
            Pass::StripComments => comments::strip(&mut code),
            Pass::Rename => rename::to_random_letters(&mut code, &mut rng),
            Pass::RewriteLiterals => literals::rewrite(&mut code, &mut rng),
            Pass::DestroyLayout => flatten::flatten(&mut code),
        }
    }
    Some(code.render())
}

/// Replaces the names that the code declares with ones drawn from `names`, as someone passing it off would.
///
/// `None` means that `names` has no usable name, or that the result would not parse.
pub fn rename_locals(language: Language, text: &str, names: &[String], seed: u64) -> Option<String> {
    let syntax = Syntax::parse(language, text).ok()?;
    let mut code = Code::new(&syntax);
    rename::to_names(&mut code, names, &mut StdRng::seed_from_u64(seed))?;
    code.render_checked()
}
