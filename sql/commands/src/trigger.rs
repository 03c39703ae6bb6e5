//! `CREATE`, `ALTER` and `DROP TRIGGER`, and turning triggers on and off.

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::trigger::TriggerConstraint;
use tuplock_catalog::{Catalog, Namespace, Part, Privileges, Relation, RelationKind, Timing, Trigger, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, Deferral, Firing, TriggerChoice, TriggerEvent, TriggerName, TriggerTiming};
use tuplock_types::Type;

use crate::table::partition;
use crate::table_part::TablePart;

pub const TRIGGER: TablePart = TablePart { noun: "trigger", namespace: Namespace::Triggers, check: refuse_internal };

pub async fn create(backend: &Backend, statement: &ast::CreateTrigger) -> Result<()> {
    let relation = backend.open_relation(&statement.table, locks::TRIGGER, |_, _| Ok(())).await?;
    check_relation(statement, &relation)?;
    let mut referenced = None;
    if let Some(name) = &statement.referenced {
        referenced = Some(backend.open_relation(name, locks::SELECT, |_, _| Ok(())).await?);
    }
    let (catalog, user) = (backend.catalog(), backend.current_user());
    referenced.iter().chain([&relation]).try_for_each(|it| catalog.require_any(user, it, Privileges::TRIGGER))?;
    check_form(statement)?;
    partition::trigger::check_transition_tables(statement, &relation)?;
    let timing = |deferral| match deferral {
        Deferral::NotDeferrable => Timing::NotDeferrable,
        Deferral::InitiallyImmediate => Timing::InitiallyImmediate,
        Deferral::InitiallyDeferred => Timing::InitiallyDeferred,
    };
    let referenced = referenced.map(|it| it.oid);
    let trigger = Trigger {
        oid: Oid::INVALID,
        name: statement.name.clone(),
        table: relation.oid,
        condition: statement
            .condition
            .as_ref()
            .map(|it| bind::trigger_condition(backend, it, statement, &relation))
            .transpose()?,
        function: function(backend, &catalog, &statement.function)?,
        arguments: statement.arguments.clone(),
        timing: statement.timing,
        events: statement.events.clone(),
        columns: columns(&relation, &statement.columns)?,
        for_each_row: statement.for_each_row,
        old_table: statement.old_table.clone(),
        new_table: statement.new_table.clone(),
        firing: Firing::Origin,
        constraint: statement.deferral.map(|it| TriggerConstraint {
            oid: Oid::INVALID,
            timing: timing(it),
            referenced,
        }),
        parent: None,
        comment: None,
    };
    partition::trigger::descend(backend, add(backend, trigger, statement.or_replace).await?, statement.or_replace).await
}

/// Gives a trigger its oids, and enters it in the catalog. The caller has locked its table.
pub async fn add(backend: &Backend, mut trigger: Trigger, or_replace: bool) -> Result<Oid> {
    let catalog = backend.catalog();
    let (name, table) = (&trigger.name, catalog.name_of(trigger.table));
    let problem = match catalog.find(Namespace::Triggers(trigger.table), name).and_then(|it| it.as_trigger()) {
        None => {
            trigger.oid = backend.engine.new_oid();
            trigger.constraint.iter_mut().for_each(|it| it.oid = backend.engine.new_oid());
            let oid = trigger.oid;
            return backend.editor().create(trigger).await.map(|()| oid);
        }
        Some(_) if !or_replace => "already exists",
        Some(old) if old.parent.is_some() && trigger.parent.is_none() => "is an internal or a child trigger",
        Some(old) if old.constraint.is_some() => "is a constraint trigger",
        Some(old) => {
            let edit =
                move |it: &mut Trigger| *it = Trigger { oid: it.oid, comment: it.comment.take(), ..trigger.clone() };
            return backend.editor().edit(old.oid, Part::Main, edit).await.map(|()| old.oid);
        }
    };
    bail!(DUPLICATE_OBJECT, "trigger \"{name}\" for relation \"{table}\" {problem}")
}

fn check_relation(statement: &ast::CreateTrigger, relation: &Relation) -> Result<()> {
    let (name, is_instead) = (&relation.name, statement.timing == TriggerTiming::InsteadOf);
    let problem = match relation.kind {
        RelationKind::Table(_) if is_instead => "Tables cannot have INSTEAD OF triggers.",
        RelationKind::View(_) if statement.for_each_row && !is_instead => {
            "Views cannot have row-level BEFORE or AFTER triggers."
        }
        RelationKind::View(_) if statement.events.contains(&TriggerEvent::Truncate) => {
            "Views cannot have TRUNCATE triggers."
        }
        RelationKind::View(_) if statement.old_table.is_some() || statement.new_table.is_some() => {
            "Triggers on views cannot have transition tables."
        }
        RelationKind::Table(_) | RelationKind::View(_) => return Ok(()),
        RelationKind::System(_) => bail!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{name}\" is a system catalog"),
        _ => {
            return Err(error!(WRONG_OBJECT_TYPE, "relation \"{name}\" cannot have triggers")
                .detail(relation.wrong_kind_detail()));
        }
    };
    Err(error!(WRONG_OBJECT_TYPE, "\"{name}\" is a {}", relation.noun()).detail(problem))
}

fn check_form(statement: &ast::CreateTrigger) -> Result<()> {
    use TriggerEvent::*;
    let ast::CreateTrigger { events, old_table, new_table, columns, for_each_row, .. } = statement;
    let (is_instead, has_tables) =
        (statement.timing == TriggerTiming::InsteadOf, old_table.is_some() || new_table.is_some());
    let unsupported = match &events[..] {
        [.., Truncate] if *for_each_row => "TRUNCATE FOR EACH ROW triggers are not supported",
        _ if is_instead && !for_each_row => "INSTEAD OF triggers must be FOR EACH ROW",
        _ if is_instead && statement.condition.is_some() => "INSTEAD OF triggers cannot have WHEN conditions",
        _ if is_instead && !columns.is_empty() => "INSTEAD OF triggers cannot have column lists",
        _ if !has_tables => return Ok(()),
        _ if statement.timing != TriggerTiming::After => {
            bail!(INVALID_OBJECT_DEFINITION, "transition table name can only be specified for an AFTER trigger")
        }
        [.., Truncate] => "TRUNCATE triggers with transition tables are not supported",
        [_, _, ..] => "transition tables cannot be specified for triggers with more than one event",
        _ if !columns.is_empty() => "transition tables cannot be specified for triggers with column lists",
        [Delete] if new_table.is_some() => {
            bail!(INVALID_OBJECT_DEFINITION, "NEW TABLE can only be specified for an INSERT or UPDATE trigger")
        }
        [Insert] if old_table.is_some() => {
            bail!(INVALID_OBJECT_DEFINITION, "OLD TABLE can only be specified for a DELETE or UPDATE trigger")
        }
        _ if old_table == new_table => {
            bail!(INVALID_OBJECT_DEFINITION, "OLD TABLE name and NEW TABLE name cannot be the same")
        }
        _ => return Ok(()),
    };
    bail!(FEATURE_NOT_SUPPORTED, "{unsupported}")
}

fn function(backend: &Backend, catalog: &Catalog, name: &ast::QualifiedName) -> Result<Oid> {
    let found =
        tuplock_backend::reg_names::overloads(backend, name)?.into_iter().find(|it| it.inputs().next().is_none());
    let function = found.ok_or_else(|| error!(UNDEFINED_FUNCTION, "function {name}() does not exist"))?;
    catalog.require_execute(backend.current_user(), &function)?;
    if function.result != Type::TRIGGER {
        bail!(INVALID_OBJECT_DEFINITION, "function {name} must return type trigger");
    }
    Ok(function.oid)
}

fn columns(relation: &Relation, names: &[String]) -> Result<Vec<usize>> {
    let column = |(position, name): (usize, &String)| match names[..position].contains(name) {
        true => bail!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once"),
        false => relation.require_column(name),
    };
    names.iter().enumerate().map(column).collect()
}

fn named(backend: &Backend, table: &Relation, name: &str) -> Result<Arc<Trigger>> {
    refuse_internal(backend, table, name, locks::COMMENT)?;
    backend
        .catalog()
        .triggers(table.oid)
        .find(|it| it.name == name)
        .cloned()
        .ok_or_else(|| TRIGGER.missing(name, table))
}

pub async fn rename(backend: &Backend, name: &TriggerName, to: &str) -> Result<()> {
    let check = |catalog: &Catalog, table: &Relation| catalog.require_owner(backend.current_user(), table);
    let table = backend.open_relation(&name.table, locks::ALTER, check).await?;
    let trigger = named(backend, &table, &name.name)?;
    if let Some(parent) = table.parents.first().filter(|_| trigger.parent.is_some()) {
        let hint =
            format!("Rename the trigger on the partitioned table \"{}\" instead.", backend.catalog().name_of(*parent));
        return Err(error!(
            FEATURE_NOT_SUPPORTED,
            "cannot rename trigger \"{}\" on table \"{}\"", trigger.name, table.name
        )
        .hint(hint));
    }
    for trigger in [&trigger].into_iter().chain(&partition::trigger::copies(backend, &trigger, locks::ALTER).await?) {
        let (table, to) = (backend.catalog().open(trigger.table)?.clone(), to.to_owned());
        if trigger.name != to && named(backend, &table, &to).is_ok() {
            bail!(DUPLICATE_OBJECT, "trigger \"{to}\" for relation \"{}\" already exists", table.name);
        }
        backend.editor().edit(trigger.oid, Part::Main, move |it: &mut Trigger| it.name.clone_from(&to)).await?;
    }
    Ok(())
}

/// Fails for the trigger of a foreign key. `mode` is the lock that the command would take on it.
fn refuse_internal(backend: &Backend, table: &Relation, name: &str, mode: LockMode) -> Result<()> {
    let Some(key) = key_of(backend, table, name) else { return Ok(()) };
    if mode != locks::DROP {
        return Err(Error::unsupported(format!("changing the internal trigger \"{name}\"")));
    }
    let [table, key] = [table.oid, key].map(|oid| crate::drop::describe(backend, crate::drop::Target::Object(oid)));
    Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop trigger {name} on {table} because {key} requires it")
        .hint(format!("You can drop {key} instead.")))
}

/// Sets when triggers fire on a table and on the partitions that the statement reaches. The caller has locked them.
pub async fn enable(
    backend: &Backend,
    (table, below): (&Relation, &[Arc<Relation>]),
    choice: &TriggerChoice,
    firing: Firing,
) -> Result<()> {
    let catalog = backend.catalog();
    let mut internal = catalog.key_triggers_on(table.oid);
    internal.retain(|it| *choice == TriggerChoice::All || *choice == TriggerChoice::Named(it.name.clone()));
    let is_internal = !internal.is_empty();
    enable_checks(backend, internal, below, firing).await?;
    let mut triggers = match choice {
        TriggerChoice::Named(_) if is_internal => Vec::new(),
        TriggerChoice::Named(name) => vec![named(backend, table, name)?],
        _ => catalog.triggers(table.oid).cloned().collect(),
    };
    for original in if below.is_empty() { Vec::new() } else { triggers.clone() } {
        triggers.extend(partition::trigger::copies(backend, &original, locks::TRIGGER).await?);
    }
    for trigger in triggers.iter().filter(|it| it.firing != firing) {
        backend.editor().edit(trigger.oid, Part::Main, move |it: &mut Trigger| it.firing = firing).await?;
    }
    Ok(())
}

/// Sets when the internal triggers of keys fire, and their copies on the partitions `below`.
async fn enable_checks(
    backend: &Backend,
    mut triggers: Vec<Trigger>,
    below: &[Arc<Relation>],
    firing: Firing,
) -> Result<()> {
    if let Some(first) = triggers.first().filter(|_| !backend.is_superuser()) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{}\" is a system trigger", first.name);
    }
    for partition in below {
        let mut copies = backend.catalog().key_triggers_on(partition.oid);
        copies.retain(|copy| triggers.iter().any(|it| Some(it.oid) == copy.parent));
        triggers.extend(copies);
    }
    for Trigger { oid, table, .. } in triggers.into_iter().filter(|it| it.firing != firing) {
        let edit = move |it: &mut Relation| {
            it.edit_table(|table| {
                table.key_firings.retain(|it| it.0 != oid);
                table.key_firings.push((oid, firing));
            })
        };
        backend.editor().edit(table, Part::Definition, edit).await?;
    }
    Ok(())
}

/// Returns the constraint of an internal trigger.
fn key_of(backend: &Backend, table: &Relation, name: &str) -> Option<Oid> {
    Some(backend.catalog().key_triggers_on(table.oid).into_iter().find(|it| it.name == name)?.constraint?.oid)
}
