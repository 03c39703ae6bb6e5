//! Points, lines, segments and boxes in the plane.

use std::ops::{Add, Div, Mul, Sub};

use crate::float_rank;

pub const EPSILON: f64 = 1e-6;

pub fn is_near(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= EPSILON
}

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn new(x: f64, y: f64) -> Point {
        Point { x, y }
    }

    pub fn distance(self, other: Point) -> f64 {
        (self - other).norm()
    }

    /// This rounds as PostgreSQL does, which `f64::hypot` does not.
    pub fn norm(self) -> f64 {
        let (x, y) = (self.x.abs(), self.y.abs());
        let (long, short) = if x < y { (y, x) } else { (x, y) };
        match () {
            () if x.is_infinite() || y.is_infinite() => f64::INFINITY,
            () if short == 0.0 => long,
            () => long * (1.0 + (short / long) * (short / long)).sqrt(),
        }
    }

    /// Points with a NaN must be equal exactly.
    pub fn is_same(self, other: Point) -> bool {
        is_near(self.x, other.x) && is_near(self.y, other.y)
            || [self.x, self.y].map(float_rank) == [other.x, other.y].map(float_rank)
    }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        Point::new(self.x - other.x, self.y - other.y)
    }
}

/// Points multiply and divide as complex numbers.
impl Mul for Point {
    type Output = Point;

    fn mul(self, other: Point) -> Point {
        Point::new(self.x * other.x - self.y * other.y, self.x * other.y + self.y * other.x)
    }
}

impl Div for Point {
    type Output = Point;

    fn div(self, other: Point) -> Point {
        let square = other.x * other.x + other.y * other.y;
        Point::new((self.x * other.x + self.y * other.y) / square, (self.y * other.x - self.x * other.y) / square)
    }
}

/// The points where `a x + b y + c` is zero.
#[derive(Clone, Copy)]
pub struct Line {
    pub a: f64,
    pub b: f64,
    pub c: f64,
}

impl Line {
    pub fn through(point: Point, slope: f64) -> Line {
        match slope {
            0.0 => Line { a: 0.0, b: -1.0, c: point.y },
            _ if slope.is_infinite() => Line { a: -1.0, b: 0.0, c: point.x },
            _ => Line { a: slope, b: -1.0, c: point.y - slope * point.x + 0.0 },
        }
    }

    /// Returns its own slope, and that of a line across it.
    pub fn slopes(self) -> [f64; 2] {
        slopes(Point::new(-self.b, self.a))
    }

    pub fn holds(self, point: Point) -> bool {
        is_near(self.a * point.x + self.b * point.y + self.c, 0.0)
    }

    /// Parallel lines have no crossing, even if they are the same.
    pub fn crossing(self, other: Line) -> Option<Point> {
        let (one, two) = if is_near(self.b, 0.0) { (other, self) } else { (self, other) };
        if is_near(one.b, 0.0) || is_near(two.a, one.a * (two.b / one.b)) {
            return None;
        }
        let x = (one.b * two.c - two.b * one.c) / (one.a * two.b - two.a * one.b);
        // Adding zero turns -0 into 0.
        Some(Point::new(x + 0.0, -(one.a * x + one.c) / one.b + 0.0))
    }

    pub fn closest_to(self, point: Point) -> Point {
        Line::through(point, self.slopes()[1]).crossing(self).unwrap_or(Point::new(f64::NAN, f64::NAN))
    }

    pub fn distance(self, point: Point) -> f64 {
        self.closest_to(point).distance(point)
    }

    /// Returns the factor by which this line's coefficients exceed those of a parallel one.
    pub fn ratio(self, other: Line) -> f64 {
        let pairs = [(self.a, other.a), (self.b, other.b), (self.c, other.c)];
        pairs.into_iter().find(|it| !is_near(it.1, 0.0)).map_or(1.0, |(own, other)| own / other)
    }
}

fn slopes(direction: Point) -> [f64; 2] {
    match direction {
        Point { x, .. } if is_near(x, 0.0) => [f64::INFINITY, 0.0],
        Point { y, .. } if is_near(y, 0.0) => [0.0, f64::INFINITY],
        Point { x, y } => [y / x, x / -y],
    }
}

#[derive(Clone, Copy)]
pub struct Segment(pub Point, pub Point);

impl Segment {
    pub fn length(self) -> f64 {
        self.0.distance(self.1)
    }

    /// Returns its own slope, and that of a line across it.
    pub fn slopes(self) -> [f64; 2] {
        slopes(self.0 - self.1)
    }

    pub fn line(self) -> Line {
        Line::through(self.0, self.slopes()[0])
    }

    pub fn holds(self, point: Point) -> bool {
        is_near(point.distance(self.0) + point.distance(self.1), self.length())
    }

    pub fn line_crossing(self, line: Line) -> Option<Point> {
        let point = self.line().crossing(line).filter(|it| self.holds(*it))?;
        Some([self.0, self.1].into_iter().find(|end| end.is_same(point)).unwrap_or(point))
    }

    pub fn crossing(self, other: Segment) -> Option<Point> {
        self.line_crossing(other.line()).filter(|it| other.holds(*it))
    }

    pub fn closest_to_line(self, line: Line) -> Point {
        self.line_crossing(line).unwrap_or(if line.distance(self.0) < line.distance(self.1) { self.0 } else { self.1 })
    }

    pub fn closest_to(self, point: Point) -> Point {
        self.closest_to_line(Line::through(point, self.slopes()[1]))
    }

    /// Returns its point that is closest to another segment, and how far that is.
    pub fn approach(self, other: Segment) -> (Point, f64) {
        if let Some(point) = self.crossing(other) {
            return (point, 0.0);
        }
        let to_ends = [other.0, other.1].map(|end| (self.closest_to(end), self.closest_to(end).distance(end)));
        let from_ends = [self.0, self.1].map(|end| (end, other.closest_to(end).distance(end)));
        nearest(to_ends.into_iter().chain(from_ends)).unwrap_or(to_ends[0])
    }
}

/// Returns the first of the points with the least distance.
pub fn nearest(candidates: impl Iterator<Item = (Point, f64)>) -> Option<(Point, f64)> {
    candidates.min_by_key(|it| float_rank(it.1))
}

#[derive(Clone, Copy, Default)]
pub struct Rectangle {
    pub high: Point,
    pub low: Point,
}

impl Rectangle {
    /// Takes any two opposite corners.
    pub fn new(a: Point, b: Point) -> Rectangle {
        let order = |a: f64, b: f64| if float_rank(a) < float_rank(b) { [a, b] } else { [b, a] };
        let ([left, right], [bottom, top]) = (order(a.x, b.x), order(a.y, b.y));
        Rectangle { high: Point::new(right, top), low: Point::new(left, bottom) }
    }

    pub fn square(center: Point, half: f64) -> Rectangle {
        Rectangle { high: center + Point::new(half, half), low: center - Point::new(half, half) }
    }

    pub fn size(self) -> Point {
        self.high - self.low
    }

    pub fn union(self, other: Rectangle) -> Rectangle {
        Rectangle { high: Rectangle::new(self.high, other.high).high, low: Rectangle::new(self.low, other.low).low }
    }

    pub fn intersection(self, other: Rectangle) -> Option<Rectangle> {
        let (high, low) = (Rectangle::new(self.high, other.high).low, Rectangle::new(self.low, other.low).high);
        self.overlaps(other).then_some(Rectangle { high, low })
    }

    pub fn overlaps(self, other: Rectangle) -> bool {
        is_below(self.low, other.high, EPSILON) && is_below(other.low, self.high, EPSILON)
    }

    pub fn contains(self, other: Rectangle) -> bool {
        is_below(self.low, other.low, EPSILON) && is_below(other.high, self.high, EPSILON)
    }

    /// This test is exact.
    pub fn holds(self, point: Point) -> bool {
        is_below(self.low, point, 0.0) && is_below(point, self.high, 0.0)
    }
}

fn is_below(a: Point, b: Point, tolerance: f64) -> bool {
    a.x <= b.x + tolerance && a.y <= b.y + tolerance
}
