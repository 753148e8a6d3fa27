//! Comments that set findings aside: `byline: ignore[rule]` for one unit, `byline: ignore-file[rule]` for a file.

use std::{ops::RangeInclusive, sync::LazyLock};

use regex::Regex;

use crate::{
    finding::{Finding, Rule},
    language::Language,
    syntax::Syntax,
    token::{self, Class},
    unit,
};

/// The directive opens the comment or follows another tool's, so that prose about it does nothing.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)(?:^[ \t*]*|#|//|/\*+)[ \t]*(byline[ \t]*:[ \t]*ignore(-file)?(?:[ \t]*\[([^\]\n]*)\]|[ \t]+[^\[\s]|[:*]|[ \t]*$).*)")
        .expect("a valid pattern")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IgnoreComment {
    pub line: u32,
    /// From `byline:` to the end of the line, with the writer's reason.
    pub text: String,
    /// Names in its brackets that are no rule's.
    pub unknown_rules: Vec<String>,
    rules: Vec<Rule>,
    covered: RangeInclusive<u32>,
    /// The name of the function that it covers.
    function: Option<String>,
}

/// The comment that sets aside one rule's findings, for the line above a finding's first.
pub fn comment_for(language: Language, rule: Rule) -> String {
    format!("{} byline: ignore[{rule}]", language.table().line_comment)
}

/// A quick test that spares most files a parse.
pub fn may_be_in(text: &str) -> bool {
    text.contains("byline") && DIRECTIVE.is_match(text)
}

pub fn of(syntax: &Syntax) -> Vec<IgnoreComment> {
    if !may_be_in(syntax.text()) {
        return Vec::new();
    }
    let units = unit::units(syntax);
    let (mut comments, mut line, mut counted) = (Vec::new(), 1, 0);
    for token in token::tokens(syntax).iter().filter(|token| token.class == Class::Comment) {
        for found in DIRECTIVE.captures_iter(token.text) {
            let start = token.start + found.get(1).map_or(0, |directive| directive.start());
            line += syntax.text()[counted..start].matches('\n').count() as u32;
            counted = start;
            let unit = units.get(units.partition_point(|unit| unit.end_line() < line));
            let (covered, function) = match unit {
                _ if found.get(2).is_some() => (1..=u32::MAX, None),
                Some(unit) => (line.min(unit.start_line())..=unit.end_line(), unit.name.clone()),
                None => (line..=line, None),
            };
            let names: Option<Vec<_>> = found.get(3).map(|list| list.as_str().split(',').map(str::trim).collect());
            let rules = names.as_ref().map(|names| names.iter().filter_map(|name| name.parse().ok()).collect());
            let unknown = names.into_iter().flatten().filter(|name| name.parse::<Rule>().is_err());
            comments.push(IgnoreComment {
                line,
                text: found[1].trim_end().trim_end_matches("*/").trim_end().to_owned(),
                unknown_rules: unknown.map(str::to_owned).collect(),
                rules: rules.unwrap_or_else(|| Rule::ALL.to_vec()),
                covered,
                function,
            });
        }
    }
    comments
}

impl IgnoreComment {
    pub fn covers(&self, finding: &Finding) -> bool {
        self.rules.contains(&finding.rule) && self.covered.contains(&finding.start_line)
    }

    /// The same for a comment that is still in its place. Code slipped in below a comment does not inherit it.
    pub fn identity(&self) -> (String, Option<String>) {
        (self.text.clone(), self.function.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, text: &str, expected: &[(u32, usize, RangeInclusive<u32>)]) {
        let found = of(&Syntax::parse(language, text).unwrap());
        assert_eq!(found.into_iter().map(|c| (c.line, c.rules.len(), c.covered)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_comment_covers_the_unit_it_is_in_or_above() {
        let above = format!(
            "def f():\n    pass\n\n{} Ours.\ndef g():\n    pass\n",
            comment_for(Language::Python, Rule::CopiedCode)
        );
        check(Language::Python, &above, &[(4, 1, 4..=6)]);
        check(Language::Python, "@a\ndef g():  # noqa # byline:ignore\n    pass\n", &[(2, 4, 1..=3)]);
        let block = "/*\n * byline: ignore [copied-code, known-author]\n */\nint f() {\n  return 1;\n}\n";
        check(Language::Cpp, block, &[(2, 2, 1..=6)]);
        check(Language::Java, "class A {}\n// byline: ignore-file\n", &[(2, 4, 1..=u32::MAX)]);
    }

    #[test]
    fn strings_prose_and_typing_slips_set_nothing_aside() {
        check(Language::Python, "x = '# byline: ignore'\n# Write byline: ignore here.\n# byline: ignored\n", &[]);
        check(Language::Python, "# byline: ignore[copied-code\nx = 1\n", &[]);
        check(Language::Python, "# byline: ignore [copied-code\nx = 1\n", &[]);
        let found = of(&Syntax::parse(Language::Python, "# byline: ignore[copied]\nx = 1\n").unwrap());
        assert_eq!((found[0].rules.len(), &found[0].unknown_rules[..]), (0, &["copied".to_owned()][..]));
    }
}
