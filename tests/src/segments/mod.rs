//! Segment mode. There is no Cloudberry here to ask, so what is expected comes from its source and documents.

mod chapter;
mod equivalence;
mod rules;
mod scenarios;

use tuplock::Server;

use crate::client::Stage;

const DETECTOR: &str = "gp_enable_global_deadlock_detector";
const CANCELLED: &str = "canceling statement due to user request: \"cancelled by global deadlock detector\"";

/// Starts a cluster of three segments. `detector` is `on` or `off`.
fn cluster(detector: &str) -> Stage {
    let builder = Server::builder().segments(3).setting("gp_global_deadlock_detector_period", "10ms");
    Stage::with(builder.setting(DETECTOR, detector))
}
