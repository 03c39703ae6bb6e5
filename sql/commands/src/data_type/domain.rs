//! The defaults and constraints of domains.

use std::rc::Rc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::tree::{Expr, Form, Source, Var};
use tuplock_catalog::{
    Column, ColumnDefault, Constraint, ConstraintKind, DataType, Domain, Namespace, Object, Part, Timing, TypeKind,
    locks,
};
use tuplock_executor::RowExpressions;
use tuplock_executor::table::any_row;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, ColumnDefinition, ObjectKind, QualifiedName, TypeChange};
use tuplock_types::{Datum, Type};

use crate::table::column;
use crate::type_lookup::lock_type;
use crate::{create, drop};

pub async fn create(backend: &Rc<Backend>, schema: Oid, name: &str, written: &ColumnDefinition) -> Result<()> {
    let (over, typmod) = bind::type_name(backend.as_ref(), &written.type_name)?;
    let at = written.type_name.name.at;
    backend.catalog().require_types(backend.current_user(), [over])?;
    if over.is_pseudo() {
        return Err(
            error!(DATATYPE_MISMATCH, "\"{}\" is not a valid base type for a domain", written.type_name.name).at(at)
        );
    }
    let ty = Type::domain(super::new_oid(backend), over);
    let ty = ty.ok_or_else(|| {
        Error::unsupported(format!("a domain over {over}, which is made of another user-defined type")).at(at)
    })?;
    let collation = column::collation(backend, over, written.collation.as_ref()).map_err(|it| it.at(at))?;
    check_clauses(&written.constraints)?;
    let mut domain = Domain { over, typmod, collation, default: None };
    domain.default = backend.catalog().domains(over).next().and_then(|(_, it)| it.default.clone());
    for clause in &written.constraints {
        if let ast::ConstraintKind::Default(expr) = &clause.kind {
            domain.default = default(backend, name, &domain, expr)?;
        }
    }
    super::add(backend, schema, name, ty, TypeKind::Domain(domain)).await?;
    for clause in &written.constraints {
        add_constraint(backend, ty, clause).await?;
    }
    Ok(())
}

fn check_clauses(clauses: &[ast::Constraint]) -> Result<()> {
    use ast::ConstraintKind::*;
    for (position, clause) in clauses.iter().enumerate() {
        let follows = |test: fn(&ast::ConstraintKind) -> bool| clauses[..position].iter().any(|it| test(&it.kind));
        let error = match clause.kind {
            Default(_) if follows(|it| matches!(it, Default(_))) => {
                error!(SYNTAX_ERROR, "multiple default expressions")
            }
            NotNull { .. } if follows(|it| matches!(it, NotNull { .. })) => {
                error!(INVALID_OBJECT_DEFINITION, "redundant NOT NULL constraint definition")
            }
            NotNull { .. } if follows(|it| *it == Null) => {
                error!(SYNTAX_ERROR, "conflicting NULL/NOT NULL constraints")
            }
            Null if follows(|it| matches!(it, NotNull { .. })) => {
                error!(SYNTAX_ERROR, "conflicting NULL/NOT NULL constraints")
            }
            NotNull { .. } | Check(_) if clause.no_inherit => {
                let kind = if matches!(clause.kind, Check(_)) { "check" } else { "not-null" };
                error!(INVALID_OBJECT_DEFINITION, "{kind} constraints for domains cannot be marked NO INHERIT")
            }
            Unique(_) => error!(SYNTAX_ERROR, "unique constraints not possible for domains"),
            PrimaryKey(_) => error!(SYNTAX_ERROR, "primary key constraints not possible for domains"),
            Exclusion(_) => error!(SYNTAX_ERROR, "exclusion constraints not possible for domains"),
            ForeignKey(_) => error!(SYNTAX_ERROR, "foreign key constraints not possible for domains"),
            Identity(_) | Generated { .. } => {
                error!(FEATURE_NOT_SUPPORTED, "specifying GENERATED not supported for domains")
            }
            Default(_) | NotNull { .. } | Null | Check(_) => continue,
        };
        return Err(error.at(clause.at));
    }
    Ok(())
}

fn default(backend: &Backend, name: &str, domain: &Domain, expr: &ast::Expr) -> Result<Option<Expr>> {
    let default = column::default(backend, &Column::new(name, domain.over, domain.typmod), expr)?;
    Ok(if let Some(ColumnDefault::Expression(expr)) = default { Some(expr) } else { None })
}

fn open(backend: &Backend, ty: Type) -> Result<(DataType, Domain)> {
    let catalog = backend.catalog();
    let found = catalog.domains(ty).next().map(|(it, domain)| (it.clone(), domain.clone()));
    found.ok_or_else(|| error!(WRONG_OBJECT_TYPE, "{ty} is not a domain"))
}

pub async fn alter(backend: &Rc<Backend>, ty: Type, change: &TypeChange) -> Result<()> {
    let (catalog, oid, (it, domain)) = (backend.catalog(), ty.oid(), open(backend, ty)?);
    let named = |name: &str| {
        let missing = || error!(UNDEFINED_OBJECT, "constraint \"{name}\" of domain \"{}\" does not exist", it.name);
        catalog.constraint_named(oid, name).ok_or_else(missing)
    };
    let not_null = catalog.constraints(oid).find(|it| matches!(it.kind, ConstraintKind::NotNull { .. }));
    match change {
        TypeChange::SetDefault(expr) => {
            let default = expr.as_ref().map_or(Ok(None), |expr| default(backend, &it.name, &domain, expr));
            let kind = TypeKind::Domain(Domain { default: default.map_err(Error::without_position)?, ..domain });
            backend.lock(backend.object_tag(Namespace::Schemas, it.schema), LockMode::AccessShare).await?;
            backend.editor().edit(oid, Part::Main, move |it: &mut DataType| it.kind = kind.clone()).await
        }
        TypeChange::AddConstraint(ast::Constraint { kind: ast::ConstraintKind::NotNull { .. }, .. })
            if not_null.is_some() =>
        {
            Ok(())
        }
        TypeChange::AddConstraint(written) => match add_constraint(backend, ty, written).await? {
            Some(constraint) if constraint.validated => verify(backend, ty, &constraint).await,
            _ => Ok(()),
        },
        TypeChange::DropNotNull => match not_null {
            Some(constraint) => drop::objects(backend, &[constraint.oid], ast::DropBehavior::Restrict).await,
            None => Ok(()),
        },
        TypeChange::DropConstraint { name, if_exists, behavior } => match named(name) {
            Ok(constraint) => drop::objects(backend, &[constraint.oid], *behavior).await,
            Err(error) if *if_exists => {
                backend.notice(Error::notice(format!("{}, skipping", error.message)));
                Ok(())
            }
            Err(error) => Err(error),
        },
        TypeChange::RenameConstraint { from, to } => {
            let (constraint, to) = (named(from).map_err(|_| missing_constraint(ty, from))?, to.clone());
            if named(&to).is_ok() {
                bail!(DUPLICATE_OBJECT, "constraint \"{to}\" for domain {ty} already exists");
            }
            backend.editor().edit(constraint.oid, Part::Main, move |it: &mut Constraint| it.name.clone_from(&to)).await
        }
        TypeChange::ValidateConstraint(name) => {
            let constraint = named(name)?;
            if !matches!(constraint.kind, ConstraintKind::Check(_)) {
                bail!(WRONG_OBJECT_TYPE, "constraint \"{name}\" of domain \"{}\" is not a check constraint", it.name);
            }
            verify(backend, ty, constraint).await?;
            backend.editor().edit(constraint.oid, Part::Main, |it: &mut Constraint| it.validated = true).await
        }
        _ => bail!(INTERNAL_ERROR, "not a change to a domain"),
    }
}

fn missing_constraint(ty: Type, name: &str) -> Error {
    error!(UNDEFINED_OBJECT, "constraint \"{name}\" for domain {ty} does not exist")
}

pub async fn open_constraint(backend: &Backend, domain: &QualifiedName, name: &str) -> Result<Object> {
    lock_type(backend, ObjectKind::Domain, domain, LockMode::AccessShare).await?;
    let ty = crate::type_lookup::find(backend, domain)?;
    let found = backend.lock_named(Namespace::Constraints(ty.oid()), name, locks::COMMENT).await?;
    found.ok_or_else(|| missing_constraint(ty, name))
}

/// Returns `None` if the clause is not a constraint.
async fn add_constraint(backend: &Backend, ty: Type, written: &ast::Constraint) -> Result<Option<Constraint>> {
    let (catalog, (it, _)) = (backend.catalog(), open(backend, ty)?);
    let (kind, label) = match &written.kind {
        ast::ConstraintKind::NotNull { .. } => (ConstraintKind::NotNull { column: 0 }, "not_null"),
        ast::ConstraintKind::Check(test) => {
            let test = bind::standalone(backend, test, Some(&catalog.row_of(it.oid)?), Clause::Check);
            (ConstraintKind::Check(test.map_err(Error::without_position)?), "check")
        }
        _ => return Ok(None),
    };
    let is_taken = |name: &str| catalog.constraint_named(it.oid, name).is_some();
    let name = written.name.clone().unwrap_or_else(|| create::choose_name(&it.name, &[], label, is_taken));
    if is_taken(&name) {
        bail!(DUPLICATE_OBJECT, "constraint \"{name}\" for domain \"{}\" already exists", it.name);
    }
    let constraint = Constraint {
        oid: backend.engine.new_oid(),
        name,
        table: it.oid,
        kind,
        timing: Timing::NotDeferrable,
        validated: !written.not_valid,
        enforced: true,
        no_inherit: false,
        only_inherited: Default::default(),
        parent: None,
        comment: None,
    };
    backend.editor().create(constraint.clone()).await?;
    Ok(Some(constraint))
}

/// Tests a constraint on every stored value of the domain, and of the domains over it.
async fn verify(backend: &Rc<Backend>, ty: Type, constraint: &Constraint) -> Result<()> {
    let (catalog, mut tables) = (backend.catalog(), Vec::new());
    let is_meant = |column: &Column| catalog.domains(column.ty).any(|(it, _)| it.ty == ty);
    for (table, column) in catalog.columns_holding(ty.oid()).into_iter().filter(|it| it.0.has_heap()) {
        if !is_meant(&table.columns[column]) {
            let column = format!("{}.{}", table.name, table.columns[column].name);
            bail!(FEATURE_NOT_SUPPORTED, "cannot alter type \"{ty}\" because column \"{column}\" uses it");
        }
        if !tables.contains(&table.oid) {
            backend.lock_relation(table.oid, locks::ALTER_DOMAIN).await?;
            tables.push(table.oid);
        }
    }
    let test = match &constraint.kind {
        ConstraintKind::Check(test) => test.clone(),
        _ => {
            let value = Expr::var(Var { source: Source::ROW, column: 0 }, ty.base(), Default::default());
            Expr::test(Form::IsNull, value).negated()
        }
    };
    let catalog = backend.catalog();
    let test = tuplock_analyze::sort_keys::on_rows(&catalog, &*catalog.row_of(ty.oid())?, vec![test])?;
    let test = RowExpressions::new(backend, test)?;
    for relation in tables.into_iter().rev().filter_map(|oid| catalog.relation(oid)) {
        let columns: Vec<_> = relation.live_columns().filter(|(_, it)| is_meant(it)).collect();
        let check = async |row: &[Datum]| {
            for (position, column) in &columns {
                if test.eval(backend, 0, &row[*position..=*position]).await? == Datum::Bool(false) {
                    let error =
                        violation(constraint, &format!("column \"{}\" of table \"{}\"", column.name, relation.name));
                    return Err(error.table(catalog.name_of(relation.schema), &relation.name).column(&column.name));
                }
            }
            Ok(false)
        };
        any_row(backend, relation, check).await?;
    }
    Ok(())
}

fn violation(constraint: &Constraint, column: &str) -> Error {
    match constraint.kind {
        ConstraintKind::Check(_) => error!(CHECK_VIOLATION, "{column} contains values that violate the new constraint"),
        _ => error!(NOT_NULL_VIOLATION, "{column} contains null values"),
    }
}
