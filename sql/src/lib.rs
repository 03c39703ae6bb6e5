//! From SQL text to rows: catalog, binder, planner, executor, commands and sessions.

mod settings;
