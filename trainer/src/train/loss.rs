//! The losses. In a batch of `n` pairs, samples `i` and `i + n` have one author, and no other two do.

use candle_core::{DType, Device, Result, Tensor, Var};
use candle_nn::loss::cross_entropy;
use rand::rngs::SmallRng;

use super::recipe::{Loss, Recipe};
use super::stem::glorot;

/// Keeps the gradients of square roots and logarithms finite at zero.
const TINY: f64 = 1e-12;

pub struct Objective<'a> {
    recipe: &'a Recipe,
    pairs: usize,
    /// 1 where the row's and the column's authors differ.
    negatives: Tensor,
    /// A classifier's last layer, `[dimensions, classes]`, which is dropped after training.
    classes: Option<Var>,
}

/// Each row, scaled to unit length.
fn unit_rows(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&(rows.sqr()?.sum_keepdim(1)? + TINY)?.sqrt()?)
}

impl<'a> Objective<'a> {
    pub fn new(
        recipe: &'a Recipe,
        pairs: usize,
        classes: usize,
        random: &mut SmallRng,
        device: &Device,
    ) -> Result<Self> {
        let size = 2 * pairs;
        let differ = (0..size * size).map(|place| f32::from(u8::from(place / size % pairs != place % pairs)));
        let negatives = Tensor::from_vec(differ.collect(), (size, size), device)?;
        let classifies = matches!(recipe.loss, Loss::Classifier | Loss::CosineClassifier);
        let classes = classifies.then(|| glorot(recipe.dimensions, classes, random, device)).transpose()?;
        Ok(Objective { recipe, pairs, negatives, classes })
    }

    pub fn variables(&self) -> Vec<Var> {
        self.classes.iter().cloned().collect()
    }

    pub fn loss(&self, outputs: &Tensor, authors: &[u32]) -> Result<Tensor> {
        let authors = || Tensor::new(authors, outputs.device());
        match (self.recipe.loss, &self.classes) {
            (Loss::Lifted, _) => self.lifted(outputs),
            (Loss::Siamese, _) => self.siamese(outputs),
            (Loss::Classifier, Some(classes)) => cross_entropy(&outputs.matmul(classes)?, &authors()?),
            (Loss::CosineClassifier, Some(classes)) => self.cosine_classifier(outputs, classes, &authors()?),
            _ => self.contrastive(outputs),
        }
    }

    /// The rows of the pairs' first samples, and of their second ones.
    fn sides(&self, rows: &Tensor) -> Result<(Tensor, Tensor)> {
        Ok((rows.narrow(0, 0, self.pairs)?, rows.narrow(0, self.pairs, self.pairs)?))
    }

    fn contrastive(&self, outputs: &Tensor) -> Result<Tensor> {
        let (scale, margin) = (1.0 / self.recipe.temperature, self.recipe.margin);
        let unit = unit_rows(outputs)?;
        let (first, second) = self.sides(&unit)?;
        let partner = (first * second)?.sum(1)?.affine(scale, -margin * scale)?;
        let partner = Tensor::cat(&[&partner, &partner], 0)?;
        let others = ((&unit * scale)?.matmul(&unit.t()?)?.exp()? * &self.negatives)?.sum(1)?;
        ((others + partner.exp()?)?.log()? - partner)?.mean_all()
    }

    /// The distances between all samples, and within each pair.
    fn distances(&self, outputs: &Tensor) -> Result<(Tensor, Tensor)> {
        let squares = outputs.sqr()?.sum_keepdim(1)?;
        let all = (outputs.matmul(&outputs.t()?)? * -2.0)?.broadcast_add(&squares)?.broadcast_add(&squares.t()?)?;
        let (first, second) = self.sides(outputs)?;
        Ok(((all.relu()? + TINY)?.sqrt()?, ((first - second)?.sqr()?.sum(1)? + TINY)?.sqrt()?))
    }

    /// The paper prints the pair's distance inside the logarithm. It belongs outside, as in Song et al. (2016).
    fn lifted(&self, outputs: &Tensor) -> Result<Tensor> {
        let (all, within) = self.distances(outputs)?;
        let crowding = (all.affine(-1.0, self.recipe.margin)?.exp()? * &self.negatives)?.sum(1)?;
        let (first, second) = self.sides(&crowding)?;
        (((first + second)? + TINY)?.log()? + within)?.relu()?.sqr()?.mean_all()? * 0.5
    }

    /// Hadsell et al. (2006), with pairs of one author and of two weighed equally.
    fn siamese(&self, outputs: &Tensor) -> Result<Tensor> {
        let (all, within) = self.distances(outputs)?;
        let intrusions = (all.affine(-1.0, self.recipe.margin)?.relu()?.sqr()? * &self.negatives)?.sum_all()?;
        within.sqr()?.mean_all()? + intrusions / (4 * self.pairs * (self.pairs - 1)) as f64
    }

    fn cosine_classifier(&self, outputs: &Tensor, classes: &Tensor, authors: &Tensor) -> Result<Tensor> {
        let cosines = unit_rows(outputs)?.matmul(&unit_rows(&classes.t()?.contiguous()?)?.t()?)?;
        let all = Tensor::arange(0, classes.dim(1)? as u32, outputs.device())?;
        let margins = (authors.unsqueeze(1)?.broadcast_eq(&all)?.to_dtype(DType::F32)? * self.recipe.margin)?;
        cross_entropy(&((cosines - margins)? / self.recipe.temperature)?, authors)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[track_caller]
    fn check(loss: Loss, margin: f64, outputs: [[f32; 2]; 4], expected: f32) {
        let recipe = Recipe { loss, margin, temperature: 0.5, ..Recipe::char_cnn() };
        let objective = Objective::new(&recipe, 2, 2, &mut SmallRng::seed_from_u64(0), &Device::Cpu).unwrap();
        let outputs = Tensor::new(&outputs, &Device::Cpu).unwrap();
        let found: f32 = objective.loss(&outputs, &[0, 1, 0, 1]).unwrap().to_scalar().unwrap();
        assert!((found - expected).abs() < 1e-4, "{loss:?}: {found}, not {expected}");
    }

    #[test]
    fn losses_match_their_formulas() {
        // The corners of a 4 by 3 rectangle: partners are 3 apart, and the others 4 and 5.
        let corners = [[0.0, 0.0], [4.0, 0.0], [0.0, 3.0], [4.0, 3.0]];
        let crowding = 2.0 * ((1.0_f32 - 4.0).exp() + (1.0_f32 - 5.0).exp());
        check(Loss::Lifted, 1.0, corners, (crowding.ln() + 3.0).powi(2) / 2.0);
        check(Loss::Siamese, 4.5, corners, 9.0 + 0.25 / 2.0);
        // Partners have cosine 1, and the others 0.
        let axes = [[1.0, 0.0], [0.0, 2.0], [3.0, 0.0], [0.0, 4.0]];
        check(Loss::Contrastive, 0.25, axes, (1.5_f32.exp() + 2.0).ln() - 1.5);
    }
}
