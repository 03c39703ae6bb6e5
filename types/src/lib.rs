//! PostgreSQL's data types, casts, operators and functions.
