//! The tests drive storage as an executor would, on one table: `t (id int primary key, v int, pad text)`.

mod btree;
mod placement;
mod row_locks;
mod session;
mod story;
mod transactions;
mod vacuum;
mod waits;
