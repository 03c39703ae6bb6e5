//! The type `tsquery`.
//!
//! Its datum is a string of bytes, which is also what a row stores. It starts with a key that sorts as PostgreSQL sorts
//! these values: the number of nodes and the size that PostgreSQL would store, in four bytes each, and then the nodes,
//! each operator before its right operand and then its left one. Weights and prefixes do not count in comparisons, so
//! they come after the key, in one byte for each node.

use smol_str::SmolStr;
use tuplock_base::{Result, bail, error};

use super::{MAX_LEXEME, MAX_TOTAL, quote, take_string};
use crate::Datum;
use crate::io::{Io, put, take};

/// Queries are walked recursively, and can be as deep as they are large, so their size has a bound.
const MAX_NODES: usize = 1 << 15;
const MAX_DISTANCE: i64 = 1 << 14;

#[derive(Clone)]
pub struct Term {
    pub text: SmolStr,
    /// A bit for each weight that matches. With none set, all match.
    pub weights: u8,
    pub is_prefix: bool,
}

/// The variants are in the order in which they sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    /// The right operand follows the left at this distance.
    Phrase(u16),
    Or,
    And,
}

#[derive(Clone)]
pub enum Node {
    Term(Term),
    Not(Box<Node>),
    Pair(Operator, Box<[Node; 2]>),
}

/// A query may be empty, and then matches nothing.
pub struct Query(pub Option<Node>);

pub const IO: Io = Io {
    input: |text, cx| super::syntax::query(text, cx.env)?.to_datum(),
    output: |value, _, out| put(out, Query::of(value)?.0.map(|it| it.to_text()).unwrap_or_default()),
    receive: |bytes, _| {
        let mut left = u32::from_be_bytes(take(bytes)?) as usize;
        check_size(left)?;
        let root = (left > 0).then(|| Node::receive(bytes, &mut left)).transpose()?;
        if left > 0 { Err(malformed()) } else { Query(root).to_datum() }
    },
    send: |value, _, out| {
        let query = Query::of(value)?;
        out.extend((query.nodes().count() as u32).to_be_bytes());
        for node in query.nodes() {
            match node {
                Node::Term(it) => {
                    out.extend([1, it.weights, it.is_prefix.into()].into_iter().chain(it.text.bytes()).chain([0]))
                }
                Node::Not(_) => out.extend([2, 1]),
                Node::Pair(Operator::And, _) => out.extend([2, 2]),
                Node::Pair(Operator::Or, _) => out.extend([2, 3]),
                Node::Pair(Operator::Phrase(distance), _) => out.extend([[2, 4], distance.to_be_bytes()].concat()),
            }
        }
        Ok(())
    },
};

fn malformed() -> tuplock_base::Error {
    error!(INVALID_BINARY_REPRESENTATION, "invalid external tsquery data")
}

pub fn check_size(nodes: usize) -> Result<()> {
    if nodes > MAX_NODES {
        bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
    }
    Ok(())
}

/// The part of a datum that comparisons read.
pub fn key(bytes: &[u8]) -> &[u8] {
    let count = bytes.first_chunk().map_or(0, |count| u32::from_be_bytes(*count));
    &bytes[..bytes.len().saturating_sub(count as usize)]
}

impl Operator {
    pub fn phrase(distance: i64) -> Result<Operator> {
        if !(0..=MAX_DISTANCE).contains(&distance) {
            bail!(
                INVALID_PARAMETER_VALUE,
                "distance in phrase operator must be an integer value between zero and {MAX_DISTANCE} inclusive"
            );
        }
        Ok(Operator::Phrase(distance as u16))
    }

    pub fn precedence(self) -> u8 {
        match self {
            Operator::Or => 1,
            Operator::And => 2,
            Operator::Phrase(_) => 3,
        }
    }
}

impl Term {
    pub fn covers(&self, lexeme: &str) -> bool {
        if self.is_prefix { lexeme.starts_with(&*self.text) } else { lexeme == self.text }
    }

    pub fn admits(&self, weight: u8) -> bool {
        self.weights == 0 || self.weights >> weight & 1 == 1
    }

    /// Terms sort by this number. It falls as their checksum, taken as a signed number, rises. The checksum is
    /// PostgreSQL's "legacy" CRC-32, which uses the reflected table but shifts as if it were the normal one.
    pub fn rank(&self) -> u32 {
        let entry = |index: u32| (0..8).fold(index, |it, _| (it >> 1) ^ ((it & 1) * 0xedb8_8320));
        self.text.bytes().fold(u32::MAX, |sum, byte| entry((sum >> 24) ^ u32::from(byte)) ^ (sum << 8)) ^ (1 << 31)
    }
}

impl Node {
    pub fn pair(operator: Operator, left: Node, right: Node) -> Node {
        Node::Pair(operator, Box::new([left, right]))
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        self.write(0, &mut text);
        text
    }

    /// An operator whose precedence is below `least` needs parentheses.
    fn write(&self, least: u8, out: &mut String) {
        match self {
            Node::Term(term) => {
                out.push_str(&quote(&term.text));
                out.extend((term.is_prefix || term.weights != 0).then_some(':'));
                out.extend(term.is_prefix.then_some('*'));
                out.extend("ABCD".chars().zip([8, 4, 2, 1]).filter(|it| term.weights & it.1 != 0).map(|it| it.0));
            }
            Node::Not(operand) => {
                out.push('!');
                operand.write(u8::MAX, out);
            }
            Node::Pair(operator, operands) => {
                let own = operator.precedence();
                out.extend((own < least).then_some("( "));
                operands[0].write(own, out);
                match operator {
                    Operator::Or => out.push_str(" | "),
                    Operator::And => out.push_str(" & "),
                    Operator::Phrase(1) => out.push_str(" <-> "),
                    Operator::Phrase(distance) => out.push_str(&format!(" <{distance}> ")),
                }
                operands[1].write(own + u8::from(matches!(operator, Operator::Phrase(_))), out);
                out.extend((own < least).then_some(" )"));
            }
        }
    }

    /// `left` is how many nodes the message still promises.
    fn receive(bytes: &mut &[u8], left: &mut usize) -> Result<Node> {
        *left = left.checked_sub(1).ok_or_else(malformed)?;
        let operator = match take(bytes)? {
            [1, weights @ 0..16] => {
                let ([prefix], text) = (take(bytes)?, take_string(bytes)?);
                let term = Term { text: text.into(), weights, is_prefix: prefix != 0 };
                return if text.is_empty() { Err(malformed()) } else { Ok(Node::Term(term)) };
            }
            [2, 1] => return Ok(Node::Not(Node::receive(bytes, left)?.into())),
            [2, 2] => Operator::And,
            [2, 3] => Operator::Or,
            [2, 4] => Operator::phrase(i16::from_be_bytes(take(bytes)?).into())?,
            _ => return Err(malformed()),
        };
        let right = Node::receive(bytes, left)?;
        Ok(Node::pair(operator, Node::receive(bytes, left)?, right))
    }

    fn encode(&self, key: &mut Vec<u8>, flags: &mut Vec<u8>) {
        flags.push(if let Node::Term(it) = self { u8::from(it.is_prefix) << 4 | it.weights } else { 0 });
        match self {
            Node::Term(it) => {
                key.extend([4].into_iter().chain(it.rank().to_be_bytes()).chain(it.text.bytes()).chain([0]))
            }
            Node::Not(operand) => {
                key.push(3);
                operand.encode(key, flags);
            }
            Node::Pair(operator, operands) => {
                key.push(
                    [Operator::Or, Operator::And].iter().position(|it| it == operator).map_or(0, |it| it as u8 + 1),
                );
                operands.iter().rev().for_each(|it| it.encode(key, flags));
                if let Operator::Phrase(distance) = operator {
                    key.extend((!distance).to_be_bytes());
                }
            }
        }
    }

    fn decode(key: &mut &[u8], flags: &mut &[u8]) -> Result<Node> {
        let ([kind], [own]) = (take(key)?, take(flags)?);
        if kind == 4 {
            take::<4>(key)?;
            return Ok(Node::Term(Term { text: take_string(key)?.into(), weights: own & 15, is_prefix: own > 15 }));
        }
        let right = Node::decode(key, flags)?;
        if kind == 3 {
            return Ok(Node::Not(right.into()));
        }
        let left = Node::decode(key, flags)?;
        let operator = match kind {
            0 => Operator::Phrase(!u16::from_be_bytes(take(key)?)),
            1 => Operator::Or,
            _ => Operator::And,
        };
        Ok(Node::pair(operator, left, right))
    }

    /// The part of the query that an index can search for, which has no negations.
    pub fn indexable(self) -> Option<Node> {
        match self {
            Node::Term(_) => Some(self),
            Node::Not(_) => None,
            Node::Pair(operator, operands) => match operands.map(Node::indexable) {
                [Some(left), Some(right)] => Some(Node::pair(operator, left, right)),
                [left, right] => left.or(right).filter(|_| operator != Operator::Or),
            },
        }
    }

    fn selectivity(&self) -> f64 {
        match self {
            Node::Term(term) if term.is_prefix => 0.02,
            Node::Term(_) => 0.005,
            Node::Not(operand) => 1.0 - operand.selectivity(),
            Node::Pair(Operator::Or, operands) => {
                1.0 - operands.iter().map(|it| 1.0 - it.selectivity()).product::<f64>()
            }
            Node::Pair(_, operands) => operands.iter().map(Node::selectivity).product(),
        }
    }
}

impl Query {
    pub fn of(value: &Datum) -> Result<Query> {
        let (bytes, key) = (value.as_tsquery(), key(value.as_tsquery()));
        let mut flags = &bytes[key.len()..];
        Ok(Query((!flags.is_empty()).then(|| Node::decode(&mut &key[8..], &mut flags)).transpose()?))
    }

    pub fn to_datum(&self) -> Result<Datum> {
        let (count, total) = (self.nodes().count(), self.terms().map(|it| it.text.len() + 1).sum::<usize>());
        check_size(count)?;
        if total > MAX_TOTAL || self.terms().any(|it| it.text.len() > MAX_LEXEME) {
            bail!(PROGRAM_LIMIT_EXCEEDED, "tsquery is too large");
        }
        let (mut key, mut flags) =
            ([count, 8 + 12 * count + total].map(|it| (it as u32).to_be_bytes()).concat(), Vec::new());
        self.0.iter().for_each(|root| root.encode(&mut key, &mut flags));
        Ok(Datum::Tsquery([key, flags].concat().into()))
    }

    /// Yields each operator before its right operand, and that before the left one.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut pending = Vec::from_iter(&self.0);
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            match node {
                Node::Term(_) => {}
                Node::Not(operand) => pending.push(operand),
                Node::Pair(_, operands) => pending.extend(&**operands),
            }
            Some(node)
        })
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.nodes().filter_map(|node| if let Node::Term(term) = node { Some(term) } else { None })
    }

    /// An empty query leaves the other as it is.
    pub fn joined(self, operator: Operator, other: Query) -> Query {
        Query(self.0.into_iter().chain(other.0).reduce(|left, right| Node::pair(operator, left, right)))
    }

    /// The share of documents that PostgreSQL expects to match, if it has no statistics on their lexemes.
    pub fn selectivity(&self) -> f64 {
        self.0.as_ref().map_or(0.0, Node::selectivity)
    }
}
