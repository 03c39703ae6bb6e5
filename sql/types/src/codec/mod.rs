//! Values as the heap and the indexes keep them.

pub mod key;
pub mod row;
mod size;

pub(crate) use size::plain_size;
pub use size::{index_entry_size, stored_size};
