//! Authors' styles, and whom a piece of code reads like.

mod activity;
mod contest;
mod lineup;
mod postings;
mod resemblance;
mod roster;
mod subjects;
mod weights;

pub use self::{
    contest::{Basis, Contest},
    lineup::{Lineup, Sample},
    resemblance::{Panel, Resemblance},
    roster::{Author, Roster},
    subjects::Subjects,
    weights::{Era, Softmax, Weights},
};

/// An author's work counts for less the more of theirs is newer, so that a drifting style is followed.
const RECENCY: f32 = 0.98;
