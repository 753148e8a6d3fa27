//! Embeddings to points on a page, by their first two principal components.

/// Power iteration has settled to well under a pixel by then.
const ITERATIONS: usize = 60;

/// Each vector's place, with both coordinates between 0 and 1.
pub fn project(vectors: &[&[f32]]) -> Vec<[f32; 2]> {
    let width = vectors.first().map_or(0, |vector| vector.len());
    let mean: Vec<f32> = (0..width).map(|i| vectors.iter().map(|v| v[i]).sum::<f32>() / vectors.len() as f32).collect();
    let mut rows: Vec<Vec<f32>> = vectors.iter().map(|v| v.iter().zip(&mean).map(|(x, m)| x - m).collect()).collect();
    let (across, down) = (take_component(&mut rows), take_component(&mut rows));
    spread(across).into_iter().zip(spread(down)).map(|(x, y)| [x, y]).collect()
}

/// The rows' coordinates along their direction of most variance, which is then removed from them.
fn take_component(rows: &mut [Vec<f32>]) -> Vec<f32> {
    let longest = rows.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
    let mut direction = longest.cloned().unwrap_or_default();
    for _ in 0..ITERATIONS {
        let mut next = vec![0.0; direction.len()];
        for row in rows.iter() {
            add_scaled(&mut next, row, dot(row, &direction));
        }
        let length = dot(&next, &next).sqrt().max(f32::MIN_POSITIVE);
        direction = next.iter().map(|x| x / length).collect();
    }
    let take = |row: &mut Vec<f32>| {
        let coordinate = dot(row, &direction);
        add_scaled(row, &direction, -coordinate);
        coordinate
    };
    rows.iter_mut().map(take).collect()
}

/// Stretches values to fill 0 to 1. Values that differ only by rounding go to the middle.
fn spread(values: Vec<f32>) -> Vec<f32> {
    let (low, high) = values.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    values.iter().map(|x| if high - low > 1e-4 { (x - low) / (high - low) } else { 0.5 }).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f32], row: &[f32], scale: f32) {
    sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += scale * x);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tilted_rectangle_lands_on_the_corners() {
        let points = project(&[&[0.0, 0.0, 0.0], &[3.0, 3.0, 0.0], &[0.0, 0.0, 1.0], &[3.0, 3.0, 1.0]]);
        let apart = |a: usize, b: usize| [0, 1].map(|axis| (points[a][axis] - points[b][axis]).abs().round());
        assert_eq!([apart(0, 1), apart(0, 2), apart(0, 3)], [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
    }

    #[test]
    fn one_point_or_none_is_no_fault() {
        assert_eq!(project(&[&[1.0, 2.0]]), [[0.5, 0.5]]);
        assert!(project(&[]).is_empty());
    }
}
