//! Geometric values as text and in binary.

use tuplock_base::{Error, Result, SqlState, bail, memory};

use super::{KINDS, Line, Point, Rectangle, Segment, Shape, is_near};
use crate::io::{Context, Io, invalid_syntax, is_space, put, take};
use crate::scalar::float;
use crate::{Datum, Type};

pub const IO: Io = Io { input, output, receive, send: |value, _, out| put(out, &value.as_bytes()[1..]) };

impl Shape {
    /// Returns the byte for the kind, and then the binary form.
    pub(super) fn encode(&self) -> Vec<u8> {
        let flat = |points: &[Point]| points.iter().flat_map(|it| [it.x, it.y]).collect::<Vec<_>>();
        let count = |points: &[Point]| (points.len() as u32).to_be_bytes();
        let (ty, head, numbers) = match self {
            Shape::Point(point) => (Type::POINT, Vec::new(), flat(&[*point])),
            Shape::Segment(Segment(from, to)) => (Type::LSEG, Vec::new(), flat(&[*from, *to])),
            Shape::Box(it) => (Type::BOX, Vec::new(), flat(&[it.high, it.low])),
            Shape::Line(it) => (Type::LINE, Vec::new(), vec![it.a, it.b, it.c]),
            Shape::Circle(center, radius) => (Type::CIRCLE, Vec::new(), vec![center.x, center.y, *radius]),
            Shape::Path { is_closed, points } => {
                (Type::PATH, [&[u8::from(*is_closed)][..], &count(points)].concat(), flat(points))
            }
            Shape::Polygon(points) => (Type::POLYGON, count(points).to_vec(), flat(points)),
        };
        let kind = KINDS.iter().position(|it| *it == ty).map(|it| it as u8);
        kind.into_iter().chain(head).chain(numbers.into_iter().flat_map(f64::to_be_bytes)).collect()
    }

    pub(super) fn decode(ty: Type, bytes: &mut &[u8]) -> Result<Shape> {
        let number = |bytes: &mut &[u8]| take(bytes).map(f64::from_be_bytes);
        let point = |bytes: &mut &[u8]| Ok::<_, Error>(Point::new(number(bytes)?, number(bytes)?));
        let points = |bytes: &mut &[u8]| match i32::from_be_bytes(take(bytes)?) {
            ..=0 => bail!(INVALID_BINARY_REPRESENTATION, "invalid number of points in external \"{ty}\" value"),
            count => (0..count).map(|_| point(bytes)).collect::<Result<Vec<_>>>(),
        };
        Ok(match ty {
            Type::POINT => Shape::Point(point(bytes)?),
            Type::LSEG => Shape::Segment(Segment(point(bytes)?, point(bytes)?)),
            Type::BOX => Shape::Box(Rectangle { high: point(bytes)?, low: point(bytes)? }),
            Type::LINE => Shape::Line(Line { a: number(bytes)?, b: number(bytes)?, c: number(bytes)? }),
            Type::CIRCLE => Shape::Circle(point(bytes)?, number(bytes)?),
            Type::PATH => Shape::Path { is_closed: take::<1>(bytes)? != [0], points: points(bytes)? },
            _ => Shape::Polygon(points(bytes)?),
        })
    }

    /// Builds a line. `code` is that of the error for points that are the same.
    pub fn line_through(from: Point, to: Point, code: SqlState) -> Result<Shape> {
        if from.is_same(to) {
            return Err(Error::new(code, "invalid line specification: must be two distinct points"));
        }
        Ok(Shape::Line(Segment(from, to).line()))
    }
}

fn checked_line(line: Line, code: SqlState) -> Result<Shape> {
    if is_near(line.a, 0.0) && is_near(line.b, 0.0) {
        return Err(Error::new(code, "invalid line specification: A and B cannot both be zero"));
    }
    Ok(Shape::Line(line))
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    Ok(Datum::from(match Shape::decode(cx.ty, bytes)? {
        Shape::Box(it) => Shape::Box(Rectangle::new(it.high, it.low)),
        Shape::Line(line) => checked_line(line, SqlState::INVALID_BINARY_REPRESENTATION)?,
        Shape::Circle(_, radius) if radius < 0.0 => {
            bail!(INVALID_BINARY_REPRESENTATION, "invalid radius in external \"circle\" value")
        }
        shape => shape,
    }))
}

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let digits = cx.env.formats().extra_float_digits;
    let number = |value: f64| float::format(value, Type::FLOAT8, digits);
    let list = |points: &[Point]| {
        points.iter().map(|it| format!("({},{})", number(it.x), number(it.y))).collect::<Vec<_>>().join(",")
    };
    let text = match Shape::of(value) {
        Shape::Point(point) => list(&[point]),
        Shape::Box(it) => list(&[it.high, it.low]),
        Shape::Line(it) => format!("{{{},{},{}}}", number(it.a), number(it.b), number(it.c)),
        Shape::Circle(center, radius) => format!("<{},{}>", list(&[center]), number(radius)),
        open @ (Shape::Segment(_) | Shape::Path { is_closed: false, .. }) => format!("[{}]", list(&open.points())),
        closed => format!("({})", list(&closed.points())),
    };
    put(out, text)
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let mut parser = Parser { text, rest: text, cx };
    let shape = parser.shape()?;
    if parser.peek().is_some() { Err(parser.invalid()) } else { Ok(shape.into()) }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    cx: &'a Context<'a>,
}

impl Parser<'_> {
    fn invalid(&self) -> Error {
        invalid_syntax(self.cx.ty, self.text)
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.chars().next()
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expect(&mut self, wanted: char) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.invalid()) }
    }

    fn number(&mut self) -> Result<f64> {
        self.peek();
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        match Type::FLOAT8.input(word, self.cx.env) {
            Err(error) if error.code == SqlState::INVALID_TEXT_REPRESENTATION => Err(self.invalid()),
            read => Ok(read?.as_float()),
        }
    }

    fn next_number(&mut self) -> Result<f64> {
        self.expect(',').and_then(|()| self.number())
    }

    fn point(&mut self) -> Result<Point> {
        let is_enclosed = self.eat('(');
        let point = Point::new(self.number()?, self.next_number()?);
        if is_enclosed { self.expect(')').map(|()| point) } else { Ok(point) }
    }

    /// Takes a parenthesis that opens the whole value, and not only its first point.
    fn eat_outer(&mut self, may_be_the_only_one: bool) -> bool {
        let after = self.rest.trim_start_matches(is_space).strip_prefix('(');
        let is_outer = |after: &str| {
            after.trim_start_matches(is_space).starts_with('(') || may_be_the_only_one && !after.contains('(')
        };
        after.is_some_and(is_outer) && self.eat('(')
    }

    /// Reads a list of points, and says whether it is in square brackets.
    fn points(&mut self, count: usize) -> Result<(Vec<Point>, bool)> {
        let is_open = ![Type::BOX, Type::POLYGON].contains(&self.cx.ty) && self.eat('[');
        let is_enclosed = is_open || self.eat_outer(true);
        let mut points = Vec::new();
        for _ in 0..count {
            points.push(self.point()?);
            self.eat(',');
            memory::check()?;
        }
        if is_enclosed && !(is_open && self.eat(']')) {
            self.expect(')')?;
        }
        Ok((points, is_open))
    }

    fn two_points(&mut self) -> Result<Segment> {
        self.points(2).map(|(points, _)| Segment(points[0], points[1]))
    }

    fn shape(&mut self) -> Result<Shape> {
        const CODE: SqlState = SqlState::INVALID_TEXT_REPRESENTATION;
        let (ty, commas) = (self.cx.ty, self.text.matches(',').count());
        Ok(match ty {
            Type::POINT => Shape::Point(self.point()?),
            Type::LSEG => Shape::Segment(self.two_points()?),
            Type::BOX => self.two_points().map(|it| Shape::Box(Rectangle::new(it.0, it.1)))?,
            Type::LINE if self.eat('{') => {
                let line = Line { a: self.number()?, b: self.next_number()?, c: self.next_number()? };
                self.expect('}').and_then(|()| checked_line(line, CODE))?
            }
            Type::LINE => self.two_points().and_then(|it| Shape::line_through(it.0, it.1, CODE))?,
            Type::CIRCLE => {
                let (is_enclosed, center) = (self.eat('<') || self.eat_outer(false), self.point()?);
                self.eat(',');
                let radius = self.number()?;
                if radius < 0.0 || is_enclosed && !self.eat('>') && !self.eat(')') {
                    return Err(self.invalid());
                }
                Shape::Circle(center, radius)
            }
            _ if commas % 2 == 0 => return Err(self.invalid()),
            Type::PATH => {
                self.points(commas.div_ceil(2)).map(|(points, is_open)| Shape::Path { is_closed: !is_open, points })?
            }
            _ => Shape::Polygon(self.points(commas.div_ceil(2))?.0),
        })
    }
}
