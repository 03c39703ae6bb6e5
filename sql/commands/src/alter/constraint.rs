//! Adds, validates, alters and drops constraints.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::{
    Catalog, Constraint, ConstraintKind, Part, Relation, RelationKind, ReplicaIdentity, Timing, locks,
};
use tuplock_executor::Deferred;
use tuplock_executor::partition::lock_children;
use tuplock_syntax::ast::{self, AlterConstraint, Deferral, DropBehavior};

use super::plan::Work;
use super::{Alteration, Pass, Reach, Step, column, generated};
use crate::drop;
use crate::table::constraint::{declare, not_null};
use crate::table::{foreign_key, inheritance};

pub const VALIDATE_HINT: &str = "You might need to validate it using ALTER TABLE ... VALIDATE CONSTRAINT.";
pub const INHERIT_HINT: &str =
    "You might need to make the existing constraint inheritable using ALTER TABLE ... ALTER CONSTRAINT ... INHERIT.";

fn find(backend: &Backend, table: &Relation, name: &str) -> Result<Arc<Constraint>> {
    let found = backend.catalog().constraint_named(table.oid, name).cloned();
    found.ok_or_else(|| error!(UNDEFINED_OBJECT, "constraint \"{name}\" of relation \"{}\" does not exist", table.name))
}

/// Whether `IF EXISTS` applies. If so, the client gets a notice.
pub fn is_missing(backend: &Backend, table: &Relation, name: &str) -> bool {
    let Err(error) = find(backend, table, name) else { return false };
    backend.notice(Error::notice(format!("{}, skipping", error.message)));
    true
}

pub fn not_null_of(catalog: &Catalog, table: &Relation, position: usize) -> Option<Arc<Constraint>> {
    let mut all = catalog.constraints(table.oid);
    all.find(|it| matches!(it.kind, ConstraintKind::NotNull { column } if column == position)).cloned()
}

impl Alteration<'_> {
    pub(super) fn queue_constraint(&mut self, written: ast::Constraint) -> Result<()> {
        use ast::ConstraintKind::*;
        let pass = match &written.kind {
            NotNull { .. } => Pass::NotNull,
            PrimaryKey(key) | Unique(key) if key.using_index.is_some() => Pass::KeyOnIndex,
            PrimaryKey(_) | Unique(_) | Exclusion(_) => Pass::Key,
            _ => Pass::OtherConstraint,
        };
        if let PrimaryKey(key) = &written.kind {
            for name in &key.columns {
                self.require_usable_in_primary_key(name)?;
                self.queue(Pass::NotNull, Step::AddConstraint(not_null(name)));
            }
        }
        self.queue(pass, Step::AddConstraint(written));
        Ok(())
    }

    pub(super) async fn add_constraint(&mut self, written: &ast::Constraint) -> Result<()> {
        let table = self.relation()?;
        if self.merge_check(written).await? {
            return Ok(());
        }
        let added = match &written.kind {
            ast::ConstraintKind::ForeignKey(key) if table.is_partitioned() && self.reach == Reach::Only => bail!(
                WRONG_OBJECT_TYPE,
                "cannot use ONLY for foreign key on partitioned table \"{}\" referencing relation \"{}\"",
                table.name,
                key.table.name
            ),
            ast::ConstraintKind::PrimaryKey(key) | ast::ConstraintKind::Unique(key) => {
                self.add_key(written, key).await?
            }
            ast::ConstraintKind::Exclusion(exclusion) => self.add_key(written, &exclusion.key).await?,
            ast::ConstraintKind::NotNull { column } => {
                if column::is_system(&table, column) {
                    bail!(FEATURE_NOT_SUPPORTED, "cannot add not-null constraint on system column \"{column}\"");
                }
                if let Some(existing) = not_null_of(&self.backend.catalog(), &table, table.require_column(column)?) {
                    require_same_not_null(&table, column, &existing, written)?;
                    return self.make_own(&table, &existing).await;
                }
                declare(self.backend, table.oid, written).await?
            }
            _ => declare(self.backend, table.oid, written).await.map_err(Error::without_position)?,
        };
        added.iter().filter(|it| it.validated).for_each(|it| self.verify(&table, it));
        for constraint in &added {
            self.pass_on_constraint(constraint).await?;
        }
        Ok(())
    }

    /// An inherited `NOT NULL` that is added again becomes the table's own, and stays when the parent drops it.
    async fn make_own(&self, table: &Relation, constraint: &Constraint) -> Result<()> {
        if constraint.only_inherited && table.as_partition().is_none() {
            inheritance::set_only_inherited(self.backend, constraint.oid, false).await?;
        }
        Ok(())
    }

    /// Plans a test of the existing rows against a constraint.
    pub(super) fn verify(&mut self, table: &Relation, constraint: &Constraint) {
        match &constraint.kind {
            ConstraintKind::NotNull { column } if self.checks_exclude_null(*column) => self.debug(format!(
                "existing constraints on column \"{}.{}\" are sufficient to prove that it does not contain nulls",
                table.name, table.columns[*column].name
            )),
            ConstraintKind::NotNull { .. } => self.plan.verify_not_null(),
            ConstraintKind::Check(test) => {
                self.plan.checks.push((constraint.name.clone(), test.clone()));
                self.plan.require(Work::Scan);
            }
            ConstraintKind::ForeignKey(_) => self.plan.foreign_keys.push(constraint.oid),
            // Building the index verifies the rows.
            ConstraintKind::PrimaryKey { .. } | ConstraintKind::Unique { .. } | ConstraintKind::Exclusion { .. } => {}
        }
    }

    fn checks_exclude_null(&self, column: usize) -> bool {
        self.backend.catalog().constraints(self.before.oid).any(|it| match &it.kind {
            ConstraintKind::Check(test) => it.validated && tuplock_planner::check_excludes_null(test, column),
            _ => false,
        })
    }

    pub(super) async fn set_not_null(&mut self, position: usize) -> Result<()> {
        let table = self.relation()?;
        match not_null_of(&self.backend.catalog(), &table, position) {
            Some(existing) if existing.no_inherit => bail!(
                FEATURE_NOT_SUPPORTED,
                "cannot change NO INHERIT status of NOT NULL constraint \"{}\" on relation \"{}\"",
                existing.name,
                table.name
            ),
            Some(existing) if existing.validated => self.make_own(&table, &existing).await,
            Some(existing) => self.validate_constraint(&existing.name).await,
            None => {
                let no_inherit = self.leaves_children() && !table.is_partitioned();
                self.add_constraint(&ast::Constraint { no_inherit, ..not_null(&table.columns[position].name) }).await
            }
        }
    }

    pub(super) async fn validate_constraint(&mut self, name: &str) -> Result<()> {
        let table = self.relation()?;
        let constraint = find(self.backend, &table, name)?;
        if constraint.index().is_some() {
            let error =
                error!(WRONG_OBJECT_TYPE, "cannot validate constraint \"{name}\" of relation \"{}\"", table.name);
            return Err(error.detail("This operation is not supported for this type of constraint."));
        }
        if !constraint.enforced {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot validate NOT ENFORCED constraint");
        }
        match constraint.kind {
            _ if constraint.validated => return Ok(()),
            // A CHECK that proves the column not null does not spare this scan.
            ConstraintKind::NotNull { .. } => self.plan.verify_not_null(),
            ConstraintKind::Check(_) => self.verify(&table, &constraint),
            _ => {}
        }
        self.validate_below(&constraint).await?;
        let catalog = self.backend.catalog();
        for member in catalog
            .family(constraint.oid)
            .into_iter()
            .filter_map(|it| catalog.constraint(it))
            .filter(|it| !it.validated)
        {
            self.backend.lock_relation(member.table, self.mode).await?;
            self.plan.foreign_keys.extend(member.as_foreign_key().map(|_| member.oid));
            self.backend.editor().edit(member.oid, Part::Main, |it: &mut Constraint| it.validated = true).await?;
        }
        Ok(())
    }

    pub(super) async fn alter_constraint(&mut self, change: &AlterConstraint) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        let constraint = find(backend, &table, &change.name)?;
        let described = format!("constraint \"{}\" of relation \"{}\"", change.name, table.name);
        let key = constraint.as_foreign_key();
        if change.deferral.is_some() && key.is_none() {
            bail!(WRONG_OBJECT_TYPE, "{described} is not a foreign key constraint");
        }
        if change.enforced.is_some() && key.is_none() {
            bail!(WRONG_OBJECT_TYPE, "cannot alter enforceability of {described}");
        }
        if change.inherit.is_some() && !matches!(constraint.kind, ConstraintKind::NotNull { .. }) {
            bail!(WRONG_OBJECT_TYPE, "{described} is not a not-null constraint");
        }
        let catalog = backend.catalog();
        if let Some(whole) =
            std::iter::successors(Some(&constraint), |it| catalog.constraint(it.parent?)).skip(1).last()
        {
            let (name, table) = (&constraint.name, &table.name);
            return Err(error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot alter constraint \"{name}\" on relation \"{table}\""
            )
            .detail(format!(
                "Constraint \"{name}\" is derived from constraint \"{}\" of relation \"{}\".",
                whole.name,
                catalog.name_of(whole.table)
            ))
            .hint("You may alter the constraint it derives from instead."));
        }
        if change.inherit == Some(false) && catalog.constraint_inheritances(&constraint) > 0 {
            bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot alter inherited constraint \"{}\" on relation \"{}\"",
                constraint.name,
                table.name
            );
        }
        if change.inherit == Some(false) && table.is_partitioned() {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "not-null constraint \"{}\" on partitioned table \"{}\" cannot be NO INHERIT",
                constraint.name,
                table.name
            );
        }
        if table.is_partitioned() && self.reach == Reach::Only {
            return Err(error!(INVALID_TABLE_DEFINITION, "constraint must be altered in child tables too")
                .hint(inheritance::ONLY_HINT));
        }
        for member in catalog.family(constraint.oid).into_iter().filter_map(|it| catalog.constraint(it)) {
            backend.lock_relation(member.table, self.mode).await?;
            self.alter_one_constraint(member, change).await?;
        }
        match change.inherit {
            Some(true) if constraint.no_inherit => {
                self.pass_on_constraint(&find(backend, &table, &change.name)?).await?
            }
            Some(false) => {
                for child in lock_children(backend, table.oid, self.mode).await? {
                    if let Some(own) = backend.catalog().counterpart(&constraint, &child) {
                        self.make_own(&child, own).await?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn alter_one_constraint(&mut self, constraint: &Constraint, change: &AlterConstraint) -> Result<()> {
        let (backend, key, mut altered) = (self.backend, constraint.as_foreign_key(), constraint.clone());
        altered.no_inherit = change.inherit.map_or(altered.no_inherit, |inherit| !inherit);
        altered.timing = change.deferral.map_or(altered.timing, |deferral| match deferral {
            Deferral::NotDeferrable => Timing::NotDeferrable,
            Deferral::InitiallyImmediate => Timing::InitiallyImmediate,
            Deferral::InitiallyDeferred => Timing::InitiallyDeferred,
        });
        if let Some((key, enforced)) = key.zip(change.enforced).filter(|(_, it)| *it != constraint.enforced) {
            (altered.enforced, altered.validated) = (enforced, enforced);
            if enforced {
                foreign_key::lock_to_enforce(backend, &altered).await?;
                self.plan.foreign_keys.push(constraint.oid);
            } else {
                backend.lock_relation(key.referenced, locks::DROP).await?;
            }
        }
        backend.editor().edit(constraint.oid, Part::Main, move |it: &mut Constraint| it.clone_from(&altered)).await
    }
}

pub(super) fn no_inherit_is_fixed(name: &str, table: &str) -> Error {
    let message = format!("cannot change NO INHERIT status of NOT NULL constraint \"{name}\" on relation \"{table}\"");
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "{message}").hint(INHERIT_HINT)
}

/// A column has at most one `NOT NULL` constraint. Adding another does nothing, if it asks for nothing new.
fn require_same_not_null(
    table: &Relation,
    column: &str,
    existing: &Constraint,
    written: &ast::Constraint,
) -> Result<()> {
    let (name, table) = (&existing.name, &table.name);
    if existing.no_inherit != written.no_inherit {
        return Err(no_inherit_is_fixed(name, table));
    }
    if !existing.validated && !written.not_valid {
        return Err(error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "incompatible NOT VALID constraint \"{name}\" on relation \"{table}\""
        )
        .hint(VALIDATE_HINT));
    }
    match written.name.as_ref().filter(|new| *new != name) {
        Some(new) => Err(error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "cannot create not-null constraint \"{new}\" on column \"{column}\" of table \"{table}\""
        )
        .detail(format!("A not-null constraint named \"{name}\" already exists for this column."))),
        None => Ok(()),
    }
}

impl Alteration<'_> {
    pub(super) async fn drop_constraint(&self, name: &str, behavior: DropBehavior) -> Result<()> {
        let (backend, table) = (self.backend, &*self.relation()?);
        let constraint = find(backend, table, name)?;
        if backend.catalog().constraint_inheritances(&constraint) > 0 {
            bail!(
                INVALID_TABLE_DEFINITION,
                "cannot drop inherited constraint \"{name}\" of relation \"{}\"",
                table.name
            );
        }
        let mut doomed = vec![constraint.oid];
        for own in self.dropped_below(&constraint).await? {
            if let ConstraintKind::NotNull { column } = own.kind
                && !table.is_partitioned()
            {
                require_may_be_null(&backend.catalog(), backend.catalog().open(own.table)?, column)?;
            }
            doomed.push(own.oid);
        }
        match &constraint.kind {
            ConstraintKind::NotNull { column } => require_may_be_null(&backend.catalog(), table, *column)?,
            ConstraintKind::ForeignKey(key) => {
                backend.lock_relation(key.referenced, locks::DROP).await?;
                Deferred::of(backend).require_none_on(backend.catalog().open(key.referenced)?, "ALTER TABLE")?;
            }
            _ => {}
        }
        drop::objects(backend, &doomed, behavior).await
    }

    pub(super) async fn drop_not_null(&self, position: usize) -> Result<()> {
        let (catalog, table) = (self.backend.catalog(), &*self.relation()?);
        let name = &table.columns[position].name;
        if generated::identity_sequence(table, position).is_ok() {
            bail!(SYNTAX_ERROR, "column \"{name}\" of relation \"{}\" is an identity column", table.name);
        }
        if catalog
            .ancestors(table)
            .next()
            .is_some_and(|it| it.column_named(name).is_some_and(|own| it.columns[own].not_null))
        {
            bail!(INVALID_TABLE_DEFINITION, "column \"{name}\" is marked NOT NULL in parent table");
        }
        match not_null_of(&catalog, table, position) {
            Some(constraint) => self.drop_constraint(&constraint.name, DropBehavior::Restrict).await,
            None => Ok(()),
        }
    }
}

fn require_may_be_null(catalog: &Catalog, table: &Relation, position: usize) -> Result<()> {
    let name = &table.columns[position].name;
    if catalog.primary_key(table.oid).is_some_and(|(_, columns)| columns.contains(&position)) {
        bail!(INVALID_TABLE_DEFINITION, "column \"{name}\" is in a primary key");
    }
    if let RelationKind::Table(own) = &table.kind
        && let ReplicaIdentity::Index(index) = own.replica_identity
        && let Some(columns) = catalog.relation(index).and_then(|it| it.as_index()?.key_columns())
        && columns.contains(&position)
    {
        bail!(INVALID_TABLE_DEFINITION, "column \"{name}\" is in index used as replica identity");
    }
    if generated::identity_sequence(table, position).is_ok() {
        bail!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "column \"{name}\" of relation \"{}\" is an identity column",
            table.name
        );
    }
    Ok(())
}
