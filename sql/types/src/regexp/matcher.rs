//! Finds matches by the rules of PostgreSQL's manual, which are not those of a backtracking matcher.
//!
//! The match that starts first wins. Of those, the longest does, or the shortest if the first quantifier is lazy. Only
//! then is it divided among the parts of the pattern, each taking as much, or as little, as leaves the rest a match.
//! So `(a|ab)(c|bcd)(d*)` divides `abcd` into `ab`, `c` and `d`.
//!
//! All of that comes from one question: where can a part end, if it starts at one of these offsets? The `regex` crate,
//! which is much faster, says whether and where a match starts, for any pattern that it can express.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regex::Regex;
use tuplock_base::{Error, Result, memory};

use crate::{CharacterClass, Env, Locale};

use super::parse::{Anchor, Node, Parser};

/// A match cannot be cancelled, so its work has a bound.
const MAX_STEPS: usize = 100_000_000;

pub struct Pattern {
    pub(super) root: Node,
    groups: usize,
    pub(super) ignore_case: bool,
    pub(super) locale: Locale,
    finder: Option<Regex>,
}

/// The whole match, then each group, as byte ranges.
pub type Captures = Vec<Option<Range<usize>>>;

impl Node {
    fn parts(&self) -> &[Node] {
        match self {
            Node::Group(_, node) | Node::Repeat { node, .. } => std::slice::from_ref(node),
            Node::Sequence(nodes) | Node::Choice(nodes) => nodes,
            _ => &[],
        }
    }

    fn any(&self, test: fn(&Node) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    /// Whether only the end of the node's match matters, because it has no group or back reference.
    fn is_plain(&self) -> bool {
        !self.any(|node| matches!(node, Node::Group(..) | Node::Reference(_)))
    }

    fn greedy(&self) -> Option<bool> {
        match self {
            Node::Choice(_) => Some(true),
            Node::Repeat { greedy: Some(greedy), .. } => Some(*greedy),
            _ => self.parts().iter().find_map(Node::greedy),
        }
    }

    /// Translates the node to the syntax of the `regex` crate, if that can express it.
    fn translate(&self) -> Option<String> {
        let parts = self.parts().iter().map(Node::translate).collect::<Option<Vec<_>>>()?;
        Some(match self {
            Node::Set { ranges, .. } if ranges.is_empty() => "(?s:.)".into(),
            Node::Set { ranges, negated } => {
                let ranges =
                    ranges.iter().map(|it| format!("\\x{{{:x}}}-\\x{{{:x}}}", *it.start() as u32, *it.end() as u32));
                format!("[{}{}]", if *negated { "^" } else { "" }, ranges.collect::<String>())
            }
            Node::Anchor(Anchor::NoWordEdge) | Node::Look { .. } | Node::Reference(_) => return None,
            Node::Anchor(anchor) => {
                format!("(?m-u:{})", [r"\A", r"\z", "^", "$", r"\b{start}", r"\b{end}", r"\b"][*anchor as usize])
            }
            Node::Group(..) | Node::Sequence(_) => parts.concat(),
            Node::Choice(_) => format!("(?:{})", parts.join("|")),
            Node::Repeat { min, max, greedy, .. } => {
                let (max, lazy) = (max.map(|max| max.to_string()), if *greedy == Some(false) { "?" } else { "" });
                format!("(?:{}){{{min},{}}}{lazy}", parts[0], max.unwrap_or_default())
            }
        })
    }
}

impl Pattern {
    pub fn new(pattern: &str, flags: &str, locale: Locale) -> Result<Pattern> {
        let mut parser = Parser::new(locale);
        let root = parser.parse(pattern, flags)?;
        // The `regex` crate is told of no letters but those of ASCII.
        let finds_words =
            |node: &Node| matches!(node, Node::Anchor(Anchor::WordStart | Anchor::WordEnd | Anchor::WordEdge));
        let is_expressible = locale.letters().is_ascii() || !root.any(finds_words);
        let finder = root.translate().filter(|_| is_expressible).and_then(|pattern| Regex::new(&pattern).ok());
        Ok(Pattern { root, groups: parser.groups.len(), ignore_case: parser.ignore_case, locale, finder })
    }

    pub fn is_match(&self, text: &str, env: &dyn Env) -> Result<bool> {
        self.finder
            .as_ref()
            .map_or_else(|| Ok(!self.matches(text, 0, 1, env)?.is_empty()), |finder| Ok(finder.is_match(text)))
    }

    /// Finds up to `limit` matches from a byte offset on. An empty match may directly follow another match.
    pub fn matches(&self, text: &str, mut from: usize, limit: usize, env: &dyn Env) -> Result<Vec<Captures>> {
        let matcher = Matcher {
            pattern: self,
            text,
            env,
            steps: Cell::new(0),
            failure: OnceCell::new(),
            behind: RefCell::default(),
        };
        let mut all = Vec::new();
        while all.len() < limit && from <= text.len() && !matcher.is_exhausted() {
            let (start, last) = match self.finder.as_ref().map(|finder| finder.find_at(text, from)) {
                Some(None) => break,
                Some(Some(found)) if self.root.greedy() == Some(false) => (found.start(), found.end()),
                Some(Some(found)) => (found.start(), text.len()),
                None => (from, text.len()),
            };
            from = start + text[start..].chars().next().map_or(1, char::len_utf8);
            let mut captures = vec![None; self.groups + 1];
            let ends = matcher.choices(std::slice::from_ref(&self.root), start..last);
            if let Some(end) = ends.into_iter().find(|end| matcher.divide(&self.root, start..*end, &mut captures)) {
                (captures[0], from) = (Some(start..end), from.max(end));
                all.push(captures);
                memory::check()?;
            }
        }
        matcher.failure.into_inner().map_or(Ok(all), Err)
    }
}

struct Matcher<'a> {
    pattern: &'a Pattern,
    text: &'a str,
    env: &'a dyn Env,
    steps: Cell<usize>,
    /// Once this is set, nothing matches any more.
    failure: OnceCell<Error>,
    /// This maps the address of each look-behind to all the offsets where it can end.
    behind: RefCell<BTreeMap<*const Node, Vec<usize>>>,
}

impl Matcher<'_> {
    fn is_exhausted(&self) -> bool {
        self.failure.get().is_some()
    }

    fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > MAX_STEPS {
            self.failure.get_or_init(|| Error::unsupported("a regular expression that takes this long"));
        } else if !self.is_exhausted()
            && let Err(error) = self.env.check_interrupts()
        {
            self.failure.get_or_init(|| error);
        }
    }

    fn offsets(&self, first: usize, last: usize) -> Vec<usize> {
        (first..=last).filter(|at| self.text.is_char_boundary(*at)).collect()
    }

    /// Lists in order the offsets up to `last` where `node` can end. A back reference counts here as any text.
    fn ends(&self, node: &Node, mut starts: Vec<usize>, last: usize) -> Vec<usize> {
        self.spend(starts.len() + 1);
        if starts.is_empty() || self.is_exhausted() {
            return Vec::new();
        }
        match node {
            Node::Set { ranges, negated } => starts.retain_mut(|at| {
                let Some(c) = self.text[*at..last].chars().next() else { return false };
                *at += c.len_utf8();
                ranges.iter().any(|range| range.contains(&c)) != *negated
            }),
            Node::Anchor(anchor) => starts.retain(|at| self.is_at(*anchor, *at)),
            Node::Look { behind, negated, node } => starts.retain(|at| self.sees(node, *behind, *at) != *negated),
            Node::Reference(_) => return self.offsets(starts[0], last),
            Node::Group(..) | Node::Sequence(_) => return self.ends_of_all(node.parts(), starts, last),
            Node::Choice(branches) => {
                let all: BTreeSet<usize> = branches.iter().flat_map(|it| self.ends(it, starts.clone(), last)).collect();
                return all.into_iter().collect();
            }
            Node::Repeat { node, min, max, .. } => return self.repeated(node, *min, *max, starts, last),
        }
        starts
    }

    fn ends_of_all(&self, nodes: &[Node], starts: Vec<usize>, last: usize) -> Vec<usize> {
        nodes.iter().fold(starts, |starts, node| self.ends(node, starts, last))
    }

    fn repeated(&self, node: &Node, min: u32, max: Option<u32>, starts: Vec<usize>, last: usize) -> Vec<usize> {
        let mut newest = (0..min).fold(starts, |starts, _| self.ends(node, starts, last));
        let mut all = BTreeSet::from_iter(newest.iter().copied());
        for _ in min..max.unwrap_or(u32::MAX) {
            newest = self.ends(node, newest, last);
            newest.retain(|at| all.insert(*at));
            if newest.is_empty() {
                break;
            }
        }
        all.into_iter().collect()
    }

    fn is_at(&self, anchor: Anchor, at: usize) -> bool {
        let (before, after) = (self.text.as_bytes()[..at].last(), self.text.as_bytes().get(at));
        let [word_before, word_after] = [self.text[..at].chars().next_back(), self.text[at..].chars().next()]
            .map(|it| it.is_some_and(|c| self.pattern.locale.letters().is(CharacterClass::Word, c)));
        match anchor {
            Anchor::TextStart => before.is_none(),
            Anchor::TextEnd => after.is_none(),
            Anchor::LineStart => before.is_none_or(|it| *it == b'\n'),
            Anchor::LineEnd => after.is_none_or(|it| *it == b'\n'),
            Anchor::WordStart => !word_before && word_after,
            Anchor::WordEnd => word_before && !word_after,
            Anchor::WordEdge => word_before != word_after,
            Anchor::NoWordEdge => word_before == word_after,
        }
    }

    fn sees(&self, node: &Node, behind: bool, at: usize) -> bool {
        let (key, last) = (std::ptr::from_ref(node), self.text.len());
        if !behind {
            return !self.ends(node, vec![at], last).is_empty();
        }
        if !self.behind.borrow().contains_key(&key) {
            let ends = self.ends(node, self.offsets(0, last), last);
            self.behind.borrow_mut().insert(key, ends);
        }
        self.behind.borrow()[&key].binary_search(&at).is_ok()
    }

    /// Returns the offsets where these nodes can end if they start the span, the best first.
    fn choices(&self, nodes: &[Node], span: Range<usize>) -> Vec<usize> {
        let mut ends = self.ends_of_all(nodes, vec![span.start], span.end);
        if nodes.iter().find_map(Node::greedy) != Some(false) {
            ends.reverse();
        }
        ends
    }

    fn fills(&self, nodes: &[Node], span: Range<usize>) -> bool {
        self.ends_of_all(nodes, vec![span.start], span.end).last() == Some(&span.end)
    }

    fn forget(node: &Node, captures: &mut Captures) {
        if let Node::Group(number, _) = node {
            captures[*number] = None;
        }
        node.parts().iter().for_each(|part| Self::forget(part, captures));
    }

    /// Gives the groups in a node their parts of a span that it fills. Only a back reference can make that fail.
    fn divide(&self, node: &Node, span: Range<usize>, captures: &mut Captures) -> bool {
        Self::forget(node, captures);
        let is_divided = match node {
            _ if node.is_plain() => true,
            Node::Reference(number) => captures[*number].clone().is_some_and(|earlier| {
                let (earlier, here) = (&self.text[earlier], &self.text[span]);
                let letters = self.pattern.locale.letters();
                earlier == here || self.pattern.ignore_case && letters.lower(earlier) == letters.lower(here)
            }),
            Node::Group(number, inner) => {
                captures[*number] = Some(span.clone());
                self.divide(inner, span, captures)
            }
            Node::Choice(branches) => branches.iter().any(|branch| {
                self.fills(std::slice::from_ref(branch), span.clone()) && self.divide(branch, span.clone(), captures)
            }),
            Node::Repeat { node: inner, min, max, .. }
                if *min > 0 && !node.any(|it| matches!(it, Node::Reference(_))) =>
            {
                // All rounds but the last count as one part.
                let mut starts = self.repeated(inner, min - 1, max.map(|max| max - 1), vec![span.start], span.end);
                if node.greedy() != Some(false) {
                    starts.reverse();
                }
                let start = starts.into_iter().find(|start| self.fills(node.parts(), *start..span.end));
                start.is_some_and(|start| self.divide(inner, start..span.end, captures))
            }
            Node::Repeat { node, min, max, .. } => self.divide_rounds(node, *min, *max, span, captures),
            _ => self.divide_sequence(node.parts(), span, captures),
        };
        if !is_divided {
            Self::forget(node, captures);
        }
        is_divided
    }

    fn divide_sequence(&self, nodes: &[Node], span: Range<usize>, captures: &mut Captures) -> bool {
        // This holds each placed part, with its start and the ends that are left to try, the best last.
        let mut placed: Vec<(Range<usize>, usize, Vec<usize>)> = Vec::new();
        let (mut next, mut at) = (0, span.start);
        while next < nodes.len() {
            // Plain nodes that agree about greed count as one part.
            let greedy = nodes[next..].iter().find_map(Node::greedy);
            let run =
                nodes[next..].iter().take_while(|it| it.is_plain() && it.greedy().is_none_or(|it| Some(it) == greedy));
            let part = next..next + run.count().max(1);
            let ends = self.choices(&nodes[part.clone()], at..span.end).into_iter().rev().collect();
            placed.push((part, at, ends));
            (next, at) = loop {
                let Some((part, start, ends)) = placed.last_mut() else { return false };
                let Some(end) = ends.pop() else {
                    placed.pop();
                    continue;
                };
                if self.fills(&nodes[part.end..], end..span.end)
                    && self.divide(&nodes[part.start], *start..end, captures)
                {
                    break (part.end, end);
                }
            };
        }
        true
    }

    /// Each round takes the nonempty span that suits the node. The groups keep what the last round gave them.
    fn divide_rounds(
        &self,
        node: &Node,
        min: u32,
        max: Option<u32>,
        span: Range<usize>,
        captures: &mut Captures,
    ) -> bool {
        let nodes = std::slice::from_ref(node);
        if span.is_empty() {
            let is_wanted = min > 0 || max != Some(0) && node.greedy() != Some(false);
            return is_wanted && self.fills(nodes, span.clone()) && self.divide(node, span, captures) || min == 0;
        }
        let (mut pending, mut seen) = (vec![(span.start..span.start, 0)], BTreeSet::new());
        while let Some((round, count)) = pending.pop() {
            let state = (round.end, if max.is_some() { count } else { count.min(min) });
            if seen.contains(&state) || count > 0 && !self.divide(node, round.clone(), captures) {
                continue;
            }
            if round.end == span.end && count >= min {
                return true;
            }
            seen.insert(state);
            if max.is_none_or(|max| count < max) {
                let ends = self.choices(nodes, round.end..span.end).into_iter().rev();
                pending
                    .extend(ends.filter(|end| *end > round.end || count < min).map(|end| (round.end..end, count + 1)));
            }
        }
        false
    }
}
