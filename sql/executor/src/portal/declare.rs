//! `DECLARE`, and finding the row for `WHERE CURRENT OF`.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::Variables;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Tid, bail, error};
use tuplock_catalog::tree::{Expr, From, Node, Query, SystemColumn, Table};
use tuplock_planner::{Access, Operator, OperatorKind};
use tuplock_syntax::ast::{DeclareCursor, Statement};
use tuplock_types::Datum;

use super::{Cursor, Portal, Portals, State};
use crate::prepared::{self, Analyzed};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub binary: bool,
    pub hold: bool,
    /// The choice as it was written. An open portal has decided.
    pub scroll: Option<bool>,
    pub insensitive: bool,
}

/// A table of which each row of a cursor comes from one row.
pub(super) struct Updatable {
    table: Oid,
    is_locked: bool,
    /// Where in the cursor's rows its `tableoid` is. Its `ctid` is next.
    column: usize,
}

pub async fn declare(backend: &Rc<Backend>, cursor: &DeclareCursor, variables: Option<&Variables>) -> Result<()> {
    let &DeclareCursor { binary, hold, scroll, insensitive, .. } = cursor;
    let query = Statement::Query(Box::new(cursor.query.clone()));
    let analyzed = prepared::analyze_in(backend, &query, variables).await?;
    if !hold && !backend.transaction.block.is_open() {
        bail!(NO_ACTIVE_SQL_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks");
    }
    if hold {
        backend.session.security.require_unrestricted("create a cursor WITH HOLD")?;
    }
    let (text, options) = (backend.proc.query().unwrap_or_default(), Options { binary, hold, scroll, insensitive });
    Portals::of(backend).add(Portal::open(backend, &cursor.name, text, options, analyzed, Vec::new()).await?);
    Ok(())
}

impl Portal {
    /// A cursor for a query, which has its snapshot from now on.
    pub async fn open(
        backend: &Rc<Backend>,
        name: &str,
        text: Arc<str>,
        mut options: Options,
        mut analyzed: Analyzed,
        parameters: Vec<Datum>,
    ) -> Result<Portal> {
        check(&analyzed.query, options)?;
        let (fields, updatable) = (analyzed.fields(), add_row_addresses(backend, &mut analyzed.query));
        analyzed.reading = tuplock_planner::Reading::ByCursor;
        let planned = Rc::new(analyzed.plan(backend).await?);
        Portals::of(backend).require_free(name)?;
        let scrolls = *options.scroll.get_or_insert_with(|| runs_backward(&planned.plan.root));
        let is_plain_scan = is_plain_scan(&planned.plan.root);
        let mut cursor = Cursor::of_plan(backend, planned, parameters)?;
        (cursor.fields, cursor.seen) = (fields, scrolls.then(Vec::new));
        let updatable = updatable.into_iter().filter(|it| it.is_locked || is_plain_scan).collect();
        Ok(Portal { options, updatable, ..Portal::new(backend, name, text, Some(cursor)) })
    }

    /// The `tableoid` and `ctid` of the row of `table` that it is on. An outer join may have none.
    pub(crate) fn current_row(&self, backend: &Backend, table: Oid) -> Result<Option<(Oid, Tid)>> {
        let (name, catalog, state) = (&self.name, backend.catalog(), self.state.borrow());
        let refuse = |problem: &str| error!(INVALID_CURSOR_STATE, "cursor \"{name}\" {problem}");
        let cursor = match &*state {
            _ if self.depth.get().is_none() => return Err(refuse("is held from a previous transaction")),
            State::Ready(cursor) if cursor.plan().is_some() => cursor,
            _ => return Err(refuse("is not a SELECT query")),
        };
        let locks = self.updatable.iter().any(|it| it.is_locked);
        let found: Vec<_> = self
            .updatable
            .iter()
            .filter(|it| it.is_locked == locks && (it.table == table || catalog.family(it.table).contains(&table)))
            .collect();
        let [Updatable { column, .. }] = found[..] else {
            let problem = match found.len() {
                _ if !locks => "is not a simply updatable scan of",
                0 => "does not have a FOR UPDATE/SHARE reference to",
                _ => "has multiple FOR UPDATE/SHARE references to",
            };
            return Err(refuse(&format!("{problem} table \"{}\"", catalog.name_of(table))));
        };
        match cursor.row.get(*column..) {
            _ if !cursor.is_on_row() => Err(refuse("is not positioned on a row")),
            Some([oid, Datum::Tid(tid), ..]) => Ok(Some((oid.as_oid(), *tid))),
            _ => Ok(None),
        }
    }
}

fn check(query: &Query, options: Options) -> Result<()> {
    if query.ctes.iter().any(|cte| cte.query.modify().is_some()) {
        bail!(FEATURE_NOT_SUPPORTED, "DECLARE CURSOR must not contain data-modifying statements in WITH");
    }
    let lock = Node::From(&query.from).tables().into_iter().find_map(|table| table.row_lock);
    let Some(clause) = lock.filter(|_| query.has_locking_clause).map(|it| it.clause()) else { return Ok(()) };
    let (error, kind) = match options {
        Options { hold: true, .. } => {
            (error!(FEATURE_NOT_SUPPORTED, "DECLARE CURSOR WITH HOLD ... {clause} is not supported"), "Holdable")
        }
        Options { scroll: Some(true), .. } => {
            (error!(FEATURE_NOT_SUPPORTED, "DECLARE SCROLL CURSOR ... {clause} is not supported"), "Scrollable")
        }
        Options { insensitive: true, .. } => {
            (error!(INVALID_CURSOR_DEFINITION, "DECLARE INSENSITIVE CURSOR ... {clause} is not valid"), "Insensitive")
        }
        _ => return Ok(()),
    };
    Err(error.detail(format!("{kind} cursors must be READ ONLY.")))
}

/// Makes each row of the query end with the addresses of the rows that it comes from.
fn add_row_addresses(backend: &Backend, query: &mut Query) -> Vec<Updatable> {
    if !query.keeps_rows() || query.distinct.is_some() {
        return Vec::new();
    }
    let (mut found, mut columns) = (Vec::new(), Vec::new());
    find_addresses(backend, &mut query.from, &mut found, &mut columns);
    let width = query.width;
    query.add_columns(columns);
    found.into_iter().enumerate().map(|(index, it)| Updatable { column: width + 2 * index, ..it }).collect()
}

fn find_addresses(backend: &Backend, from: &mut From, found: &mut Vec<Updatable>, columns: &mut Vec<Expr>) {
    match from {
        From::Table(Table { source, oid, row_lock, .. })
            if backend.catalog().relation(*oid).is_some_and(|it| it.is_table()) =>
        {
            found.push(Updatable { table: *oid, is_locked: row_lock.is_some(), column: 0 });
            columns.extend([SystemColumn::TableOid, SystemColumn::Ctid].map(|it| Expr::system_column(*source, it)));
        }
        From::Query { query, .. } => {
            for inner in add_row_addresses(backend, query) {
                columns.extend([inner.column, inner.column + 1].map(|column| query.column(column)));
                found.push(inner);
            }
        }
        From::Join(join) => {
            [&mut join.left, &mut join.right].into_iter().for_each(|side| find_addresses(backend, side, found, columns))
        }
        _ => {}
    }
}

/// Whether PostgreSQL could run the plan in reverse, and so lets a cursor scroll that did not ask to.
fn runs_backward(operator: &Operator) -> bool {
    use OperatorKind::*;
    match &operator.kind {
        Scan(scan) => !matches!(scan.access, Access::Bitmap(_)),
        Values { .. } | CteScan { .. } | Functions { .. } | Materialize(_) | Sort { presorted: 0, .. } => true,
        Append(append) if !append.merge_keys.is_empty() => false,
        Append(_) | Subquery { .. } | Gate { .. } | Project { .. } | Limit { .. } | With { .. } => {
            operator.inputs().into_iter().all(runs_backward)
        }
        _ => false,
    }
}

/// Whether the scan of its table stays on the row that the plan yields.
fn is_plain_scan(operator: &Operator) -> bool {
    use OperatorKind::*;
    match &operator.kind {
        Scan(_) => true,
        Append(append) => append.merge_keys.is_empty(),
        Sort { .. } | Materialize(_) | Join(_) | Aggregate(_) | Window(_) | Unique { .. } => false,
        _ => operator.inputs().into_iter().all(is_plain_scan),
    }
}
