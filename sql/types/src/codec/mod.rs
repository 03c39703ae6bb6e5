//! Values as the heap and the indexes keep them.

pub mod key;
pub mod row;
mod size;

pub use size::{index_entry_size, plain_size, stored_size, stored_widths};
