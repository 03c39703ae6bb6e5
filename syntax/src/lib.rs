//! PostgreSQL's SQL grammar: from text to a syntax tree.
