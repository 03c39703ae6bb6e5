//! `CREATE`, `ALTER` and `DROP RULE`, and turning rules on and off.

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::tree::{Expr, StoredQuery, Target};
use tuplock_catalog::{Catalog, Namespace, Part, Relation, RelationKind, Rule, RuleAction, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, Firing, RuleName};

use crate::drop::{Target as Doomed, describe};

pub async fn create(backend: &Backend, statement: &ast::CreateRule) -> Result<()> {
    let table = backend.open_relation(&statement.table, locks::RULE, |_, _| Ok(())).await?;
    match table.kind {
        RelationKind::MaterializedView { .. } => {
            bail!(FEATURE_NOT_SUPPORTED, "rules on materialized views are not supported")
        }
        RelationKind::Index(_) | RelationKind::Composite => {
            return Err(
                error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", table.name).detail(table.wrong_kind_detail())
            );
        }
        _ => {}
    }
    let bound = backend.analyze(|analysis| Ok((bind::rule(analysis, statement, &table)?, analysis.sources)));
    let ((condition, actions), sources) = bound.await?;
    require_owned(backend, &backend.catalog(), &table)?;
    let Some(event) = statement.event else {
        return replace_view(backend, statement, &table, (condition, actions), sources).await;
    };
    let rule = Rule {
        oid: Oid::INVALID,
        name: statement.name.clone(),
        table: table.oid,
        event,
        condition,
        is_instead: statement.is_instead,
        actions,
        sources,
        firing: Firing::Origin,
        comment: None,
    };
    check_returning(&rule, &table)?;
    if rule.name == Rule::OF_VIEW {
        bail!(INVALID_OBJECT_DEFINITION, "non-view rule for \"{}\" must not be named \"_RETURN\"", table.name);
    }
    match named(backend, &table, &rule.name) {
        Err(_) => backend.editor().create(Rule { oid: backend.engine.new_oid(), ..rule }).await,
        Ok(old) if statement.or_replace => {
            let edit = move |it: &mut Rule| {
                *it = Rule { oid: it.oid, firing: it.firing, comment: it.comment.take(), ..rule.clone() }
            };
            backend.editor().edit(old.oid, Part::Main, edit).await
        }
        Ok(_) => Err(duplicate(&rule.name, &table)),
    }
}

fn require_owned(backend: &Backend, catalog: &Catalog, table: &Relation) -> Result<()> {
    let name = &table.name;
    match table.kind {
        RelationKind::Table(_) | RelationKind::View(_) => catalog.require_owner(backend.current_user(), table),
        RelationKind::System(_) => bail!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{name}\" is a system catalog"),
        _ => Err(error!(WRONG_OBJECT_TYPE, "relation \"{name}\" cannot have rules").detail(table.wrong_kind_detail())),
    }
}

fn check_returning(rule: &Rule, table: &Relation) -> Result<()> {
    let returning =
        rule.actions.iter().filter_map(RuleAction::query).filter(|it| it.modify().is_some() && it.width > 0);
    for (earlier, action) in returning.enumerate() {
        let problem = match rule {
            _ if earlier > 0 => "cannot have multiple RETURNING lists in a rule",
            Rule { condition: Some(_), .. } => "RETURNING lists are not supported in conditional rules",
            Rule { is_instead: false, .. } => "RETURNING lists are not supported in non-INSTEAD rules",
            _ => {
                check_columns(action.columns(), table, &RETURNING)?;
                continue;
            }
        };
        bail!(FEATURE_NOT_SUPPORTED, "{problem}");
    }
    Ok(())
}

/// `pg_dump` gives a view its query in this way, if that needs something which comes later in the dump.
async fn replace_view(
    backend: &Backend,
    statement: &ast::CreateRule,
    view: &Relation,
    (condition, actions): (Option<Expr>, Vec<RuleAction>),
    sources: u32,
) -> Result<()> {
    let name = &view.name;
    if view.is_table() {
        return Err(error!(WRONG_OBJECT_TYPE, "relation \"{name}\" cannot have ON SELECT rules")
            .detail(view.wrong_kind_detail()));
    }
    let query = match &actions[..] {
        [RuleAction::Query(query)] if statement.is_instead && query.modify().is_none() => {
            Arc::new(StoredQuery { query: query.clone(), sources })
        }
        [_, _, ..] => bail!(FEATURE_NOT_SUPPORTED, "multiple actions for rules on SELECT are not implemented"),
        _ => bail!(FEATURE_NOT_SUPPORTED, "rules on SELECT must have action INSTEAD SELECT"),
    };
    if crate::view::changes_rows(&query) {
        bail!(FEATURE_NOT_SUPPORTED, "rules on SELECT must not contain data-modifying statements in WITH");
    }
    if condition.is_some() {
        bail!(FEATURE_NOT_SUPPORTED, "event qualifications are not implemented for rules on SELECT");
    }
    check_columns(query.query.columns(), view, &SELECT)?;
    if !statement.or_replace {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "\"{name}\" is already a view");
    }
    if statement.name != Rule::OF_VIEW {
        bail!(INVALID_OBJECT_DEFINITION, "view rule for \"{name}\" must be named \"_RETURN\"");
    }
    backend
        .editor()
        .edit(view.oid, Part::Main, move |it: &mut Relation| it.kind = RelationKind::View(query.clone()))
        .await
}

/// A list that must match the columns of a relation, and what messages call it and its entries.
struct List {
    name: &'static str,
    entry: &'static str,
    entry_in_detail: &'static str,
    has_same_names: bool,
}

const SELECT: List = List {
    name: "SELECT rule's target list",
    entry: "SELECT rule's target entry",
    entry_in_detail: "SELECT target entry",
    has_same_names: true,
};

const RETURNING: List = List {
    name: "RETURNING list",
    entry: "RETURNING list's entry",
    entry_in_detail: "RETURNING list entry",
    has_same_names: false,
};

fn check_columns(targets: &[Target], table: &Relation, list: &List) -> Result<()> {
    let List { name: list_name, entry, entry_in_detail, has_same_names } = list;
    for (number, (Target { name, expr, .. }, column)) in (1..).zip(targets.iter().zip(&table.columns)) {
        if column.dropped {
            bail!(FEATURE_NOT_SUPPORTED, "cannot create a RETURNING list for a relation containing dropped columns");
        }
        let types = |own: String, theirs: String| format!("has type {own}, but column has type {theirs}");
        let (difference, detail) = if *has_same_names && *name != column.name {
            ("column name", format!("is named \"{name}\""))
        } else if expr.ty != column.ty {
            ("type", types(expr.ty.to_string(), column.ty.to_string()))
        } else if expr.typmod != column.typmod && !expr.typmod.is_none() && !column.typmod.is_none() {
            ("size", types(expr.ty.format(expr.typmod), column.ty.format(column.typmod)))
        } else {
            continue;
        };
        return Err(error!(
            INVALID_OBJECT_DEFINITION,
            "{entry} {number} has different {difference} from column \"{}\"", column.name
        )
        .detail(format!("{entry_in_detail} {detail}.")));
    }
    if targets.len() != table.columns.len() {
        let amount = if targets.len() < table.columns.len() { "few" } else { "many" };
        bail!(INVALID_OBJECT_DEFINITION, "{list_name} has too {amount} entries");
    }
    Ok(())
}

fn duplicate(name: &str, table: &Relation) -> Error {
    error!(DUPLICATE_OBJECT, "rule \"{name}\" for relation \"{}\" already exists", table.name)
}

fn named(backend: &Backend, table: &Relation, name: &str) -> Result<Arc<Rule>> {
    let found = backend.catalog().rules(table.oid).find(|it| it.name == name).cloned();
    found.ok_or_else(|| error!(UNDEFINED_OBJECT, "rule \"{name}\" for relation \"{}\" does not exist", table.name))
}

fn is_view_query(table: &Relation, name: &str) -> bool {
    name == Rule::OF_VIEW && matches!(table.kind, RelationKind::View(_) | RelationKind::MaterializedView { .. })
}

pub async fn rename(backend: &Backend, name: &RuleName, to: &str) -> Result<()> {
    let table =
        backend.open_relation(&name.table, locks::RULE, |catalog, it| require_owned(backend, catalog, it)).await?;
    if is_view_query(&table, &name.name) {
        bail!(INVALID_OBJECT_DEFINITION, "renaming an ON SELECT rule is not allowed");
    }
    let (rule, to) = (named(backend, &table, &name.name)?, to.to_owned());
    if is_view_query(&table, &to) || named(backend, &table, &to).is_ok() {
        return Err(duplicate(&to, &table));
    }
    backend.editor().edit(rule.oid, Part::Main, move |it: &mut Rule| it.name.clone_from(&to)).await
}

/// Locks the rule itself in `mode`, and its table only against being dropped.
pub async fn open_owned(backend: &Backend, name: &RuleName, mode: LockMode) -> Result<Arc<Rule>> {
    let table = backend.open_relation(&name.table, locks::SELECT, |_, _| Ok(())).await?;
    if is_view_query(&table, &name.name) {
        let view = describe(backend, Doomed::Object(table.oid));
        return Err(match mode {
            locks::DROP => {
                error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop rule _RETURN on {view} because {view} requires it")
                    .hint(format!("You can drop {view} instead."))
            }
            _ => Error::unsupported("a comment on the rule of a view"),
        });
    }
    if backend.lock_named(Namespace::Rules(table.oid), &name.name, mode).await?.is_none() {
        backend.unlock_relation(table.oid, locks::SELECT);
    }
    let rule = named(backend, &table, &name.name)?;
    crate::comment::require_owner(backend, &table).map(|()| rule)
}

pub async fn drop(backend: &Backend, name: &RuleName, if_exists: bool) -> Result<()> {
    const MISSING: [SqlState; 3] =
        [SqlState::UNDEFINED_OBJECT, SqlState::UNDEFINED_TABLE, SqlState::INVALID_SCHEMA_NAME];
    match open_owned(backend, name, locks::DROP).await {
        Err(error) if if_exists && MISSING.contains(&error.code) => {
            backend.notice(Error::notice(format!("{}, skipping", error.message)));
            Ok(())
        }
        found => crate::drop::objects(backend, &[found?.oid], ast::DropBehavior::Restrict).await,
    }
}

/// The caller has locked the table.
pub async fn enable(backend: &Backend, table: &Relation, name: &str, firing: Firing) -> Result<()> {
    backend.editor().edit(named(backend, table, name)?.oid, Part::Main, move |it: &mut Rule| it.firing = firing).await
}
