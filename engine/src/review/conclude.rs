//! The test over a whole patch or file, which keeps size alone from flagging anything.

use anyhow::Result;

use super::{FileReview, Reviewer, UnitReview};
use crate::{
    finding::{Finding, JudgedFile, JudgedUnit, PValue, Report, Rule, Verdict, fingerprint},
    profile::calibration::MIN_UNITS,
    unit::{Kind, Unit},
};

/// Even a lone unit gets only a third of a patch's false-alarm rate, so that single units stay near 1%.
const MIN_SHARES: usize = 3;

/// A file is pooled from at least this many units.
const MIN_POOLED_UNITS: usize = 2;

/// Units of one file share their topic and author, so each further one says much less than the first.
const CORRELATION: f64 = 0.5;

/// A file diverges as a whole only if most of its units are this unusual, so that one pasted function does not stand for it.
const UNUSUAL: f64 = 0.1;

/// The p-value at or below which one of `tests` makes a finding.
fn threshold(false_alarm_rate: f64, tests: usize) -> f64 {
    false_alarm_rate / tests.max(MIN_SHARES) as f64
}

/// The smallest p-value among some files' units, with their number allowed for.
pub(super) fn adjusted(files: &[FileReview]) -> Option<PValue> {
    let p_values: Vec<f64> = files.iter().flat_map(FileReview::judged).map(|(_, p)| p.get()).collect();
    p_values.iter().copied().reduce(f64::min).map(|least| PValue::new(least * p_values.len() as f64))
}

impl FileReview {
    /// The units' p-values pooled by Stouffer's method, allowing for their correlation.
    pub fn pooled(&self) -> Option<PValue> {
        let scores: Vec<f64> = self.judged().map(|(_, p)| normal_score(p.get())).collect();
        let count = scores.len() as f64;
        let z = scores.iter().sum::<f64>() / count / (CORRELATION + (1.0 - CORRELATION) / count).sqrt();
        (!scores.is_empty()).then(|| PValue::new(normal_survival(z)))
    }

    fn can_diverge_whole(&self) -> bool {
        self.whole && self.judged().count() >= MIN_POOLED_UNITS
    }
}

impl Reviewer {
    /// Makes findings of a patch's files. An audit and the editor conclude on each file alone.
    pub fn conclude(&self, files: &[FileReview]) -> Result<Report> {
        let rate = self.settings.false_alarm_rate;
        let for_units = threshold(rate, files.iter().map(|file| file.judged().count()).sum());
        let for_files = threshold(rate, MIN_SHARES * files.iter().filter(|file| file.can_diverge_whole()).count());
        let mut report = Report::default();
        for file in files.iter().filter(|file| !file.units.is_empty()) {
            let (pooled, before) = (file.pooled(), report.findings.len());
            let unusual = file.judged().filter(|(_, p)| p.get() <= UNUSUAL).count();
            match pooled {
                None => report.note(format!(
                    "There is too little {} here to know its style: that takes {MIN_UNITS} functions in at least three files.",
                    file.language
                )),
                Some(p) if p.get() <= for_files && file.can_diverge_whole() && unusual * 4 >= file.units.len() * 3 => {
                    report.findings.push(self.file_finding(file, p)?);
                }
                Some(_) => {
                    for (unit, p) in file.judged().filter(|(_, p)| p.get() <= for_units) {
                        report.findings.push(self.unit_finding(file, unit, p)?);
                    }
                }
            }
            let found = if report.findings.len() > before { Verdict::Diverges } else { Verdict::Consistent };
            let verdict = pooled.map_or(Verdict::NotEnoughEvidence, |_| found);
            report.verdict = report.verdict.max(verdict);
            report.files.push(JudgedFile { path: file.path.clone(), verdict, p_value: pooled });
            report.units.extend(file.judged().map(|(UnitReview { unit, .. }, p_value)| JudgedUnit {
                path: file.path.clone(),
                start_line: unit.start_line(),
                end_line: unit.end_line(),
                name: unit.name.clone(),
                p_value,
            }));
        }
        self.conclude_outside(files, &mut report);
        Ok(report)
    }

    fn unit_finding(&self, file: &FileReview, review: &UnitReview, p_value: PValue) -> Result<Finding> {
        let (unit, explanation) = (&review.unit, self.explain(file, review)?);
        Ok(Finding {
            rule: Rule::StyleDivergence,
            path: file.path.clone(),
            start_line: unit.start_line(),
            end_line: unit.end_line(),
            signature_line: unit.signature_line,
            whole_file: false,
            message: format!("{} differs from this repository's {} ({p_value})", describe(unit), file.language),
            p_value: Some(p_value),
            reasons: explanation.reasons.clone(),
            spans: explanation.spans(unit),
            source: None,
            commit: None,
            fingerprint: fingerprint(Rule::StyleDivergence, &unit.text),
        })
    }

    /// It points at the file's most unusual unit.
    fn file_finding(&self, file: &FileReview, p_value: PValue) -> Result<Finding> {
        let (worst, _) = file.judged().min_by(|a, b| a.1.get().total_cmp(&b.1.get())).expect("a pooled file has units");
        let text: String = file.units.iter().map(|review| review.unit.text.as_str()).collect();
        let (first, last) = (&file.units[0].unit, &file.units[file.units.len() - 1].unit);
        Ok(Finding {
            start_line: first.start_line(),
            end_line: last.end_line(),
            whole_file: true,
            message: format!("This file differs from the repository's {} throughout ({p_value})", file.language),
            reasons: self.reasons(file, &file.units.iter().collect::<Vec<_>>()),
            fingerprint: fingerprint(Rule::StyleDivergence, &text),
            ..self.unit_finding(file, worst, p_value)?
        })
    }
}

/// How a message names a unit.
pub fn describe(unit: &Unit) -> String {
    match (unit.kind, &unit.name) {
        (Kind::Function, Some(name)) => format!("`{name}`"),
        (Kind::Block, Some(name)) => format!("This part of `{name}`"),
        _ => "This code".into(),
    }
}

fn normal_survival(z: f64) -> f64 {
    libm::erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// The inverse of `normal_survival`, by bisection. A very usual unit counts no lower than -2.5.
fn normal_score(p: f64) -> f64 {
    let (mut low, mut high) = (-2.5, 5.0);
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        if normal_survival(middle) > p { low = middle } else { high = middle }
    }
    low
}
