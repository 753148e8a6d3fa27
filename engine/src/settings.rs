//! `byline.toml`. The doc comments on `Settings` are what editors show from `byline.schema.json`.

use std::path::{Component, Path};

use anyhow::{Context, Result, anyhow, ensure};
use ignore::gitignore::GitignoreBuilder;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{
    finding::Rule,
    snapshot::{read_inside, replace_at_root},
};

pub const FILE_NAME: &str = "byline.toml";

/// Above this, a finding would say less than a coin toss. It also catches `1` written for 1%.
const MAX_FALSE_ALARM_RATE: f64 = 0.5;

/// The settings of byline, read from byline.toml at the root of a repository.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Paths that are neither learnt from nor judged, in .gitignore syntax.
    #[serde(deserialize_with = "patterns")]
    pub exclude: Vec<String>,
    /// People who get no profile, by name or e-mail address.
    pub exclude_authors: Vec<String>,
    /// The share of this repository's own patches that may get a style finding. A higher rate finds more.
    #[serde(deserialize_with = "rate")]
    #[schemars(extend("exclusiveMinimum" = 0, "maximum" = MAX_FALSE_ALARM_RATE))]
    pub false_alarm_rate: f64,
    /// Exported galleries that everyone who works here uses, as paths inside the repository.
    #[serde(deserialize_with = "paths_inside")]
    pub galleries: Vec<String>,
    /// How each rule's findings are shown.
    pub rules: Severities,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Severities {
    /// Code that matches a gallery's.
    copied_code: Severity,
    /// Code that reads like an author or project in a gallery.
    known_author: Severity,
    /// Code that does not read like this repository's.
    style_divergence: Severity,
    /// A commit that does not read like its author's others.
    author_mismatch: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Off,
    Note,
    Warning,
    Error,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            exclude: Vec::new(),
            exclude_authors: Vec::new(),
            false_alarm_rate: 0.03,
            galleries: Vec::new(),
            rules: Severities::default(),
        }
    }
}

/// Only a copy comes with proof, and a mismatch is the weakest evidence about the most personal claim.
impl Default for Severities {
    fn default() -> Self {
        Self {
            copied_code: Severity::Error,
            known_author: Severity::Warning,
            style_divergence: Severity::Warning,
            author_mismatch: Severity::Note,
        }
    }
}

impl Settings {
    /// An error starts with `byline.toml:LINE:` and quotes the line.
    pub fn parse(text: &str) -> Result<Self> {
        let settings: Self = toml::from_str(text)
            .map_err(|error| located(text, error.span().map_or(0, |span| span.start), error.message()))?;
        // A name in another encoding would quietly match nothing. In a comment it does no harm.
        let mut names = settings.exclude.iter().chain(&settings.exclude_authors).chain(&settings.galleries);
        match names.find(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            Some(name) => {
                let offset = text.find(name.trim_start_matches('/')).unwrap_or(0);
                Err(located(text, offset, "this holds bytes that are not UTF-8: save the file as UTF-8"))
            }
            None => Ok(settings),
        }
    }

    pub fn severity(&self, rule: Rule) -> Severity {
        match rule {
            Rule::CopiedCode => self.rules.copied_code,
            Rule::KnownAuthor => self.rules.known_author,
            Rule::StyleDivergence => self.rules.style_divergence,
            Rule::AuthorMismatch => self.rules.author_mismatch,
        }
    }

    /// The text of `byline.schema.json`. Draft 7 is the newest that TOML editors read.
    pub fn schema() -> String {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        format!("{:#}\n", generator.into_root_schema_for::<Self>().as_value())
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["off", "note", "warning", "error"][self as usize]
    }
}

/// Excludes one more file in the work tree's settings.
pub fn exclude(root: &Path, path: &str) -> Result<()> {
    let text = read_inside(root, FILE_NAME).transpose().context(FILE_NAME)?.unwrap_or_default();
    replace_at_root(root, FILE_NAME, &with_exclude(&text, path)?)
}

/// The text of a settings file with one more file excluded. Comments and layout are kept.
pub fn with_exclude(text: &str, path: &str) -> Result<String> {
    let escaped = path.chars().flat_map(|c| r"\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]));
    let pattern = format!("/{}", escaped.collect::<String>());
    if Settings::parse(text)?.exclude.contains(&pattern) {
        return Ok(text.to_owned());
    }
    let mut document: toml_edit::DocumentMut = text.parse().context(FILE_NAME)?;
    let list = document.entry("exclude").or_insert(toml_edit::value(toml_edit::Array::new()));
    list.as_array_mut().with_context(|| format!("{FILE_NAME}: exclude is not a list"))?.push(pattern);
    let text = document.to_string();
    // A pattern may hold no backslash or control character, and settings that do not parse would stop every run.
    ensure!(Settings::parse(&text).is_ok(), "{path:?} cannot be named in {FILE_NAME}: exclude it with a wildcard");
    Ok(text)
}

fn located(text: &str, offset: usize, message: &str) -> anyhow::Error {
    let offset = offset.min(text.trim_end().len());
    let number = memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count();
    let line = text.lines().nth(number).unwrap_or_default();
    let message = message.replace("expected a sequence", "expected a list in [brackets]");
    anyhow!("{FILE_NAME}:{}: {message}\n{line}", number + 1)
}

fn rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let advice = format!("false_alarm_rate is a number above 0 and at most {MAX_FALSE_ALARM_RATE}: write 3% as 0.03");
    let rate = f64::deserialize(deserializer).ok();
    rate.filter(|&rate| rate > 0.0 && rate <= MAX_FALSE_ALARM_RATE).ok_or_else(|| D::Error::custom(advice))
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let check = |pattern: String| {
        // A backslash before a letter is a Windows path, which as a pattern would quietly match nothing.
        if pattern.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric))
            || pattern.contains(char::is_control)
        {
            return Err(D::Error::custom(format!("{pattern:?}: separate folders with forward slashes")));
        }
        let pattern = pattern.strip_prefix("./").map_or(pattern.clone(), |rest| format!("/{rest}"));
        GitignoreBuilder::new(".").add_line(None, &pattern).map_err(D::Error::custom)?;
        Ok(pattern)
    };
    Vec::deserialize(deserializer)?.into_iter().map(check).collect()
}

fn paths_inside<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let check = |path: String| {
        let path = path.replace('\\', "/").trim_start_matches("./").to_owned();
        let inside = Path::new(&path).components().all(|part| matches!(part, Component::Normal(_)));
        if inside { Ok(path) } else { Err(D::Error::custom(format!("{path:?} is not a path inside the repository"))) }
    };
    Vec::<String>::deserialize(deserializer)?.into_iter().map(check).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{scope::Scope, skip::Skip};

    #[test]
    fn errors_point_at_the_line() {
        for (line, cause) in [
            ("exlude = []", "unknown field `exlude`"),
            ("exclude = 'docs'", "expected a list in [brackets]"),
            ("exclude = ['{a']", "unclosed alternate group"),
            (r"exclude = ['src\gen']", "forward slashes"),
            ("false_alarm_rate = 3", "write 3% as 0.03"),
            ("false_alarm_rate = '3%'", "write 3% as 0.03"),
            ("false_alarm_rate = nan", "above 0"),
            ("galleries = ['../team.gallery']", "inside the repository"),
            ("rules.copied-code = 'fatal'", "`off`, `note`, `warning`, `error`"),
            ("rules.copied = 'off'", "`copied-code`"),
            ("exclude = [", "array"),
        ] {
            let message = Settings::parse(&format!("# Ours.\n\n{line}\n")).unwrap_err().to_string();
            assert!(message.starts_with("byline.toml:3: ") && message.contains(cause), "{message}");
            assert!(message.ends_with(line), "{message}");
        }
    }

    #[test]
    fn a_path_that_would_break_the_settings_is_refused() {
        for path in [r"a\b.py", "a\tb.py", "r\u{fffd}colte.py"] {
            assert!(with_exclude("", path).unwrap_err().to_string().contains("with a wildcard"), "{path}");
        }
    }

    #[test]
    fn excluding_a_path_keeps_the_file_and_matches_only_that_path() {
        let before = "# Ours.\n[rules]\ncopied-code = 'note' # Mild.\n";
        let text = with_exclude(before, "a/[x]*.py").unwrap();
        assert!(text.contains("# Ours.") && text.contains("# Mild."), "{text}");
        assert_eq!(with_exclude(&text, "a/[x]*.py").unwrap(), text);
        let scope = Scope::new(Settings::parse(&text).unwrap(), &[]).unwrap();
        assert_eq!(scope.admits("a/[x]*.py"), Err(Skip::Excluded));
        assert!(scope.admits("a/xy.py").is_ok() && scope.admits("b/a/[x]*.py").is_ok());
        assert_eq!(scope.settings.severity(Rule::CopiedCode), Severity::Note);
    }
}
