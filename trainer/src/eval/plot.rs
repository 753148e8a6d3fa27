//! Results as small SVG files.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use ndarray::Array2;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::metrics::{Curve, Cut};

const SIZE: (u32, u32) = (460, 360);
/// A curve has a cut for every score. Points nearer than this share of the plot look the same.
const RESOLUTION: f64 = 0.006;
/// Okabe and Ito's palette, which stays distinct with colour blindness, and a grey.
const COLOURS: [RGBColor; 9] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(240, 228, 66),
    RGBColor(150, 150, 150),
];

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
/// A label and a range.
type Axis = (&'static str, Range<f64>);

fn chart(
    path: &Path,
    title: &str,
    x: Axis,
    y: Axis,
    draw: impl for<'a> FnOnce(&mut Chart<'a, 'a>) -> Result<()>,
) -> Result<()> {
    let root = SVGBackend::new(path, SIZE).into_drawing_area();
    root.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&root)
        .caption(title, ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(36)
        .y_label_area_size(48)
        .build_cartesian_2d(x.1, y.1)?;
    chart.configure_mesh().max_light_lines(0).x_labels(6).y_labels(6).x_desc(x.0).y_desc(y.0).draw()?;
    draw(&mut chart)?;
    Ok(root.present()?)
}

fn lines(chart: &mut Chart<'_, '_>, curves: &[(String, Curve)], point: fn(&Cut) -> (f64, f64)) -> Result<()> {
    let (across, up) = (chart.x_range(), chart.y_range());
    for ((name, curve), &colour) in curves.iter().zip(COLOURS.iter().cycle()) {
        let mut points: Vec<_> = curve
            .0
            .iter()
            .map(point)
            .filter(|(x, y)| (across.start..=across.end).contains(x) && *y >= up.start)
            .collect();
        points.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < RESOLUTION);
        let key = move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2));
        chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?.label(name).legend(key);
    }
    Ok(())
}

pub fn roc(path: &Path, title: &str, curves: &[(String, Curve)]) -> Result<()> {
    chart(path, title, ("False positive rate", 0.0..0.5), ("True positive rate", 0.5..1.0), |chart| {
        lines(chart, curves, |cut| (cut.false_alarms, cut.recall))?;
        Ok(chart.configure_series_labels().position(SeriesLabelPosition::LowerRight).background_style(WHITE).draw()?)
    })
}

pub fn precision_recall(path: &Path, title: &str, curves: &[(String, Curve)]) -> Result<()> {
    chart(path, title, ("Recall", 0.5..1.0), ("Precision", 0.5..1.0), |chart| {
        lines(chart, curves, |cut| (cut.recall, cut.precision))?;
        Ok(chart.configure_series_labels().position(SeriesLabelPosition::LowerLeft).background_style(WHITE).draw()?)
    })
}

/// `map` has a row of two coordinates for each file, author by author.
pub fn authors(path: &Path, map: &Array2<f32>, files_each: usize) -> Result<()> {
    let reach = 1.1 * f64::from(map.fold(f32::EPSILON, |reach, value| reach.max(value.abs())));
    let (x, y) = (("First principal component", -reach..reach), ("Second", -reach..reach));
    chart(path, "Files of unseen authors, a colour each", x, y, |chart| {
        let dot = |file: usize| {
            let at = |axis| map.get((file, axis)).map_or(0.0, |&value| f64::from(value));
            Circle::new((at(0), at(1)), 4, COLOURS[file / files_each % COLOURS.len()].filled())
        };
        chart.draw_series((0..map.nrows()).map(dot))?;
        Ok(())
    })
}
