//! One repository's figures, printed as Markdown as they come.

use std::time::Duration;

use crate::cost::Cost;

pub const COLD_INDEX: &str = "`index`, from nothing";
pub const UPDATE: &str = "`index`, after one commit that changes source";
pub const MEAN_UPDATE: &str = "The mean of those";
pub const FIRST_VERDICT: &str = "Server: no index, to the first house-style verdict";
pub const BLAME: &str = "`git blame` of every source file";
pub const JSCPD: &str = "`jscpd`";
pub const JSCPD_START: &str = "`jscpd --lsp`, to its first diagnostics";

#[derive(Default)]
pub struct Sheet {
    /// Each measure's medians, and its highest peak of memory.
    rows: Vec<(String, Cost)>,
    notes: Vec<String>,
}

impl Sheet {
    pub fn new(title: &str) -> Self {
        println!(
            "\n## {title}\n\n| Measure | Runs | Wall | 95th percentile | CPU | Peak MiB |\n|---|---|---|---|---|---|"
        );
        Self::default()
    }

    pub fn add(&mut self, name: &str, runs: impl IntoIterator<Item = Cost>) {
        let runs: Vec<Cost> = runs.into_iter().collect();
        let percentile = |percent: usize, time: fn(&Cost) -> Duration| {
            let mut times: Vec<_> = runs.iter().map(time).collect();
            *times.select_nth_unstable(runs.len() * percent / 100).1
        };
        let (wall, high, cpu) =
            (percentile(50, |run| run.wall), percentile(95, |run| run.wall), percentile(50, |run| run.cpu));
        let peak_bytes = Cost::mean(&runs).peak_bytes;
        println!("| {name} | {} | {wall:.2?} | {high:.2?} | {cpu:.2?} | {} |", runs.len(), peak_bytes >> 20);
        self.rows.push((name.into(), Cost { wall, cpu, peak_bytes }));
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn finish(&self) {
        self.notes.iter().for_each(|note| println!("\n{note}"));
        let pairs = [
            ("Blame over a cold index", BLAME, COLD_INDEX),
            ("jscpd over a cold index", JSCPD, COLD_INDEX),
            ("jscpd's start over the first verdict", JSCPD_START, FIRST_VERDICT),
            ("A cold index over an update", COLD_INDEX, UPDATE),
            ("A cold index over the mean update", COLD_INDEX, MEAN_UPDATE),
        ];
        print_ratios("Ratio", pairs.map(|(name, over, under)| Some((name, self.get(over)?, self.get(under)?))));
    }

    pub fn print_growth_from(&self, smaller: &Self) {
        let rows = self.rows.iter().map(|(name, cost)| Some((name.as_str(), *cost, smaller.get(name)?)));
        print_ratios("Growth at ten times the size", rows);
    }

    fn get(&self, name: &str) -> Option<Cost> {
        self.rows.iter().find(|row| row.0 == name).map(|row| row.1)
    }
}

fn print_ratios<'a>(title: &str, rows: impl IntoIterator<Item = Option<(&'a str, Cost, Cost)>>) {
    println!("\n| {title} | Wall | CPU | Peak memory |\n|---|---|---|---|");
    for (name, over, under) in rows.into_iter().flatten() {
        let (wall, cpu) = (over.wall.div_duration_f64(under.wall), over.cpu.div_duration_f64(under.cpu));
        // A server's CPU time is counted in ticks, and a quick request can take none.
        let cpu = if cpu.is_normal() { format!("{cpu:.1}") } else { String::new() };
        println!("| {name} | {wall:.1} | {cpu} | {:.1} |", over.peak_bytes as f64 / under.peak_bytes as f64);
    }
}
