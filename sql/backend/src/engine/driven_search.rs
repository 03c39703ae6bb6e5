//! A search of interleavings that a client drives with SQL functions. The explorer lies above this crate, so the server
//! lends it to the engine.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::Result;

use crate::engine::Engine;

pub struct SearchRequest {
    /// A server with the rows as they were at the request, which nothing else uses.
    pub copy: Arc<Engine>,
    pub user: String,
    pub database: String,
    pub parties: Vec<String>,
    pub kinds: Vec<String>,
    pub invariants: Vec<String>,
    pub timeout: f64,
}

pub type BeginSearch = fn(SearchRequest) -> Result<Box<dyn DrivenSearch>>;

/// Dropping it ends the search.
pub trait DrivenSearch {
    /// Returns the URL of each party in the next run, or `None` once the search has ended.
    fn next_schedule(&self) -> LocalBoxFuture<'_, Result<Option<Vec<String>>>>;
    fn party_done(&self, party: &str, failure: Option<&str>) -> Result<()>;
    fn report(&self, format: &str) -> Result<String>;
}
