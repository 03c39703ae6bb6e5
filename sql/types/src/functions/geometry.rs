//! Functions and operators on the geometric types.

use tuplock_base::{Result, SqlState, bail};

use super::count;
use crate::geometry::{
    EPSILON, Point, Rectangle, Segment, Shape, closest, contains, convert, crosses, distance, is_near, overlaps,
};
use crate::scalar::float;
use crate::{Builtin, Call, Datum, Env, Operator};

/// Each line has the name, the list of argument types for each overload, and what those have in common.
macro_rules! overloads {
    ($table:ident: $($name:literal [$($args:tt)*] -> $result:ident = $body:expr;)*) => {
        $table! { $($($name $args -> $result = $body;)*)* }
    };
}

pub const OPERATORS: &[Operator] = overloads! { operators:
    "+" [(POINT, POINT)] -> POINT = add;
    "+" [(BOX, POINT)] -> BOX = add;
    "+" [(CIRCLE, POINT)] -> CIRCLE = add;
    "+" [(PATH, POINT)] -> PATH = add;
    "-" [(POINT, POINT)] -> POINT = subtract;
    "-" [(BOX, POINT)] -> BOX = subtract;
    "-" [(CIRCLE, POINT)] -> CIRCLE = subtract;
    "-" [(PATH, POINT)] -> PATH = subtract;
    "*" [(POINT, POINT)] -> POINT = multiply;
    "*" [(BOX, POINT)] -> BOX = multiply;
    "*" [(CIRCLE, POINT)] -> CIRCLE = multiply;
    "*" [(PATH, POINT)] -> PATH = multiply;
    "/" [(POINT, POINT)] -> POINT = divide;
    "/" [(BOX, POINT)] -> BOX = divide;
    "/" [(CIRCLE, POINT)] -> CIRCLE = divide;
    "/" [(PATH, POINT)] -> PATH = divide;
    "+" [(PATH, PATH)] -> PATH = |a, _| Ok(match (Shape::of(&a[0]), Shape::of(&a[1])) {
        (Shape::Path { is_closed: false, points: first }, Shape::Path { is_closed: false, points: second }) => {
            crate::check_size(size_of_val(&first[..]) + size_of_val(&second[..]))?;
            Shape::Path { is_closed: false, points: [first, second].concat() }.into()
        }
        _ => Datum::Null,
    });

    "@-@" [(LSEG) (PATH)] -> FLOAT8 = length;
    "@@" [(LSEG) (BOX) (POLYGON) (CIRCLE)] -> POINT = cast;
    "#" [(PATH) (POLYGON)] -> INT4 = point_count;
    "#" [(LSEG, LSEG) (LINE, LINE)] -> POINT = |a, _| Ok(match (Shape::of(&a[0]), Shape::of(&a[1])) {
        (Shape::Segment(a), Shape::Segment(b)) => a.crossing(b).into(),
        (Shape::Line(a), Shape::Line(b)) => a.crossing(b).into(),
        _ => Datum::Null,
    });
    "#" [(BOX, BOX)] -> BOX = |a, _| Ok(bounds(&a[0]).intersection(bounds(&a[1])).map(Shape::Box).into());
    "##" [(POINT, LSEG) (POINT, BOX) (POINT, LINE) (LSEG, LSEG) (LSEG, BOX) (LINE, LSEG)] -> POINT =
        |a, call| relate(a, call, closest);
    "<->" [(POINT, POINT) (POINT, LSEG) (POINT, PATH) (POINT, BOX) (POINT, POLYGON) (POINT, LINE) (POINT, CIRCLE)
        (LSEG, POINT) (LSEG, LSEG) (LSEG, BOX) (LSEG, LINE) (PATH, POINT) (PATH, PATH) (BOX, POINT) (BOX, LSEG) (BOX, BOX)
        (POLYGON, POINT) (POLYGON, POLYGON) (POLYGON, CIRCLE) (LINE, POINT) (LINE, LSEG) (LINE, LINE) (CIRCLE, POINT)
        (CIRCLE, POLYGON) (CIRCLE, CIRCLE)] -> FLOAT8 = |a, call| relate(a, call, distance);

    "@>" [(BOX, POINT) (BOX, BOX) (PATH, POINT) (POLYGON, POINT) (POLYGON, POLYGON) (CIRCLE, POINT) (CIRCLE, CIRCLE)]
        -> BOOL = |a, call| relate(a, call, contains);
    "<@" [(POINT, LSEG) (POINT, PATH) (POINT, BOX) (POINT, POLYGON) (POINT, LINE) (POINT, CIRCLE) (LSEG, BOX) (LSEG, LINE)
        (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, call| relate(a, call, |a, b, env| contains(b, a, env));
    "&&" [(BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, call| relate(a, call, overlaps);
    "?#" [(LSEG, LSEG) (LSEG, BOX) (LSEG, LINE) (PATH, PATH) (BOX, BOX) (LINE, BOX) (LINE, LINE)] -> BOOL =
        |a, call| relate(a, call, crosses);

    "<<" [(POINT, POINT) (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.high.x + e < b.low.x);
    ">>" [(POINT, POINT) (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.low.x > b.high.x + e);
    "<<|" [(POINT, POINT) (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = is_below;
    "|>>" [(POINT, POINT) (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = is_above;
    "&<" [(BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.high.x <= b.high.x + e);
    "&>" [(BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.low.x + e >= b.low.x);
    "&<|" [(BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.high.y <= b.high.y + e);
    "|&>" [(BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| place(a, |a, b, e| a.low.y + e >= b.low.y);
    "<^" [(POINT, POINT)] -> BOOL = is_below;
    ">^" [(POINT, POINT)] -> BOOL = is_above;
    "<^" [(BOX, BOX)] -> BOOL = |a, _| place(a, |a, b, e| a.high.y <= b.low.y + e);
    ">^" [(BOX, BOX)] -> BOOL = |a, _| place(a, |a, b, e| a.low.y + e >= b.high.y);
    "?-" [(LSEG) (LINE) (POINT, POINT)] -> BOOL = is_horizontal;
    "?|" [(LSEG) (LINE) (POINT, POINT)] -> BOOL = is_vertical;
    "?||" [(LSEG, LSEG) (LINE, LINE)] -> BOOL = has_slope::<0>;
    "?-|" [(LSEG, LSEG) (LINE, LINE)] -> BOOL = has_slope::<1>;

    "~=" [(POINT, POINT) (BOX, BOX) (POLYGON, POLYGON) (CIRCLE, CIRCLE)] -> BOOL = |a, _| Ok(are_same(a).into());
    "=" [(LSEG, LSEG) (LINE, LINE)] -> BOOL = |a, _| Ok(are_same(a).into());
    "<>" [(POINT, POINT) (LSEG, LSEG)] -> BOOL = |a, _| Ok((!are_same(a)).into());
    "=" [(BOX, BOX) (PATH, PATH) (CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, is_near);
    "<>" [(CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, |a, b| (a - b).abs() > EPSILON);
    "<" [(LSEG, LSEG) (BOX, BOX) (PATH, PATH) (CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, |a, b| a + EPSILON < b);
    "<=" [(LSEG, LSEG) (BOX, BOX) (PATH, PATH) (CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, |a, b| a <= b + EPSILON);
    ">" [(LSEG, LSEG) (BOX, BOX) (PATH, PATH) (CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, |a, b| a > b + EPSILON);
    ">=" [(LSEG, LSEG) (BOX, BOX) (PATH, PATH) (CIRCLE, CIRCLE)] -> BOOL = |a, _| by_size(a, |a, b| a + EPSILON >= b);
};

pub const FUNCTIONS: &[Builtin] = overloads! { functions:
    "point" [(FLOAT8, FLOAT8)] -> POINT = |a, _| Ok(Point::new(a[0].as_float(), a[1].as_float()).into());
    "lseg" [(POINT, POINT)] -> LSEG = |a, _| Ok(Shape::Segment(Segment(point(&a[0]), point(&a[1]))).into());
    "box" [(POINT, POINT)] -> BOX = |a, _| Ok(Shape::Box(Rectangle::new(point(&a[0]), point(&a[1]))).into());
    "line" [(POINT, POINT)] -> LINE =
        |a, _| Ok(Shape::line_through(point(&a[0]), point(&a[1]), SqlState::INVALID_PARAMETER_VALUE)?.into());
    "circle" [(POINT, FLOAT8)] -> CIRCLE = |a, _| Ok(Shape::Circle(point(&a[0]), a[1].as_float()).into());
    "polygon" [(INT4, CIRCLE)] -> POLYGON = |a, _| Ok(Shape::of(&a[1]).inscribed(a[0].as_int())?.into());
    "bound_box" [(BOX, BOX)] -> BOX = |a, _| Ok(Shape::Box(bounds(&a[0]).union(bounds(&a[1]))).into());
    "point" [(LSEG) (BOX) (POLYGON) (CIRCLE)] -> POINT = cast;
    "center" [(BOX) (CIRCLE)] -> POINT = cast;
    "lseg" [(BOX)] -> LSEG = cast;
    "diagonal" [(BOX)] -> LSEG = cast;
    "box" [(POINT) (POLYGON) (CIRCLE)] -> BOX = cast;
    "circle" [(BOX) (POLYGON)] -> CIRCLE = cast;
    "path" [(POLYGON)] -> PATH = cast;
    "polygon" [(BOX) (PATH) (CIRCLE)] -> POLYGON = cast;
    "pclose" [(PATH)] -> PATH = cast;
    "popen" [(PATH)] -> PATH = |a, _| Ok(Shape::Path { is_closed: false, points: Shape::of(&a[0]).points() }.into());
    "isclosed" [(PATH)] -> BOOL = |a, _| Ok(matches!(Shape::of(&a[0]), Shape::Path { is_closed: true, .. }).into());
    "isopen" [(PATH)] -> BOOL = |a, _| Ok(matches!(Shape::of(&a[0]), Shape::Path { is_closed: false, .. }).into());
    "area" [(BOX) (PATH) (CIRCLE)] -> FLOAT8 = |a, _| Ok(Shape::of(&a[0]).area().into());
    "length" [(LSEG) (PATH)] -> FLOAT8 = length;
    "npoints" [(PATH) (POLYGON)] -> INT4 = point_count;
    "width" [(BOX)] -> FLOAT8 = |a, _| Ok(bounds(&a[0]).size().x.into());
    "height" [(BOX)] -> FLOAT8 = |a, _| Ok(bounds(&a[0]).size().y.into());
    "radius" [(CIRCLE)] -> FLOAT8 = |a, _| Ok(radius(&Shape::of(&a[0])).into());
    "diameter" [(CIRCLE)] -> FLOAT8 = |a, _| Ok((2.0 * radius(&Shape::of(&a[0]))).into());
    "slope" [(POINT, POINT)] -> FLOAT8 = |a, _| Ok(Segment(point(&a[0]), point(&a[1])).slopes()[0].into());
    "ishorizontal" [(LSEG) (LINE) (POINT, POINT)] -> BOOL = is_horizontal;
    "isvertical" [(LSEG) (LINE) (POINT, POINT)] -> BOOL = is_vertical;
    "isparallel" [(LSEG, LSEG) (LINE, LINE)] -> BOOL = has_slope::<0>;
    "isperp" [(LSEG, LSEG) (LINE, LINE)] -> BOOL = has_slope::<1>;
};

fn bounds(value: &Datum) -> Rectangle {
    Shape::of(value).bounds()
}

fn point(value: &Datum) -> Point {
    bounds(value).high
}

fn radius(shape: &Shape) -> f64 {
    if let Shape::Circle(_, radius) = shape { *radius } else { 0.0 }
}

fn cast(args: &[Datum], call: &Call) -> Result<Datum> {
    convert(&args[0], call.result, call.env)
}

fn length(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(Shape::of(&args[0]).length().into())
}

fn point_count(args: &[Datum], _: &Call) -> Result<Datum> {
    count(Shape::of(&args[0]).points().len())
}

fn relate<T: Into<Datum>>(
    args: &[Datum],
    call: &Call,
    how: fn(&Shape, &Shape, &dyn Env) -> Result<T>,
) -> Result<Datum> {
    how(&Shape::of(&args[0]), &Shape::of(&args[1]), call.env).map(Into::into)
}

/// Applies arithmetic with a point to each point of a shape. `scale` gives a circle's new radius from the point's norm.
fn transform(args: &[Datum], scale: fn(f64, f64) -> f64, change: fn(Point, Point) -> Point) -> Result<Datum> {
    let (shape, by) = (Shape::of(&args[0]), point(&args[1]));
    let is_finite = |shape: &Shape| {
        radius(shape).is_finite() && shape.points().iter().all(|it| it.x.is_finite() && it.y.is_finite())
    };
    let was_finite = is_finite(&shape) && is_finite(&Shape::Point(by));
    let result = shape.map(|radius| scale(radius, by.norm()), |it| change(it, by));
    if was_finite && !is_finite(&result) { Err(float::overflow()) } else { Ok(result.into()) }
}

fn add(args: &[Datum], _: &Call) -> Result<Datum> {
    transform(args, |radius, _| radius, |a, b| a + b)
}

fn subtract(args: &[Datum], _: &Call) -> Result<Datum> {
    transform(args, |radius, _| radius, |a, b| a - b)
}

fn multiply(args: &[Datum], _: &Call) -> Result<Datum> {
    transform(args, |radius, norm| radius * norm, |a, b| a * b)
}

fn divide(args: &[Datum], _: &Call) -> Result<Datum> {
    if point(&args[1]).norm() == 0.0 {
        bail!(DIVISION_BY_ZERO, "division by zero");
    }
    transform(args, |radius, norm| radius / norm, |a, b| a / b)
}

/// Applies a test to the bounds of two shapes, and to the error that it may allow. Polygons are compared exactly.
fn place(args: &[Datum], test: fn(Rectangle, Rectangle, f64) -> bool) -> Result<Datum> {
    let first = Shape::of(&args[0]);
    Ok(test(first.bounds(), bounds(&args[1]), if let Shape::Polygon(_) = first { 0.0 } else { EPSILON }).into())
}

fn is_below(args: &[Datum], _: &Call) -> Result<Datum> {
    place(args, |a, b, error| a.high.y + error < b.low.y)
}

fn is_above(args: &[Datum], _: &Call) -> Result<Datum> {
    place(args, |a, b, error| a.low.y > b.high.y + error)
}

/// Returns how far a line, a segment or a pair of points goes along each axis.
fn direction(args: &[Datum]) -> Point {
    match Shape::of(&args[0]) {
        Shape::Line(line) => Point::new(line.b, line.a),
        Shape::Point(from) => from - point(&args[1]),
        segment => segment.bounds().size(),
    }
}

fn is_horizontal(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(is_near(direction(args).y, 0.0).into())
}

fn is_vertical(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(is_near(direction(args).x, 0.0).into())
}

/// Whether the first shape has one of the second's [slopes](Shape::slopes).
fn has_slope<const WHICH: usize>(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(is_near(Shape::of(&args[0]).slopes()[0], Shape::of(&args[1]).slopes()[WHICH]).into())
}

fn are_same(args: &[Datum]) -> bool {
    let (a, b) = (Shape::of(&args[0]), Shape::of(&args[1]));
    let (own, other) = (a.points(), b.points());
    match (&a, &b) {
        (Shape::Line(a), Shape::Line(b)) => {
            [(a.a, b.a), (a.b, b.b), (a.c, b.c)].iter().all(|(own, other)| is_near(*own, a.ratio(*b) * other))
                || args[0] == args[1]
        }
        _ if own.len() != other.len() => false,
        // A polygon may start at any corner, and go round either way.
        (Shape::Polygon(_), _) => (0..own.len()).any(|start| {
            let is_same =
                |step: usize| (0..own.len()).all(|it| own[it].is_same(other[(start + it * step) % own.len()]));
            is_same(1) || is_same(own.len() - 1)
        }),
        _ => {
            Point::new(radius(&a), 0.0).is_same(Point::new(radius(&b), 0.0))
                && own.iter().zip(other).all(|(a, b)| a.is_same(b))
        }
    }
}

/// Compares segments by length, paths by their number of points, and other shapes by area.
fn by_size(args: &[Datum], test: fn(f64, f64) -> bool) -> Result<Datum> {
    let size = |value: &Datum| match Shape::of(value) {
        Shape::Segment(it) => it.length(),
        Shape::Path { points, .. } => points.len() as f64,
        shape => shape.area().unwrap_or_default(),
    };
    Ok(test(size(&args[0]), size(&args[1])).into())
}
