//! The geometry of cubes. A cube lies at zero in the dimensions that it lacks.

use std::cmp::Ordering;

use tuplock_base::{Error, error};
use tuplock_types::{Datum, float_rank};

pub const MAX_DIMENSIONS: usize = 100;

/// For each dimension, the coordinates of two opposite corners as they were written. A value holds them as
/// little-endian floats.
pub struct Cube(pub Vec<[f64; 2]>);

pub fn too_many(message: &str) -> Error {
    error!(PROGRAM_LIMIT_EXCEEDED, "{message}")
        .detail(format!("A cube cannot have more than {MAX_DIMENSIONS} dimensions."))
}

impl From<Cube> for Datum {
    fn from(cube: Cube) -> Datum {
        cube.0.into_iter().flatten().flat_map(f64::to_le_bytes).collect::<Vec<_>>().into()
    }
}

impl Cube {
    pub fn read(value: &Datum) -> Cube {
        let floats: &[[u8; 8]] = value.as_bytes().as_chunks().0;
        Cube(floats.as_chunks().0.iter().map(|ends: &[_; 2]| ends.map(f64::from_le_bytes)).collect())
    }

    pub fn point(coordinates: &[f64]) -> Cube {
        Cube(coordinates.iter().map(|it| [*it; 2]).collect())
    }

    pub fn corner(&self, which: usize) -> impl Iterator<Item = f64> {
        self.0.iter().map(move |it| it[which])
    }

    pub fn is_point(&self) -> bool {
        self.0.iter().all(|[a, b]| float_rank(*a) == float_rank(*b))
    }

    /// Returns the lower and the upper bound in one dimension, counted from 0.
    pub fn span(&self, dimension: usize) -> [f64; 2] {
        self.0.get(dimension).map_or([0.0; 2], |&[a, b]| if a > b { [b, a] } else { [a, b] })
    }

    pub fn each_dimension<T>(&self, other: &Cube, spans: impl Fn([f64; 2], [f64; 2]) -> T) -> Vec<T> {
        (0..self.0.len().max(other.0.len())).map(|it| spans(self.span(it), other.span(it))).collect()
    }

    pub fn gaps(&self, other: &Cube) -> Vec<f64> {
        self.each_dimension(other, |a, b| (b[0] - a[1]).max(a[0] - b[1]).max(0.0))
    }

    pub fn distance(&self, other: &Cube) -> f64 {
        self.gaps(other).iter().fold(0.0, |sum, it| sum + it * it).sqrt()
    }

    /// Only the dimensions of the inner cube count.
    pub fn contains(&self, inner: &Cube) -> bool {
        !self.each_dimension(inner, |a, b| a[0] > b[0] || a[1] < b[1])[..inner.0.len()].contains(&true)
    }

    /// A cube that grows gets at least `dimensions`. One that shrinks too far is left with its middle.
    pub fn enlarged(&self, radius: f64, dimensions: i64) -> Cube {
        let least = if radius > 0.0 { dimensions.clamp(0, MAX_DIMENSIONS as i64) as usize } else { 0 };
        let spans =
            (0..self.0.len().max(least)).map(|it| self.span(it)).map(|[low, high]| [low - radius, high + radius]);
        Cube(spans.map(|[low, high]| if low > high { [(low + high) / 2.0; 2] } else { [low, high] }).collect())
    }

    /// The lower bounds decide and then the upper ones, first in the shared dimensions and then in the others.
    pub fn compare(&self, other: &Cube) -> Ordering {
        let (own, others) = (self.0.len(), other.0.len());
        let bounds = |dimensions: std::ops::Range<usize>| [0, 1].map(|end| dimensions.clone().map(move |it| (it, end)));
        let mut order = [0..own.min(others), own.min(others)..own.max(others)].into_iter().flat_map(bounds).flatten();
        let differs =
            |(it, end): (usize, usize)| self.span(it)[end].partial_cmp(&other.span(it)[end]).filter(|it| it.is_ne());
        order.find_map(differs).unwrap_or(own.cmp(&others))
    }

    /// The key agrees with [`Cube::compare`] for points, and for cubes with equally many dimensions. It lists the
    /// bounds that are not zero, each after its sign and its dimension.
    pub fn sort_key(&self) -> Datum {
        let mut key = Vec::new();
        for end in [0, 1] {
            for (dimension, bound) in
                (0..self.0.len()).map(|it| (it as u8, self.span(it)[end])).filter(|it| it.1 != 0.0)
            {
                key.extend(if bound < 0.0 { [0, dimension] } else { [2, !dimension] });
                key.extend(float_rank(bound).to_be_bytes());
            }
            key.push(1);
        }
        key.push(self.0.len() as u8);
        key.into()
    }
}
