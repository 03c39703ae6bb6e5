//! Binds `FROM`, and locks its tables from left to right.

use std::sync::Arc;

use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Persistence, Privileges, Relation, locks, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, ExprKind as Syntax, FromItem, JoinCondition};
use tuplock_types::{Field, Type, Typmod};

use super::call::require_plain;
use super::composite::{fields_of, spread_fields};
use super::scope::{Item, Visibility};
use super::{Binder, Clause, column_name, type_name};
use crate::{Stop, fail};

/// More tables than this in one `FROM` would nest their joins too deeply.
const MAX_ITEMS: usize = 1000;

/// Which tables will have rows locked. That must be known early, because it decides their table lock.
#[derive(Clone, Copy)]
pub enum Locking<'a> {
    Own(&'a [ast::LockingClause]),
    /// A clause of the outer query covers this whole subquery.
    All,
}

impl Locking<'_> {
    fn covers(self, name: Option<&str>) -> bool {
        let Locking::Own(clauses) = self else { return true };
        clauses.iter().any(|clause| clause.of.is_empty() || clause.of.iter().any(|it| Some(it.name.as_str()) == name))
    }

    /// Returns whether a table has `NOWAIT` or `SKIP LOCKED`.
    fn is_impatient(self, name: &str) -> bool {
        let Locking::Own(clauses) = self else { return false };
        clauses
            .chunks(1)
            .any(|clause| clause[0].wait != ast::LockWait::Block && Locking::Own(clause).covers(Some(name)))
    }
}

impl Binder<'_, '_> {
    pub(super) fn items(&mut self, items: &[FromItem], locking: Locking<'_>) -> Result<From, Stop> {
        if items.len() > MAX_ITEMS {
            fail!(STATEMENT_TOO_COMPLEX, "FROM can have at most {MAX_ITEMS} entries");
        }
        items.iter().try_fold(From::Nothing, |from, item| {
            Ok(From::join(JoinKind::Inner, from, self.item(item, locking)?, None))
        })
    }

    pub(super) fn item(&mut self, item: &FromItem, locking: Locking<'_>) -> Result<From, Stop> {
        match item {
            FromItem::Table { relation, alias, sample } => {
                let from = match self.cte_reference(&relation.name, alias.as_ref())? {
                    Some(from) => from,
                    None => self.table(relation, alias.as_ref(), locking)?,
                };
                match sample {
                    Some(sample) => self.sampled(from, sample, relation.name.at),
                    None => Ok(from),
                }
            }
            FromItem::Subquery { lateral, query, alias } => self
                .within(Clause::FromSubquery, |binder| binder.derived_table(query, *lateral, alias.as_ref(), locking)),
            FromItem::Function(function) => self.within(Clause::FromFunction, |binder| binder.function(function)),
            FromItem::Join(join) => self.join(join, locking),
        }
    }

    pub(super) fn open(&mut self, name: &ast::QualifiedName, mode: LockMode) -> Result<Arc<Relation>, Stop> {
        let found =
            self.analysis.context.find_relation(&self.analysis.catalog, name).map_err(|error| error.at(name.at))?;
        let relation = found.ok_or_else(|| missing_table(name).at(name.at))?;
        self.analysis.lock(relation.oid, mode, Some(name.at))?;
        let context = self.analysis.context;
        if relation.persistence == Persistence::Temporary
            && self.analysis.catalog.name_of(relation.schema) != context.temp_schema_name()
        {
            fail!(FEATURE_NOT_SUPPORTED, "cannot access temporary tables of other sessions");
        }
        if relation.as_index().is_some() || relation.is_composite_type() {
            let error = error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", relation.name);
            return Err(error.detail(relation.wrong_kind_detail()).at(name.at).into());
        }
        Ok(relation)
    }

    fn table(
        &mut self,
        written: &ast::Relation,
        alias: Option<&ast::Alias>,
        locking: Locking<'_>,
    ) -> Result<From, Stop> {
        let name = &written.name;
        let known_as = alias.map_or(&name.name, |alias| &alias.name);
        let mode = if locking.covers(Some(known_as)) { locks::SELECT_FOR } else { locks::SELECT };
        if let Some(upgrades) = self.analysis.upgrades.filter(|_| locking.is_impatient(known_as))
            && let Ok(Some(relation)) = self.analysis.context.find_relation(&self.analysis.catalog, name)
        {
            self.analysis.warnings.extend(upgrades.ignored_policy(&relation));
        }
        let (relation, source) = (self.open(name, mode)?, self.analysis.new_source());
        let mut item = Item::table(known_as, source, &relation);
        if alias.is_some_and(|alias| !alias.columns.is_empty()) {
            item.columns = Some(renamed(item.all_columns(), alias)?);
        }
        self.add_item(item)?;
        let names = alias.into_iter().flat_map(|alias| alias.columns.iter().cloned());
        let column_aliases = relation.live_columns().map(|(position, _)| position).zip(names).collect();
        let alias = alias.map(|alias| alias.name.clone());
        Ok(From::Table(Table {
            source,
            oid: relation.oid,
            alias,
            column_aliases,
            mode,
            row_lock: None,
            privileges: Privileges::SELECT,
            read_by: None,
            only: written.only,
            sample: None,
        }))
    }

    pub(super) fn add_item(&mut self, item: Item) -> Result<()> {
        let oid = |item: &Item| {
            item.table.as_ref().filter(|(_, it)| Some(&it.name) == item.name.as_ref()).map(|(_, it)| it.oid)
        };
        let clashes = |other: &Item| {
            // Tables of one name from different schemas can be told apart.
            other.name == item.name
                && other.visibility != Visibility::Hidden
                && (oid(other).is_none() || oid(&item).is_none() || oid(other) == oid(&item))
        };
        if let Some(name) =
            item.name.as_ref().filter(|_| self.level.items[self.level.first_rival..].iter().any(clashes))
        {
            bail!(DUPLICATE_ALIAS, "table name \"{name}\" specified more than once");
        }
        self.level.items.push(item);
        Ok(())
    }

    /// Puts computed columns in scope under an alias.
    pub(super) fn add_columns(
        &mut self,
        name: Option<&str>,
        columns: Vec<Target>,
        alias: Option<&ast::Alias>,
    ) -> Result<Alias> {
        let (name, columns) = (alias.map(|alias| alias.name.as_str()).or(name), renamed(columns, alias)?);
        let names = columns.iter().map(|column| column.name.clone()).collect();
        self.add_item(Item::of_columns(name.map(String::from), columns))?;
        Ok(Alias { name: name.unwrap_or("unnamed_subquery").into(), columns: names })
    }

    /// Puts the columns of a subquery or a CTE in scope under an alias.
    pub(super) fn add_query(
        &mut self,
        source: Source,
        name: Option<&str>,
        columns: Vec<Target>,
        alias: Option<&ast::Alias>,
    ) -> Result<Alias> {
        let alias = self.add_columns(name, columns, alias)?;
        if let Some(item) = self.level.items.last_mut() {
            item.source = Some(source);
        }
        Ok(alias)
    }

    /// Binds something with the first `count` items out of its reach.
    pub(super) fn hiding<T>(&mut self, count: usize, bind: impl FnOnce(&mut Self) -> T) -> T {
        let hide = |item: &mut Item| std::mem::replace(&mut item.visibility, Visibility::Hidden);
        let before: Vec<Visibility> = self.level.items[..count].iter_mut().map(hide).collect();
        let bound = bind(self);
        self.level.items.iter_mut().zip(before).for_each(|(item, visibility)| item.visibility = visibility);
        bound
    }

    fn derived_table(
        &mut self,
        query: &ast::Query,
        lateral: bool,
        alias: Option<&ast::Alias>,
        locking: Locking<'_>,
    ) -> Result<From, Stop> {
        let locking =
            if locking.covers(alias.map(|it| it.name.as_str())) { Locking::All } else { Locking::Own(&query.locking) };
        let hidden = if lateral { 0 } else { self.level.items.len() };
        let target = self.level.items.iter().find(|it| it.visibility == Visibility::Forbidden);
        let of_target = target.and_then(|it| it.name.as_deref()).map(super::name::out_of_reach);
        let suggest_lateral = |error: Error| {
            // Only a reference to a hidden item has both this code and a detail.
            let needs_lateral = hidden > 0 && error.code == SqlState::UNDEFINED_TABLE && error.detail.is_some();
            if needs_lateral && error.detail != of_target {
                error.hint("To reference that table, you must mark this subquery with LATERAL.")
            } else {
                error
            }
        };
        let query = self.hiding(hidden, |binder| binder.query_under(query, locking));
        let query = query.map_err(|stop| stop.map_error(suggest_lateral))?;
        self.note_records(&query, query.output);
        let alias = self.add_query(query.output, None, outputs(&query, query.output), alias)?;
        Ok(From::Query { query: Box::new(query), alias })
    }

    fn function(&mut self, function: &ast::FromFunction) -> Result<From, Stop> {
        let define = |(name, ty): &(ast::Ident, ast::TypeName)| {
            type_name(self.analysis.context, ty).map(|(ty, typmod)| Field { typmod, ..Field::new(&name.name, ty) })
        };
        let defined = function.column_definitions.iter().map(define).collect::<Result<Vec<_>>>()?;
        // An error about the column definition list points at the list.
        let at = function.column_definitions.first().map_or(function.call.at, |(name, _)| name.at);
        let (alias, name) = (function.alias.as_ref(), column_name(&function.call).unwrap_or("?column?"));
        let column = alias.map_or(name, |alias| &alias.name);
        let (calls, mut columns) =
            self.set_calls(&function.call, column, (&defined, at)).map_err(|error| error.at(function.call.at))?;
        if calls.is_empty() {
            let (mut from, mut targets) = (From::Nothing, vec![Target::new(column, self.expr(&function.call)?)]);
            let ty = targets[0].expr.ty;
            if spread_fields(&self.analysis.catalog, ty, 1, &defined).map_err(|it| it.at(at))?.is_some() {
                if ty == Type::RECORD {
                    return Err(Error::unsupported("a column definition list for this function").at(at).into());
                }
                let query = Query { is_call: true, ..Query::new(self.analysis.new_source(), From::Nothing, targets) };
                targets = fields_of(&self.analysis.catalog, query.column(0))?;
                from = From::Query {
                    query: Box::new(query),
                    alias: Alias { name: name.into(), columns: vec![column.into()] },
                };
            }
            targets
                .extend(function.ordinality.then(|| Target::new("ordinality", Expr::constant(1.into(), Type::INT8))));
            let query = Query { is_call: true, ..Query::new(self.analysis.new_source(), from, targets) };
            let alias = self.add_function(name, outputs(&query, query.output), alias, !ty.is_row())?;
            return Ok(From::Query { query: Box::new(query), alias });
        }
        let ordinality = function.ordinality.then(|| self.analysis.new_source());
        columns.extend(
            ordinality.map(|source| {
                Target::new("ordinality", Expr::var(Var { source, column: 0 }, Type::INT8, Typmod::NONE))
            }),
        );
        let alias = self.add_function(name, columns, alias, calls[0].spread.is_none())?;
        if let ([SetCall { spread: Some(spread), .. }], Some(item)) = (&calls[..], self.level.items.last_mut())
            && spread.fields.iter().map(|it| &*it.name).eq(alias.columns.iter().map(String::as_str))
        {
            item.row_type = Some(spread.ty.base()).filter(|it| it.is_composite());
        }
        Ok(From::Functions { calls, ordinality, alias })
    }

    /// Puts a function's columns in scope. `is_scalar` says that they are not the fields of a row.
    fn add_function(
        &mut self,
        name: &str,
        columns: Vec<Target>,
        alias: Option<&ast::Alias>,
        is_scalar: bool,
    ) -> Result<Alias> {
        let alias = self.add_columns(Some(name), columns, alias)?;
        if let Some(item) = self.level.items.last_mut() {
            item.is_scalar = is_scalar && alias.columns.len() == 1;
        }
        Ok(alias)
    }

    /// Returns no calls if the expression yields one value. `unnest(a, b)` stands for a call on each array.
    fn set_calls(
        &mut self,
        expr: &ast::Expr,
        column: &str,
        (defined, at): (&[Field], u32),
    ) -> Result<(Vec<SetCall>, Vec<Target>), Stop> {
        let (mut calls, mut columns) = (Vec::new(), Vec::new());
        let Syntax::Call(call) = &expr.kind else { return Ok((calls, columns)) };
        let args = self.arguments(call)?;
        let is_split = call.name.name == "unnest" && args.len() > 1;
        for args in if is_split { args.into_iter().map(|arg| vec![arg]).collect() } else { vec![args] } {
            let resolved = self.resolve_call(call, args)?;
            if resolved.yields_rows() {
                require_plain(call)?;
                let (call, own) = self
                    .set_call_in_from(resolved, if is_split { "unnest" } else { column }, defined)
                    .map_err(|it| it.at(at))?;
                calls.push(call);
                columns.extend(own);
            }
        }
        Ok((calls, columns))
    }

    fn join(&mut self, join: &ast::Join, locking: Locking<'_>) -> Result<From, Stop> {
        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
        };
        let first = self.level.items.len();
        let first_rival = self.level.first_rival;
        self.level.first_rival = if join.alias.is_some() { first } else { first_rival };
        let left = self.item(&join.left, locking)?;
        let middle = self.level.items.len();
        let right = self.item(&join.right, locking)?;
        self.level.first_rival = first_rival;
        let is_lateral = || Node::From(&right).outer_sources().iter().any(|source| left.sources().contains(source));
        if matches!(kind, JoinKind::Right | JoinKind::Full) && is_lateral() {
            let error = error!(INVALID_COLUMN_REFERENCE, "invalid reference to FROM-clause entry in a join");
            return Err(error.detail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.").into());
        }
        let end = self.level.items.len();
        let mut spelling = JoinSpelling { has_keyword: true, ..JoinSpelling::default() };
        let on = match &join.condition {
            JoinCondition::Cross => None,
            JoinCondition::On(on) => Some(self.hiding(first, |binder| binder.condition(on, Clause::JoinOn))?),
            JoinCondition::Using { columns, alias } => {
                (spelling.using, spelling.using_alias) = (columns.clone(), alias.clone());
                self.using(kind, [first, middle], &mut spelling)?
            }
            JoinCondition::Natural => {
                let right = visible_columns(&self.level.items[middle..]);
                let mut common: Vec<String> =
                    visible_columns(&self.level.items[first..middle]).into_iter().map(|it| it.name).collect();
                common.retain(|name| right.iter().any(|it| it.name == *name));
                spelling.using = common;
                self.using(kind, [first, middle], &mut spelling)?
            }
        };
        let optional = match kind {
            JoinKind::Left => middle..end,
            JoinKind::Right => first..middle,
            JoinKind::Full => first..end,
            _ => 0..0,
        };
        self.level.items[optional].iter_mut().for_each(|item| item.is_optional = true);
        self.level.items[first..].iter_mut().for_each(|item| item.is_joined = true);
        if let Some(alias) = &join.alias {
            let mut columns = visible_columns(&self.level.items[first..]);
            for column in &mut columns {
                if let ExprKind::Apply(Form::Spelled(spelling), _) = &mut column.expr.kind {
                    *spelling = Spelling::AliasedJoinColumn;
                }
            }
            let vars = columns.iter().filter_map(|column| Node::Expr(&column.expr).vars().first().copied());
            spelling.column_aliases = vars.zip(alias.columns.iter().cloned()).collect();
            spelling.alias = Some(alias.name.clone());
            self.level.items[first..].iter_mut().for_each(|item| item.visibility = Visibility::Hidden);
            self.add_columns(None, columns, Some(alias))?;
        }
        Ok(From::Join(Box::new(Join { kind, left, right, on, spelling })))
    }

    /// Returns the condition of `USING`. The merged columns hide those of both sides from unqualified names.
    fn using(
        &mut self,
        kind: JoinKind,
        [first, middle]: [usize; 2],
        spelling: &mut JoinSpelling,
    ) -> Result<Option<Expr>> {
        let (mut left, mut right) =
            (visible_columns(&self.level.items[first..middle]), visible_columns(&self.level.items[middle..]));
        let (mut merged, mut terms) = (Vec::<Target>::new(), Vec::new());
        for name in &spelling.using {
            if merged.iter().any(|it| it.name == *name) {
                bail!(DUPLICATE_COLUMN, "column name \"{name}\" appears more than once in USING clause");
            }
            let (a, b) = ((take_column(&mut left, name, "left")?, 0), (take_column(&mut right, name, "right")?, 0));
            let (mut both, ty, _) = self.unify("JOIN/USING", vec![a.clone(), b.clone()])?;
            let is_cast = [a.0.ty != ty, b.0.ty != ty];
            terms.push(self.operator("=", a, b)?);
            // The sides of an inner join are equal, so the merged column is the one that needs no cast.
            let side = usize::from(kind == JoinKind::Right || kind == JoinKind::Inner && is_cast == [true, false]);
            let value = match kind {
                JoinKind::Full => Expr::apply(Form::Coalesce, both, ty),
                _ => both.swap_remove(side),
            };
            let is_computed = kind == JoinKind::Full || is_cast[side];
            spelling.has_computed_column |= is_computed;
            merged.push(Target::new(name, if is_computed { value.spelled(Spelling::JoinColumn) } else { value }));
        }
        for item in self.level.items[first..].iter_mut().filter(|item| item.visibility == Visibility::Full) {
            item.visibility = Visibility::Qualified;
        }
        if let Some(alias) = &spelling.using_alias {
            self.add_item(Item::of_columns(Some(alias.into()), merged.clone()).with(Visibility::Qualified))?;
        }
        self.add_item(Item::of_columns(None, [merged, left, right].concat()))?;
        Ok(Expr::all(terms))
    }
}

/// A query's columns, as read through `source`.
pub fn outputs(query: &Query, source: Source) -> Vec<Target> {
    let output = |(column, target): (usize, &Target)| Target {
        name: target.name.clone(),
        expr: Expr::var(Var { source, column }, target.expr.ty, target.expr.typmod),
        origin: target.origin,
    };
    query.columns().iter().enumerate().map(output).collect()
}

fn visible_columns(items: &[Item]) -> Vec<Target> {
    items.iter().filter(|item| item.visibility == Visibility::Full).flat_map(Item::all_columns).collect()
}

fn take_column(columns: &mut Vec<Target>, name: &str, side: &str) -> Result<Expr> {
    let mut found = columns.extract_if(.., |column| column.name == name);
    match (found.next(), found.next()) {
        (Some(column), None) => Ok(column.expr),
        (Some(_), Some(_)) => {
            bail!(AMBIGUOUS_COLUMN, "common column name \"{name}\" appears more than once in {side} table")
        }
        (None, _) => {
            bail!(UNDEFINED_COLUMN, "column \"{name}\" specified in USING clause does not exist in {side} table")
        }
    }
}

fn renamed(mut columns: Vec<Target>, alias: Option<&ast::Alias>) -> Result<Vec<Target>> {
    let Some(ast::Alias { name, columns: names }) = alias else { return Ok(columns) };
    if names.len() > columns.len() {
        bail!(
            INVALID_COLUMN_REFERENCE,
            "table \"{name}\" has {} columns available but {} columns specified",
            columns.len(),
            names.len()
        );
    }
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
    Ok(columns)
}

fn missing_table(name: &ast::QualifiedName) -> Error {
    match tuplock_types::oids::has_relation(name.schema.as_deref().unwrap_or("pg_catalog"), &name.name) {
        true => Error::unsupported(format!("the system relation {name}")),
        false => names::missing_relation(name),
    }
}
