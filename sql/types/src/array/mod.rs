//! Arrays: up to six dimensions, each with its own lower bound, stored in row-major order.
//!
//! `[0:1][1:2]={{a,b},{c,d}}` has the values a, b, c, d, and `[1][1]` is c. An empty array has no dimensions.

mod io;

use std::cmp::Ordering;

use smallvec::SmallVec;
use tuplock_base::{Error, Result, bail, error};

use crate::codec::plain_size;
use crate::datum::MAX_VALUE_SIZE;
use crate::{Datum, Type};
pub(crate) use io::{ANY_IO, IO, VECTOR_IO};

pub(crate) const MAX_DIMENSIONS: usize = 6;
const MAX_ELEMENTS: usize = (1 << 27) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub lower: i32,
    pub length: i32,
}

/// `[lower:upper]`. A bound that is left out is the array's own.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub lower: Option<i32>,
    pub upper: Option<i32>,
}

pub(crate) type Dimensions = SmallVec<[Dimension; 2]>;

#[derive(Clone, Debug)]
pub struct Array {
    element: Type,
    dimensions: Dimensions,
    values: Vec<Datum>,
}

impl Dimension {
    pub(crate) fn between(lower: i32, upper: i32) -> Result<Dimension> {
        let length = i32::try_from(i64::from(upper) - i64::from(lower) + 1).map_err(|_| too_large())?;
        Ok(Dimension { lower, length })
    }

    pub fn upper(self) -> i32 {
        self.lower + (self.length - 1)
    }
}

pub fn null_subscript() -> Error {
    error!(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null")
}

fn too_large() -> Error {
    error!(PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed ({MAX_ELEMENTS})")
}

pub(crate) fn check_dimension_count(count: usize) -> Result<()> {
    if count > MAX_DIMENSIONS {
        bail!(PROGRAM_LIMIT_EXCEEDED, "number of array dimensions ({count}) exceeds the maximum allowed (6)");
    }
    Ok(())
}

/// Checks that the dimensions are within the limits, and returns the number of elements.
pub(crate) fn element_count(dimensions: &[Dimension]) -> Result<usize> {
    check_dimension_count(dimensions.len())?;
    let mut count = usize::from(!dimensions.is_empty());
    for dimension in dimensions {
        count = usize::try_from(dimension.length).map_or(usize::MAX, |length| length.saturating_mul(count));
        if count > MAX_ELEMENTS {
            return Err(too_large());
        }
        if dimension.lower.checked_add(dimension.length).is_none() {
            bail!(PROGRAM_LIMIT_EXCEEDED, "array lower bound is too large: {}", dimension.lower);
        }
    }
    Ok(count)
}

/// Repeats one value. A datum can be larger than PostgreSQL's element, so the limit may come sooner than there.
pub(crate) fn filled(value: &Datum, element: Type, dimensions: &[Dimension]) -> Result<Vec<Datum>> {
    let count = element_count(dimensions)?;
    if count * size_of::<Datum>().max(plain_size(element, value)) > MAX_VALUE_SIZE {
        bail!(PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed (1073741823)");
    }
    tuplock_base::memory::admit(count * size_of::<Datum>())?;
    Ok(vec![value.clone(); count])
}

impl Array {
    /// Builds an array of one dimension, numbered from 1.
    pub fn new(element: Type, values: impl IntoIterator<Item = impl Into<Datum>>) -> Array {
        Array::starting_at(1, element, values.into_iter().map(Into::into).collect())
    }

    /// Builds an int2vector or oidvector, numbered from 0.
    pub fn vector(element: Type, values: impl IntoIterator<Item = impl Into<Datum>>) -> Array {
        Array::starting_at(0, element, values.into_iter().map(Into::into).collect())
    }

    fn starting_at(lower: i32, element: Type, values: Vec<Datum>) -> Array {
        let dimension = Dimension { lower, length: values.len() as i32 };
        Array { element, dimensions: (!values.is_empty()).then_some(dimension).into_iter().collect(), values }
    }

    pub fn shaped(element: Type, dimensions: &[Dimension], values: Vec<Datum>) -> Result<Array> {
        let count = element_count(dimensions)?;
        debug_assert_eq!(count, values.len());
        Ok(Array { element, dimensions: if count == 0 { Dimensions::new() } else { dimensions.into() }, values })
    }

    /// Builds `ARRAY[a, b]` from items that are arrays (or NULL). They must have the same dimensions.
    pub fn nest(element: Type, items: &[Datum]) -> Result<Array> {
        let shape = |item: &Datum| item.non_null().map(|item| item.as_array().dimensions.clone()).unwrap_or_default();
        let mut dimensions = items.first().map(shape).unwrap_or_default();
        if items.iter().any(|item| shape(item) != dimensions) {
            bail!(
                ARRAY_SUBSCRIPT_ERROR,
                "multidimensional arrays must have array expressions with matching dimensions"
            );
        }
        if !dimensions.is_empty() {
            dimensions.insert(0, Dimension { lower: 1, length: items.len() as i32 });
        }
        element_count(&dimensions)?;
        let values = items.iter().filter_map(Datum::non_null).flat_map(|item| item.as_array().values.iter().cloned());
        Array::shaped(element, &dimensions, values.collect())
    }

    pub fn element(&self) -> Type {
        self.element
    }

    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    pub fn values(&self) -> &[Datum] {
        &self.values
    }

    pub(crate) fn map(&self, element: Type, convert: impl FnMut(&Datum) -> Result<Datum>) -> Result<Array> {
        let values = self.values.iter().map(convert).collect::<Result<_>>()?;
        Ok(Array { element, dimensions: self.dimensions.clone(), values })
    }

    pub(crate) fn compare(&self, other: &Array) -> Ordering {
        self.values.cmp(&other.values).then_with(|| self.shape().cmp(other.shape()))
    }

    /// Returns the numbers that order arrays with the same values.
    pub(crate) fn shape(&self) -> impl Iterator<Item = i32> {
        let (lengths, lowers) = (self.dimensions.iter().map(|d| d.length), self.dimensions.iter().map(|d| d.lower));
        std::iter::once(self.dimensions.len() as i32).chain(lengths).chain(lowers)
    }

    fn offset(&self, subscripts: &[i32]) -> Option<usize> {
        if subscripts.len() != self.dimensions.len() || subscripts.is_empty() {
            return None;
        }
        self.dimensions.iter().zip(subscripts).try_fold(0, |offset, (dimension, &subscript)| {
            let inside = (dimension.lower..=dimension.upper()).contains(&subscript);
            inside.then(|| offset * dimension.length as usize + (subscript - dimension.lower) as usize)
        })
    }

    /// Lists in order the offsets of the elements in `part`, which lies within the array.
    fn offsets(&self, part: &[Dimension]) -> Vec<usize> {
        self.dimensions.iter().zip(part).fold(vec![0], |offsets, (whole, part)| {
            let starts =
                offsets.iter().map(|offset| offset * whole.length as usize + (part.lower - whole.lower) as usize);
            starts.flat_map(|start| start..start + part.length as usize).collect()
        })
    }

    /// Returns `array[i][j]`, or NULL if there is no such element.
    pub fn get(&self, subscripts: &[i32]) -> Datum {
        self.offset(subscripts).map_or(Datum::Null, |offset| self.values[offset].clone())
    }

    /// Returns `array[a:b][c:d]`, numbered from 1. Among slices, a plain `[n]` means `[1:n]`.
    pub fn slice(&self, slices: &[Slice]) -> Array {
        let part = self.dimensions.iter().enumerate().map(|(index, whole)| {
            let slice = slices.get(index).copied().unwrap_or(Slice { lower: None, upper: None });
            let lower = slice.lower.map_or(whole.lower, |lower| lower.max(whole.lower));
            let upper = slice.upper.map_or(whole.upper(), |upper| upper.min(whole.upper()));
            (lower <= upper).then(|| Dimension { lower, length: upper - lower + 1 })
        });
        match part.collect::<Option<Dimensions>>() {
            Some(part) if (1..=part.len()).contains(&slices.len()) => Array {
                element: self.element,
                dimensions: part.iter().map(|part| Dimension { lower: 1, ..*part }).collect(),
                values: self.offsets(&part).into_iter().map(|offset| self.values[offset].clone()).collect(),
            },
            _ => Array::starting_at(1, self.element, Vec::new()),
        }
    }

    /// Returns the array after `array[i][j] = value`. One dimension grows as needed. A NULL array counts as empty.
    pub fn with_element(&self, subscripts: &[i32], value: Datum) -> Result<Array> {
        if !self.dimensions.is_empty() && subscripts.len() != self.dimensions.len() {
            bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
        }
        let part: Dimensions = subscripts.iter().map(|&lower| Dimension { lower, length: 1 }).collect();
        self.overwritten(&part, &[value])
    }

    /// Returns the array after `array[a:b] = source`.
    pub fn with_slice(&self, slices: &[Slice], source: &Array) -> Result<Array> {
        if !self.dimensions.is_empty() && slices.len() > self.dimensions.len() {
            bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
        }
        let mut part = self.dimensions.clone();
        for (index, slice) in slices.iter().enumerate() {
            let whole = self.dimensions.get(index);
            let (Some(lower), Some(upper)) =
                (slice.lower.or(whole.map(|d| d.lower)), slice.upper.or(whole.map(|d| d.upper())))
            else {
                return Err(error!(ARRAY_SUBSCRIPT_ERROR, "array slice subscript must provide both boundaries")
                    .detail(
                        "When assigning to a slice of an empty array value, slice boundaries must be fully specified.",
                    ));
            };
            if lower > upper {
                bail!(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound");
            }
            part.resize(part.len().max(index + 1), Dimension { lower, length: 0 });
            part[index] = Dimension::between(lower, upper)?;
        }
        self.overwritten(&part, &source.values)
    }

    fn overwritten(&self, part: &[Dimension], source: &[Datum]) -> Result<Array> {
        let Some(source) = source.get(..element_count(part)?) else {
            bail!(ARRAY_SUBSCRIPT_ERROR, "source array too small");
        };
        let mut result = match *self.dimensions {
            [] => return Array::shaped(self.element, part, source.to_vec()),
            [old] => {
                let new = Dimension::between(old.lower.min(part[0].lower), old.upper().max(part[0].upper()))?;
                let mut values = filled(&Datum::Null, self.element, &[new])?;
                values[(old.lower - new.lower) as usize..][..self.values.len()].clone_from_slice(&self.values);
                Array::shaped(self.element, &[new], values)?
            }
            _ if self.dimensions.iter().zip(part).all(|(w, p)| w.lower <= p.lower && p.upper() <= w.upper()) => {
                self.clone()
            }
            _ => bail!(ARRAY_SUBSCRIPT_ERROR, "array subscript out of range"),
        };
        for (offset, value) in result.offsets(part).into_iter().zip(source) {
            result.values[offset] = value.clone();
        }
        Ok(result)
    }
}
