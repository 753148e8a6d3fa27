//! The map on which code that reads alike lies close together.

use byline_engine::model::Embedding;
use maud::{Markup, html};

use super::plane;
use crate::render::style::visible;

const WIDTH: f32 = 960.0;
const HEIGHT: f32 = 440.0;
const MARGIN: f32 = 36.0;

/// A label's size in the style sheet's font, to tell whether two would overlap.
const CHARACTER_WIDTH: f32 = 6.4;
const LINE_HEIGHT: f32 = 13.0;
const LABEL_CHARACTERS: usize = 28;

/// Past this many the map is full, and the others are named on hover.
const MAX_LABELS: usize = 80;

pub struct Point {
    pub label: String,
    pub embedding: Embedding,
    /// How much evidence stands behind it, from 0 to 1.
    pub weight: f32,
}

pub enum Shape {
    /// A disc of this CSS colour.
    Disc(String),
    /// A diamond that links to this element id.
    Flag(String),
}

/// Earlier points get their labels first, and are drawn on top.
pub fn map(description: &str, points: &[(&Point, Shape)]) -> Markup {
    let vectors: Vec<&[f32]> = points.iter().map(|(point, _)| &*point.embedding).collect();
    let scale =
        |[x, y]: [f32; 2]| [MARGIN + x * (WIDTH - 2.0 * MARGIN), MARGIN + y * (HEIGHT - 2.0 * MARGIN)].map(f32::round);
    let places: Vec<_> = plane::project(&vectors).into_iter().map(scale).collect();
    html! {
        svg.card viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="group" aria-label=(description) {
            @for ((point, shape), [x, y]) in points.iter().zip(&places).rev() {
                @match shape {
                    Shape::Disc(colour) => circle cx=(x) cy=(y) r=(radius(point)) style={"fill:" (colour)} {
                        title { (visible(&point.label)) }
                    },
                    Shape::Flag(id) => a href={"#" (id)} {
                        path d=(format!("M{x} {}l8 8-8 8-8-8z", y - 8.0)) { title { (visible(&point.label)) } }
                    },
                }
            }
            @for (text, [x, y]) in labels(points, &places) { text x=(x) y=(y) pointer-events="none" { (text) } }
        }
    }
}

fn radius(point: &Point) -> f32 {
    (4.0 + 7.0 * point.weight.sqrt()).round()
}

/// Each label goes to the right of its point, or else the left, or is left out.
fn labels(points: &[(&Point, Shape)], places: &[[f32; 2]]) -> Vec<(String, [f32; 2])> {
    let mut taken: Vec<(f32, f32, f32)> = Vec::new();
    let mut labels = Vec::new();
    for ((point, _), &[x, y]) in points.iter().zip(places).take(MAX_LABELS) {
        let text: String = visible(&point.label).chars().take(LABEL_CHARACTERS).collect();
        let (width, gap) = (text.chars().count() as f32 * CHARACTER_WIDTH, radius(point).max(8.0) + 3.0);
        let is_free = |&left: &f32| {
            let overlaps = |&(start, end, row): &(f32, f32, f32)| {
                left < end && start < left + width && (row - y).abs() < LINE_HEIGHT
            };
            left > 0.0 && left + width < WIDTH && !taken.iter().any(overlaps)
        };
        if let Some(left) = [x + gap, x - gap - width].into_iter().find(is_free) {
            taken.push((left, left + width, y));
            labels.push((text, [left.round(), y + 4.0]));
        }
        taken.push((x - gap + 3.0, x + gap - 3.0, y));
    }
    labels
}
