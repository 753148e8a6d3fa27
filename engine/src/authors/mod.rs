//! Authors' styles, and whom a piece of code reads like.

mod lineup;
mod postings;
mod roster;
mod weights;

pub use self::{
    lineup::{Lineup, Resemblance, Sample},
    roster::{Author, Roster},
    weights::{Contest, Era, FEATURES, Weights},
};
