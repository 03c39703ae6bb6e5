//! `ts_rank` and `ts_rank_cd`. Each step rounds to single or double precision as PostgreSQL's does, so that documents
//! with nearly equal ranks come in the same order.

use std::f64::consts::LN_2;

use tuplock_base::{Result, bail};

use super::query::{Node, Operator, Query, Term};
use super::vector::{LAST_PLACE, Lexeme, Position, Vector};
use crate::{Array, Env};

pub struct Ranking<'a> {
    pub vector: Vector,
    pub query: Query,
    /// The worth of each weight, from `D` to `A`.
    pub weights: [f32; 4],
    /// The bits that the manual lists, each of which divides the rank by some measure.
    pub normalization: i64,
    pub env: &'a dyn Env,
}

pub fn weights(given: Option<&Array>) -> Result<[f32; 4]> {
    let mut weights = [0.1, 0.2, 0.4, 1.0];
    let Some(given) = given else { return Ok(weights) };
    if given.dimensions().len() != 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "array of weight must be one-dimensional");
    } else if given.values().len() < weights.len() {
        bail!(ARRAY_SUBSCRIPT_ERROR, "array of weight is too short");
    } else if given.values().iter().any(|it| it.is_null()) {
        bail!(NULL_VALUE_NOT_ALLOWED, "array of weight must not contain nulls");
    }
    for (weight, value) in weights.iter_mut().zip(given.values()) {
        match value.as_float() {
            0.0..=1.0 => *weight = value.as_float() as f32,
            1.0.. => bail!(INVALID_PARAMETER_VALUE, "weight out of range"),
            _ => {}
        }
    }
    Ok(weights)
}

/// A lexeme that has no positions counts as one at the end of the document.
fn positions(lexeme: &Lexeme) -> &[Position] {
    if lexeme.positions.is_empty() { &[Position { place: LAST_PLACE, weight: 0 }] } else { &lexeme.positions }
}

impl Ranking<'_> {
    pub fn by_frequency(&self) -> Result<f32> {
        if self.vector.0.is_empty() || self.query.0.is_none() {
            return Ok(0.0);
        }
        let mut terms: Vec<_> = self.query.terms().collect();
        terms.sort_by_key(|it| &it.text);
        terms.dedup_by_key(|it| &it.text);
        let mut rank = match self.query.0 {
            Some(Node::Pair(Operator::And | Operator::Phrase(_), _)) if terms.len() > 1 => self.of_pairs(&terms)?,
            _ => self.of_single_terms(&terms)?,
        };
        for divisor in self.divisors(LN_2, None) {
            rank = (f64::from(rank) / divisor) as f32;
        }
        Ok(if self.normalization & 32 != 0 { rank / (rank + 1.0) } else { rank })
    }

    fn weight(&self, position: &Position) -> f32 {
        self.weights[usize::from(position.weight)]
    }

    /// Each further occurrence of a lexeme counts for less, but the weightiest counts in full.
    fn of_single_terms(&self, terms: &[&Term]) -> Result<f32> {
        const SUM_OF_INVERSE_SQUARES: f64 = 1.644_934_066_85;
        let mut rank = 0.0;
        for lexeme in terms.iter().flat_map(|it| self.vector.covered(it)) {
            self.env.check_interrupts()?;
            let (mut sum, mut best, mut best_share) = (0.0, -1.0, 0.0);
            for (position, number) in positions(lexeme).iter().zip(1..) {
                let (weight, square) = (self.weight(position), (number * number) as f32);
                sum += weight / square;
                if weight > best {
                    (best, best_share) = (weight, weight / square);
                }
            }
            rank = (f64::from(rank) + f64::from(best + sum - best_share) / SUM_OF_INVERSE_SQUARES) as f32;
        }
        Ok(rank / terms.len() as f32)
    }

    /// Each two occurrences of different terms count, and the more the closer they are.
    fn of_pairs(&self, terms: &[&Term]) -> Result<f32> {
        let (mut rank, mut earlier) = (None::<f32>, Vec::<&Lexeme>::new());
        for term in terms {
            for (own, other) in self.vector.covered(term).flat_map(|own| earlier.iter().map(move |it| (own, it))) {
                self.env.check_interrupts()?;
                for (a, b) in positions(own).iter().flat_map(|a| positions(other).iter().map(move |b| (a, b))) {
                    let closeness = match a.place.abs_diff(b.place) {
                        0 if !own.positions.is_empty() && !other.positions.is_empty() => continue,
                        distance @ 1..=100 => (1.0 / (1.005 + 0.05 * (f64::from(distance) / 1.5 - 2.0).exp())) as f32,
                        _ => 1e-30,
                    };
                    let worth = (self.weight(a) * self.weight(b) * closeness).sqrt();
                    rank =
                        Some(rank.map_or(worth, |it| (1.0 - (1.0 - f64::from(it)) * (1.0 - f64::from(worth))) as f32));
                }
            }
            earlier.extend(self.vector.covered(term).last());
        }
        Ok(rank.unwrap_or(1e-20))
    }

    /// A cover is a stretch of the document that matches, and has no part that does. Short ones count for most.
    pub fn by_cover_density(&self) -> Result<f32> {
        let mut hits = Vec::new();
        for term in self.query.terms() {
            for lexeme in self.vector.covered(term) {
                hits.extend(lexeme.positions.iter().filter(|it| term.admits(it.weight)).map(|it| (*it, &*lexeme.text)));
            }
            self.env.check_interrupts()?;
            tuplock_base::memory::check()?;
        }
        if hits.is_empty() {
            return Ok(0.0);
        }
        hits.sort();
        hits.dedup();
        let (mut rank, mut middles, mut rest) = (0.0, Vec::new(), &hits[..]);
        while let Some(end) = self.first_match(0..rest.len(), |end| &rest[..=end])? {
            let start = self.first_match((0..=end).rev(), |start| &rest[start..=end])?.unwrap_or(0);
            let (cover, first, last) = (&rest[start..=end], rest[start].0.place, rest[end].0.place);
            let cost: f64 = cover.iter().map(|it| 1.0 / f64::from(self.weight(&it.0))).sum();
            let others = ((last - first) as usize).checked_sub(end - start).unwrap_or((end - start) / 2);
            rank += cover.len() as f64 / cost / (1 + others) as f64;
            middles.push(f64::from(first + last) / 2.0);
            rest = &rest[start + 1..];
        }
        let nearness: f64 = middles.windows(2).filter(|it| it[1] > it[0]).map(|it| 1.0 / (it[1] - it[0])).sum();
        let spread = (nearness > 0.0).then(|| middles.len() as f64 / nearness);
        rank = self.divisors(1.0, spread).fold(rank, |rank, divisor| rank / divisor);
        Ok(if self.normalization & 32 != 0 { rank / (rank + 1.0) } else { rank } as f32)
    }

    fn first_match<'h>(
        &self,
        candidates: impl Iterator<Item = usize>,
        stretch: impl Fn(usize) -> &'h [(Position, &'h str)],
    ) -> Result<Option<usize>> {
        for candidate in candidates {
            if self.query.matches(stretch(candidate), self.env)? {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// `unit` is the logarithm of the base in which the length is taken, and `spread` the mean distance of covers.
    fn divisors(&self, unit: f64, spread: Option<f64>) -> impl Iterator<Item = f64> {
        let length = self.vector.0.iter().map(|it| positions(it).len()).sum::<usize>() as f64;
        let distinct = self.vector.0.len() as f64;
        let all = [(length + 1.0).ln() / unit, length, spread.unwrap_or(1.0), distinct, (distinct + 1.0).ln() / LN_2];
        all.into_iter().enumerate().filter(|(bit, _)| self.normalization >> bit & 1 == 1).map(|it| it.1)
    }
}
