//! What all runs of a search share: the workload, the loaded schema, and the verdicts so far.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tuplock_base::Oid;
use tuplock_lockmgr::{Clock, Draw, Observer, ProcEvent};
use tuplock_session::Copier;

use super::monitor::Halt;
use super::outcome::{Contents, RunOutcome, read_tables, table_names};
use super::variant::{Luck, Variant};
use super::workload::{Cast, Party, Workload};
use super::world::{Conditions, World};
use super::{Explorer, Find, serial};
use crate::sandbox::Sandbox;
use crate::script::InputError;

pub struct Lab<'a> {
    pub explorer: &'a Explorer,
    pub workload: Workload,
    /// See [`Cast::kinds`].
    pub kinds: Vec<usize>,
    pub sought: BTreeSet<Find>,
    pub deadline: Option<Instant>,
    /// The original never changes once the schema is loaded.
    pub original: Sandbox,
    /// Whether loading the schema has drawn a random value.
    pub has_used_chance: bool,
    pub tables: BTreeMap<Oid, String>,
    pub contents: Contents,
    copiers: Mutex<Vec<Copier>>,
    /// Whether an outcome, by its hash, is an anomaly.
    verdicts: Mutex<FxHashMap<u64, bool>>,
}

/// Makes copies of the loaded schema, each of which replaces the one before.
pub struct SchemaCopy<'a> {
    lab: &'a Lab<'a>,
    /// The copier is taken out only on drop.
    copier: Option<Copier>,
}

/// Gives the session that loads the schema its random values.
struct Dealer(Luck, AtomicBool);

impl Observer for Dealer {
    fn note(&self, _: ProcEvent<'_>) {}

    fn draw(&self, source: Draw, fresh: i64) -> i64 {
        self.1.fetch_or(matches!(source, Draw::Random | Draw::Entropy), Relaxed);
        self.0.apply(source, fresh)
    }
}

/// Loads the schema, and runs the programs that come before the search. Also says whether chance had a part in that.
fn prepare(explorer: &Explorer, workload: &Workload, conditions: &Conditions) -> Result<(Sandbox, bool), InputError> {
    if let Some(start) = &explorer.start {
        return Ok((start.clone(), false));
    }
    let dealer = Arc::new(Dealer(conditions.variant.luck, AtomicBool::new(false)));
    let has_programs = workload.cast.has_programs() || !explorer.before.is_empty();
    let catch_up = |clock: &Clock| has_programs.then(|| clock.spend(Clock::real().now() - clock.now()));
    let mut sandbox = Sandbox::load_after(&explorer.setup, &workload.schema, |engine, psql| {
        psql.session().observe(dealer.clone());
        catch_up(engine.clock());
    })?;
    for program in &explorer.before {
        let (name, cast) = (program.name(), Cast::of(&program.name(), Party::Program(program.clone())));
        let mut world = World::new(sandbox.clone(), &cast, conditions)?;
        world.play_out().map_err(|halt| match halt {
            Halt::OutOfTime => InputError(format!("{name} has not ended within the timeout")),
            Halt::Input(error) => error,
        })?;
        let (is_stuck, watch) = (world.waiting() != 0, world.watch());
        if let Some((failure, _)) = &watch.parties[0].failure {
            return Err(InputError(format!("{name} {}\n{}", failure.summary, failure.output).trim_end().into()));
        } else if is_stuck {
            return Err(InputError(format!("{name} waits for a lock of its own")));
        }
        dealer.1.fetch_or(watch.draws.has_used_chance, Relaxed);
        let worked = watch.parties[0].sent.iter().filter(|it| it.code().is_none()).map(|it| it.answer.query.clone());
        sandbox.statements = sandbox.statements.iter().cloned().chain(worked).collect();
        catch_up(sandbox.engine.clock());
    }
    Ok((sandbox, dealer.1.load(Relaxed)))
}

impl<'a> Lab<'a> {
    pub fn new(explorer: &'a Explorer) -> Result<Lab<'a>, InputError> {
        let deadline = explorer.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Lab::with_luck(explorer, Luck::default(), deadline)
    }

    fn with_luck(explorer: &'a Explorer, luck: Luck, deadline: Option<Instant>) -> Result<Lab<'a>, InputError> {
        let (workload, variant) = (Workload::load(explorer)?, Arc::new(Variant { luck, ..Variant::default() }));
        let deadline_of_first = deadline.filter(|_| luck == Luck::default());
        let conditions = Conditions { variant, deadline: deadline_of_first, ..Conditions::default() };
        let (original, has_used_chance) = prepare(explorer, &workload, &conditions)?;
        let mut sought = explorer.find.clone();
        if sought.is_empty() {
            sought.extend([Find::Deadlock, Find::Anomaly, Find::Failure]);
        }
        sought.remove(&Find::Invariant);
        sought.extend((!explorer.invariants.is_empty()).then_some(Find::Invariant));
        if sought.is_empty() {
            return Err(InputError("there is no invariant to check".into()));
        }
        let mut psql = original.connect()?;
        let tables = table_names(&psql);
        let contents = if sought.contains(&Find::Anomaly) {
            original.block_on(read_tables(&mut psql, tables.values()))?
        } else {
            Contents::new()
        };
        let (copiers, verdicts) = Default::default();
        let kinds = workload.cast.kinds();
        Ok(Lab {
            explorer,
            workload,
            kinds,
            sought,
            deadline,
            original,
            has_used_chance,
            tables,
            contents,
            copiers,
            verdicts,
        })
    }

    /// Does some work where the schema has been loaded with this luck.
    pub fn under<T, E: From<InputError>>(&self, luck: Luck, work: impl FnOnce(&Lab) -> Result<T, E>) -> Result<T, E> {
        match self.has_used_chance && luck != Luck::default() {
            true => work(&Lab::with_luck(self.explorer, luck, self.deadline)?),
            false => work(self),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.workload.cast.names
    }

    /// A run of programs takes a thousand times as long as one of scripts, so a search makes fewer on the side.
    pub fn effort<T>(&self, with_scripts: T, with_programs: T) -> T {
        if self.workload.cast.has_programs() { with_programs } else { with_scripts }
    }

    /// Whether other random values make the parties go for other rows, when they run one after another.
    pub fn is_changed_by_luck(&self, parties_use_chance: bool) -> Result<bool, Halt> {
        if !parties_use_chance && !self.has_used_chance {
            return Ok(false);
        }
        let trails = |luck| {
            self.under(luck, |lab| {
                let variant = Variant { luck, ..Variant::default() };
                let trail =
                    |is_reversed| Ok::<_, Halt>(lab.in_turn(&lab.copy(), variant.clone(), is_reversed)?.watch().trail);
                Ok::<_, Halt>([trail(false)?, trail(true)?])
            })
        };
        let usual = trails(Luck::default())?;
        for luck in (1..=Luck::TELLING).map(Luck) {
            if trails(luck)? != usual {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs the parties one after another.
    pub fn in_turn(&'a self, copy: &SchemaCopy, variant: Variant, is_reversed: bool) -> Result<World<'a>, Halt> {
        let conditions = Conditions { variant: variant.into(), deadline: self.deadline, ..Conditions::default() };
        let (mut world, count) = (World::new(copy.fresh(), &self.workload.cast, &conditions)?, self.names().len());
        for place in 0..count {
            world.advance(if is_reversed { count - 1 - place } else { place }, usize::MAX)?;
        }
        world.play_out()?;
        Ok(world)
    }

    pub fn seeks(&self, kind: Find) -> bool {
        self.sought.contains(&kind)
    }

    pub fn copy(&'a self) -> SchemaCopy<'a> {
        let spare = self.copiers.lock().pop();
        SchemaCopy { lab: self, copier: spare.or_else(|| Some(Copier::new(&self.original.engine))) }
    }

    pub fn is_anomaly(&self, copy: &SchemaCopy, variant: &Arc<Variant>, outcome: &RunOutcome) -> Result<bool, Halt> {
        if !self.seeks(Find::Anomaly) || outcome.is_stuck {
            return Ok(false);
        }
        let hash = outcome.hash() ^ super::variant::mix(variant.token(&Default::default()));
        if let Some(verdict) = self.verdicts.lock().get(&hash) {
            return Ok(*verdict);
        }
        let verdict = serial::mismatches(self, copy, variant, outcome, self.deadline)?.is_some();
        self.verdicts.lock().insert(hash, verdict);
        Ok(verdict)
    }
}

impl SchemaCopy<'_> {
    pub fn fresh(&self) -> Sandbox {
        let copier = self.copier.as_ref().expect("only dropping takes the copier");
        Sandbox { engine: copier.fresh(), ..self.lab.original.clone() }
    }
}

impl Drop for SchemaCopy<'_> {
    fn drop(&mut self) {
        self.lab.copiers.lock().extend(self.copier.take());
    }
}
