//! A small server that speaks PostgreSQL's protocol and locks as PostgreSQL 18 does.
