//! Reads the regular expressions of PostgreSQL's manual. Classes and case are those of a locale.

use std::ops::RangeInclusive;

use tuplock_base::{Error, Result, bail, error};

use crate::{CharacterClass, Locale};

/// The least and the most repetitions, and whether it prefers many, if it has a preference.
type Quantifier = (u32, Option<u32>, Option<bool>);

const MAX_DEPTH: usize = 100;
const MAX_COUNT: u32 = 255;

pub enum Node {
    /// One character that is in these ranges or, if `negated`, is not.
    Set {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
    Anchor(Anchor),
    Look {
        behind: bool,
        negated: bool,
        node: Box<Node>,
    },
    Reference(usize),
    Group(usize, Box<Node>),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    /// A bare `{m}` is neither greedy nor lazy.
    Repeat {
        node: Box<Node>,
        min: u32,
        max: Option<u32>,
        greedy: Option<bool>,
    },
}

#[derive(Clone, Copy)]
pub enum Anchor {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    WordEdge,
    NoWordEdge,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Flavor {
    #[default]
    Advanced,
    Extended,
    Basic,
    Literal,
}

#[derive(Default)]
pub struct Parser<'a> {
    rest: &'a str,
    locale: Locale,
    pub ignore_case: bool,
    /// `.` and `[^x]` do not match a newline.
    stop_at_newline: bool,
    /// `^` and `$` match at each line.
    line_anchors: bool,
    expanded: bool,
    flavor: Flavor,
    /// For each group so far, whether it is closed.
    pub groups: Vec<bool>,
    depth: usize,
    in_lookaround: bool,
}

const CLASSES: [(&str, CharacterClass); 10] = [
    ("alnum", CharacterClass::Alnum),
    ("alpha", CharacterClass::Alpha),
    ("digit", CharacterClass::Digit),
    ("graph", CharacterClass::Graph),
    ("lower", CharacterClass::Lower),
    ("print", CharacterClass::Print),
    ("punct", CharacterClass::Punct),
    ("space", CharacterClass::Space),
    ("upper", CharacterClass::Upper),
    ("word", CharacterClass::Word),
];

/// These are the same in every locale. Each is given as pairs of a first and a last character.
const FIXED_CLASSES: [(&str, &str); 4] =
    [("ascii", "\0\x7f"), ("blank", "\t\t  "), ("cntrl", "\0\x1f\x7f\u{9f}"), ("xdigit", "09AFaf")];

enum Escape {
    Char(char),
    Class(Vec<RangeInclusive<char>>),
    Node(Node),
}

fn invalid(reason: &str) -> Error {
    error!(INVALID_REGULAR_EXPRESSION, "invalid regular expression: {reason}")
}

/// The ranges must be in order.
fn complement(ranges: &[RangeInclusive<char>]) -> Vec<RangeInclusive<char>> {
    let starts = ['\0'].into_iter().chain(ranges.iter().filter_map(|it| (*it.end()..=char::MAX).nth(1)));
    let ends = ranges.iter().filter_map(|it| ('\0'..*it.start()).next_back()).chain([char::MAX]);
    starts.zip(ends).map(|(start, end)| start..=end).collect()
}

impl<'a> Parser<'a> {
    pub fn new(locale: Locale) -> Parser<'a> {
        Parser { locale, ..Parser::default() }
    }

    fn class(&self, name: &str) -> Result<Vec<RangeInclusive<char>>> {
        if let Some((_, class)) = CLASSES.iter().find(|class| class.0 == name) {
            return Ok(self.locale.letters().members(*class).to_vec());
        }
        let found =
            FIXED_CLASSES.iter().find(|class| class.0 == name).ok_or_else(|| invalid("invalid character class"))?;
        Ok(Vec::from_iter(found.1.chars()).chunks(2).map(|pair| pair[0]..=pair[1]).collect())
    }

    pub fn parse(&mut self, pattern: &'a str, flags: &str) -> Result<Node> {
        // Outside the pattern, PostgreSQL takes `e` for `b`.
        flags.replace('g', "").replace('e', "b").chars().try_for_each(|flag| self.set(flag))?;
        self.rest = pattern;
        let flavor = self.flavor;
        match flavor {
            Flavor::Literal if self.expanded || self.stop_at_newline || self.line_anchors => {
                return Err(invalid("invalid argument to regex function"));
            }
            Flavor::Literal => {}
            _ if self.eat("***=") => self.flavor = Flavor::Literal,
            _ if self.eat("***:") => self.flavor = Flavor::Advanced,
            _ => {}
        }
        let has_options =
            self.rest.strip_prefix("(?").is_some_and(|it| it.starts_with(|c: char| c.is_ascii_alphabetic()));
        if has_options && self.flavor == Flavor::Advanced {
            let bad = || invalid("invalid embedded option");
            let (options, rest) = self.rest[2..].split_once(')').ok_or_else(bad)?;
            options
                .chars()
                .try_for_each(|flag| if "bceimnpqstwx".contains(flag) { self.set(flag) } else { Err(bad()) })?;
            self.rest = rest;
        }
        if self.flavor == Flavor::Literal {
            return Ok(Node::Sequence(self.rest.chars().map(|c| self.set_of(vec![c..=c], false)).collect()));
        }
        let node = self.choice()?;
        if self.rest.is_empty() { Ok(node) } else { Err(invalid("parentheses () not balanced")) }
    }

    fn set(&mut self, flag: char) -> Result<()> {
        match flag {
            'i' | 'c' => self.ignore_case = flag == 'i',
            'x' | 't' => self.expanded = flag == 'x',
            'q' => self.flavor = Flavor::Literal,
            'n' | 'm' | 'p' | 'w' | 's' => {
                (self.stop_at_newline, self.line_anchors) = ("nmp".contains(flag), "nmw".contains(flag))
            }
            'b' => self.flavor = Flavor::Basic,
            'e' => self.flavor = Flavor::Extended,
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid regular expression option: \"{flag}\""),
        }
        Ok(())
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Returns the text that ends a group.
    fn closer(&self) -> &'static str {
        if self.flavor == Flavor::Basic { "\\)" } else { ")" }
    }

    fn eat_if_advanced(&mut self, text: &str) -> bool {
        self.flavor == Flavor::Advanced && self.eat(text)
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn number(&mut self, radix: u32, digits: RangeInclusive<usize>) -> Option<u32> {
        let length = self.rest.chars().take(*digits.end()).take_while(|c| c.is_digit(radix)).count();
        let (number, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.contains(&length).then(|| u32::from_str_radix(number, radix).unwrap_or(u32::MAX))
    }

    fn skip_comments(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|c| self.expanded && crate::io::is_space(c));
            let end = match () {
                () if self.eat_if_advanced("(?#") => ')',
                () if self.expanded && self.eat("#") => '\n',
                () => return,
            };
            self.rest = self.rest.split_once(end).map_or("", |parts| parts.1);
        }
    }

    fn set_of(&self, mut ranges: Vec<RangeInclusive<char>>, negated: bool) -> Node {
        let cases = ranges.iter().filter(|_| self.ignore_case).flat_map(|it| self.locale.letters().other_cases(it));
        let others: Vec<_> = cases.map(|c| c..=c).collect();
        ranges.extend(others.into_iter().chain((negated && self.stop_at_newline).then_some('\n'..='\n')));
        Node::Set { ranges, negated }
    }

    fn choice(&mut self) -> Result<Node> {
        let mut branches = vec![self.branch()?];
        while self.eat("|") {
            branches.push(self.branch()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn branch(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_comments();
            let is_basic = self.flavor == Flavor::Basic;
            let is_closed = self.rest.starts_with(self.closer()) && (self.flavor != Flavor::Extended || self.depth > 0);
            if self.rest.is_empty() || is_closed || !is_basic && self.rest.starts_with('|') {
                return Ok(Node::Sequence(nodes));
            }
            let is_plain_star = is_basic
                && self.rest.starts_with('*')
                && matches!(nodes[..], [] | [Node::Anchor(Anchor::TextStart | Anchor::LineStart)]);
            if !is_plain_star && self.quantifier()?.is_some() {
                return Err(invalid("quantifier operand invalid"));
            }
            let node = if is_basic { self.basic_atom(nodes.is_empty())? } else { self.atom()? };
            self.skip_comments();
            let quantifier = if let Node::Anchor(_) | Node::Look { .. } = node { None } else { self.quantifier()? };
            nodes.push(match quantifier {
                Some((min, max, greedy)) => Node::Repeat { node: Box::new(node), min, max, greedy },
                None => node,
            });
        }
    }

    fn quantifier(&mut self) -> Result<Option<Quantifier>> {
        let is_basic = self.flavor == Flavor::Basic;
        let has_bounds = match self.rest.as_bytes() {
            [b'{', b'0'..=b'9', ..] if !is_basic => self.eat("{"),
            _ => is_basic && self.eat("\\{"),
        };
        let (min, max, is_fixed) = match () {
            () if has_bounds => {
                let min = self.number(10, 1..=usize::MAX);
                let is_fixed = !self.eat(",");
                let min = min.unwrap_or(0);
                let max = if is_fixed { Some(min) } else { self.number(10, 1..=usize::MAX) };
                let is_closed = self.eat(if is_basic { "\\}" } else { "}" });
                match () {
                    () if !is_closed && self.rest.is_empty() && min.max(max.unwrap_or(0)) <= MAX_COUNT => {
                        return Err(invalid("braces {} not balanced"));
                    }
                    () if is_closed && (min..=MAX_COUNT).contains(&max.unwrap_or(min)) => (min, max, is_fixed),
                    () => return Err(invalid("invalid repetition count(s)")),
                }
            }
            () if self.eat("*") => (0, None, false),
            () if !is_basic && self.eat("+") => (1, None, false),
            () if !is_basic && self.eat("?") => (0, Some(1), false),
            () => return Ok(None),
        };
        Ok(Some((min, max, Some(!self.eat_if_advanced("?")).filter(|_| !is_fixed))))
    }

    /// In the basic flavor, most marks are special only after a backslash, and anchors only at the ends.
    fn basic_atom(&mut self, is_first: bool) -> Result<Node> {
        let plain = match self.rest.as_bytes() {
            _ if self.eat("\\(") => return self.group(),
            _ if self.eat("\\<") => return Ok(Node::Anchor(Anchor::WordStart)),
            _ if self.eat("\\>") => return Ok(Node::Anchor(Anchor::WordEnd)),
            [b'\\', digit @ b'1'..=b'9', ..] => {
                self.rest = &self.rest[2..];
                return self.reference((digit - b'0').into());
            }
            [b'^', ..] if is_first => return self.atom(),
            [b'$'] | [b'$', b'\\', b')', ..] => return self.atom(),
            [mark @ (b'^' | b'$' | b'('), ..] => char::from(*mark),
            _ => return self.atom(),
        };
        self.next();
        Ok(self.set_of(vec![plain..=plain], false))
    }

    fn reference(&self, number: usize) -> Result<Node> {
        match self.groups.get(number - 1) {
            Some(true) if !self.in_lookaround => Ok(Node::Reference(number)),
            _ => Err(invalid("invalid backreference number")),
        }
    }

    fn atom(&mut self) -> Result<Node> {
        Ok(match self.next().unwrap_or_default() {
            '^' => Node::Anchor(if self.line_anchors { Anchor::LineStart } else { Anchor::TextStart }),
            '$' => Node::Anchor(if self.line_anchors { Anchor::LineEnd } else { Anchor::TextEnd }),
            '.' => self.set_of(Vec::new(), true),
            '[' if self.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            '[' if self.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            '[' => self.bracket()?,
            '(' => self.group()?,
            '\\' => match self.escape()? {
                Escape::Char(c) => self.set_of(vec![c..=c], false),
                Escape::Class(ranges) => Node::Set { ranges, negated: false },
                Escape::Node(node) => node,
            },
            c => self.set_of(vec![c..=c], false),
        })
    }

    /// Reads what follows a `(`. Inside a look-around nothing captures.
    fn group(&mut self) -> Result<Node> {
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|start| self.eat_if_advanced(start));
        let captures = look.is_none() && !self.eat_if_advanced("?:") && !self.in_lookaround;
        let (number, was_in_lookaround) = (self.groups.len() + 1, self.in_lookaround);
        self.groups.extend(captures.then_some(false));
        (self.depth, self.in_lookaround) = (self.depth + 1, was_in_lookaround || look.is_some());
        if self.depth > MAX_DEPTH {
            return Err(invalid("regular expression is too complex"));
        }
        let node = Box::new(self.choice()?);
        (self.depth, self.in_lookaround) = (self.depth - 1, was_in_lookaround);
        Ok(match look {
            _ if !self.eat(self.closer()) => return Err(invalid("parentheses () not balanced")),
            Some(start) => Node::Look { behind: start.contains('<'), negated: start.contains('!'), node },
            None if captures => {
                self.groups[number - 1] = true;
                Node::Group(number, node)
            }
            None => *node,
        })
    }

    /// Reads what follows a `\`.
    fn escape(&mut self) -> Result<Escape> {
        let bad = || invalid("invalid escape \\ sequence");
        let start = self.rest;
        let letter = self.next().ok_or_else(bad)?;
        let anchor = |anchor| Ok(Escape::Node(Node::Anchor(anchor)));
        let code = match letter {
            _ if self.flavor != Flavor::Advanced => Some(letter.into()),
            'd' | 's' | 'w' | 'D' | 'S' | 'W' => {
                let ranges = self.class(["digit", "space", "word"]["dswDSW".find(letter).unwrap_or(0) % 3])?;
                return Ok(Escape::Class(if letter.is_lowercase() { ranges } else { complement(&ranges) }));
            }
            'A' => return anchor(Anchor::TextStart),
            'Z' => return anchor(Anchor::TextEnd),
            'm' => return anchor(Anchor::WordStart),
            'M' => return anchor(Anchor::WordEnd),
            'y' => return anchor(Anchor::WordEdge),
            'Y' => return anchor(Anchor::NoWordEdge),
            'c' => self.next().map(|c| u32::from(c) & 0x1f),
            'u' => self.number(16, 4..=4),
            'U' => self.number(16, 8..=8),
            'x' => self.number(16, 1..=255),
            '0'..='9' => {
                self.rest = start;
                let number = self.number(10, 1..=255).unwrap_or(0) as usize;
                if letter != '0' && (number < 10 || number <= self.groups.len()) {
                    return self.reference(number).map(Escape::Node);
                }
                self.rest = start;
                self.number(8, 1..=if letter > '3' { 2 } else { 3 })
            }
            _ if !letter.is_ascii_alphabetic() => Some(letter.into()),
            _ => "abBefnrtv".find(letter).map(|index| b"\x07\x08\\\x1b\x0c\n\r\t\x0b"[index].into()),
        };
        code.and_then(char::from_u32).map(Escape::Char).ok_or_else(bad)
    }

    /// Reads what follows a `[`.
    fn bracket(&mut self) -> Result<Node> {
        let (negated, mut ranges) = (self.eat("^"), Vec::new());
        let at_dash = |rest: &str| rest.starts_with('-') && !rest.starts_with("-]");
        while ranges.is_empty() || !self.eat("]") {
            if !ranges.is_empty() && at_dash(self.rest) {
                return Err(invalid("invalid character range"));
            }
            match self.member()? {
                Escape::Char(first) if at_dash(self.rest) && self.eat("-") => match self.member()? {
                    Escape::Char(last) if first <= last => ranges.push(first..=last),
                    _ => return Err(invalid("invalid character range")),
                },
                Escape::Char(c) => ranges.push(c..=c),
                Escape::Class(class) => ranges.extend(class),
                Escape::Node(_) => return Err(invalid("invalid escape \\ sequence")),
            }
        }
        Ok(self.set_of(ranges, negated))
    }

    fn member(&mut self) -> Result<Escape> {
        let unclosed = || invalid("brackets [] not balanced");
        let Some((_, end)) = [("[:", ":]"), ("[.", ".]"), ("[=", "=]")].into_iter().find(|it| self.eat(it.0)) else {
            return if self.eat_if_advanced("\\") {
                self.escape()
            } else {
                self.next().map(Escape::Char).ok_or_else(unclosed)
            };
        };
        let (name, rest) = self.rest.split_once(end).ok_or_else(unclosed)?;
        self.rest = rest;
        match name.parse() {
            _ if end == ":]" => self.class(name).map(Escape::Class),
            Ok(c) => Ok(Escape::Char(c)),
            Err(_) => Err(Error::unsupported("named collating elements in regular expressions")),
        }
    }
}
