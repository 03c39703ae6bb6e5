//! Whether a document matches a query, and where.
//!
//! Outside a phrase, it only matters whether each term occurs. Inside one, each operand yields the [`Places`] at which
//! its matches end, and the operators combine those.

use tuplock_base::Result;

use super::query::{Node, Operator, Query, Term};
use super::vector::{Lexeme, Position, Vector};
use crate::Env;

/// Something that can be searched.
pub trait Text {
    fn has(&self, term: &Term) -> bool;

    /// The places of a term, in any order, or `None` if it occurs but they are not known.
    fn places(&self, term: &Term) -> Option<Vec<u32>>;
}

impl Vector {
    pub(super) fn covered(&self, term: &Term) -> impl Iterator<Item = &Lexeme> {
        self.0[self.0.partition_point(|it| it.text < term.text)..].iter().take_while(|it| term.covers(&it.text))
    }
}

impl Text for Vector {
    /// A lexeme without positions has every weight.
    fn has(&self, term: &Term) -> bool {
        self.covered(term).any(|it| it.positions.is_empty() || it.positions.iter().any(|it| term.admits(it.weight)))
    }

    fn places(&self, term: &Term) -> Option<Vec<u32>> {
        let positions = self.covered(term).flat_map(|it| &it.positions).filter(|it| term.admits(it.weight));
        self.covered(term).all(|it| !it.positions.is_empty()).then(|| positions.map(|it| it.place).collect())
    }
}

/// A stretch of a document.
impl Text for [(Position, &str)] {
    fn has(&self, term: &Term) -> bool {
        self.iter().any(|it| term.admits(it.0.weight) && term.covers(it.1))
    }

    fn places(&self, term: &Term) -> Option<Vec<u32>> {
        Some(self.iter().filter(|it| term.admits(it.0.weight) && term.covers(it.1)).map(|it| it.0.place).collect())
    }
}

#[derive(Default)]
pub struct Places {
    /// They are sorted and distinct.
    pub ends: Vec<u32>,
    /// The operand matches everywhere but at `ends`.
    pub is_negated: bool,
    /// The distance from the start of a match to its end.
    pub width: u32,
}

impl Places {
    pub fn is_nowhere(&self) -> bool {
        self.ends.is_empty() && !self.is_negated
    }

    /// Combines two sets place by place, after moving each by its shift.
    pub fn combine(sides: [(&Places, u32); 2], width: u32, logic: fn(bool, bool) -> bool) -> Places {
        let holds_at = |place: u32| {
            let [left, right] = sides.map(|(it, shift)| {
                place.checked_sub(shift).is_some_and(|end| it.ends.binary_search(&end).is_ok()) != it.is_negated
            });
            logic(left, right)
        };
        let is_negated = logic(sides[0].0.is_negated, sides[1].0.is_negated);
        let all = sides.iter().flat_map(|(it, shift)| it.ends.iter().map(move |end| end + shift));
        Places { is_negated, width, ..Places::at(all.filter(|place| holds_at(*place) != is_negated).collect()) }
    }

    fn at(mut ends: Vec<u32>) -> Places {
        ends.sort();
        ends.dedup();
        Places { ends, ..Places::default() }
    }
}

impl Query {
    pub(crate) fn matches(&self, text: &(impl Text + ?Sized), env: &dyn Env) -> Result<bool> {
        self.0.as_ref().map_or(Ok(false), |root| root.matches(text, env))
    }
}

impl Node {
    pub(super) fn matches(&self, text: &(impl Text + ?Sized), env: &dyn Env) -> Result<bool> {
        env.check_interrupts()?;
        Ok(match self {
            Node::Term(term) => text.has(term),
            Node::Not(operand) => !operand.matches(text, env)?,
            Node::Pair(Operator::And, both) => both[0].matches(text, env)? && both[1].matches(text, env)?,
            Node::Pair(Operator::Or, both) => both[0].matches(text, env)? || both[1].matches(text, env)?,
            Node::Pair(Operator::Phrase(_), _) => self.places(text, env)?.is_some_and(|it| !it.is_nowhere()),
        })
    }

    /// Returns `None` if the answer depends on places that are not known.
    pub(super) fn places(&self, text: &(impl Text + ?Sized), env: &dyn Env) -> Result<Option<Places>> {
        env.check_interrupts()?;
        let (operator, both) = match self {
            Node::Term(term) => return Ok(text.places(term).map(Places::at)),
            Node::Not(it) => return Ok(it.places(text, env)?.map(|it| Places { is_negated: !it.is_negated, ..it })),
            Node::Pair(operator, both) => (*operator, both),
        };
        let sides = [both[0].places(text, env)?, both[1].places(text, env)?];
        let failures = sides.iter().flatten().filter(|it| it.is_nowhere()).count();
        if failures > usize::from(operator == Operator::Or) {
            return Ok(Some(Places::default()));
        }
        let [Some(left), Some(right)] = &sides else { return Ok(None) };
        let [left_width, right_width] = [left, right].map(|it| if it.is_nowhere() { 0 } else { it.width });
        // Operands of `&` and `|` start at the same place, and count as being as wide as the wider one.
        let (width, right_shift) = match operator {
            Operator::Phrase(distance) => (left_width + u32::from(distance) + right_width, 0),
            _ => (left_width.max(right_width), left_width.saturating_sub(right_width)),
        };
        let logic: fn(bool, bool) -> bool = if operator == Operator::Or { |a, b| a || b } else { |a, b| a && b };
        Ok(Some(Places::combine([(left, width - left_width), (right, right_shift)], width, logic)))
    }
}
