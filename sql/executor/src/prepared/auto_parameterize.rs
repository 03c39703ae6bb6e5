//! Keeps the plans of simple queries that differ only in their integers.
//!
//! A query's *shape* is its text with those taken out. When a shape comes a second time, it is analyzed with
//! parameters in their places. Its plan is kept only if that gives the same tree as the text itself did, and the tree
//! is so plain that no value could change the plan. A kept plan is used only while all that the planner looked at is
//! as it was, and all its locks are free. Otherwise the text takes the usual way, so a client can tell no difference.

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_analyze::Parameters;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Action, Expr, ExprKind, Form, From, Node, Query, Routine};
use tuplock_catalog::{IndexState, Relation, Statistics};
use tuplock_lockmgr::LockMode;
use tuplock_settings::ConstraintExclusion;
use tuplock_types::{Datum, Type};

use super::statement::Stamp;
use super::{Planned, analyze};

const MAX_SHAPES: usize = 100;
const MAX_TEXT_BYTES: usize = 1000;
/// So many always make an `int4`.
const MAX_DIGITS: usize = 9;
/// The input of any other may depend on the time, as `'now'` does.
const CONSTANT_TYPES: [Type; 8] =
    [Type::BOOL, Type::INT2, Type::INT4, Type::INT8, Type::NUMERIC, Type::TEXT, Type::VARCHAR, Type::BPCHAR];

/// A session's, by shape.
#[derive(Default)]
pub struct KeptPlans {
    known: FxHashMap<String, Known>,
    /// Of the last text. A `$` stands for each integer.
    shape: String,
    values: Vec<Datum>,
}

enum Known {
    Seen,
    Unfit,
    Kept(Rc<Kept>),
}

pub enum Lookup {
    Found(Rc<Kept>),
    /// Its shape has come before, so [`KeptPlans::learn`] is worth its cost.
    Again,
    Nothing,
}

pub struct Kept {
    planned: Rc<Planned>,
    stamp: Stamp,
    settings: u64,
    /// Those of the analysis, and then the planner's.
    locks: Vec<(Oid, LockMode)>,
    /// The table that it scans, and how large that was.
    scanned: Option<(Oid, (u32, Statistics))>,
}

impl KeptPlans {
    pub fn look_up(&mut self, backend: &Backend, text: &str) -> Lookup {
        if text.len() > MAX_TEXT_BYTES || backend.engine.has_segments() || self.extract_integers(text).is_none() {
            return Lookup::Nothing;
        }
        match self.known.get(&self.shape) {
            Some(Known::Kept(kept)) => Lookup::Found(kept.clone()),
            Some(Known::Seen) => Lookup::Again,
            Some(Known::Unfit) => Lookup::Nothing,
            None => {
                if self.known.len() >= MAX_SHAPES {
                    self.known.clear();
                }
                self.known.insert(self.shape.clone(), Known::Seen);
                Lookup::Nothing
            }
        }
    }

    /// The integers of the last text.
    pub fn values(&self) -> Vec<Datum> {
        self.values.clone()
    }

    /// Nothing for a text whose tokens take a real lexer to tell apart.
    fn extract_integers(&mut self, text: &str) -> Option<()> {
        let (bytes, mut at, mut copied, mut previous) = (text.as_bytes(), 0, 0, b' ');
        self.shape.clear();
        self.values.clear();
        while let Some(&byte) = bytes.get(at) {
            let (start, next) = (at, bytes.get(at + 1).copied().unwrap_or(b' '));
            at += 1;
            match byte {
                b'$' | b'\\' => return None,
                b'-' if next == b'-' => return None,
                b'/' if next == b'*' => return None,
                b'\'' | b'"' => {
                    at += bytes[at..].iter().position(|it| matches!(it, b'$' | b'\\') || *it == byte)? + 1;
                    (bytes[at - 1] == byte).then_some(())?;
                }
                // It could be the end of an operator, as in `!=-`.
                b'-' if start > 0 && !b" (,".contains(&bytes[start - 1]) => {}
                b'-' | b'0'..=b'9' if b"=<>+-*(,".contains(&previous) => {
                    let digits = bytes[at..].iter().take_while(|it| it.is_ascii_digit()).count();
                    let ends = bytes.get(at + digits).is_none_or(|it| b" \n\r\t,);".contains(it));
                    if let Some(Ok(value)) = (ends && digits < MAX_DIGITS).then(|| text[start..at + digits].parse()) {
                        self.shape.extend([&text[copied..start], "$"]);
                        self.values.push(Datum::Int(value));
                        (at, copied) = (at + digits, at + digits);
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                previous = bytes[at - 1];
            }
        }
        self.shape.push_str(&text[copied..]);
        Some(())
    }

    /// `written` is the tree of the last text, which has just been planned, so nothing here has to wait.
    pub async fn learn(&mut self, backend: &Backend, written: &Query) {
        let kept = self.plan(backend, written).await;
        self.known.insert(self.shape.clone(), kept.map_or(Known::Unfit, |it| Known::Kept(Rc::new(it))));
    }

    async fn plan(&self, backend: &Backend, written: &Query) -> Option<Kept> {
        let (stamp, catalog, mut text) = (Stamp::of(backend), backend.catalog(), String::new());
        let (table, is_scanned) = only_table(written)?;
        let (table, mode) = (catalog.relation(table.oid)?, table.mode);
        let indexes = || catalog.indexes(table.oid).filter(|(_, it)| it.state > IndexState::Dead);
        let has_plain_indexes =
            indexes().all(|(_, it)| it.predicate.is_none() && it.key_columns().is_some() && it.usable_after.is_none());
        (table.has_heap() && !catalog.has_children(table.oid) && table.parents.is_empty() && has_plain_indexes)
            .then_some(())?;
        (backend.session.settings.planner().constraint_exclusion != ConstraintExclusion::On).then_some(())?;
        for (number, part) in self.shape.split('$').enumerate() {
            if number > 0 {
                write!(text, "${number}").ok()?;
            }
            text.push_str(part);
        }
        let statement = tuplock_syntax::parse(&text).ok()?.statements.pop()?.statement;
        let mut parameters = Parameters { types: vec![Type::INT4; self.values.len()], open: false };
        let analyzed = analyze(backend, &statement, &mut parameters).await.ok()?;
        (is_plain(&analyzed.query) && analyzed.clone().with_values(&self.values).query == *written).then_some(())?;
        let mut locks: Vec<_> = analyzed.locks.iter().map(|it| (it.oid, it.mode)).collect();
        locks.extend(indexes().filter(|_| is_scanned).map(|(index, _)| (index.oid, mode)));
        let scanned = if is_scanned { Some((table.oid, size(backend, table).ok()?)) } else { None };
        let planned = Rc::new(analyzed.plan(backend).await.ok()?);
        Some(Kept { planned, stamp, settings: backend.session.settings.version(), locks, scanned })
    }
}

/// The one table of a query, and whether that is read. An `INSERT` only writes it.
fn only_table(query: &Query) -> Option<(&tuplock_catalog::tree::Table, bool)> {
    match &query.from {
        From::Table(table) => Some((table, true)),
        From::Modify(modify) => match (&modify.action, &modify.input) {
            (Action::Update(_) | Action::Delete, From::Table(table)) => Some((table, true)),
            (Action::Insert(_, None), From::Nothing | From::Values { .. }) => Some((&modify.target, false)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether the planner would do the same with any constants in the places of its parameters.
fn is_plain(query: &Query) -> bool {
    let has_parameter =
        |expr: &Expr| Node::Expr(expr).any(|it| matches!(it, Node::Expr(it) if matches!(it.kind, ExprKind::Param(_))));
    let is_plain = |expr: &Expr| match &expr.kind {
        ExprKind::Subquery(_) | ExprKind::Apply(Form::Call(Routine::User(_)), _) => false,
        ExprKind::Const(value) => value.is_null() || CONSTANT_TYPES.contains(&expr.ty),
        ExprKind::Apply(..) if !has_parameter(expr) => true,
        ExprKind::Apply(Form::And | Form::Spelled(_), _) => true,
        // With constants these would be computed by the planner, which could fail where no row is met.
        ExprKind::Apply(Form::Cast(_), args) if args[0].ty == Type::INT4 && expr.ty == Type::INT8 => true,
        ExprKind::Apply(Form::Call(_) | Form::Cast(_), _) => !Node::Expr(expr).vars().is_empty(),
        ExprKind::Apply(..) => false,
        _ => true,
    };
    query.ctes.is_empty()
        && query.grouping.is_none()
        && query.windows.is_empty()
        && query.set_calls.is_empty()
        && !query.limit.iter().chain(&query.offset).any(has_parameter)
        && !Node::Query(query).any(|it| matches!(it, Node::Expr(it) if !is_plain(it)))
}

fn size(backend: &Backend, table: &Relation) -> Result<(u32, Statistics)> {
    Ok((backend.heap(table)?.page_count(), *table.statistics.lock()))
}

impl Kept {
    /// The plan, with its locks taken. Nothing, and no locks, if one is not free or the plan may be out of date.
    pub async fn claim(&self, backend: &Backend) -> Result<Option<Rc<Planned>>> {
        let is_current = || self.settings == backend.session.settings.version() && self.stamp == Stamp::of(backend);
        if !is_current() {
            return Ok(None);
        }
        backend.await_snapshot().await?;
        let mut taken = 0;
        for (oid, mode) in &self.locks {
            if backend.xact.locker().should_give_way(backend.relation_tag(*oid), *mode)
                || !backend.try_lock_relation(*oid, *mode)?
            {
                break;
            }
            taken += 1;
        }
        let has_its_size = |(table, then): &(Oid, _)| {
            backend.catalog().relation(*table).is_some_and(|it| size(backend, it).is_ok_and(|now| now == *then))
        };
        if taken == self.locks.len() && is_current() && self.scanned.iter().all(has_its_size) {
            return Ok(Some(self.planned.clone()));
        }
        self.locks[..taken].iter().for_each(|(oid, mode)| backend.unlock_relation(*oid, *mode));
        Ok(None)
    }
}
