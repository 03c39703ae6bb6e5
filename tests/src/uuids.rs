//! Where UUIDs get their randomness.

use tuplock_lockmgr::{Clock, Instant};
use tuplock_session::Config;

use crate::user::User;

/// The first UUID of a new server, whose seed is always the same.
async fn first_uuid(clock: Clock) -> String {
    let engine = tuplock_session::start_engine(Config::new(clock, 7)).unwrap();
    User::new(&engine).await.ask("SELECT gen_random_uuid()").await
}

#[test]
fn on_the_simulated_clock_every_run_gets_the_same() {
    let run = || {
        let clock = Clock::simulated(Instant::from_unix_micros(0));
        clock.block_on(first_uuid(clock.clone())).unwrap()
    };
    assert_eq!((run().len(), run()), (36, run()));
}

#[tokio::test]
async fn on_the_real_clock_they_do_not_follow_the_seed() {
    assert_ne!(first_uuid(Clock::real()).await, first_uuid(Clock::real()).await);
}
