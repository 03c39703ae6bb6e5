//! `nextval` and its kin. A sequence stays locked until the whole transaction ends, even if a savepoint is undone.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Counter, NameScope, Object, Persistence, Privileges, Relation, Sequence, locks};
use tuplock_lockmgr::{Draw, Owner, ProcEvent, SchedulePoint};
use tuplock_syntax::parse_qualified_name;
use tuplock_types::{Datum, Signature, Type};

/// PostgreSQL logs a sequence this many values ahead.
const LOGGED_AHEAD: i64 = 32;

/// What one session remembers of the sequences that it has used.
#[derive(Default)]
pub struct SequenceMemory {
    used: BTreeMap<Oid, Use>,
    last: Option<Oid>,
}

struct Use {
    /// The value that `currval` returns.
    current: i64,
    /// With `CACHE`, the session has taken all values up to this one.
    taken_until: i64,
    /// The counter that the cached values came from. `ALTER SEQUENCE` replaces the counter, which voids them.
    counter: Weak<Mutex<Counter>>,
}

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "nextval"(REGCLASS) -> INT8 = waits |backend, args| next(backend, args[0].as_oid(), Some(Privileges::USAGE | Privileges::UPDATE)).await?;
    "currval"(REGCLASS) -> INT8 = waits |backend, args| current(backend, args[0].as_oid()).await?;
    "lastval"() -> INT8 = waits |backend, _| {
        let last = SequenceMemory::of(backend).borrow().last.filter(|oid| backend.catalog().relation(*oid).is_some());
        current(backend, last.ok_or_else(|| error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "lastval is not yet defined in this session"))?).await?
    };
    "setval"(REGCLASS, INT8, BOOL) -> INT8 .defaults(&["true"]) = waits |backend, args| {
        let counter = Counter { last_value: args[1].as_int(), is_called: args[2].is_true(), log_count: 0 };
        set(backend, args[0].as_oid(), counter).await?
    };
    "pg_get_serial_sequence"(TEXT, TEXT) -> TEXT .stable() = |backend, args| serial_sequence(backend, args[0].as_str(), args[1].as_str())?;
};

/// `nextval` for an identity column, which needs no privilege on its sequence.
pub static NEXT_IDENTITY: SystemFunction = SystemFunction {
    signature: Signature::new("nextval", &[Type::REGCLASS], Type::INT8).volatile(),
    body: Body::Waits(|backend, args| Box::pin(async { next(backend, args[0].as_oid(), None).await.map(Datum::Int) })),
};

/// Locks a sequence, and returns it as it is after the lock. The user needs any one of `privileges`.
async fn open(backend: &Backend, oid: Oid, privileges: Option<Privileges>) -> Result<(Arc<Relation>, Sequence)> {
    backend.xact.locker().acquire(backend.relation_tag(oid), locks::NEXTVAL, Owner::Level(0)).await?;
    backend.proc.schedule_point(SchedulePoint::RowAccess).await;
    backend.proc.note(ProcEvent::Sequence(oid));
    let catalog = backend.catalog();
    let relation = catalog.open(oid)?;
    let wrong_kind =
        || error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", relation.name).detail(relation.wrong_kind_detail());
    let sequence = relation.as_sequence().ok_or_else(wrong_kind)?;
    privileges.into_iter().try_for_each(|wanted| catalog.require_any(backend.current_user(), relation, wanted))?;
    Ok((relation.clone(), sequence.clone()))
}

fn require_writable(backend: &Backend, relation: &Relation, function: &str) -> Result<()> {
    if relation.persistence == Persistence::Temporary { Ok(()) } else { backend.require_writable(function) }
}

/// Notes where a sequence goes on after a crash. The caller holds its counter, so that the log gets these in order.
///
/// As on PostgreSQL this gives the transaction an xid, so its commit flushes the log.
fn log(backend: &Backend, relation: &Relation, sequence: &Sequence, counter: Counter) -> Result<()> {
    if let Some(durable) = backend.engine.durable.as_ref().filter(|_| relation.persistence != Persistence::Temporary) {
        durable.log_counter(backend.database, sequence, counter)?;
    }
    if relation.persistence == Persistence::Permanent { backend.xact.assign_top_xid().map(drop) } else { Ok(()) }
}

async fn next(backend: &Backend, oid: Oid, privileges: Option<Privileges>) -> Result<i64> {
    let (relation, sequence) = open(backend, oid, privileges).await?;
    require_writable(backend, &relation, "nextval()")?;
    let (mut memory, counter) = (SequenceMemory::of(backend).borrow_mut(), Arc::downgrade(&sequence.counter));
    let (current, taken_until) =
        match memory.used.get(&oid).filter(|it| it.current != it.taken_until && it.counter.ptr_eq(&counter)) {
            Some(cached) => (cached.current + sequence.increment, cached.taken_until),
            None => take(backend, &relation, &sequence)?,
        };
    let drawn = backend.proc.draw(Draw::Sequence(oid), current);
    let (current, taken_until) = if drawn == current { (current, taken_until) } else { (drawn, drawn) };
    memory.used.insert(oid, Use { current, taken_until, counter });
    memory.last = Some(oid);
    Ok(current)
}

/// Takes the next `CACHE` values, and returns the first and the last.
fn take(backend: &Backend, relation: &Relation, sequence: &Sequence) -> Result<(i64, i64)> {
    let &Sequence { increment, min, max, cache, cycle, .. } = sequence;
    let (start, end, word) = if increment > 0 { (min, max, "maximum") } else { (max, min, "minimum") };
    backend.session.count(relation.oid, tuplock_catalog::Metric::Pages, 1);
    let mut counter = sequence.counter.lock();
    let first = match counter
        .last_value
        .checked_add(if counter.is_called { increment } else { 0 })
        .filter(|it| (min..=max).contains(it))
    {
        Some(first) => first,
        None if cycle => start,
        None => bail!(
            SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
            "nextval: reached {word} value of sequence \"{}\" ({end})",
            relation.name
        ),
    };
    let further = ((i128::from(end) - i128::from(first)) / i128::from(increment)).min(i128::from(cache) - 1);
    let last_value = (i128::from(first) + further * i128::from(increment)) as i64;
    let is_logged = counter.log_count < cache || !counter.is_called;
    *counter = Counter {
        last_value,
        is_called: true,
        log_count: if is_logged { LOGGED_AHEAD } else { counter.log_count - cache },
    };
    if is_logged {
        let ahead =
            (i128::from(last_value) + i128::from(LOGGED_AHEAD) * i128::from(increment)).clamp(min.into(), max.into());
        log(backend, relation, sequence, Counter { last_value: ahead as i64, ..*counter })?;
    }
    Ok((first, last_value))
}

async fn current(backend: &Backend, oid: Oid) -> Result<i64> {
    let (relation, _) = open(backend, oid, Some(Privileges::SELECT | Privileges::USAGE)).await?;
    let undefined = || {
        error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "currval of sequence \"{}\" is not yet defined in this session", relation.name
        )
    };
    SequenceMemory::of(backend).borrow().used.get(&oid).map(|it| it.current).ok_or_else(undefined)
}

async fn set(backend: &Backend, oid: Oid, counter: Counter) -> Result<i64> {
    let (relation, sequence) = open(backend, oid, Some(Privileges::UPDATE)).await?;
    require_writable(backend, &relation, "setval()")?;
    let (value, Sequence { min, max, .. }) = (counter.last_value, &sequence);
    if !(min..=max).contains(&&value) {
        bail!(
            NUMERIC_VALUE_OUT_OF_RANGE,
            "setval: value {value} is out of bounds for sequence \"{}\" ({min}..{max})",
            relation.name
        );
    }
    let mut shared = sequence.counter.lock();
    *shared = counter;
    log(backend, &relation, &sequence, counter)?;
    drop(shared);
    let mut memory = SequenceMemory::of(backend).borrow_mut();
    if let Some(current) = counter.is_called.then_some(value).or(memory.used.get(&oid).map(|it| it.current)) {
        memory.used.insert(oid, Use { current, taken_until: current, counter: Weak::new() });
    }
    Ok(value)
}

fn serial_sequence(backend: &Backend, table: &str, column: &str) -> Result<Option<String>> {
    let (catalog, name) = (backend.catalog(), parse_qualified_name(table)?);
    let table = backend.find_relation(&catalog, &name)?.ok_or_else(|| backend.not_found(&name))?;
    let owner = Some((table.oid, table.require_column(column)?));
    let found = catalog
        .referrers(table.oid)
        .filter_map(Object::as_relation)
        .find(|it| it.as_sequence().is_some_and(|it| it.owned_by == owner));
    Ok(found.map(|sequence| catalog.qualified_name(sequence)))
}

impl SequenceMemory {
    pub fn of(backend: &Backend) -> &RefCell<SequenceMemory> {
        backend.session.attached.get()
    }
}
