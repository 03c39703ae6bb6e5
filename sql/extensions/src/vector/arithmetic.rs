//! Distances, sums and products of vectors. As in pgvector, distances are added up in single precision.

use tuplock_base::{Result, bail};
use tuplock_types::{Accumulator, Call, Datum, Type};

use super::value::{build, elements, require_dimensions, rounded, try_build};

fn pairs(ty: Type, a: &Datum, b: &Datum) -> Result<impl Iterator<Item = (f32, f32)>> {
    let (a, b) = (elements(a), elements(b));
    if a.len() != b.len() {
        bail!(DATA_EXCEPTION, "different {} dimensions {} and {}", ty.name(), a.len(), b.len());
    }
    Ok(a.zip(b))
}

pub fn total(ty: Type, a: &Datum, b: &Datum, term: impl Fn(f32, f32) -> f32) -> Result<f64> {
    Ok(pairs(ty, a, b)?.fold(0.0, |sum, (a, b)| sum + term(a, b)).into())
}

pub fn inner_product(ty: Type, args: &[Datum]) -> Result<f64> {
    total(ty, &args[0], &args[1], |a, b| a * b)
}

pub fn squared_distance(ty: Type, args: &[Datum]) -> Result<f64> {
    total(ty, &args[0], &args[1], |a, b| (a - b) * (a - b))
}

pub fn cosine_distance(ty: Type, args: &[Datum]) -> Result<f64> {
    let square = |vector| total(ty, vector, vector, |a, b| a * b);
    Ok(1.0 - (inner_product(ty, args)? / (square(&args[0])? * square(&args[1])?).sqrt()).clamp(-1.0, 1.0))
}

pub fn norm(vector: &Datum) -> f64 {
    elements(vector).map(|it| f64::from(it) * f64::from(it)).sum::<f64>().sqrt()
}

pub fn normalize(args: &[Datum], call: &Call) -> Result<Datum> {
    let norm = norm(&args[0]);
    build(call.result, elements(&args[0]).map(|it| if norm > 0.0 { (f64::from(it) / norm) as f32 } else { 0.0 }))
}

pub fn elementwise(ty: Type, args: &[Datum], operation: fn(f32, f32) -> f32) -> Result<Datum> {
    let result = |(a, b)| match rounded(ty, operation(a, b)) {
        result if result.is_infinite() => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: overflow"),
        result => Ok(result),
    };
    try_build(ty, pairs(ty, &args[0], &args[1])?.map(result))
}

pub fn multiply(args: &[Datum], call: &Call) -> Result<Datum> {
    let ty = call.result;
    if pairs(ty, &args[0], &args[1])?.any(|(a, b)| a != 0.0 && b != 0.0 && rounded(ty, a * b) == 0.0) {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: underflow");
    }
    elementwise(ty, args, |a, b| a * b)
}

/// Counts the places where two strings of bits pass the test.
fn count_bits(args: &[Datum], test: fn(bool, bool) -> bool) -> Result<f64> {
    let (a, b) = (args[0].as_str(), args[1].as_str());
    if a.len() != b.len() {
        bail!(DATA_EXCEPTION, "different bit lengths {} and {}", a.len(), b.len());
    }
    Ok(a.bytes().zip(b.bytes()).filter(|(a, b)| test(*a == b'1', *b == b'1')).count() as f64)
}

pub fn hamming_distance(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(count_bits(args, |a, b| a != b)?.into())
}

pub fn jaccard_distance(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok((1.0 - count_bits(args, |a, b| a && b)? / count_bits(args, |a, b| a || b)?.max(1.0)).into())
}

#[derive(Default)]
pub struct Sum(Datum);

impl Accumulator for Sum {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        self.0 = match &self.0 {
            Datum::Null => args[0].clone(),
            sum => elementwise(call.result, &[sum.clone(), args[0].clone()], |a, b| a + b)?,
        };
        Ok(())
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.0.clone())
    }
}

#[derive(Default)]
pub struct Mean {
    count: u64,
    sums: Vec<f64>,
}

impl Accumulator for Mean {
    fn add(&mut self, args: &[Datum], _: &Call) -> Result<()> {
        if self.count == 0 {
            self.sums = vec![0.0; elements(&args[0]).len()];
        }
        require_dimensions(&args[0], self.sums.len() as i32)?;
        self.sums.iter_mut().zip(elements(&args[0])).for_each(|(sum, it)| *sum += f64::from(it));
        self.count += 1;
        Ok(())
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        match self.count {
            0 => Ok(Datum::Null),
            count => build(call.result, self.sums.iter().map(|sum| (sum / count as f64) as f32)),
        }
    }
}
