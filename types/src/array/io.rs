use crate::io::{Io, NONE};

pub(crate) const IO: Io = NONE;
pub(crate) const VECTOR_IO: Io = NONE;
