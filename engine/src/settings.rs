//! `byline.toml`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub const FILE_NAME: &str = "byline.toml";

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Paths that are neither learnt from nor judged, in `.gitignore` syntax.
    pub exclude: Vec<String>,
    /// People who get no profile, by name or e-mail address.
    pub exclude_authors: Vec<String>,
    /// The share of this repository's own patches that may get a style finding.
    pub false_alarm_rate: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { exclude: Vec::new(), exclude_authors: Vec::new(), false_alarm_rate: 0.03 }
    }
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self> {
        let settings: Self = toml::from_str(text).context(FILE_NAME)?;
        let rate = settings.false_alarm_rate;
        ensure!(rate > 0.0 && rate < 1.0, "{FILE_NAME}: false_alarm_rate must lie between 0 and 1, not {rate}");
        Ok(settings)
    }
}
