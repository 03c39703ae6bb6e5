//! The data directory, on a disk that can crash, fail and rot. `cli/` kills a real server on a real one.

mod crashes;
mod damage;
mod disk;
mod formats;
mod indexes;
mod prepared;
mod restarts;

use crate::seeds;
use std::sync::Arc;

use tuplock_base::Result;
use tuplock_lockmgr::{Clock, Instant};
use tuplock_session::{Config, Engine};

use crate::user::User;
use disk::FakeDisk;

fn start(disk: &FakeDisk) -> Result<Arc<Engine>> {
    start_with_segments(disk, 0)
}

fn start_with_segments(disk: &FakeDisk, segments: u16) -> Result<Arc<Engine>> {
    let config = Config::new(Clock::simulated(Instant::from_unix_micros(0)), 7).with_segments(segments);
    let engine = tuplock_session::start_engine(Config { disk: Some(Arc::new(disk.clone())), ..config })?;
    engine.finish_setup().map(|()| engine)
}

fn with_user<T>(engine: &Arc<Engine>, story: impl AsyncFnOnce(&mut User) -> T) -> T {
    engine.clock().block_on(async { story(&mut User::new(engine).await).await }).unwrap()
}

/// Starts a server on the disk, and returns the disk as a `SIGKILL` after the story leaves it.
fn until_killed(disk: &FakeDisk, story: impl AsyncFnOnce(&mut User)) -> FakeDisk {
    with_user(&start(disk).unwrap(), async |user| {
        story(user).await;
        FakeDisk::holding(disk.image())
    })
}

fn until_stopped(disk: &FakeDisk, story: impl AsyncFnOnce(&mut User)) {
    let engine = start(disk).unwrap();
    with_user(&engine, story);
    tuplock_session::close_engine(&engine).unwrap();
}
