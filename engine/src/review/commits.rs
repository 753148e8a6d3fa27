//! Commits one at a time: does each read like the author it names, and which most need review?

use anyhow::Result;

use super::{FileReview, Reviewer, conclude, reasons};
use crate::{
    authors::{Contest, Resemblance},
    change::Change,
    finding::{Finding, JudgedCommit, PValue, Report, Rule, fingerprint},
    git::Commit,
    history::identity::AuthorId,
    language::Language,
    progress::Silent,
};

/// A commit that adds less than this is not held against its author.
pub const MIN_COMMIT_CHARACTERS: usize = 400;

/// This rule can wrong a person, so it gets a tenth of the false-alarm rate: 0.3% of commits by default.
const MISMATCH_SHARE: f64 = 0.1;

/// More units change nothing, as confidence is capped long before.
const MAX_POOLED_UNITS: usize = 40;

/// A shorter break is too ordinary to mention.
const LONG_ABSENCE_WEEKS: f32 = 26.0;

impl Reviewer {
    /// Adds a commit to the report, in its place in the review order, with any `author-mismatch` finding.
    pub fn commit(&self, commit: &Commit, change: &Change, report: &mut Report) -> Result<()> {
        self.commit_with_files(commit, &self.files(change, &Silent)?.0, report);
        Ok(())
    }

    /// As `commit`, where its files have been reviewed already.
    pub fn commit_with_files(&self, commit: &Commit, files: &[FileReview], report: &mut Report) {
        let people = &self.profile.roster.people;
        let author = people.identify(&commit.author);
        let claimed = author.filter(|_| !people.is_shared(commit));
        let mismatch = claimed
            .filter(|&author| self.profile.roster.is_established(author))
            .and_then(|author| Some((author, self.contest(commit, files)?)))
            .and_then(|(author, (language, contest))| {
                Some((self.mismatch(&contest, author)?, author, language, contest))
            });
        if let Some((p_value, author, language, contest)) = mismatch.as_ref().filter(|(p, ..)| self.is_mismatch(*p)) {
            let mut finding = self.mismatch_finding(commit, *author, *language, files, *p_value);
            finding.reasons.extend(self.circumstances(contest, *author));
            report.findings.push(finding);
        }
        let judged = JudgedCommit {
            id: commit.id.clone(),
            author: author.map_or(commit.author.name.as_str(), |author| self.profile.roster.name(author)).into(),
            subject: commit.subject.clone(),
            units: files.iter().map(|file| file.judged().count()).sum(),
            p_value: conclude::adjusted(files),
            author_p_value: mismatch.map(|(p_value, ..)| p_value),
        };
        let urgency =
            |c: &JudgedCommit| c.p_value.into_iter().chain(c.author_p_value).map(PValue::get).fold(2.0, f64::min);
        let at = report.commits.partition_point(|other| urgency(other) <= urgency(&judged));
        report.commits.insert(at, judged);
    }

    /// The candidates for what a commit adds in its main language, if that is enough to go on.
    pub fn contest(&self, commit: &Commit, files: &[FileReview]) -> Option<(Language, Contest)> {
        let of = |language| files.iter().filter(move |file| file.language == language);
        let size =
            |language| of(language).flat_map(|file| &file.units).map(|review| review.unit.text.len()).sum::<usize>();
        let language = Language::ALL
            .into_iter()
            .max_by_key(|&language| size(language))
            .filter(|&l| size(l) >= MIN_COMMIT_CHARACTERS)?;
        let mut units: Vec<Resemblance> = Vec::new();
        for file in of(language) {
            units.extend(self.resemblances(file, &file.units[..file.units.len().min(MAX_POOLED_UNITS - units.len())]));
        }
        let roster = &self.profile.roster;
        let contest = Contest::new(&units.iter().collect::<Vec<_>>(), roster.presences())?;
        Some((language, contest.with_subject(&commit.subject, &roster.subjects)))
    }

    /// `None` unless the author is established.
    pub fn mismatch(&self, contest: &Contest, author: AuthorId) -> Option<PValue> {
        let place = contest.place(author).filter(|_| self.profile.roster.is_established(author))?;
        Some(self.models.fusion().fitted.attribution.mismatch(contest, place))
    }

    pub fn is_mismatch(&self, p_value: PValue) -> bool {
        p_value.get() <= self.settings.false_alarm_rate * MISMATCH_SHARE
    }

    /// What counts against a commit besides its code.
    fn circumstances(&self, contest: &Contest, author: AuthorId) -> Vec<String> {
        let roster = &self.profile.roster;
        let (earlier, weeks) = (roster.subjects.count(author), roster.presences()[author.0 as usize].weeks_away);
        let worded = contest.place(author).is_some_and(|place| contest.subject_differs(place));
        let wording = worded.then(|| format!("its subject line is worded unlike the last {earlier} under that name"));
        let absence = (weeks >= LONG_ABSENCE_WEEKS)
            .then(|| format!("the last commit under that name was {weeks:.0} weeks before the base"));
        wording.into_iter().chain(absence).collect()
    }

    /// It points at the commit's longest unit.
    fn mismatch_finding(
        &self,
        commit: &Commit,
        author: AuthorId,
        language: Language,
        files: &[FileReview],
        p_value: PValue,
    ) -> Finding {
        let units = || {
            files
                .iter()
                .filter(|file| file.language == language)
                .flat_map(|file| file.units.iter().map(move |unit| (file, unit)))
        };
        let (file, longest) = units().max_by_key(|(_, review)| review.unit.text.len()).expect("a contest has units");
        let (name, unit) = (self.profile.roster.name(author), &longest.unit);
        let lineup = &self.profile.house(language).expect("a contest has a house").lineup;
        let added: Vec<_> = units().map(|(_, review)| review).collect();
        let mut reasons = reasons::habits(&added, &lineup.habits_of(author), &format!("{name}'s earlier code"));
        let known = lineup.samples.iter().filter(|sample| sample.author == Some(author)).count();
        reasons.push(format!(
            "units compared: {} from this commit with {known} from earlier commits under that name",
            added.len()
        ));
        Finding {
            rule: Rule::AuthorMismatch,
            path: file.path.clone(),
            start_line: unit.start_line(),
            end_line: unit.end_line(),
            signature_line: unit.signature_line,
            whole_file: false,
            message: format!(
                "Commit {} differs from the earlier {language} under {name}'s name ({p_value})",
                commit.id.short()
            ),
            p_value: Some(p_value),
            reasons,
            spans: self.explain(file, longest).map(|explanation| explanation.spans(unit)).unwrap_or_default(),
            source: None,
            commit: Some(commit.id.clone()),
            fingerprint: fingerprint(Rule::AuthorMismatch, &unit.text),
        }
    }
}
