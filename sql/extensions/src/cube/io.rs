//! The text and the binary form of a cube: `(1, 2),(3, 4)`, with or without brackets around it, `(1, 2)`, or `1, 2`.

use tuplock_base::{Error, Result, error};
use tuplock_types::{Datum, Env, Io, IoContext, Type, is_space, take};

use super::shape::{Cube, MAX_DIMENSIONS, too_many};
use crate::members::put;

pub const IO: Io = Io { input, output, receive, send };

/// The bit of the binary form's first word which says that only one corner follows.
const POINT: u32 = 1 << 31;

fn invalid(detail: String) -> Error {
    error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for cube").detail(detail)
}

/// Returns the length of the number at the start of the text, or 0.
fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let sign = |from: usize| from + usize::from(text[from..].starts_with(['+', '-']));
    let start = sign(0);
    let is_at =
        |from: usize, word: &str| text.get(from..from + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    if let Some((from, word)) =
        [(start, "infinity"), (start, "inf"), (0, "nan")].into_iter().find(|it| is_at(it.0, it.1))
    {
        return from + word.len();
    }
    let end = if is_at(digits(start), ".") { digits(digits(start) + 1) } else { digits(start) };
    match &text[start..end] {
        "" | "." => 0,
        _ if is_at(end, "e") && digits(sign(end + 1)) > sign(end + 1) => digits(sign(end + 1)),
        _ => end,
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn peek(&mut self) -> &'a str {
        self.0 = self.0.trim_start_matches(is_space);
        &self.0[..number_length(self.0).max(self.0.ceil_char_boundary(1))]
    }

    /// The end of the text is the empty token.
    fn eat(&mut self, token: &str) -> bool {
        (self.peek() == token).then(|| self.0 = &self.0[token.len()..]).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&mut self) -> Error {
        invalid(match self.peek() {
            "" => "syntax error at end of input".into(),
            token => format!("syntax error at or near \"{token}\""),
        })
    }

    fn list(&mut self) -> Result<Vec<&'a str>> {
        let mut numbers = Vec::new();
        while numbers.is_empty() || self.eat(",") {
            let number = self.peek();
            if number_length(number) == 0 {
                return Err(self.unexpected());
            }
            if numbers.len() == MAX_DIMENSIONS {
                return Err(invalid(format!("A cube cannot have more than {MAX_DIMENSIONS} dimensions.")));
            }
            self.eat(number);
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn corner(&mut self) -> Result<Vec<&'a str>> {
        self.expect("(")?;
        let numbers = if self.peek() == ")" { Vec::new() } else { self.list()? };
        self.expect(")").map(|()| numbers)
    }
}

fn input(text: &str, cx: &IoContext) -> Result<Datum> {
    let mut reader = Reader(text);
    let in_brackets = reader.eat("[");
    let is_bare = !in_brackets && reader.peek() != "(";
    let a = if is_bare { reader.list()? } else { reader.corner()? };
    let b = if in_brackets || reader.peek() == "," {
        reader.expect(",").and_then(|()| reader.corner())?
    } else {
        a.clone()
    };
    if in_brackets {
        reader.expect("]")?;
    }
    if a.len() != b.len() {
        return Err(invalid(format!("Different point dimensions in ({}) and ({}).", a.join(","), b.join(","))));
    }
    let float = |text: &str| Type::FLOAT8.input(text, cx.env).map(|it| it.as_float());
    let cube = Cube(a.iter().zip(b).map(|(a, b)| Ok([float(a)?, float(b)?])).collect::<Result<_>>()?);
    reader.expect("").map(|()| cube.into())
}

fn corner_text(cube: &Cube, which: usize, env: &dyn Env) -> Result<String> {
    let numbers = cube.corner(which).map(|it| Type::FLOAT8.to_text(&it.into(), env));
    Ok(format!("({})", numbers.collect::<Result<Vec<_>>>()?.join(", ")))
}

fn output(value: &Datum, cx: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    let cube = Cube::read(value);
    put(out, corner_text(&cube, 0, cx.env)?)?;
    if cube.is_point() { Ok(()) } else { put(out, format!(",{}", corner_text(&cube, 1, cx.env)?)) }
}

fn receive(bytes: &mut &[u8], _: &IoContext) -> Result<Datum> {
    let header = u32::from_be_bytes(take(bytes)?);
    if (header & !POINT) as usize > MAX_DIMENSIONS {
        return Err(too_many("cube dimension is too large"));
    }
    let mut corner = || (0..header & !POINT).map(|_| take(bytes).map(f64::from_be_bytes)).collect::<Result<Vec<_>>>();
    let a = corner()?;
    let b = if header & POINT == 0 { corner()? } else { a.clone() };
    Ok(Cube(a.into_iter().zip(b).map(Into::into).collect()).into())
}

fn send(value: &Datum, _: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    let cube = Cube::read(value);
    let (flag, corners) = if cube.is_point() { (POINT, 0..1) } else { (0, 0..2) };
    out.extend((cube.0.len() as u32 | flag).to_be_bytes());
    out.extend(corners.flat_map(|it| cube.corner(it)).flat_map(f64::to_be_bytes));
    Ok(())
}
