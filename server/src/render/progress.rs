//! A progress bar on standard error, drawn only on a terminal and only for work that takes a while.

use std::{
    sync::Once,
    time::{Duration, Instant},
};

use byline_engine::progress::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A bar that comes and goes sooner than this is only a flicker.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// Clears its line when dropped, so drop it before printing results.
pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    revealed: Once,
}

impl Bar {
    pub fn new() -> Self {
        let template = "{msg:.bold} {bar:30.cyan/dim} {human_pos}/{human_len}";
        let style = ProgressStyle::with_template(template).expect("a valid template").progress_chars("━╸─");
        Self { bar: ProgressBar::hidden().with_style(style), started: Instant::now(), revealed: Once::new() }
    }
}

impl Progress for Bar {
    fn stage(&self, name: &str, total: usize) {
        self.bar.set_position(0);
        self.bar.set_length(total as u64);
        self.bar.set_message(super::style::visible(name).into_owned());
        self.advance(0);
    }

    fn advance(&self, steps: usize) {
        if self.started.elapsed() > QUIET_TIME {
            self.revealed.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(steps as u64);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
