//! The commands that make a table a partition, and a partition a table again.
//!
//! `CREATE TABLE ... PARTITION OF` and plain `DETACH` take the strongest lock on the parent. `ATTACH` and
//! `DETACH CONCURRENTLY` take one that lets its queries go on. All but the last also take the strongest lock on the
//! default partition, whose rows depend on which others there are.

mod bound;
pub mod classic;
mod detach;
pub mod foreign_key;
pub mod index;
pub mod key;
pub mod trigger;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Clause, bind, deparse};
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form};
use tuplock_catalog::{ColumnDefault, ConstraintKind, NameScope, Part, Persistence, Relation, locks};
use tuplock_executor::constraints;
use tuplock_executor::partition::{PartitionCheck, lock_descendants};
use tuplock_executor::portal::require_unused;
use tuplock_executor::table::any_row;
use tuplock_syntax::ast::{self, QualifiedName};

pub use detach::{FINALIZE_HINT, detach};

use super::inheritance;

/// Locks the table in `PARTITION OF`.
pub async fn open_parent(backend: &Backend, name: &QualifiedName, table: &Relation) -> Result<Arc<Relation>> {
    let parent = backend.open_relation(name, locks::PARTITION_OF, |_, _| Ok(())).await?;
    require_unused(backend, &parent, "CREATE TABLE .. PARTITION OF")?;
    if table.persistence == Persistence::Temporary && parent.persistence != Persistence::Temporary {
        bail!(
            WRONG_OBJECT_TYPE,
            "cannot create a temporary relation as partition of permanent relation \"{}\"",
            parent.name
        );
    }
    if table.persistence != Persistence::Temporary && parent.persistence == Persistence::Temporary {
        bail!(
            WRONG_OBJECT_TYPE,
            "cannot create a permanent relation as partition of temporary relation \"{}\"",
            parent.name
        );
    }
    inheritance::require_usable_parent(backend, &parent, table)?;
    if !parent.is_partitioned() {
        bail!(INVALID_OBJECT_DEFINITION, "\"{}\" is not partitioned", parent.name);
    }
    Ok(parent)
}

/// Makes a partition of a table that was just created with its parent's columns.
pub async fn create(backend: &Rc<Backend>, table: &Relation, written: &ast::PartitionBound) -> Result<()> {
    let parent = backend.catalog().open(table.parents[0])?.clone();
    super::foreign::require_may_join(&backend.catalog(), &parent, table)?;
    let default = lock_default(backend, parent.oid).await?;
    let partition = bound::read(backend, &parent, &table.name, written).await?;
    let place = move |it: &mut Relation| it.edit_table(|it| it.partition = Some(partition.clone()));
    backend.editor().edit(table.oid, Part::Definition, place).await?;
    verify_default(backend, default, |default, _| default.name.clone()).await?;
    index::pass_on_all(backend, parent.oid, table.oid).await?;
    trigger::pass_on_all(backend, parent.oid, table.oid).await?;
    foreign_key::pass_on_all(backend, parent.oid, table.oid).await.map(drop)
}

pub async fn attach(
    backend: &Rc<Backend>,
    parent: &Arc<Relation>,
    name: &QualifiedName,
    written: &ast::PartitionBound,
) -> Result<()> {
    require_partitioned(parent, "ATTACH PARTITION")?;
    let default = lock_default(backend, parent.oid).await?;
    let table = backend.open_relation(name, locks::ALTER, |_, _| Ok(())).await?;
    if table.of_type().is_some() {
        bail!(WRONG_OBJECT_TYPE, "cannot attach a typed table as partition");
    }
    require_attachable(backend, parent, &table).await?;
    super::foreign::require_may_join(&backend.catalog(), parent, &table)?;
    let partition = bound::read(backend, parent, &table.name, written).await?;
    inheritance::require_match(backend, parent, &table)?;
    let above = parent.oid;
    let link = move |it: &mut Relation| {
        it.parents = vec![above];
        it.edit_table(|it| it.partition = Some(partition.clone()));
        it.columns.iter_mut().for_each(|column| column.only_inherited = !column.dropped);
    };
    backend.editor().edit(table.oid, Part::Definition, link).await?;
    share_identities(backend, parent.oid, &[table.oid]).await?;
    let catalog = backend.catalog();
    for own in inheritance::inheritable(backend, parent.oid).iter().filter_map(|it| catalog.counterpart(it, &table)) {
        inheritance::set_only_inherited(backend, own.oid, true).await?;
    }
    index::pass_on_all(backend, parent.oid, table.oid).await?;
    trigger::pass_on_all(backend, parent.oid, table.oid).await?;
    let unchecked = foreign_key::pass_on_all(backend, parent.oid, table.oid).await?;
    lock_ancestors(backend, parent).await?;
    if let Some(stray) = table_with_stray_row(backend, table.oid).await? {
        let error =
            error!(CHECK_VIOLATION, "partition constraint of relation \"{}\" is violated by some row", stray.name);
        return Err(error.table(catalog.name_of(stray.schema), &stray.name));
    }
    verify_default(backend, default, |_, leaf| leaf.name.clone()).await?;
    for constraint in unchecked {
        constraints::validate(backend, &constraint).await?;
    }
    Ok(())
}

fn require_partitioned(parent: &Relation, action: &str) -> Result<()> {
    if parent.partition_key().is_none() {
        return Err(error!(
            WRONG_OBJECT_TYPE,
            "ALTER action {action} cannot be performed on relation \"{}\"", parent.name
        )
        .detail(parent.wrong_kind_detail()));
    }
    Ok(())
}

async fn require_attachable(backend: &Backend, parent: &Relation, table: &Relation) -> Result<()> {
    let (catalog, name) = (backend.catalog(), &table.name);
    if !table.is_table() {
        return Err(error!(
            WRONG_OBJECT_TYPE,
            "ALTER action ATTACH PARTITION cannot be performed on relation \"{name}\""
        )
        .detail(table.wrong_kind_detail()));
    }
    catalog.require_owner(backend.current_user(), table)?;
    if table.as_partition().is_some() {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is already a partition");
    }
    if !table.parents.is_empty() || !table.is_partitioned() && catalog.has_children(table.oid) {
        bail!(
            WRONG_OBJECT_TYPE,
            "cannot attach inheritance {} as partition",
            if table.parents.is_empty() { "parent" } else { "child" }
        );
    }
    inheritance::require_no_cycle(backend, parent, table, locks::ALTER).await?;
    match [table, parent].map(|it| it.persistence == Persistence::Temporary) {
        [true, false] => bail!(
            WRONG_OBJECT_TYPE,
            "cannot attach a temporary relation as partition of permanent relation \"{}\"",
            parent.name
        ),
        [false, true] => bail!(
            WRONG_OBJECT_TYPE,
            "cannot attach a permanent relation as partition of temporary relation \"{}\"",
            parent.name
        ),
        _ if backend.is_temporary_of_another(table) => {
            bail!(WRONG_OBJECT_TYPE, "cannot attach temporary relation of another session as partition")
        }
        _ => {}
    }
    for (_, column) in table.live_columns() {
        if matches!(column.default, Some(ColumnDefault::Identity { .. })) {
            return Err(error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "table \"{name}\" being attached contains an identity column \"{}\"", column.name
            )
            .detail("The new partition may not contain an identity column."));
        }
        if parent.column_named(&column.name).is_none() {
            return Err(error!(
                DATATYPE_MISMATCH,
                "table \"{name}\" contains column \"{}\" not found in parent \"{}\"", column.name, parent.name
            )
            .detail("The new partition may contain only the columns present in parent."));
        }
    }
    Ok(())
}

/// Makes these partitions draw on the sequences of their parent's identity columns.
pub async fn share_identities(backend: &Backend, parent: Oid, partitions: &[Oid]) -> Result<()> {
    let catalog = backend.catalog();
    let identity =
        |default: &Option<ColumnDefault>| default.clone().filter(|it| matches!(it, ColumnDefault::Identity { .. }));
    for partition in partitions.iter().filter_map(|oid| catalog.relation(*oid)) {
        for (position, column) in partition.live_columns() {
            let model =
                catalog.relation(parent).and_then(|it| identity(&it.columns[it.column_named(&column.name)?].default));
            if model != identity(&column.default) {
                super::column::edit(backend, partition.oid, position, move |it| it.default.clone_from(&model)).await?;
            }
        }
    }
    Ok(())
}

/// Locks a table's default partition, if it has one.
pub async fn lock_default(backend: &Backend, parent: Oid) -> Result<Option<Oid>> {
    let Some(default) = backend.catalog().bounds(parent).default_partition().map(|it| it.oid) else { return Ok(None) };
    backend.lock_relation(default, locks::ALTER).await.map(|()| Some(default))
}

/// Locks a table's ancestors, whose bounds are part of the constraint of any partition below them.
async fn lock_ancestors(backend: &Backend, table: &Relation) -> Result<()> {
    for ancestor in backend.catalog().ancestors(table) {
        backend.lock_relation(ancestor.oid, locks::SELECT).await?;
    }
    Ok(())
}

/// Checks the default partition after another is added. `blamed` picks it or the table below it with the stray row.
async fn verify_default(
    backend: &Rc<Backend>,
    default: Option<Oid>,
    blamed: fn(&Relation, &Relation) -> String,
) -> Result<()> {
    let Some(default) = default else { return Ok(()) };
    lock_descendants(backend, default, locks::ALTER).await?;
    let (Some(stray), catalog) = (table_with_stray_row(backend, default).await?, backend.catalog()) else {
        return Ok(());
    };
    let name = blamed(catalog.open(default)?, &stray);
    let error = error!(
        CHECK_VIOLATION,
        "updated partition constraint for default partition \"{name}\" would be violated by some row"
    );
    Err(error.table(catalog.name_of(stray.schema), name))
}

/// Reads a partition, and all below it, for a row that does not belong there.
async fn table_with_stray_row(backend: &Rc<Backend>, partition: Oid) -> Result<Option<Arc<Relation>>> {
    let (catalog, debug) =
        (backend.catalog(), |text: String| backend.notice(Error::notice(text).severity(Severity::Debug)));
    let top = catalog.open(partition)?;
    if !top.is_default_partition() && is_proven(backend, top, &constraint(backend, top)?) {
        debug(format!("partition constraint for table \"{}\" is implied by existing constraints", top.name));
        return Ok(None);
    }
    for relation in
        catalog.family(partition).into_iter().filter_map(|oid| catalog.relation(oid)).filter(|it| it.has_heap())
    {
        debug(format!("verifying table \"{}\"", relation.name));
        let check = PartitionCheck::of(backend, partition, relation)?;
        if any_row(backend, relation, async |row| Ok(!check.admits(backend, row).await?)).await? {
            return Ok(Some(relation.clone()));
        }
    }
    Ok(None)
}

/// A partition's constraint in the form of a `CHECK`. Returns `None` if it has none, or if it involves a hash.
fn constraint(backend: &Backend, partition: &Arc<Relation>) -> Result<Option<(ast::Expr, Expr)>> {
    let catalog = backend.catalog();
    let is_hashed = catalog
        .ancestors(partition)
        .filter_map(|it| it.partition_key())
        .any(|it| it.strategy == tuplock_catalog::partition::Strategy::Hash);
    let Some(text) = deparse::partition_constraint(backend, partition)?.filter(|_| !is_hashed) else { return Ok(None) };
    let written = tuplock_syntax::parse_expression(&text)?;
    let bound = bind::standalone(backend, &written, Some(partition), Clause::Check)?;
    Ok(Some((written, bound)))
}

/// Whether a table's own constraints guarantee another. That spares the scan under the strongest lock.
fn is_proven(backend: &Backend, table: &Relation, wanted: &Option<(ast::Expr, Expr)>) -> bool {
    let (catalog, mut checks, mut required) = (backend.catalog(), Vec::new(), Vec::new());
    let folded = |test: Expr| {
        let mut test = tuplock_analyze::sort_keys::on_rows(&catalog, table, vec![test]).ok()?.pop()?;
        tuplock_planner::fold_constants(backend, &mut test).ok().map(|()| test)
    };
    let Some(wanted) = wanted.clone().and_then(|(_, test)| folded(test)) else { return false };
    for constraint in catalog.constraints(table.oid).filter(|it| it.validated) {
        match &constraint.kind {
            ConstraintKind::Check(test) => checks.extend(folded(test.clone())),
            ConstraintKind::NotNull { column } => required.push(*column),
            _ => {}
        }
    }
    // A null passes a CHECK, which therefore proves something only of columns that cannot be null.
    let is_required = |column: &usize| {
        required.contains(column) || checks.iter().any(|it| tuplock_planner::check_excludes_null(it, *column))
    };
    let known: Vec<&Expr> = checks.iter().collect();
    wanted.row_columns().iter().all(is_required)
        && wanted.into_conjuncts().iter().all(|term| match &term.kind {
            ExprKind::Apply(Form::IsNotNull, args) => args[0].as_row_column().is_some(),
            _ => tuplock_planner::implies(&known, term),
        })
}
