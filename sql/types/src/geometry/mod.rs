//! The geometric types.
//!
//! None of them can be sorted or hashed, so a value is kept as plain bytes: one that names its kind, and then its binary
//! form. As on PostgreSQL, most tests allow an error of [`EPSILON`].

mod io;
mod plane;
mod relation;

use std::f64::consts::PI;

use tuplock_base::{Result, bail, error};

use crate::{Datum, Env, Type};
pub(crate) use io::IO;
pub(crate) use plane::{EPSILON, Line, Point, Rectangle, Segment, is_near};
pub(crate) use relation::{closest, contains, crosses, distance, overlaps};

/// The first byte of a value is a position in this list, which is therefore stored.
const KINDS: [Type; 7] = [Type::POINT, Type::LSEG, Type::BOX, Type::LINE, Type::CIRCLE, Type::PATH, Type::POLYGON];

pub(crate) enum Shape {
    Point(Point),
    Segment(Segment),
    Box(Rectangle),
    Line(Line),
    Circle(Point, f64),
    Path { is_closed: bool, points: Vec<Point> },
    Polygon(Vec<Point>),
}

impl Shape {
    pub fn of(value: &Datum) -> Shape {
        let (kind, mut bytes) = value.as_bytes().split_first().expect("a shape starts with its kind");
        Shape::decode(KINDS[usize::from(*kind)], &mut bytes).expect("a stored shape is whole")
    }

    /// Returns the corners or the ends. A circle has its center, and a line has nothing.
    pub fn points(&self) -> Vec<Point> {
        match self {
            Shape::Point(point) | Shape::Circle(point, _) => vec![*point],
            Shape::Segment(Segment(from, to)) => vec![*from, *to],
            Shape::Box(Rectangle { high, low }) => {
                vec![*low, Point::new(low.x, high.y), *high, Point::new(high.x, low.y)]
            }
            Shape::Line(_) => Vec::new(),
            Shape::Path { points, .. } | Shape::Polygon(points) => points.clone(),
        }
    }

    /// Returns the straight parts of the outline. The one that closes it comes first.
    pub fn edges(&self) -> Vec<Segment> {
        let points = self.points();
        let is_closed = matches!(self, Shape::Box(_) | Shape::Polygon(_) | Shape::Path { is_closed: true, .. });
        let closing =
            points.last().zip(points.first()).filter(|_| is_closed).map(|(last, first)| Segment(*last, *first));
        closing.into_iter().chain(points.windows(2).map(|it| Segment(it[0], it[1]))).collect()
    }

    /// Returns the smallest box that holds the shape.
    pub fn bounds(&self) -> Rectangle {
        match *self {
            Shape::Box(bounds) => bounds,
            Shape::Circle(center, radius) => Rectangle::square(center, radius),
            _ => {
                self.points().into_iter().map(|it| Rectangle::new(it, it)).reduce(Rectangle::union).unwrap_or_default()
            }
        }
    }

    pub fn center(&self) -> Point {
        let points = if let Shape::Box(it) = self { vec![it.high, it.low] } else { self.points() };
        let (sum, count) = (points.iter().fold(Point::default(), |sum, it| sum + *it), points.len() as f64);
        Point::new(sum.x / count, sum.y / count)
    }

    pub fn length(&self) -> f64 {
        self.edges().iter().fold(0.0, |sum, it| sum + it.length())
    }

    /// An open path has no area.
    pub fn area(&self) -> Option<f64> {
        match self {
            Shape::Box(it) => Some(it.size().x * it.size().y),
            Shape::Circle(_, radius) => Some(radius * radius * PI),
            Shape::Path { is_closed: false, .. } => None,
            _ => {
                let edges = self.edges();
                let twice =
                    edges[1..].iter().chain(&edges[..1]).fold(0.0, |sum, Segment(a, b)| sum + a.x * b.y - a.y * b.x);
                Some(twice.abs() / 2.0)
            }
        }
    }

    /// Returns the slope of a line or a segment, and that of a line across it.
    pub fn slopes(&self) -> [f64; 2] {
        match self {
            Shape::Line(line) => line.slopes(),
            _ => self.edges()[0].slopes(),
        }
    }

    /// Moves each point, and scales a circle's radius.
    pub fn map(self, scale: impl Fn(f64) -> f64, change: impl Fn(Point) -> Point) -> Shape {
        match self {
            Shape::Point(point) => Shape::Point(change(point)),
            Shape::Box(it) => Shape::Box(Rectangle::new(change(it.high), change(it.low))),
            Shape::Circle(center, radius) => Shape::Circle(change(center), scale(radius)),
            Shape::Path { is_closed, points } => {
                Shape::Path { is_closed, points: points.into_iter().map(change).collect() }
            }
            other => other,
        }
    }

    /// Returns the regular polygon in a circle.
    pub fn inscribed(&self, corners: i64) -> Result<Shape> {
        let Shape::Circle(center, radius) = *self else { return Ok(Shape::Polygon(self.points())) };
        if is_near(radius, 0.0) {
            bail!(FEATURE_NOT_SUPPORTED, "cannot convert circle with radius zero to polygon");
        }
        if corners < 2 {
            bail!(INVALID_PARAMETER_VALUE, "must request at least 2 points");
        }
        crate::check_size(corners as usize * size_of::<Point>())
            .map_err(|_| error!(PROGRAM_LIMIT_EXCEEDED, "too many points requested"))?;
        let angles = (0..corners).map(|it| 2.0 * PI / corners as f64 * it as f64);
        Ok(Shape::Polygon(
            angles.map(|it| Point::new(center.x - radius * it.cos(), center.y + radius * it.sin())).collect(),
        ))
    }
}

impl From<Shape> for Datum {
    fn from(shape: Shape) -> Datum {
        shape.encode().into()
    }
}

impl From<Point> for Datum {
    fn from(point: Point) -> Datum {
        Shape::Point(point).into()
    }
}

/// Carries out each cast between two geometric types.
pub(crate) fn convert(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    let shape = Shape::of(value);
    let (center, bounds) = (shape.center(), shape.bounds());
    Ok(Datum::from(match (to, &shape) {
        (Type::POINT, _) => Shape::Point(center),
        (Type::LSEG, _) => Shape::Segment(Segment(bounds.high, bounds.low)),
        (Type::BOX, Shape::Circle(_, radius)) => Shape::Box(Rectangle::square(center, radius / 2f64.sqrt())),
        (Type::BOX, _) => Shape::Box(bounds),
        (Type::CIRCLE, Shape::Polygon(points)) => {
            Shape::Circle(center, points.iter().map(|it| it.distance(center)).sum::<f64>() / points.len() as f64)
        }
        (Type::CIRCLE, _) => Shape::Circle(center, center.distance(bounds.high)),
        (Type::PATH, _) => Shape::Path { is_closed: true, points: shape.points() },
        (_, Shape::Path { is_closed: false, .. }) => {
            bail!(INVALID_PARAMETER_VALUE, "open path cannot be converted to polygon")
        }
        _ => shape.inscribed(12)?,
    }))
}

impl Type {
    /// The type of the parts that subscripts name, for a geometric type of fixed size.
    pub fn part_type(self) -> Option<Type> {
        match self {
            Type::POINT | Type::LINE => Some(Type::FLOAT8),
            Type::LSEG | Type::BOX => Some(Type::POINT),
            _ => None,
        }
    }

    /// What stands between values of this type in the text of an array.
    pub fn delimiter(self) -> char {
        if self.innermost() == Type::BOX { ';' } else { ',' }
    }
}

impl Datum {
    /// Returns where a part lies among the bytes of a value whose type has a [`Type::part_type`].
    fn place_of_part(&self, index: i32) -> Option<std::ops::Range<usize>> {
        let bytes = self.as_bytes();
        let size = KINDS[usize::from(bytes[0])].part_type()?.length() as usize;
        let start = 1 + usize::try_from(index).ok()? * size;
        (start < bytes.len()).then_some(start..start + size)
    }

    /// Reads a subscript of a geometric value. These count from 0.
    pub fn part(&self, index: i32) -> Option<Datum> {
        let bytes = &self.as_bytes()[self.place_of_part(index)?];
        Some(bytes.try_into().map_or_else(|_| [&[0], bytes].concat().into(), |it| f64::from_be_bytes(it).into()))
    }

    /// Assigns to a subscript of a geometric value. A null on either side leaves the value as it is.
    pub fn with_part(&self, indexes: &[i32], part: &Datum) -> Result<Datum> {
        if self.is_null() || part.is_null() {
            return Ok(self.clone());
        }
        let &[index] = indexes else { bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts") };
        let Some(place) = self.place_of_part(index) else {
            bail!(ARRAY_SUBSCRIPT_ERROR, "array subscript out of range")
        };
        let mut bytes = self.as_bytes().to_vec();
        match part {
            Datum::Float(number) => bytes[place].copy_from_slice(&number.to_be_bytes()),
            _ => bytes[place].copy_from_slice(&part.as_bytes()[1..]),
        }
        Ok(bytes.into())
    }
}
