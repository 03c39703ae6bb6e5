//! `ts_headline`, which shows the part of a document that matches best, with the query's words marked.
//!
//! It finds the covers, which are the shortest stretches that match. It then picks one of them or several, and grows or
//! cuts each to the wanted number of words, preferring not to end at a short word.

use std::cmp::Reverse;
use std::ops::Range;

use smol_str::SmolStr;
use tuplock_base::{Result, bail, memory};

use super::configuration::Configuration;
use super::matching::{Places, Text};
use super::options;
use super::parser::TokenType::{self, *};
use super::query::{Node, Operator, Query, Term};
use super::vector::LAST_PLACE;
use crate::{Env, Type};

pub struct Options {
    max_words: i64,
    min_words: i64,
    short_word: i64,
    max_fragments: i64,
    highlight_all: bool,
    start: String,
    stop: String,
    delimiter: String,
}

impl Options {
    pub fn parse(text: &str, env: &dyn Env) -> Result<Options> {
        let [start, stop, delimiter] = ["<b>", "</b>", " ... "].map(String::from);
        let mut own = Options {
            max_words: 35,
            min_words: 15,
            short_word: 3,
            max_fragments: 0,
            highlight_all: false,
            start,
            stop,
            delimiter,
        };
        for (name, value) in options::parse(text)? {
            let number = || Type::INT4.input(&value, env).map(|it| it.as_int());
            match &*name.to_ascii_lowercase() {
                "maxwords" => own.max_words = number()?,
                "minwords" => own.min_words = number()?,
                "shortword" => own.short_word = number()?,
                "maxfragments" => own.max_fragments = number()?,
                "highlightall" => {
                    own.highlight_all = ["1", "on", "true", "t", "y", "yes"].contains(&&*value.to_ascii_lowercase())
                }
                "startsel" => own.start = value,
                "stopsel" => own.stop = value,
                "fragmentdelimiter" => own.delimiter = value,
                _ => bail!(INVALID_PARAMETER_VALUE, "unrecognized headline parameter: \"{name}\""),
            }
        }
        let faults = [
            (own.min_words >= own.max_words, "MinWords must be less than MaxWords"),
            (own.min_words <= 0, "MinWords must be positive"),
            (own.short_word < 0, "ShortWord must be >= 0"),
            (own.max_fragments < 0, "MaxFragments must be >= 0"),
        ];
        match faults.iter().find(|it| it.0 && !own.highlight_all) {
            Some((_, fault)) => bail!(INVALID_PARAMETER_VALUE, "{fault}"),
            None => Ok(own),
        }
    }
}

#[derive(Clone)]
struct Token<'a> {
    ty: TokenType,
    text: &'a str,
    place: u32,
    /// Its lexeme, if a term of the query covers that.
    hit: Option<SmolStr>,
    /// A token is listed, and counts towards the length, once for each term that covers it.
    is_repeat: bool,
}

impl Token<'_> {
    /// Its parts follow, and are shown in its place.
    fn is_compound(&self) -> bool {
        matches!(self.ty, Url | NumHyphenated | AsciiHyphenated | Hyphenated)
    }

    /// How many words it counts as.
    fn words(&self) -> i64 {
        (!self.is_compound() && !matches!(self.ty, Blank | Tag)).into()
    }

    fn is_wanted(&self) -> bool {
        self.hit.is_some() && !self.is_repeat
    }
}

/// A document has no weights, so those of the query do not count.
impl Text for [Token<'_>] {
    fn has(&self, term: &Term) -> bool {
        self.iter().flat_map(|it| &it.hit).any(|it| term.covers(it))
    }

    fn places(&self, term: &Term) -> Option<Vec<u32>> {
        Some(self.iter().filter(|it| it.hit.as_ref().is_some_and(|it| term.covers(it))).map(|it| it.place).collect())
    }
}

struct Headline<'a> {
    tokens: Vec<Token<'a>>,
    options: &'a Options,
    env: &'a dyn Env,
}

pub fn headline(configuration: &Configuration, text: &str, query: &Query, options: &Options) -> Result<String> {
    let (mut tokens, mut place, terms) = (Vec::new(), 0, Vec::from_iter(query.terms()));
    configuration.scan(text, |ty, text, outcome| {
        place = LAST_PLACE.min(place + u32::from(outcome.is_some()));
        let lexeme = outcome.flatten();
        let count = lexeme.as_ref().map_or(0, |lexeme| terms.iter().filter(|it| it.covers(lexeme)).count());
        let token = Token { ty, text, place, hit: lexeme.filter(|_| count > 0), is_repeat: false };
        tokens.extend((0..count.max(1)).map(|index| Token { is_repeat: index > 0, ..token.clone() }));
    })?;
    let headline = Headline { tokens, options, env: configuration.env };
    let mut shown = vec![false; headline.tokens.len()];
    match options.max_fragments {
        0 if options.highlight_all => shown.fill(true),
        0 => headline.best_excerpt(&headline.covers(query)?)?.into_iter().for_each(|it| shown[it].fill(true)),
        _ => headline.pick_fragments(&headline.covers(query)?, &mut shown)?,
    }
    if !shown.contains(&true) {
        shown[..headline.reach(0..usize::MAX, options.min_words)].fill(true);
    }
    headline.write(&shown)
}

impl Headline<'_> {
    /// Returns sets of places, such that a match has one place of each, or `None` if there is no match.
    fn needs(&self, node: &Node) -> Result<Option<Vec<Places>>> {
        let (operator, both) = match node {
            Node::Not(operand) => return Ok(self.needs(operand)?.is_none().then(Vec::new)),
            Node::Pair(operator @ (Operator::And | Operator::Or), both) => (operator, both),
            _ => {
                let places = node.places(&self.tokens[..], self.env)?.filter(|it| !it.is_nowhere());
                return Ok(places.map(|it| Vec::from_iter((!it.is_negated).then_some(it))));
            }
        };
        Ok(match (self.needs(&both[0])?, self.needs(&both[1])?) {
            (Some(left), Some(right)) if *operator == Operator::Or && !left.is_empty() && !right.is_empty() => {
                let either = |(a, b): (&Places, &Places)| {
                    self.env.check_interrupts().and_then(|()| memory::check())?;
                    Ok(Places::combine([(a, 0), (b, 0)], a.width.max(b.width), |a, b| a || b))
                };
                Some(left.iter().flat_map(|a| right.iter().map(move |b| (a, b))).map(either).collect::<Result<_>>()?)
            }
            (Some(left), Some(right)) => Some(left.into_iter().chain(right).collect()),
            (left, right) => left.or(right).filter(|_| *operator == Operator::Or),
        })
    }

    fn covers(&self, query: &Query) -> Result<Vec<Range<usize>>> {
        let needs = query.0.as_ref().map(|root| self.needs(root)).transpose()?.flatten().unwrap_or_default();
        let hits = Vec::from_iter((0..self.tokens.len()).filter(|at| self.tokens[*at].hit.is_some()));
        let (mut covers, mut from) = (Vec::new(), 0);
        loop {
            self.env.check_interrupts()?;
            let next_ends = needs.iter().map(|it| it.ends.get(it.ends.partition_point(|end| *end < from)).copied());
            let Some(last) = next_ends.collect::<Option<Vec<_>>>().and_then(|it| it.into_iter().max()) else {
                return Ok(covers);
            };
            let start = |it: &Places| {
                it.ends[..it.ends.partition_point(|end| *end <= last + it.width)]
                    .last()
                    .map_or(0, |end| end.saturating_sub(it.width))
            };
            let first = needs.iter().map(start).min().unwrap_or(0).max(from);
            let [start, end] = [first, last + 1].map(|place| hits.partition_point(|at| self.tokens[*at].place < place));
            if start < end && query.matches(&self.tokens[hits[start]..=hits[end - 1]], self.env)? {
                covers.push(hits[start]..hits[end - 1] + 1);
            }
            from = first + 1;
        }
    }

    fn is_poor_end(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        let is_odd = matches!(token.ty, Scientific | Version | Decimal | Signed | Unsigned | Protocol | Entity);
        (is_odd || token.words() == 0 || token.text.len() as i64 <= self.options.short_word) && !token.is_wanted()
    }

    fn words(&self, range: Range<usize>) -> i64 {
        self.tokens[range].iter().map(Token::words).sum()
    }

    fn wanted(&self, range: Range<usize>) -> usize {
        self.tokens[range].iter().filter(|it| it.is_wanted()).count()
    }

    /// The end of the shortest start of a range that has so many words.
    fn reach(&self, range: Range<usize>, mut words: i64) -> usize {
        let mut end = range.start;
        while end < range.end.min(self.tokens.len()) && words > 0 {
            words -= self.tokens[end].words();
            end += 1;
        }
        end
    }

    /// The best excerpt holds a whole cover, then has the most words of the query, and then ends well.
    fn best_excerpt(&self, covers: &[Range<usize>]) -> Result<Option<Range<usize>>> {
        let mut best = None;
        for cover in covers {
            self.env.check_interrupts()?;
            let excerpt = self.excerpt(cover);
            let merit = (excerpt.end >= cover.end, self.wanted(excerpt.clone()), !self.is_poor_end(excerpt.end - 1));
            if best.as_ref().is_none_or(|(known, _)| merit > *known) {
                best = Some((merit, excerpt));
            }
        }
        Ok(best.map(|it| it.1))
    }

    fn excerpt(&self, cover: &Range<usize>) -> Range<usize> {
        let Options { min_words, max_words, .. } = *self.options;
        let (mut start, mut end) = (cover.start, self.reach(cover.clone(), max_words));
        let mut words = self.words(start..end);
        if words >= max_words {
            // The token after a cut is the first that PostgreSQL looks at.
            let mut at = end.min(cover.end - 1);
            while words > min_words && self.is_poor_end(at) {
                (words, end, at) = (words - self.tokens[at].words(), at, at - 1);
            }
            return start..end;
        }
        let wants_more = |words, edge| words < max_words && (words < min_words || self.is_poor_end(edge));
        while end < self.tokens.len() && wants_more(words, end - 1) {
            (words, end) = (words + self.tokens[end].words(), end + 1);
        }
        if words < min_words {
            while start > 0 && wants_more(words, start) {
                (words, start) = (words + self.tokens[start - 1].words(), start - 1);
            }
        }
        start..end
    }

    /// Cuts the covers into pieces that are short enough and end at words of the query. Each has its number of words.
    fn pieces(&self, covers: &[Range<usize>]) -> Result<Vec<(Range<usize>, i64)>> {
        let mut pieces = Vec::new();
        for mut rest in covers.iter().cloned() {
            while !rest.is_empty() {
                self.env.check_interrupts().and_then(|()| memory::check())?;
                let start = rest.clone().find(|at| self.tokens[*at].is_wanted()).unwrap_or(rest.end - 1);
                let cut = self.reach(start..rest.end, self.options.max_words);
                let (mut end, mut words) = (rest.end, self.words(start..cut));
                if cut + 1 < rest.end {
                    end = (start..=cut).rfind(|at| self.tokens[*at].is_wanted()).unwrap_or(start) + 1;
                    words -= self.words(end..cut + 1);
                }
                pieces.push((self.wanted(start..cut), start..end, words));
                rest.start = end;
            }
        }
        pieces.sort_by_key(|(wanted, _, words)| (Reverse(*wanted), *words));
        Ok(pieces.into_iter().map(|(_, range, words)| (range, words)).collect())
    }

    fn pick_fragments(&self, covers: &[Range<usize>], shown: &mut [bool]) -> Result<()> {
        let (max_words, mut left) = (self.options.max_words, self.options.max_fragments);
        for (piece, words) in self.pieces(covers)? {
            self.env.check_interrupts()?;
            if left <= 0 || shown[piece.clone()].contains(&true) {
                continue;
            }
            let is_taken = |at: usize| shown[at] && !self.tokens[at].is_repeat;
            let (mut start, mut room) = (piece.start, (max_words - words) / 2);
            while start > 0 && room > 0 && !is_taken(start - 1) {
                (room, start) = (room - self.tokens[start - 1].words(), start - 1);
            }
            let start = (start..piece.start).find(|at| !self.is_poor_end(*at)).unwrap_or(piece.start);
            let far = self.reach(piece.end..usize::MAX, max_words - words - self.words(start..piece.start));
            let far = (piece.end..far).find(|at| is_taken(*at)).unwrap_or(far);
            let end = (piece.end..far).rfind(|at| !self.is_poor_end(*at)).map_or(piece.end, |at| at + 1);
            shown[start..end].fill(true);
            left -= 1;
        }
        Ok(())
    }

    fn write(&self, shown: &[bool]) -> Result<String> {
        let Options { start, stop, delimiter, highlight_all, .. } = self.options;
        let (mut text, mut was_shown) = (String::new(), None);
        for (token, &is_shown) in self.tokens.iter().zip(shown).filter(|it| !it.0.is_repeat) {
            memory::check()?;
            if is_shown && was_shown == Some(false) {
                text.push_str(delimiter);
            }
            was_shown = (is_shown || was_shown.is_some()).then_some(is_shown);
            match token.ty {
                _ if !is_shown || token.is_compound() => {}
                Tag if !highlight_all => text.push(' '),
                _ if token.hit.is_some() => text.extend([start, token.text, stop]),
                _ => text.push_str(token.text),
            }
        }
        Ok(text)
    }
}
