//! The choices that a programmer makes again and again, and the forms that each can take.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Naming,
    Layout,
    Comments,
    Idioms,
}

impl Topic {
    pub const ALL: [Self; 4] = [Self::Naming, Self::Layout, Self::Comments, Self::Idioms];
}

macro_rules! choices {
    ($($topic:ident $choice:ident { $($form:ident $label:literal),+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Choice { $($choice),+ }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Form { $($($form),+),+ }

        impl Choice {
            pub fn topic(self) -> Topic {
                match self { $(Self::$choice => Topic::$topic),+ }
            }

            pub fn forms(self) -> &'static [Form] {
                match self { $(Self::$choice => &[$(Form::$form),+]),+ }
            }
        }

        impl Form {
            pub const ALL: &[Self] = &[$($(Self::$form),+),+];

            pub fn choice(self) -> Choice {
                match self { $($(Self::$form)|+ => Choice::$choice),+ }
            }

            /// A plural noun phrase. Empty for a form that is only the absence of the others.
            pub fn label(self) -> &'static str {
                match self { $($(Self::$form => $label),+),+ }
            }
        }
    };
}

choices! {
    Naming VariableCase {
        WordVariable "", LetterVariable "one-letter variables", SnakeVariable "snake_case variables",
        CamelVariable "camelCase variables", PascalVariable "PascalCase variables", UpperVariable "UPPER_CASE variables",
        MemberPrefix "variables prefixed m_", LeadingUnderscore "variables with a leading underscore",
        TrailingUnderscore "variables with a trailing underscore"
    }
    Naming FunctionCase {
        WordFunction "", SnakeFunction "snake_case functions", CamelFunction "camelCase functions",
        PascalFunction "PascalCase functions"
    }
    Layout Indent {
        TabIndent "tab indents", TwoSpaceIndent "2-space indents", FourSpaceIndent "4-space indents",
        OtherIndent "indents of neither 2 nor 4 spaces"
    }
    Layout Brace {
        BraceOnSameLine "opening braces on the same line", BraceOnOwnLine "opening braces on their own line",
        TightBrace "opening braces with no space before"
    }
    Layout Else { CuddledElse "`else` on the closing brace's line", ElseOnOwnLine "`else` below the closing brace" }
    Layout Body { BracedBody "bodies in braces", BareBody "`if` and loop bodies without braces" }
    Layout Suite { SuiteBelow "", SuiteInline "bodies on the line of their `if` or loop" }
    Layout Keyword { SpacedKeyword "spaces between keyword and parenthesis", TightKeyword "keywords tight against their parenthesis" }
    Layout Call { TightCall "calls with no space before the parenthesis", SpacedCall "spaces before a call's parenthesis" }
    Layout Parentheses { TightParentheses "parentheses with no space inside", PaddedParentheses "spaces inside parentheses" }
    Layout Comma { SpacedComma "spaces after commas", TightComma "commas with no space after" }
    Layout Assignment { SpacedAssignment "spaces round assignments", TightAssignment "assignments without spaces" }
    Layout Comparison { SpacedComparison "spaces round comparisons", TightComparison "comparisons without spaces" }
    Layout Arithmetic { SpacedArithmetic "spaces round arithmetic", TightArithmetic "arithmetic without spaces" }
    Layout Star { StarByType "`*` and `&` beside the type", StarByName "`*` and `&` beside the name", StarAlone "`*` and `&` between spaces" }
    Layout Width { ShortLine "", LineOver80 "lines of 81 to 100 characters", LineOver100 "lines of 101 to 120 characters", LineOver120 "lines over 120 characters" }
    Layout LineEnd { CleanEnd "", TrailingSpace "lines with trailing white space", Backslash "lines continued with a backslash" }
    Comments Marker {
        LineComment "line comments", BlockComment "`/* */` comments", DocComment "`/** */` comments",
        SlashDoc "`///` comments", BangDoc "`//!` or `/*!` comments"
    }
    Comments CommentGap { SpacedComment "spaces after the comment marker", TightComment "comments with no space after the marker" }
    Comments CommentCase { CapitalComment "comments that start with a capital", LowerComment "comments that start in lower case", ForeignComment "comments outside ASCII" }
    Comments CommentPlace { CommentAbove "", CommentBeside "comments at the end of a line" }
    Comments Tags {
        AtTags "`@param` tags", BackslashTags "`\\param` tags", SphinxTags "`:param` fields",
        GoogleSections "`Args:` sections", NumpySections "underlined docstring sections", Untagged ""
    }
    Idioms Quotes { SingleQuotes "single-quoted strings", DoubleQuotes "double-quoted strings" }
    Idioms Format { PercentFormat "`%` formatting", MethodFormat "`.format()` calls", FString "f-strings" }
    Idioms Annotation { Annotated "functions with a return annotation", Unannotated "functions without a return annotation" }
    Idioms Loop { IndexLoop "loops over an index", ElementLoop "loops over elements", WhileLoop "`while` loops" }
    Idioms Null { Nullptr "`nullptr`", NullMacro "`NULL`", IsNone "`is None` tests", EqualsNone "`== None` tests" }
    Idioms Increment { PostIncrement "`i++` increments", PreIncrement "`++i` increments" }
    Idioms Cast { NamedCast "named casts", CStyleCast "C-style casts" }
    Idioms Library { Qualified "names qualified with `std::`", Unqualified "standard names without `std::`" }
    Idioms Inference { Inferred "units with `auto` or `var`", Spelled "" }
    Idioms Constancy { Final "units with `final`", Mutable "" }
    Idioms This { ExplicitThis "units with `this.` or `this->`", ImplicitThis "" }
    Idioms Output { Prints "units that print to the console", Silent "" }
    Idioms Input { Reads "units that read the console", Deaf "" }
}
