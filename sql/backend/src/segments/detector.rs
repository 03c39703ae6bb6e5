//! The global deadlock detector's worker. Each period it reads the waits on all nodes, and cancels the transactions
//! that [`reduce`] names.
//!
//! Cloudberry leaves some waits out of its graph, so some deadlocks are never broken. They hang here too, and the log
//! says why.

use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::select;
use tuplock_base::{Error, Oid, Pid};
use tuplock_catalog::bootstrap;
use tuplock_lockmgr::{Blockage, GlobalEdge, Interrupt, LockTag, ProcKind, WaitEvent, reduce};

use super::waits::{Party, Wait, waits};
use super::{COORDINATOR, Cluster};
use crate::backend::Backend;
use crate::client::{NoClient, Origin};
use crate::engine::Engine;
use crate::log::Peer;

struct Detector<'a> {
    engine: &'a Engine,
    /// With the detector off there is no process, and a round only looks for what hangs.
    pid: Option<Pid>,
    /// The last hang that the log was told of.
    reported: Option<String>,
}

impl Engine {
    /// Runs the detector for ever. With no segments it does nothing.
    pub async fn detect_global_deadlocks(self: Arc<Self>) {
        if let Some(cluster) = &self.cluster {
            run(&self, cluster).await;
        }
        std::future::pending().await
    }

    /// Runs one round out of turn, and says whether it cancelled anyone.
    pub fn break_global_deadlocks(&self) -> bool {
        self.settings.values().segments.has_detector
            && Detector { engine: self, pid: None, reported: None }.break_deadlocks()
    }
}

async fn run(engine: &Arc<Engine>, cluster: &Cluster) {
    let (kind, client) = (ProcKind::GlobalDeadlockDetector, Rc::new(NoClient));
    let origin = Origin { kind, database: Oid::INVALID, login: bootstrap::SUPERUSER, address: None, client };
    let worker =
        engine.settings.values().segments.has_detector.then(|| Backend::new(engine, origin, Some(COORDINATOR)));
    let mut detector = Detector { engine, pid: worker.as_ref().map(|it| it.proc.pid()), reported: None };
    loop {
        let period = engine.settings.values().segments.detector_period;
        let reloaded = pin!(cluster.reloaded.notified());
        let pause = select(engine.clock.sleep(period), reloaded);
        match &worker {
            Some(worker) => drop(worker.proc.wait_uninterrupted(WaitEvent::GlobalDeadlockDetectorMain, pause).await),
            None => drop(pause.await),
        }
        if worker.is_none() || !detector.break_deadlocks() {
            detector.report_hang();
            // Simulated time would otherwise run on for ever.
            if engine.clock.is_out_of_timers() {
                return;
            }
        }
    }
}

impl Detector<'_> {
    fn log(&self, message: String) {
        let kind = Some(ProcKind::GlobalDeadlockDetector);
        self.engine.log.open(self.pid.unwrap_or_default(), kind, Peer::None).write(&Error::log(message));
    }

    fn break_deadlocks(&self) -> bool {
        let mut waits = waits(self.engine);
        waits.retain(|it| it.is_reported() && it.waiter.dxid != 0 && it.holder.dxid != 0);
        waits.sort_by_key(|it| it.node == COORDINATOR);
        let edge = |it: &Wait| GlobalEdge {
            node: it.node,
            waiter: it.waiter.dxid,
            holder: it.holder.dxid,
            solid: it.is_solid(),
        };
        let reduction = reduce(&waits.iter().map(edge).collect::<Vec<_>>());
        if reduction.victims.is_empty() {
            return false;
        }
        let stuck: Vec<&Wait> = reduction.stuck.iter().map(|it| &waits[*it]).collect();
        let nodes = stuck.chunk_by(|a, b| a.node == b.node).map(|waits| {
            format!(
                "\"seg{}\": [{}]",
                waits[0].node,
                waits.iter().map(|it| describe_edge(it)).collect::<Vec<_>>().join(",")
            )
        });
        self.log(format!("global deadlock detected! Final graph is :{{{}}}", nodes.collect::<Vec<_>>().join(",")));
        let sessions: BTreeMap<_, _> = stuck.iter().map(|it| (it.waiter.dxid, &it.waiter.session.proc)).collect();
        let names = reduction.victims.iter().map(|dxid| format!("{dxid}(Master Pid: {})", sessions[dxid].pid()));
        self.log(format!(
            "these gxids will be cancelled to break global deadlock: {}",
            names.collect::<Vec<_>>().join(",")
        ));
        let pid = |party: &Party| party.session.proc.pid();
        let edges: Vec<_> = stuck.iter().map(|it| (it.node, pid(&it.waiter), pid(&it.holder))).collect();
        self.engine.file_global_deadlocks(reduction.victims.iter().map(|dxid| sessions[dxid].pid()), &edges);
        reduction.victims.iter().for_each(|dxid| sessions[dxid].interrupt(Interrupt::GlobalDeadlock));
        true
    }

    /// Nodes are read at different moments, so a cycle is believed only if a second look finds it too.
    fn report_hang(&mut self) {
        let hang = self.find_hang().filter(|hang| Some(hang) == self.find_hang().as_ref());
        if let Some(hang) = hang.clone().filter(|_| hang != self.reported) {
            self.log(hang);
        }
        self.reported = hang;
    }

    fn find_hang(&self) -> Option<String> {
        let waits = waits(self.engine);
        let session = |party: &Party| party.session.proc.pid().0 as u64;
        // A session that waits anywhere can release nothing but its place in the queue for a row.
        let edge = |it: &Wait| {
            let solid = !matches!(it.tag, LockTag::Tuple { .. } | LockTag::SpeculativeToken { .. });
            GlobalEdge { node: it.node, waiter: session(&it.waiter), holder: session(&it.holder), solid }
        };
        let stuck = reduce(&waits.iter().map(edge).collect::<Vec<_>>()).stuck;
        let next: BTreeMap<_, _> = stuck.iter().map(|it| (session(&waits[*it].waiter), &waits[*it])).collect();
        // Everyone who is left waits for another who is, so a walk ends up going round.
        let walk = |from: u64| std::iter::successors(next.get(&from), |it| next.get(&session(&it.holder))).copied();
        let start = session(&walk(*next.keys().next()?).nth(next.len())?.waiter);
        let mut cycle: Vec<&Wait> =
            walk(start).take(walk(start).position(|it| session(&it.holder) == start)? + 1).collect();
        let first = (0..cycle.len()).min_by_key(|it| session(&cycle[*it].waiter))?;
        cycle.rotate_left(first);
        if cycle.iter().all(|it| it.node == cycle[0].node) {
            return None;
        }
        let reason = match self.pid {
            None => "gp_enable_global_deadlock_detector is off".into(),
            Some(_) => cycle.iter().find_map(|it| blind_spot(it))?,
        };
        let steps = cycle.iter().map(|it| {
            let (waiter, holder, mode) = (it.waiter.session.proc.pid(), it.holder.session.proc.pid(), it.mode.name());
            format!("process {waiter} waits on seg{} for {mode} on {}, blocked by process {holder}", it.node, it.tag)
        });
        let steps = steps.collect::<Vec<_>>().join("; ");
        Some(format!("deadlock that no detector will break: {steps}. It is not seen because {reason}."))
    }
}

/// The second `con` repeats the waiter's, as Cloudberry's does.
fn describe_edge(Wait { waiter, holder, tag, mode, .. }: &Wait) -> String {
    let (session, kind, mode) = (waiter.session_id(), tag.locktype(), mode.name());
    format!(
        "\"p{} of dtx{} con{session} waits for a {kind} lock on {mode} mode, blocked by p{} of dtx{} con{session}\"",
        waiter.pid, waiter.dxid, holder.pid, holder.dxid
    )
}

fn blind_spot(wait: &Wait) -> Option<String> {
    let (pid, tag) = (wait.waiter.session.proc.pid(), wait.tag);
    let without_id = [&wait.waiter, &wait.holder].into_iter().find(|it| it.dxid == 0);
    Some(match (wait.blockage, without_id) {
        (Blockage::Upgrade, _) => format!("process {pid} already holds a lock on {tag}, and such a wait makes no edge"),
        (Blockage::Queue, _) => format!("process {pid} only stands behind another in a queue, which makes no edge"),
        (_, Some(party)) => format!("process {} has no distributed transaction id", party.session.proc.pid()),
        _ if wait.is_solid() || matches!(tag, LockTag::Tuple { .. }) => return None,
        _ => format!("a wait for a lock of type {} is a dotted edge, which the reduction drops", tag.locktype()),
    })
}
