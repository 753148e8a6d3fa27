//! The fitted networks that ship with byline. `byline-trainer galleries fit` writes them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{maker, network::Network};
use crate::model::Models;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Calibration {
    /// The `maker` of the voices that `exact` was fitted to.
    pub maker: String,
    pub exact: Networks,
    /// Fitted without the features that are on one model's scale, for a user's own model.
    pub portable: Networks,
    /// From two files' overlaps to the log-odds that one was copied from the other.
    pub copied: Network,
}

/// Each gives log-odds, for when both answers are as likely beforehand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Networks {
    /// That a ranked person wrote the code, against its author being none of the crowd.
    pub person: Network,
    /// That the code comes from the crowd's project or field, from the first person ranked.
    pub kinship: Network,
    /// That two files have one author.
    pub same_author: Network,
}

impl Calibration {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Calibration> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../../../models/galleries.json")).expect("written by the trainer")
        });
        &SHIPPED
    }

    pub fn networks(&self, models: &Models) -> &Networks {
        if self.maker == maker(models) { &self.exact } else { &self.portable }
    }
}
