//! Values as the heap and the indexes keep them.

pub mod key;
mod key_layout;
pub mod row;
mod size;

pub use key_layout::KeyLayout;
pub use size::{estimated_entry_size, index_entry_size, plain_size, stored_size, stored_widths};
pub use size::{needs_toast_table, size_limit, stored_tuple};
