//! One person's editor settings. What a team shares is in `byline.toml`, which the engine reads.

use anyhow::{Context, Result};
use byline_engine::finding::Rule;
use serde::Deserialize;
use serde_json::Value;

pub const SECTION: &str = "byline";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    pub scope: Scope,
    /// The revision that changes are measured against. When empty, the default branch.
    pub base: String,
    pub style_severity: Severity,
    pub copy_severity: Severity,
    pub hover: bool,
    pub code_lens: bool,
}

/// Which code gets style findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Changed,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    #[serde(alias = "warn")]
    Warning,
    #[serde(alias = "info")]
    Information,
    Hint,
    Off,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scope: Scope::Changed,
            base: String::new(),
            style_severity: Severity::Information,
            copy_severity: Severity::Warning,
            hover: true,
            code_lens: false,
        }
    }
}

impl Options {
    pub fn severity(&self, rule: Rule) -> Severity {
        if rule == Rule::CopiedCode { self.copy_severity } else { self.style_severity }
    }

    /// Reads the settings, with or without their `byline` section around them.
    pub fn read(settings: &Value) -> Result<Self> {
        // Lua has no way to tell an empty table from an empty list, so anything but an object is "none".
        let mut fields = settings.get(SECTION).unwrap_or(settings).as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| !value.is_null());
        for (name, value) in &fields {
            let alone = Value::Object([(name.clone(), value.clone())].into_iter().collect());
            Self::deserialize(alone).with_context(|| format!("the setting {SECTION}.{name}"))?;
        }
        Ok(Self::deserialize(fields)?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_of_sending_no_settings_gives_the_defaults() {
        for settings in [json!(null), json!([]), json!({"byline": []}), json!({"base": null, "path": "x"})] {
            assert_eq!(Options::read(&settings).unwrap(), Options::default(), "{settings}");
        }
    }

    #[test]
    fn a_bad_value_names_its_setting() {
        let error = format!("{:#}", Options::read(&json!({"byline": {"scope": "every"}})).unwrap_err());
        assert_eq!(error, "the setting byline.scope: unknown variant `every`, expected `changed` or `all`");
    }

    #[test]
    fn the_vs_code_settings_page_has_the_same_defaults() {
        let manifest: Value = serde_json::from_str(include_str!("../../../editors/vscode/package.json")).unwrap();
        let settings = manifest["contributes"]["configuration"]["properties"].as_object().unwrap();
        let defaults = settings.iter().map(|(name, setting)| (name.replace("byline.", ""), setting["default"].clone()));
        assert_eq!(Options::read(&defaults.collect()).unwrap(), Options::default());
    }
}
