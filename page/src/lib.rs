//! Waits and deadlocks as HTML, all of it drawn here and none in the browser.
//!
//! [`graph`] and [`story`] draw a list of [`Edge`]s, for the live page and for the explorer's report alike. The live
//! page (`live/`) is an ordinary client of the server: it knows only what the views in the schema `tuplock` tell it.

mod edge;
mod graph;
mod html;
mod live;

pub use edge::{Edge, Party, story};
pub use graph::graph;
pub use html::{Html, Markup, report};
pub use live::{APPLICATION, PageSource, serve};
