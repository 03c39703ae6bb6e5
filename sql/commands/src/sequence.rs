//! `CREATE SEQUENCE` and `ALTER SEQUENCE`, and the sequences of serial and identity columns.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Column, ColumnDefault, Counter, Part, Relation, RelationKind, Sequence, locks};
use tuplock_syntax::ast::{CreateSequence, QualifiedName, SequenceOption};
use tuplock_types::{Type, Typmod};

use crate::create::{self, Placement};

pub async fn create(backend: &Backend, statement: &CreateSequence) -> Result<()> {
    let placement = create::place(backend, &statement.name, statement.persistence).await?;
    if create::skips(backend, placement.schema, &statement.name.name, statement.if_not_exists) {
        return Ok(());
    }
    let mut sequence = configured(backend, None, Type::INT8, &statement.options)?;
    sequence.owned_by = owner_column(backend, placement.schema, &statement.options).await?.flatten();
    create::add(backend, relation(backend, placement, &statement.name.name, sequence)).await.map(drop)
}

/// The sequence of a column that `table` has, or is about to get, at `position`.
pub async fn create_owned(
    backend: &Backend,
    table: &Relation,
    position: usize,
    column: &Column,
    options: &[SequenceOption],
) -> Result<Oid> {
    create::require_create_beside(backend, table)?;
    require_identity_type(column.ty)?;
    let mut placement = Placement::beside(table);
    let mut name = create::choose_name(&table.name, &[&column.name], "seq", |name| {
        backend.editor().is_name_taken(table.schema, name)
    });
    let mut own = Vec::new();
    for option in options {
        match option {
            SequenceOption::Name(given) => name.clone_from(&given.name),
            SequenceOption::Persistence(given) => placement.persistence = create::persistence(*given),
            SequenceOption::As(_) => bail!(SYNTAX_ERROR, "conflicting or redundant options"),
            other => own.push(other.clone()),
        }
    }
    let sequence = Sequence { owned_by: Some((table.oid, position)), ..configured(backend, None, column.ty, &own)? };
    Ok(create::add(backend, Relation { owner: table.owner, ..relation(backend, placement, &name, sequence) })
        .await?
        .oid)
}

pub fn require_identity_type(ty: Type) -> Result<()> {
    if limits(ty).is_err() {
        bail!(INVALID_PARAMETER_VALUE, "identity column type must be smallint, integer, or bigint");
    }
    Ok(())
}

fn relation(backend: &Backend, placement: Placement, name: &str, sequence: Sequence) -> Relation {
    let column = |(name, ty)| Column { not_null: true, ..Column::new(name, ty, Typmod::NONE) };
    let columns = [("last_value", Type::INT8), ("log_cnt", Type::INT8), ("is_called", Type::BOOL)].map(column).into();
    Relation { columns, ..placement.relation(backend, name, RelationKind::Sequence(sequence)) }
}

/// Takes the lock that keeps `nextval` out until the transaction ends.
pub async fn alter(backend: &Backend, oid: Oid, options: &[SequenceOption]) -> Result<()> {
    backend.lock_relation(oid, locks::ALTER_SEQUENCE).await?;
    backend.lock_relation(oid, locks::NEXTVAL).await?;
    let relation = backend.catalog().open(oid)?.clone();
    let Some(current) = relation.as_sequence() else {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", relation.name)
            .detail(relation.wrong_kind_detail()));
    };
    backend.lock_relation(oid, locks::NEXTVAL).await?;
    let mut sequence = configured(backend, Some(current), current.ty, options)?;
    if let Some(owner) = owner_column(backend, relation.schema, options).await? {
        require_no_identity(backend, &relation, current)?;
        sequence.owned_by = owner;
    }
    if options.iter().all(|option| matches!(option, SequenceOption::OwnedBy(_))) {
        (sequence.counter, sequence.counter_id) = (current.counter.clone(), current.counter_id);
    } else {
        let _held = backend.editor().hold_still(oid).await?;
        backend.editor().touch(oid).await?;
    }
    backend
        .editor()
        .edit(oid, Part::Definition, move |it: &mut Relation| it.kind = RelationKind::Sequence(sequence.clone()))
        .await
}

fn require_no_identity(backend: &Backend, relation: &Relation, sequence: &Sequence) -> Result<()> {
    let catalog = backend.catalog();
    let Some((table, column)) = sequence.owned_by.and_then(|(table, column)| Some((catalog.relation(table)?, column)))
    else {
        return Ok(());
    };
    if matches!(table.columns[column].default, Some(ColumnDefault::Identity { sequence, .. }) if sequence == relation.oid)
    {
        let detail = format!("Sequence \"{}\" is linked to table \"{}\".", relation.name, table.name);
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot change ownership of identity sequence").detail(detail));
    }
    Ok(())
}

/// What `OWNED BY` says, if it is among the options.
async fn owner_column(
    backend: &Backend,
    schema: Oid,
    options: &[SequenceOption],
) -> Result<Option<Option<(Oid, usize)>>> {
    let Some(names) =
        options.iter().find_map(|it| if let SequenceOption::OwnedBy(names) = it { Some(names) } else { None })
    else {
        return Ok(None);
    };
    let (name, column) = match names.as_slice() {
        [none] if none == "none" => return Ok(Some(None)),
        [qualifiers @ .., table, column] => {
            (QualifiedName { schema: qualifiers.last().cloned(), ..QualifiedName::bare(table, 0) }, column)
        }
        _ => {
            return Err(
                error!(SYNTAX_ERROR, "invalid OWNED BY option").hint("Specify OWNED BY table.column or OWNED BY NONE.")
            );
        }
    };
    let table = backend.open_relation(&name, locks::SELECT, |_, _| Ok(())).await?;
    if !table.is_table() {
        return Err(error!(WRONG_OBJECT_TYPE, "sequence cannot be owned by relation \"{}\"", table.name)
            .detail(table.wrong_kind_detail()));
    }
    if table.schema != schema {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "sequence must be in same schema as table it is linked to");
    }
    backend.catalog().require_owner(backend.current_user(), &table)?;
    Ok(Some(Some((table.oid, table.require_column(column)?))))
}

fn limits(ty: Type) -> Result<(i64, i64)> {
    match ty {
        Type::INT2 => Ok((i16::MIN.into(), i16::MAX.into())),
        Type::INT4 => Ok((i32::MIN.into(), i32::MAX.into())),
        Type::INT8 => Ok((i64::MIN, i64::MAX)),
        _ => bail!(INVALID_PARAMETER_VALUE, "sequence type must be smallint, integer, or bigint"),
    }
}

/// A sequence with these options applied, to `current` or to the defaults, and with a counter of its own.
fn configured(
    backend: &Backend,
    current: Option<&Sequence>,
    mut ty: Type,
    options: &[SequenceOption],
) -> Result<Sequence> {
    let old_limits = limits(ty)?;
    let (mut increment, mut cache, mut cycle) = current.map_or((1, 1, false), |it| (it.increment, it.cache, it.cycle));
    let (mut min, mut max, mut start) =
        (current.map(|it| it.min), current.map(|it| it.max), current.map(|it| it.start));
    let mut restart = current.is_none().then_some(None);
    if let Some(name) = options.iter().find_map(|it| if let SequenceOption::As(name) = it { Some(name) } else { None })
    {
        ty = bind::type_name(backend, name)?.0;
        // A bound that was the limit of the old type becomes the limit of the new type.
        let (least, most) = limits(ty)?;
        (min, max) = (
            min.map(|it| if it == old_limits.0 { least } else { it }),
            max.map(|it| if it == old_limits.1 { most } else { it }),
        );
    }
    for option in options {
        match option {
            SequenceOption::Increment(value) => increment = *value,
            SequenceOption::Cache(value) => cache = *value,
            SequenceOption::Cycle(value) => cycle = *value,
            SequenceOption::MinValue(value) => min = *value,
            SequenceOption::MaxValue(value) => max = *value,
            SequenceOption::Start(value) => start = Some(*value),
            SequenceOption::Restart(value) => restart = Some(*value),
            SequenceOption::As(_) | SequenceOption::OwnedBy(_) => {}
            SequenceOption::Name(_) => bail!(SYNTAX_ERROR, "invalid sequence option SEQUENCE NAME"),
            SequenceOption::Persistence(_) => bail!(SYNTAX_ERROR, "invalid sequence option LOGGED or UNLOGGED"),
        }
    }
    let (least, most) = limits(ty)?;
    let (min, max) =
        if increment > 0 { (min.unwrap_or(1), max.unwrap_or(most)) } else { (min.unwrap_or(least), max.unwrap_or(-1)) };
    let start = start.unwrap_or(if increment > 0 { min } else { max });
    let counter = match (restart, current) {
        (None, Some(current)) => Counter { log_count: 0, ..*current.counter.lock() },
        (restart, _) => Counter { last_value: restart.flatten().unwrap_or(start), is_called: false, log_count: 0 },
    };
    let owned_by = current.and_then(|it| it.owned_by);
    let sequence = Sequence {
        ty,
        start,
        increment,
        min,
        max,
        cache,
        cycle,
        owned_by,
        counter: Arc::new(Mutex::new(counter)),
        counter_id: backend.engine.node.new_store_id(),
    };
    check(&sequence, counter.last_value).map(|()| sequence)
}

fn check(&Sequence { ty, start, increment, min, max, cache, .. }: &Sequence, current: i64) -> Result<()> {
    let (least, most) = limits(ty)?;
    if increment == 0 {
        bail!(INVALID_PARAMETER_VALUE, "INCREMENT must not be zero");
    }
    if let Some((word, value)) =
        [("MAXVALUE", max), ("MINVALUE", min)].into_iter().find(|(_, it)| !(least..=most).contains(it))
    {
        bail!(INVALID_PARAMETER_VALUE, "{word} ({value}) is out of range for sequence data type {ty}");
    }
    if min >= max {
        bail!(INVALID_PARAMETER_VALUE, "MINVALUE ({min}) must be less than MAXVALUE ({max})");
    }
    for (word, value) in [("START", start), ("RESTART", current)] {
        if value < min {
            bail!(INVALID_PARAMETER_VALUE, "{word} value ({value}) cannot be less than MINVALUE ({min})");
        }
        if value > max {
            bail!(INVALID_PARAMETER_VALUE, "{word} value ({value}) cannot be greater than MAXVALUE ({max})");
        }
    }
    if cache <= 0 {
        bail!(INVALID_PARAMETER_VALUE, "CACHE ({cache}) must be greater than zero");
    }
    Ok(())
}
