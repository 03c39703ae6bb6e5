//! How two shapes lie to each other. Each function covers the pairs of types that have its operator.

use tuplock_base::Result;

use super::plane::nearest;
use super::{EPSILON, Point, Segment, Shape};
use crate::{Env, float_rank};

/// Whether a point is inside an outline or on it, by how often that winds around the point.
fn encloses(edges: &[Segment], point: Point) -> bool {
    let turn = |Segment(from, to): &Segment| {
        let (along, toward) = (*to - *from, point - *from);
        let side = along.x * toward.y - along.y * toward.x;
        i32::from(from.y <= point.y && point.y < to.y && side > 0.0)
            - i32::from(to.y <= point.y && point.y < from.y && side < 0.0)
    };
    let touches = |edge: &Segment| edge.holds(point) && edge.closest_to(point).distance(point) <= EPSILON;
    edges.iter().map(turn).sum::<i32>() != 0 || edges.iter().any(touches)
}

fn holds(shape: &Shape, point: Point) -> bool {
    match shape {
        Shape::Point(own) => own.is_same(point),
        Shape::Box(it) => it.holds(point),
        Shape::Line(line) => line.holds(point),
        Shape::Circle(center, radius) => center.distance(point) <= *radius,
        Shape::Segment(_) | Shape::Path { is_closed: false, .. } => shape.edges().iter().any(|it| it.holds(point)),
        Shape::Path { .. } | Shape::Polygon(_) => encloses(&shape.edges(), point),
    }
}

pub fn contains(whole: &Shape, part: &Shape, env: &dyn Env) -> Result<bool> {
    Ok(match (whole, part) {
        (Shape::Box(whole), Shape::Box(part)) => whole.contains(*part),
        (Shape::Circle(a, outer), Shape::Circle(b, inner)) => a.distance(*b) <= outer - inner + EPSILON,
        (Shape::Polygon(_), Shape::Polygon(_)) => {
            let outline = whole.edges();
            whole.bounds().contains(part.bounds()) && !any_edge(part, env, |edge| !stays_inside(&outline, edge))?
        }
        _ => part.points().into_iter().all(|it| holds(whole, it)),
    })
}

/// The outline cuts a segment into pieces, of which each is wholly inside or wholly outside.
fn stays_inside(outline: &[Segment], segment: Segment) -> bool {
    let crossings = outline.iter().filter_map(|it| segment.crossing(*it));
    let mut cuts: Vec<Point> = crossings.chain([segment.0, segment.1]).collect();
    cuts.sort_by_key(|it| float_rank(it.distance(segment.0)));
    let middles = cuts.windows(2).map(|it| Shape::Segment(Segment(it[0], it[1])).center());
    middles.chain([segment.0, segment.1]).all(|it| encloses(outline, it))
}

fn any_edge(shape: &Shape, env: &dyn Env, mut test: impl FnMut(Segment) -> bool) -> Result<bool> {
    shape.edges().into_iter().try_fold(false, |found, edge| env.check_interrupts().map(|()| found || test(edge)))
}

/// Whether the outlines have a crossing. A segment also crosses a box that holds it.
pub fn crosses(a: &Shape, b: &Shape, env: &dyn Env) -> Result<bool> {
    let edges = b.edges();
    match (a, b) {
        (Shape::Box(a), Shape::Box(b)) => Ok(a.overlaps(*b)),
        (Shape::Line(a), Shape::Line(b)) => Ok(a.crossing(*b).is_some()),
        (Shape::Line(line), other) | (other, Shape::Line(line)) => {
            any_edge(other, env, |it| it.line_crossing(*line).is_some())
        }
        (Shape::Segment(Segment(from, to)), Shape::Box(it)) if it.holds(*from) || it.holds(*to) => Ok(true),
        _ => any_edge(a, env, |edge| edges.iter().any(|it| edge.crossing(*it).is_some())),
    }
}

pub fn overlaps(a: &Shape, b: &Shape, env: &dyn Env) -> Result<bool> {
    Ok(match (a, b) {
        (Shape::Circle(a, one), Shape::Circle(b, other)) => a.distance(*b) <= one + other + EPSILON,
        (Shape::Polygon(one), Shape::Polygon(other)) => {
            a.bounds().overlaps(b.bounds()) && (holds(a, other[0]) || holds(b, one[0]) || crosses(a, b, env)?)
        }
        _ => crosses(a, b, env)?,
    })
}

/// Returns the point of `on` that is closest to `to`, and how far that is.
fn approach(to: &Shape, on: &Shape, env: &dyn Env) -> Result<Option<(Point, f64)>> {
    let edges = on.edges();
    Ok(match (to, on) {
        (Shape::Point(to), Shape::Point(on)) => Some((*on, on.distance(*to))),
        (Shape::Point(point), Shape::Line(line)) => Some((line.closest_to(*point), line.distance(*point))),
        (Shape::Point(point), Shape::Box(_) | Shape::Polygon(_)) if holds(on, *point) => Some((*point, 0.0)),
        (Shape::Point(point), _) => {
            nearest(edges.iter().map(|it| it.closest_to(*point)).map(|it| (it, it.distance(*point))))
        }
        (Shape::Line(line), Shape::Segment(segment)) => {
            let point = segment.closest_to_line(*line);
            Some((point, if segment.line_crossing(*line).is_some() { 0.0 } else { line.distance(point) }))
        }
        (Shape::Segment(segment), Shape::Box(_)) if crosses(to, on, env)? => {
            Some((segment.closest_to(on.center()), 0.0))
        }
        _ => {
            let mut best = None;
            for edge in to.edges() {
                env.check_interrupts()?;
                best = nearest(best.into_iter().chain(edges.iter().map(|it| it.approach(edge))));
            }
            best
        }
    })
}

/// Returns the point of `on` that is closest to `to`. Of two parallel shapes no one point is.
pub fn closest(to: &Shape, on: &Shape, env: &dyn Env) -> Result<Option<Point>> {
    if matches!((to, on), (Shape::Line(_) | Shape::Segment(_), Shape::Segment(_))) && to.slopes()[0] == on.slopes()[0] {
        return Ok(None);
    }
    Ok(approach(to, on, env)?.filter(|it| !it.1.is_nan()).map(|it| it.0))
}

pub fn distance(a: &Shape, b: &Shape, env: &dyn Env) -> Result<Option<f64>> {
    let beyond = |distance: f64, radius: f64| if distance < radius { 0.0 } else { distance - radius };
    Ok(match (a, b) {
        (Shape::Box(_), Shape::Box(_)) => Some(a.center().distance(b.center())),
        (Shape::Circle(a, one), Shape::Circle(b, other)) => Some(beyond(a.distance(*b), one + other)),
        (Shape::Circle(center, radius), other) | (other, Shape::Circle(center, radius)) => {
            distance(&Shape::Point(*center), other, env)?.map(|it| beyond(it, *radius))
        }
        (Shape::Line(_), Shape::Line(_)) | (Shape::Polygon(_), Shape::Polygon(_)) if overlaps(a, b, env)? => Some(0.0),
        (Shape::Line(a), Shape::Line(b)) => Some((a.c - a.ratio(*b) * b.c).abs() / Point::new(a.a, a.b).norm()),
        (point @ Shape::Point(_), other) | (other, point @ Shape::Point(_)) => {
            Some(approach(point, other, env)?.map_or(0.0, |it| it.1))
        }
        (Shape::Box(_), _) | (_, Shape::Line(_)) => approach(b, a, env)?.map(|it| it.1),
        _ => approach(a, b, env)?.map(|it| it.1),
    })
}
