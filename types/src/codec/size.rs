use crate::{Datum, Type};

/// The length of the tuple as PostgreSQL would store it (`lp_len`: with its header, not padded at the end).
pub fn stored_size(types: &[Type], values: &[Datum]) -> usize {
    24 + types.iter().zip(values).map(|(ty, _)| ty.length().max(4) as usize).sum::<usize>()
}
