//! PostgreSQL's lock manager: modes, queues, the fast path and the deadlock detector.
