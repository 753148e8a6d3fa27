//! The replay's tables. A mean gives every repository the same weight.

use super::{ledger::Ledger, session::LENGTHS};
use crate::eval::table::Table;

type Ledgers = [(String, Ledger)];

#[derive(Clone, Copy)]
enum Figure {
    Count,
    Rate,
    RateWithInterval,
    MeanOverAuthors,
    Auc,
    CalibrationError,
}

impl Figure {
    fn of(self, ledger: &Ledger, measure: &str) -> Option<f64> {
        match self {
            Self::Count => Some(ledger.chances(measure)),
            Self::Rate | Self::RateWithInterval => ledger.rate(measure),
            Self::MeanOverAuthors => ledger.mean_of_rates(measure),
            Self::Auc => ledger.auc(measure),
            Self::CalibrationError => ledger.calibration_error(measure),
        }
    }

    fn show(self, value: Option<f64>) -> String {
        match (self, value) {
            (_, None) => "none".into(),
            (Self::Count, Some(count)) => format!("{count:.0}"),
            (Self::Auc | Self::CalibrationError, Some(value)) => format!("{value:.3}"),
            (_, Some(share)) => format!("{}%", percent(share)),
        }
    }

    fn cell(self, ledger: &Ledger, measure: &str) -> String {
        let shown = self.show(self.of(ledger, measure));
        match (self, ledger.interval(measure)) {
            (Self::RateWithInterval, Some((low, high))) => format!("{shown} ({} to {})", percent(low), percent(high)),
            _ => shown,
        }
    }

    fn mean(self, ledgers: &Ledgers, measure: &str) -> String {
        let values: Vec<f64> = ledgers.iter().filter_map(|(_, ledger)| self.of(ledger, measure)).collect();
        self.show((!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64))
    }
}

fn percent(share: f64) -> String {
    format!("{:.*}", if share < 0.1 { 2 } else { 1 }, 100.0 * share)
}

pub fn tables<'a>(ledgers: &Ledgers, variants: impl Iterator<Item = &'a String>) -> Vec<Table> {
    use Figure::*;
    let bands: Vec<&str> = LENGTHS.iter().map(|band| band.0).collect();
    let variants: Vec<&str> = [""].into_iter().chain(variants.map(String::as_str)).collect();
    let kinds =
        [("Native", "native"), ("Foreign", "foreign"), ("Reformatted", "reformatted"), ("Also renamed", "renamed")];
    vec![
        by_repository(
            "False alarms",
            ledgers,
            &[
                ("Commits", "commit", Count),
                ("Units", "native", Count),
                ("Units of 400+ judged", "judged", Rate),
                ("Units with p ≤ 0.01", "native", RateWithInterval),
                ("Commits with a finding", "commit", RateWithInterval),
                ("Of commits with a unit", "commit with units", Rate),
            ],
        ),
        by_repository(
            "Foreign code caught",
            ledgers,
            &[
                ("Units of 400+ with p ≤ 0.01", "foreign", RateWithInterval),
                ("ROC AUC", "foreign", Auc),
                ("Reformatted", "reformatted", Rate),
                ("Also renamed", "renamed", Rate),
                ("Finding within a commit", "planted", RateWithInterval),
                ("Whole files", "file", RateWithInterval),
            ],
        ),
        by_repository(
            "Authors",
            ledgers,
            &[
                ("Units", "who", Count),
                ("Top-1", "who", MeanOverAuthors),
                ("Five pooled", "pooled", MeanOverAuthors),
                ("Top-1 over units", "who", Rate),
                ("Calibration error", "who", CalibrationError),
                ("Style alone: top-1", "who, style alone", MeanOverAuthors),
                ("Five pooled", "pooled, style alone", MeanOverAuthors),
                ("Calibration error", "who, style alone", CalibrationError),
            ],
        ),
        by_repository(
            "author-mismatch",
            ledgers,
            &[
                ("Genuine commits", "genuine", Count),
                ("Flagged", "genuine", RateWithInterval),
                ("Swapped ones flagged", "swapped", RateWithInterval),
                ("ROC AUC", "swapped", Auc),
            ],
        ),
        by_part("Units with p ≤ 0.01, by length in characters", ledgers, &bands, &kinds),
        by_part(
            "By place",
            ledgers,
            &["new files", "existing files", "tests", "not tests"],
            &[("Native units with p ≤ 0.01", "native"), ("Finding within a commit", "planted")],
        ),
        by_part("Units with p ≤ 0.01, by view", ledgers, &variants, &kinds),
    ]
}

fn by_repository(title: &str, ledgers: &Ledgers, columns: &[(&str, &str, Figure)]) -> Table {
    let mut table =
        Table::new(title, &["Repository"].into_iter().chain(columns.iter().map(|column| column.0)).collect::<Vec<_>>());
    for (name, ledger) in ledgers {
        table.push(name, columns.iter().map(|(_, measure, figure)| figure.cell(ledger, measure)));
    }
    table.push("Mean", columns.iter().map(|(_, measure, figure)| figure.mean(ledgers, measure)));
    let is_error = |figure: &Figure| matches!(figure, Figure::CalibrationError);
    if columns.iter().any(|column| is_error(&column.2)) {
        let pooled = Ledger::pooled(ledgers.iter().map(|(_, ledger)| ledger));
        let cell = |(_, measure, figure): &(_, &str, Figure)| {
            if is_error(figure) { figure.cell(&pooled, measure) } else { String::new() }
        };
        table.push("All together", columns.iter().map(cell));
    }
    table
}

fn by_part(title: &str, ledgers: &Ledgers, parts: &[&str], columns: &[(&str, &str)]) -> Table {
    let mut table =
        Table::new(title, &[""].into_iter().chain(columns.iter().map(|column| column.0)).collect::<Vec<_>>());
    for &part in parts {
        let measure = |kind: &str| if part.is_empty() { kind.to_owned() } else { format!("{kind}, {part}") };
        table.push(
            if part.is_empty() { "all fused" } else { part },
            columns.iter().map(|column| Figure::Rate.mean(ledgers, &measure(column.1))),
        );
    }
    table
}
