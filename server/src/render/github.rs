//! GitHub Actions workflow commands. Every line is one command, so users' text never starts a line.

use byline_engine::settings::Severity;

use super::{annotation::annotations, review::Review, style::visible};

pub fn review(review: &Review) -> String {
    let mut output = String::new();
    for annotation in annotations(review) {
        let level = match annotation.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note | Severity::Off => "notice",
        };
        let (file, rule) = (property(annotation.path), annotation.rule);
        let (line, end_line) = (annotation.start_line, annotation.end_line);
        let message = data(&annotation.lines);
        output += &format!("::{level} file={file},line={line},endLine={end_line},title=byline {rule}::{message}\n");
    }
    let mut summary = vec![review.headline(), review.extent()];
    summary.extend(review.report.notes.iter().cloned());
    summary.extend(review.report.skipped.iter().map(|file| format!("Skipped {}: {}", file.path, file.reason)));
    output + &format!("::notice title=byline::{}\n", data(&summary))
}

fn data(lines: &[String]) -> String {
    lines.iter().map(|line| visible(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    let text = text.replace('%', "%25").replace('\n', "%0A").replace('\r', "%0D");
    visible(&text).replace(':', "%3A").replace(',', "%2C")
}
