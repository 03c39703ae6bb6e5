//! `CREATE`, `ALTER` and `DROP POLICY`.

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::tree::{Node, StoredQuery};
use tuplock_catalog::{Catalog, Namespace, Object, Part, Relation, RowPolicy, locks};
use tuplock_syntax::ast::{self, PolicyChange, PolicyClauses, PolicyCommand, PolicyStatement, RoleSpec, TriggerName};

use crate::role_lookup;
use crate::table_part::TablePart;

pub const POLICY: TablePart = TablePart { noun: "policy", namespace: Namespace::Policies, check: |_, _, _, _| Ok(()) };

type Condition = Option<Arc<StoredQuery>>;

pub async fn run(backend: &Backend, PolicyStatement { policy, change }: &PolicyStatement) -> Result<()> {
    match change {
        PolicyChange::Create { is_permissive, command, clauses } => {
            require_clauses(*command, clauses, "WITH CHECK cannot be applied to SELECT or DELETE")?;
            let roles = roles(backend, &clauses.roles)?.unwrap_or(vec![PUBLIC]);
            let table = open_table(backend, policy).await?;
            let (using, check) = conditions(backend, &table, clauses).await?;
            require_free_name(backend, &table, &policy.name)?;
            let created = RowPolicy {
                oid: backend.engine.new_oid(),
                name: policy.name.clone(),
                table: table.oid,
                command: *command,
                is_permissive: *is_permissive,
                roles: roles.clone(),
                using,
                check,
                comment: None,
            };
            backend.editor().create(created).await?;
            role_lookup::depend_on(backend, roles).await
        }
        PolicyChange::Alter(clauses) => alter(backend, policy, clauses).await,
        PolicyChange::Rename(to) => {
            let (table, to) = (open_table(backend, policy).await?, to.clone());
            require_free_name(backend, &table, &to)?;
            let oid = find(backend, &table, &policy.name)?.oid;
            backend.editor().edit(oid, Part::Main, move |it: &mut RowPolicy| it.name.clone_from(&to)).await
        }
        PolicyChange::Drop { if_exists } => POLICY.drop(backend, policy, *if_exists).await,
    }
}

async fn alter(backend: &Backend, name: &TriggerName, clauses: &PolicyClauses) -> Result<()> {
    let roles = roles(backend, &clauses.roles)?;
    let table = open_table(backend, name).await?;
    let (using, check) = conditions(backend, &table, clauses).await?;
    let old = find(backend, &table, &name.name)?;
    require_clauses(old.command, clauses, "only USING expression allowed for SELECT, DELETE")?;
    let roles = roles.unwrap_or_else(|| old.roles.clone());
    let new = (roles.clone(), using.or(old.using.clone()), check.or(old.check.clone()));
    // PostgreSQL records the dependencies of a condition that stays again, which locks its tables.
    for read in new.1.iter().chain(&new.2).flat_map(|it| Node::Expr(RowPolicy::expression(it)).tables()) {
        backend.lock_relation(read.oid, locks::SELECT).await?;
    }
    let edit = move |it: &mut RowPolicy| (it.roles, it.using, it.check) = new.clone();
    backend.editor().edit(old.oid, Part::Main, edit).await?;
    role_lookup::depend_on(backend, roles).await
}

/// Takes a role out of a policy for `DROP OWNED`. Returns false if it is the only one, and so the policy must go.
pub async fn remove_role(backend: &Backend, policy: Oid, role: Oid) -> Result<bool> {
    let catalog = backend.catalog();
    if catalog.get(policy).and_then(Object::as_policy).is_some_and(|it| it.roles.iter().all(|it| *it == role)) {
        return Ok(false);
    }
    let edit = move |it: &mut RowPolicy| it.roles.retain(|it| *it != role);
    backend.editor().edit(policy, Part::Main, edit).await.map(|()| true)
}

fn require_clauses(command: PolicyCommand, clauses: &PolicyClauses, needless_check: &str) -> Result<()> {
    match command {
        PolicyCommand::Select | PolicyCommand::Delete if clauses.check.is_some() => {
            bail!(SYNTAX_ERROR, "{needless_check}")
        }
        PolicyCommand::Insert if clauses.using.is_some() => {
            bail!(SYNTAX_ERROR, "only WITH CHECK expression allowed for INSERT")
        }
        _ => Ok(()),
    }
}

/// Returns `None` if the statement names no role.
fn roles(backend: &Backend, written: &[RoleSpec]) -> Result<Option<Vec<Oid>>> {
    let named = written.iter().take_while(|it| **it != RoleSpec::Public);
    let roles = named.map(|it| role_lookup::resolve(backend, it)).collect::<Result<Vec<_>>>()?;
    if roles.len() == written.len() {
        return Ok((!roles.is_empty()).then_some(roles));
    }
    if written.len() > 1 {
        let warning = error!(INVALID_PARAMETER_VALUE, "ignoring specified roles other than PUBLIC");
        backend.notice(warning.hint("All roles are members of the PUBLIC role.").severity(Severity::Warning));
    }
    Ok(Some(vec![PUBLIC]))
}

async fn open_table(backend: &Backend, policy: &TriggerName) -> Result<Arc<Relation>> {
    let check = |catalog: &Catalog, table: &Relation| {
        catalog.require_owner(backend.current_user(), table)?;
        if !table.is_table() {
            bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", table.name);
        }
        Ok(())
    };
    backend.open_relation(&policy.table, locks::POLICY, check).await
}

async fn conditions(
    backend: &Backend,
    table: &Arc<Relation>,
    clauses: &PolicyClauses,
) -> Result<(Condition, Condition)> {
    let bind = async |written: &Option<ast::Expr>| match written {
        Some(it) => {
            backend.analyze(|analysis| bind::policy_condition(analysis, it, table)).await.map(|it| Some(Arc::new(it)))
        }
        None => Ok(None),
    };
    Ok((bind(&clauses.using).await?, bind(&clauses.check).await?))
}

fn find(backend: &Backend, table: &Relation, name: &str) -> Result<Arc<RowPolicy>> {
    let found = backend.catalog().find(Namespace::Policies(table.oid), name).and_then(Object::as_policy).cloned();
    found.ok_or_else(|| POLICY.missing(name, table))
}

fn require_free_name(backend: &Backend, table: &Relation, name: &str) -> Result<()> {
    if find(backend, table, name).is_ok() {
        bail!(DUPLICATE_OBJECT, "policy \"{name}\" for table \"{}\" already exists", table.name);
    }
    Ok(())
}
