//! Reads the text of a `tsvector` or a `tsquery`, and the simpler notations of `plainto_tsquery` and its kin.

use tuplock_base::{Error, Result, bail, error};

use super::MAX_LEXEME;
use super::configuration::Configuration;
use super::query::{Node, Operator, Query, Term, check_size};
use super::vector::{LAST_PLACE, Lexeme, Position, Vector, weight};
use crate::Env;
use crate::io::is_space;

/// Parentheses and negations may nest this deep.
const MAX_NESTING: usize = 4000;
const OPERATOR_SIGNS: [char; 6] = ['!', '&', '|', '(', ')', '<'];

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Operators,
    /// Mere words, which this operator joins.
    Words(Operator),
    /// Quotes, `or` and `-`, as search engines take them. Nothing is an error.
    Web,
}

struct Cursor<'a> {
    whole: &'a str,
    rest: &'a str,
    is_query: bool,
}

impl<'a> Cursor<'a> {
    fn fail(&self, problem: &str) -> Error {
        let ty = if self.is_query { "tsquery" } else { "tsvector" };
        error!(SYNTAX_ERROR, "{problem} in {ty}: \"{}\"", self.whole)
    }

    fn eat_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let first = self.rest.chars().next().filter(|it| is_wanted(*it))?;
        self.rest = &self.rest[first.len_utf8()..];
        Some(first)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.eat_if(|it| it == wanted).is_some()
    }

    fn eat_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let eaten;
        (eaten, self.rest) = self.rest.split_at(self.rest.find(|it| !is_wanted(it)).unwrap_or(self.rest.len()));
        eaten
    }

    /// Reads a lexeme, which may be quoted. Only its first character can be a bare colon.
    fn lexeme(&mut self) -> Result<String> {
        let (is_quoted, is_query, mut text) = (self.eat('\''), self.is_query, String::new());
        loop {
            let ends = |it| is_space(it) || it == ':' && !text.is_empty() || is_query && OPERATOR_SIGNS.contains(&it);
            match self.eat_if(|it| is_quoted || !ends(it)) {
                Some('\\') => match self.eat_if(|_| true) {
                    Some(escaped) => text.push(escaped),
                    None => bail!(SYNTAX_ERROR, "there is no escaped character: \"{}\"", self.whole),
                },
                Some('\'') if is_quoted && !self.eat('\'') => break,
                Some(other) => text.push(other),
                None if is_quoted => return Err(self.fail("syntax error")),
                None => break,
            }
        }
        if text.is_empty() { Err(self.fail("syntax error")) } else { Ok(text) }
    }

    fn position(&mut self) -> Result<Position> {
        let place = match self.eat_while(|it| it.is_ascii_digit()) {
            "" => return Err(self.fail("syntax error")),
            digits => digits.parse().unwrap_or(LAST_PLACE),
        };
        if place == 0 {
            return Err(self.fail("wrong position info"));
        }
        let mut position = Position { place, weight: 0 };
        for byte in self.eat_while(|it| it != ',' && !is_space(it)).bytes().filter(|it| !it.is_ascii_digit()) {
            let given = weight(if byte == b'*' { b'A' } else { byte }).filter(|_| position.weight == 0);
            position.weight = given.ok_or_else(|| self.fail("syntax error"))?;
        }
        Ok(position)
    }
}

pub fn vector(text: &str) -> Result<Vector> {
    let (mut cursor, mut lexemes) = (Cursor { whole: text, rest: text, is_query: false }, Vec::new());
    loop {
        cursor.eat_while(is_space);
        if cursor.rest.is_empty() {
            return Ok(Vector(lexemes));
        }
        let mut lexeme = Lexeme::bare(&cursor.lexeme()?);
        while cursor.eat(if lexeme.positions.is_empty() { ':' } else { ',' }) {
            lexeme.positions.push(cursor.position()?);
        }
        lexemes.push(lexeme);
        tuplock_base::memory::check()?;
    }
}

/// Reads a `tsquery`, whose terms are lexemes already.
pub fn query(text: &str, env: &dyn Env) -> Result<Query> {
    read(text, Notation::Operators, None, env)
}

/// With a configuration, each term is a text that it turns into lexemes.
pub fn read(text: &str, notation: Notation, configuration: Option<&Configuration>, env: &dyn Env) -> Result<Query> {
    let is_plain = matches!(notation, Notation::Words(_));
    if text.chars().all(|it| is_space(it) && !is_plain) {
        env.notice(Error::notice(format!("text-search query doesn't contain lexemes: \"{text}\"")));
        return Ok(Query(None));
    }
    let cursor = Cursor { whole: text, rest: text, is_query: true };
    let mut reader = Reader { cursor, notation, configuration, size: 0 };
    let part = if is_plain { reader.term(text, 0, false)? } else { reader.expression(0, 0)? };
    if !is_plain && !reader.cursor.rest.is_empty() {
        return Err(reader.cursor.fail("syntax error"));
    }
    if part.node.is_none() {
        env.notice(Error::notice("text-search query contains only stop words or doesn't contain lexemes, ignored"));
    }
    Ok(Query(part.node))
}

/// A part of a query without its stop words. A phrase must still leave room for those that were at its ends.
#[derive(Default)]
struct Part {
    node: Option<Node>,
    before: u16,
    after: u16,
}

impl Part {
    fn joined(self, operator: Operator, right: Part) -> Part {
        let Operator::Phrase(distance) = operator else {
            return match (self.node, right.node) {
                (Some(left), Some(right)) => {
                    Part { node: Some(Node::pair(operator, left, right)), before: 0, after: 0 }
                }
                (None, None) => {
                    Part { node: None, before: self.before.max(right.before), after: self.after.max(right.after) }
                }
                (None, node) => Part { node, ..right },
                (node, None) => Part { node, ..self },
            };
        };
        let gap = self.after.saturating_add(distance).saturating_add(right.before).min(i16::MAX as u16);
        let before = if self.node.is_some() { self.before } else { gap };
        let after = if right.node.is_some() { right.after } else { gap };
        Part { node: Query(self.node).joined(Operator::Phrase(gap), Query(right.node)).0, before, after }
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    notation: Notation,
    configuration: Option<&'a Configuration<'a>>,
    /// The number of terms and negations so far.
    size: usize,
}

impl Reader<'_> {
    /// Reads operands for as long as the operators between them have a precedence above `floor`.
    fn expression(&mut self, floor: u8, depth: usize) -> Result<Part> {
        let mut left = self.operand(depth)?;
        loop {
            let before = self.cursor.rest;
            match if self.notation == Notation::Web { self.web_operator() } else { self.operator()? } {
                Some(operator) if operator.precedence() > floor => {
                    left = left.joined(operator, self.expression(operator.precedence(), depth)?);
                }
                Some(_) => {
                    self.cursor.rest = before;
                    return Ok(left);
                }
                None => return Ok(left),
            }
        }
    }

    fn operator(&mut self) -> Result<Option<Operator>> {
        let cursor = &mut self.cursor;
        cursor.eat_while(is_space);
        Ok(match cursor.eat_if(|it| matches!(it, '&' | '|' | '<')) {
            None => None,
            Some('&') => Some(Operator::And),
            Some('|') => Some(Operator::Or),
            Some(_) => {
                let digits = if cursor.eat('-') { "1" } else { cursor.eat_while(|it| it.is_ascii_digit()) };
                let operator =
                    (!digits.is_empty()).then(|| Operator::phrase(digits.parse().unwrap_or(-1))).transpose()?;
                let operator = operator.filter(|_| cursor.eat('>') && !cursor.rest.is_empty());
                Some(operator.ok_or_else(|| cursor.fail("syntax error"))?)
            }
        })
    }

    /// `or` is an operator only if it is a whole word, and something comes after it.
    fn web_operator(&mut self) -> Option<Operator> {
        self.cursor.eat_while(|it| is_space(it) || OPERATOR_SIGNS.contains(&it));
        if let Some((word, rest)) = self.cursor.rest.split_at_checked(2)
            && word.eq_ignore_ascii_case("or")
            && let Some(beyond) = rest.strip_prefix(|it: char| !it.is_ascii_alphanumeric() && it != '-' && it != '_')
            && !beyond.chars().all(is_space)
        {
            self.cursor.rest = rest;
            return Some(Operator::Or);
        }
        (!self.cursor.rest.is_empty()).then_some(Operator::And)
    }

    fn operand(&mut self, depth: usize) -> Result<Part> {
        if depth > MAX_NESTING {
            bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
        }
        let (cursor, is_web) = (&mut self.cursor, self.notation == Notation::Web);
        cursor.eat_while(|it| is_space(it) || is_web && OPERATOR_SIGNS.contains(&it));
        if cursor.eat(if is_web { '-' } else { '!' }) {
            self.size += 1;
            let part = self.operand(depth + 1)?;
            return Ok(Part { node: part.node.map(|it| Node::Not(it.into())), ..part });
        }
        if is_web {
            let is_quoted = cursor.eat('"');
            let (start, _) = (cursor.rest, cursor.eat(':'));
            cursor.eat_while(|it| {
                it != '"' && (is_quoted || !is_space(it) && it != ':' && !OPERATOR_SIGNS.contains(&it))
            });
            let text = &start[..start.len() - cursor.rest.len()];
            cursor.eat_if(|_| is_quoted);
            return self.term(text, 0, false);
        }
        if cursor.eat('(') {
            let part = self.expression(0, depth + 1)?;
            return if self.cursor.eat(')') { Ok(part) } else { Err(self.cursor.fail("syntax error")) };
        }
        let text = match cursor.rest.chars().next() {
            None => return Err(cursor.fail("no operand")),
            Some(':') => return Err(cursor.fail("syntax error")),
            Some(_) => cursor.lexeme()?,
        };
        let labels = if cursor.eat(':') { cursor.eat_while(|it| "abcdABCD*".contains(it)) } else { "" };
        self.term(&text, labels.bytes().filter_map(weight).fold(0, |all, it| all | 1 << it), labels.contains('*'))
    }

    fn term(&mut self, text: &str, weights: u8, is_prefix: bool) -> Result<Part> {
        let lexemes = match self.configuration {
            Some(configuration) => configuration.lexemes(text)?,
            None if text.len() > MAX_LEXEME => {
                bail!(PROGRAM_LIMIT_EXCEEDED, "word is too long in tsquery: \"{}\"", self.cursor.whole)
            }
            None => vec![Some(text.into())],
        };
        let operator = if let Notation::Words(operator) = self.notation { operator } else { Operator::Phrase(1) };
        self.size += lexemes.iter().flatten().count();
        check_size(self.size)?;
        let leaf = |text: Option<_>| Part {
            node: text.map(|text| Node::Term(Term { text, weights, is_prefix })),
            ..Part::default()
        };
        let whole = lexemes.into_iter().map(leaf).reduce(|left, right| left.joined(operator, right));
        // Stop words at the ends of a term take no room.
        Ok(Part { node: whole.and_then(|it| it.node), ..Part::default() })
    }
}
