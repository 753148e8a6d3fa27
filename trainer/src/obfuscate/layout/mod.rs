//! Reformats code to look like a host repository's, as its formatter or a careful copier would.

mod indents;
mod markers;
mod spacing;

use std::hash::Hash;

use byline_engine::language::Language;
use byline_engine::syntax::Syntax;
use rustc_hash::FxHashMap;

use super::code::Code;

/// Indentation, brace placement, spacing, line width, quotes and comment markers, as most of the host has them.
pub struct Layout {
    language: Language,
    indents: indents::Indents,
    markers: markers::Markers,
    spacing: spacing::Spacing,
}

impl Layout {
    /// Whole files teach more than units. Some thousands of lines are enough.
    pub fn learn(language: Language, host_texts: impl IntoIterator<Item = impl AsRef<str>>) -> Layout {
        let mut layout =
            Layout { language, indents: Default::default(), markers: Default::default(), spacing: Default::default() };
        for syntax in host_texts.into_iter().filter_map(|text| Syntax::parse(language, text.as_ref()).ok()) {
            let mut code = Code::new(&syntax);
            layout.markers.learn(&code);
            layout.spacing.learn(&code);
            layout.indents.learn(&mut code);
        }
        layout
    }

    /// What the host has no habit for stays as it is. `None` means that the result would not parse.
    pub fn apply(&self, text: &str) -> Option<String> {
        let syntax = Syntax::parse(self.language, text).ok()?;
        let mut code = Code::new(&syntax);
        self.markers.apply(&mut code);
        self.spacing.apply(&mut code);
        self.indents.apply(&mut code);
        // Where a line is too long depends on its indent, and the new lines need indents of their own.
        self.spacing.wrap(&mut code);
        self.indents.apply(&mut code);
        code.render_checked()
    }
}

/// How often the host made each choice in each context.
struct Votes<Context, Choice>(FxHashMap<Context, Vec<(Choice, u32)>>);

impl<Context, Choice> Default for Votes<Context, Choice> {
    fn default() -> Self {
        Votes(FxHashMap::default())
    }
}

impl<Context: Hash + Eq, Choice: Copy + Eq> Votes<Context, Choice> {
    fn add(&mut self, context: Context, choice: Choice) {
        let tally = self.0.entry(context).or_default();
        match tally.iter_mut().find(|(known, _)| *known == choice) {
            Some((_, count)) => *count += 1,
            None => tally.push((choice, 1)),
        }
    }

    /// The commonest choice, with its share of the votes.
    fn lead(&self, context: &Context) -> Option<(Choice, f32)> {
        let tally = self.0.get(context)?;
        let &(choice, count) = tally.iter().max_by_key(|(_, count)| *count)?;
        Some((choice, count as f32 / tally.iter().map(|(_, count)| count).sum::<u32>() as f32))
    }

    fn winner(&self, context: &Context) -> Option<Choice> {
        self.lead(context).map(|(choice, _)| choice)
    }
}
