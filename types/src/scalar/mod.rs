//! Input, output and conversions of the simple types.

pub mod boolean;
pub mod bytea;
pub mod float;
pub mod inet;
pub mod integer;
pub mod snapshot;
pub mod system;
pub mod text;
pub mod uuid;
