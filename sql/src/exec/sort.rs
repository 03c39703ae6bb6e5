//! The executor sorts as index builds do.

pub use tuplock_storage::sort_by;
