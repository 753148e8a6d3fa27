//! Named habits, counted. They add to a verdict, and they are the words in which it is explained.

mod forms;
mod idioms;
mod observe;

use serde::{Deserialize, Serialize};

pub use self::forms::{Choice, Form, Topic};
use crate::{language::Language, token::Token};

/// How often some code takes each form of each choice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Habits(Vec<(Form, u32)>);

/// The habits of much code added up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals(Vec<u32>);

/// One form in some code, beside how usual it is in a body of other code.
#[derive(Clone, Copy, Debug)]
pub struct Contrast {
    pub form: Form,
    pub here: u32,
    /// Times the choice arose here.
    pub chances_here: u32,
    pub there: u32,
    pub chances_there: u32,
}

impl Habits {
    pub fn of(language: Language, text: &str, tokens: &[Token]) -> Self {
        let mut totals = Totals::default();
        observe::observe(language, text, tokens, &mut |form| totals.0[form as usize] += 1);
        totals.habits()
    }

    pub fn against<'a>(&'a self, totals: &'a Totals) -> impl Iterator<Item = Contrast> + 'a {
        self.0.chunk_by(|a, b| a.0.choice() == b.0.choice()).flat_map(move |taken| {
            let chances_here = taken.iter().map(|(_, count)| count).sum();
            let chances_there = totals.chances(taken[0].0.choice());
            taken.iter().map(move |&(form, here)| Contrast {
                form,
                here,
                chances_here,
                there: totals.0[form as usize],
                chances_there,
            })
        })
    }
}

impl Default for Totals {
    fn default() -> Self {
        Self(vec![0; Form::ALL.len()])
    }
}

impl Totals {
    pub fn add(&mut self, habits: &Habits) {
        habits.0.iter().for_each(|&(form, count)| self.0[form as usize] += count);
    }

    pub fn subtract(&mut self, habits: &Habits) {
        habits.0.iter().for_each(|&(form, count)| self.0[form as usize] -= count);
    }

    pub fn habits(&self) -> Habits {
        Habits(Form::ALL.iter().copied().zip(self.0.iter().copied()).filter(|&(_, count)| count > 0).collect())
    }

    fn chances(&self, choice: Choice) -> u32 {
        choice.forms().iter().map(|&form| self.0[form as usize]).sum()
    }
}

impl<'a> FromIterator<&'a Habits> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a Habits>>(all: I) -> Self {
        let mut totals = Self::default();
        all.into_iter().for_each(|habits| totals.add(habits));
        totals
    }
}

impl Contrast {
    pub fn share_here(&self) -> f32 {
        self.here as f32 / self.chances_here as f32
    }

    pub fn share_there(&self) -> f32 {
        (self.there as f32 + 0.5) / (self.chances_there as f32 + 1.0)
    }

    /// How much more this form is used here than there. Habits come in runs, so repeats count for less and less.
    pub fn surprise(&self) -> f32 {
        (self.share_here() / self.share_there()).ln().max(0.0) * (1.0 + (self.here as f32).ln())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{syntax::Syntax, token::tokens};

    fn check(language: Language, text: &str, present: &[Form], absent: &[Form]) {
        let syntax = Syntax::parse(language, text).unwrap();
        let found: Vec<Form> = Habits::of(language, text, &tokens(&syntax)).0.iter().map(|taken| taken.0).collect();
        assert!(present.iter().all(|form| found.contains(form)), "{found:?}");
        assert!(!absent.iter().any(|form| found.contains(form)), "{found:?}");
    }

    #[test]
    fn python_habits_are_named() {
        use Form::*;
        let text =
            "def calcSum(xs):\n\t#add up\n\tmaxVal=f(xs,key=1)\n\tfor i in range(len(xs)):\n\t\tprint('%d' % i)\n";
        let present = [
            CamelFunction,
            CamelVariable,
            TabIndent,
            TightComment,
            TightAssignment,
            TightComma,
            IndexLoop,
            Prints,
            PercentFormat,
            SingleQuotes,
        ];
        check(Language::Python, text, &present, &[SnakeVariable, SpacedAssignment, DoubleQuotes]);
        check(Language::Python, "f(a, key=-1)\n", &[SpacedComma, Silent], &[TightAssignment, TightArithmetic]);
    }

    #[test]
    fn cpp_habits_are_named() {
        use Form::*;
        let text = "int sum_all(Node *m_head)\n{\n  if( m_head == NULL ) return 0;\n  for (vector<int> v; i < n; i++) {\n  }\n}\n";
        let present = [
            SnakeFunction,
            BraceOnOwnLine,
            BraceOnSameLine,
            TwoSpaceIndent,
            TightKeyword,
            PaddedParentheses,
            NullMacro,
            PostIncrement,
            StarByName,
            BareBody,
        ];
        check(Language::Cpp, text, &present, &[TightComparison, Nullptr]);
    }
}
