//! How much of the machine a server takes.

use std::sync::Arc;
use std::thread;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tuplock_base::memory::{self, Pool};
use tuplock_session::STACK_SIZE;

const MAX_THREADS: usize = 16;
/// The addresses that a thread reserves, for its stack and for the allocator's arena.
const THREAD_ADDRESSES: usize = STACK_SIZE + (64 << 20);

/// There is one thread for each core, as long as they and the listening thread fit into a third of the address space.
pub fn session_threads() -> usize {
    let room = (address_space() / 3 / THREAD_ADDRESSES).saturating_sub(1).clamp(1, MAX_THREADS);
    thread::available_parallelism().map_or(1, usize::from).min(room)
}

/// Returns `None` in a program whose allocator does not count.
pub fn memory_pool() -> Option<Arc<Pool>> {
    memory::is_counted().then(|| {
        let physical = physical_memory().map_or(usize::MAX, size);
        let addressable = address_space().saturating_sub((session_threads() + 1) * THREAD_ADDRESSES);
        Pool::new(physical.min(addressable), || own_process(Process::memory).map(size))
    })
}

/// Returns the machine's memory, or the limit of the control group if that is less.
fn physical_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let group = own_process(Process::cgroup_limits).flatten().or_else(|| system.cgroup_limits());
    [system.total_memory()].into_iter().chain(group.map(|it| it.total_memory)).filter(|bytes| *bytes > 0).min()
}

fn own_process<T>(read: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(read)
}

/// Returns what `ulimit -v` and `ulimit -d` allow.
fn address_space() -> usize {
    #[cfg(unix)]
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|it| it.get_soft().unwrap_or(u64::MAX));
    #[cfg(not(unix))]
    let limits = [u64::MAX; 2];
    size(limits[0].min(limits[1]))
}

fn size(bytes: u64) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}
