//! `ALTER TABLE`, and `ALTER` of every other kind of relation.
//!
//! A list of actions runs in three phases, under the strongest lock that any of them needs:
//!
//! 1. Each action is checked against the table as it was, and is given a [`Pass`].
//! 2. The passes change the catalog, in their own order. So `ADD CHECK (b > 0), ADD COLUMN b int` works.
//!    An action that concerns the stored rows only notes that in the [`Plan`].
//! 3. The rows are read once, to verify them or to rewrite them. Then new foreign keys are checked.
//!
//! Each partition or child that the statement reaches has an [`Alteration`] of its own, and each pass goes through all.
//!
//! Catalog changes and a new heap are both transactional, so nothing here has to undo anything.

mod action;
mod children;
mod column;
mod constraint;
mod generated;
mod key;
mod plan;
mod rebuild;
mod rename;
mod retype;
mod row_security;
mod rows;
mod storage;
pub mod typed;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, OnBusy};
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{NameScope, Relation, locks};
use tuplock_executor::portal::require_unused;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, AlterAction, AlterRelation, ColumnChange, ObjectKind, RelationChange};

use action::Pass;
use children::Reach;
use plan::Plan;

use crate::lookup::{self, with_article};
use crate::table::{self, inheritance, partition};
use crate::{create, owner, sequence};

pub async fn run(backend: &Rc<Backend>, statement: &AlterRelation) -> Result<()> {
    if let RelationChange::Detach { mode: ast::DetachMode::Concurrently, .. } = statement.change {
        backend.transaction.block.forbid("ALTER TABLE ... DETACH CONCURRENTLY")?;
    }
    if let RelationChange::Rename(new) = &statement.change
        && let Some(toast) = backend.find_toast(&backend.catalog(), &statement.relation.name)?
    {
        return crate::index::toast::rename(backend, &statement.relation.name, &toast, new).await;
    }
    let Some(relation) = open(backend, statement).await? else { return Ok(()) };
    typed::require_unaffected(&relation, &statement.change)?;
    change(backend, statement, relation).await
}

/// Changes a relation that is locked.
async fn change(backend: &Rc<Backend>, statement: &AlterRelation, relation: Arc<Relation>) -> Result<()> {
    let reach = if statement.relation.only { Reach::Only } else { Reach::Named };
    if matches!(
        statement.change,
        RelationChange::Actions(_) | RelationChange::Attach { .. } | RelationChange::Detach { .. }
    ) {
        require_unused(backend, &relation, "ALTER TABLE")?;
        if relation.is_being_detached() {
            let error = error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot alter partition \"{}\" with an incomplete detach", relation.name
            );
            return Err(error.hint(partition::FINALIZE_HINT));
        }
    }
    match &statement.change {
        RelationChange::Actions(actions) => {
            run_actions(Alteration::new(backend, relation.clone(), action::statement_lock(statement), reach), actions)
                .await
        }
        RelationChange::Attach { partition, bound: Some(bound) } => {
            partition::attach(backend, &relation, partition, bound).await
        }
        RelationChange::Attach { partition, bound: None } => {
            partition::index::attach(backend, &relation, partition).await
        }
        RelationChange::Detach { partition, mode } => partition::detach(backend, &relation, partition, *mode).await,
        RelationChange::Rename(name) => rename::relation(backend, &relation, name).await,
        RelationChange::RenameColumn { from, to } => rename::column(backend, &relation, reach, from, to).await,
        RelationChange::RenameConstraint { from, to } => rename::constraint(backend, &relation, reach, from, to).await,
        RelationChange::SetSchema(schema) => rename::set_schema(backend, &relation, schema).await,
        RelationChange::SequenceOptions(options) => sequence::alter(backend, relation.oid, options).await,
    }?;
    crate::data_type::follow_columns(backend, &relation)
}

/// Locks the relation. Returns `None` if `IF EXISTS` applies.
async fn open(backend: &Backend, statement: &AlterRelation) -> Result<Option<Arc<Relation>>> {
    let (name, mut mode) = (&statement.relation.name, action::statement_lock(statement));
    loop {
        let check = async |relation: &Arc<Relation>| check_before_lock(backend, statement, relation);
        match backend.try_open_relation(name, mode, OnBusy::Wait, check).await? {
            // `ALTER INDEX` may rename any relation, but its weaker lock will do only for an index.
            Some(relation) if is_weak_rename(statement, mode) && relation.as_index().is_none() => {
                backend.unlock_relation(relation.oid, mode);
                mode = locks::ALTER;
            }
            None if statement.if_exists => {
                backend.notice(Error::notice(format!("relation \"{}\" does not exist, skipping", name.name)));
                return Ok(None);
            }
            None => return Err(backend.not_found(name)),
            found => return Ok(found),
        }
    }
}

fn is_weak_rename(statement: &AlterRelation, mode: LockMode) -> bool {
    matches!(statement.change, RelationChange::Rename(_)) && mode != locks::ALTER
}

fn check_before_lock(backend: &Backend, statement: &AlterRelation, relation: &Relation) -> Result<()> {
    use RelationChange::*;
    let (catalog, user, name) = (backend.catalog(), backend.current_user(), &relation.name);
    if matches!(statement.change, RenameColumn { .. } | RenameConstraint { .. }) && relation.as_sequence().is_some() {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot rename columns of relation \"{name}\"")
            .detail(relation.wrong_kind_detail()));
    }
    catalog.require_owner(user, relation)?;
    if matches!(statement.change, Rename(_)) {
        create::require_create_beside(backend, relation)?;
    }
    let written = lookup::noun(statement.kind);
    match (statement.kind, &statement.change) {
        (ObjectKind::Type, _) if relation.is_composite_type() => Ok(()),
        (ObjectKind::Type, Actions(_)) => bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a composite type"),
        (_, Actions(_) | Rename(_) | SetSchema(_)) if relation.is_composite_type() => {
            Err(error!(WRONG_OBJECT_TYPE, "\"{name}\" is a composite type").hint("Use ALTER TYPE instead."))
        }
        (_, RenameColumn { .. } | RenameConstraint { .. } | SequenceOptions(_)) => Ok(()),
        (ObjectKind::Table, SetSchema(_)) if relation.as_index().is_some() => {
            Err(error!(WRONG_OBJECT_TYPE, "cannot change schema of index \"{name}\"")
                .hint("Change the schema of the table instead."))
        }
        (ObjectKind::Table, _) | (ObjectKind::Index, Rename(_)) => Ok(()),
        _ if written == relation.noun() => Ok(()),
        _ => bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not {}", with_article(written)),
    }
}

/// One statement's work on a relation that it has locked.
struct Alteration<'a> {
    backend: &'a Rc<Backend>,
    /// The relation as it was before the statement, which is how its rows are stored until the last phase.
    before: Arc<Relation>,
    /// The lock that the statement holds on the relation.
    mode: LockMode,
    reach: Reach,
    /// The steps found so far, each with the table that it applies to.
    steps: Vec<(Oid, Pass, Step<'a>)>,
    /// The columns whose indexes and constraints must be made again.
    changed_columns: Vec<usize>,
    plan: Plan,
}

enum Step<'a> {
    Prepare(&'a AlterAction),
    Action(&'a AlterAction),
    /// The parent's new column.
    InheritColumn(Arc<Relation>, usize),
    InheritConstraint(Arc<tuplock_catalog::Constraint>),
    Validate(String),
    Retype(retype::Retype),
    Rebuild,
    /// Adds a constraint that was written, or that a new column or a primary key implies.
    AddConstraint(ast::Constraint),
    /// The foreign key of a new column that is null in every row, so that there is nothing to check.
    AddKeyOfNulls(ast::Constraint),
}

async fn run_actions<'a>(mut named: Alteration<'a>, actions: &'a [AlterAction]) -> Result<()> {
    let (backend, mode) = (named.backend, named.mode);
    for action in actions {
        named.prepare(action).await?;
    }
    let (mut places, mut found) = (BTreeMap::from([(named.before.oid, 0)]), std::mem::take(&mut named.steps));
    let (mut tables, mut steps) = (vec![named], BTreeMap::<Pass, VecDeque<(Oid, Step<'a>)>>::new());
    loop {
        // Inherited columns and constraints are passed down depth first.
        let (passed_on, own): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| matches!(it.2, Step::InheritColumn(..) | Step::InheritConstraint(_)));
        own.into_iter().for_each(|(table, pass, step)| steps.entry(pass).or_default().push_back((table, step)));
        passed_on
            .into_iter()
            .rev()
            .for_each(|(table, pass, step)| steps.entry(pass).or_default().push_front((table, step)));
        let Some((table, step)) = steps.values_mut().find_map(VecDeque::pop_front) else { break };
        let place = *places.entry(table).or_insert(tables.len());
        if place == tables.len() {
            let child = backend.catalog().open(table)?.clone();
            require_unused(backend, &child, "ALTER TABLE")?;
            tables.push(Alteration::new(backend, child, mode, Reach::Below));
        }
        tables[place].run(step).await?;
        found = std::mem::take(&mut tables[place].steps);
    }
    for table in &tables {
        table.plan.run(backend, &table.before).await?;
    }
    for table in &tables {
        table.plan.check_foreign_keys(backend).await?;
    }
    Ok(())
}

impl<'a> Alteration<'a> {
    fn new(backend: &'a Rc<Backend>, before: Arc<Relation>, mode: LockMode, reach: Reach) -> Alteration<'a> {
        let steps = vec![(before.oid, Pass::Rebuild, Step::Rebuild)];
        Alteration { backend, before, mode, reach, steps, changed_columns: Vec::new(), plan: Plan::default() }
    }

    async fn run(&mut self, step: Step<'a>) -> Result<()> {
        match step {
            Step::Prepare(action) => self.prepare(action).await,
            Step::Action(action) => self.apply(action).await,
            Step::Retype(retype) => self.retype(retype).await,
            Step::Rebuild => self.rebuild_dependents().await.map_err(Error::without_position),
            Step::AddConstraint(constraint) => self.add_constraint(&constraint).await,
            Step::AddKeyOfNulls(key) => {
                table::constraint::declare(self.backend, self.before.oid, &key).await.map(|_| ())
            }
            Step::InheritColumn(parent, position) => self.inherit_column(&parent, position).await,
            Step::InheritConstraint(constraint) => self.inherit_constraint(&constraint).await,
            Step::Validate(name) => self.validate_constraint(&name).await,
        }
    }

    /// The relation as the steps so far have left it.
    fn relation(&self) -> Result<Arc<Relation>> {
        self.backend.catalog().open(self.before.oid).cloned()
    }

    fn queue(&mut self, pass: Pass, step: Step<'a>) {
        self.steps.push((self.before.oid, pass, step));
    }

    async fn prepare(&mut self, action: &'a AlterAction) -> Result<()> {
        action::require_applies(action, &self.before)?;
        let step = match action {
            AlterAction::AlterColumn { column, change: ColumnChange::Type { type_name, collation, using } } => {
                Step::Retype(self.prepare_retype(column, type_name, collation.as_ref(), using.as_ref()).await?)
            }
            AlterAction::SetPersistence(wanted) => return self.set_persistence(*wanted).await,
            _ => Step::Action(action),
        };
        self.queue(action::pass(action), step);
        self.repeat_below(action).await
    }

    async fn apply(&mut self, action: &AlterAction) -> Result<()> {
        use AlterAction::*;
        let (backend, relation) = (self.backend, self.relation()?);
        match action {
            AddColumn { column, if_not_exists } if *if_not_exists && column::skips(backend, &relation, column) => {
                Ok(())
            }
            AddColumn { column, .. } => {
                self.add_column(column).await?;
                table::foreign::change_column_options(backend, relation.oid, &column.name.name, &column.foreign_options)
                    .await
            }
            DropColumn { column, if_exists: true, .. } if column::is_missing(backend, &relation, column) => Ok(()),
            DropColumn { column, behavior, .. } => self.drop_column(column, *behavior).await,
            Inherit(parent) => inheritance::inherit(backend, &relation, parent).await,
            NoInherit(parent) => inheritance::disinherit(backend, &relation, parent).await,
            AlterColumn { column, change } => self.alter_column(&column.name, change).await,
            SetStatisticsByNumber { column, target } => {
                storage::set_statistics_by_number(backend, &relation, *column, *target).await
            }
            AddConstraint(constraint) => self.queue_constraint((**constraint).clone()),
            AlterConstraint(change) => self.alter_constraint(change).await,
            ValidateConstraint(name) => self.validate_constraint(name).await,
            DropConstraint { name, if_exists: true, .. } if constraint::is_missing(backend, &relation, name) => Ok(()),
            DropConstraint { name, behavior, .. } => self.drop_constraint(name, *behavior).await,
            SetOptions(options) => storage::set_options(backend, &relation, options).await,
            ResetOptions(options) => storage::reset_options(backend, &relation, options).await,
            ClusterOn(index) => storage::cluster_on(backend, &relation, index.as_deref(), self.mode).await,
            SetAccessMethod(method) => create::require_default_storage(method.as_deref()),
            SetTablespace(name) => crate::tablespace_lookup::move_relation(backend, &relation, name).await,
            ForeignOptions(changes) => table::foreign::change_options(backend, &relation, changes).await,
            RowSecurity(is_on) => row_security::set(backend, &relation, |it| &mut it.row_security, *is_on).await,
            ForceRowSecurity(is_on) => {
                row_security::set(backend, &relation, |it| &mut it.forces_row_security, *is_on).await
            }
            Owner(role) => owner::set_relation_owner(backend, &relation, role).await,
            ReplicaIdentity(identity) => storage::set_replica_identity(backend, &relation, identity).await,
            OfType(name) => typed::set_type(backend, &relation, name.as_ref()).await,
            EnableRule { name, firing } => crate::rule::enable(backend, &relation, name, *firing).await,
            // No table has oids, and the plan already holds a change of persistence.
            EnableTriggers { triggers, firing } => {
                let below = if relation.is_partitioned() { self.descendants().await? } else { Vec::new() };
                crate::trigger::enable(backend, (&relation, &below), triggers, *firing).await
            }
            SetWithoutOids | SetPersistence(_) => Ok(()),
        }
    }

    /// A message for `client_min_messages = debug1`.
    fn debug(&self, message: String) {
        plan::debug(self.backend, message);
    }
}
