//! Input, output and conversions of the simple types.

pub mod aclitem;
pub mod bit;
pub mod boolean;
pub mod bytea;
pub mod float;
pub mod inet;
pub mod integer;
pub mod macaddr;
pub mod money;
pub mod snapshot;
pub mod system;
pub mod text;
pub mod uuid;
