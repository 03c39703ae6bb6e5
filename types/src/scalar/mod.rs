//! Input, output and conversions of the simple types.

pub mod boolean;
pub mod integer;
pub mod system;
pub mod text;
