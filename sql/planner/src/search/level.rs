//! What is known of one query while its joins are searched.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_analyze::{Stop, barrier, fail};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, From, JoinKind, Node, Source, Var};
use tuplock_settings::PlannerSettings;

use super::clause::{Clause, Clauses, Place, as_equality};
use super::equivalence::Class;
use super::item::Item;
use super::order::Orders;
use super::path::Rel;
use crate::cost::Cost;
use crate::planner::Planner;
use crate::prepare::{Placeholder, leaves};
use crate::relids::Relids;

pub struct Level<'a> {
    pub planner: &'a Planner<'a>,
    pub settings: &'a PlannerSettings,
    pub bases: Vec<Base>,
    /// The relations that have not been removed.
    pub all: Relids,
    /// The relation of each source, in the order of the sources.
    relations: Vec<(Source, usize)>,
    pub placeholders: Vec<Placed>,
    pub columns: Vec<Column>,
    pub classes: Vec<Class>,
    /// The joins that are not inner joins, lower ones first.
    pub special: Vec<SpecialJoin>,
    pub plan_of_joins: JoinList,
    pub orders: Orders,
    /// The share of the rows that is likely to be read, or their number if it is 1 or more. 0 means all.
    pub fraction: f64,
    /// No more rows than this are read.
    pub limit: Option<f64>,
    /// The pages of all tables together, which share the cache.
    pub pages: f64,
    pub rels: RefCell<FxHashMap<Relids, Rc<Rel>>>,
    serials: Cell<u32>,
}

/// A relation in `FROM`.
pub struct Base {
    pub item: Item,
    /// The clauses that need other relations too, besides those that classes can give.
    pub join_clauses: Clauses,
    /// The relations whose rows it reads, as `LATERAL` allows: those that it names, and all.
    pub direct_lateral: Relids,
    pub lateral: Relids,
    pub lateral_columns: Vec<Expr>,
    /// The relations that read its rows in that way.
    pub lateral_readers: Relids,
}

/// A placeholder, and where it is computed.
pub struct Placed {
    pub placeholder: Placeholder,
    pub scope: Relids,
    pub at: Relids,
    pub lateral: Relids,
}

/// A column that something above its relation's scan reads.
pub struct Column {
    pub expr: Expr,
    pub var: Var,
    /// The relations at whose join it is read.
    pub readers: Relids,
    /// Whether it is read after all joins.
    pub is_output: bool,
    pub width: f64,
}

/// An outer, semi or anti join, which limits the order of the joins.
#[derive(Clone)]
pub struct SpecialJoin {
    pub kind: JoinKind,
    /// The sides as written.
    pub left: Relids,
    pub right: Relids,
    /// The least that must be on each side.
    pub least_left: Relids,
    pub least_right: Relids,
    /// Its condition fails if the left side is null.
    pub is_left_strict: bool,
    /// A filter waits for this join, so that higher joins cannot be done before it.
    pub delays_upper_joins: bool,
    /// For a semi join: if the right side has no duplicates of these, an inner join does as well.
    pub right_keys: Vec<Expr>,
}

/// Relations and lists whose members may be joined in any order.
pub enum JoinList {
    Base(usize),
    List(Vec<JoinList>),
}

/// What the rest of a query needs of its joins.
pub struct Needs<'a> {
    pub exprs: Vec<&'a Expr>,
    /// The table that the statement changes.
    pub target: Option<Source>,
}

impl<'a> Level<'a> {
    /// `range` gives the order of the relations.
    pub fn new(
        planner: &'a Planner<'a>,
        (mut from, filter): (From, Option<Expr>),
        placeholders: Vec<Placeholder>,
        range: &[(Source, String)],
        needs: &Needs<'_>,
    ) -> Result<Level<'a>, Stop> {
        let mut sources: Vec<Vec<Source>> = leaves(&from).into_iter().map(From::sources).collect();
        if sources.len() > Relids::CAPACITY {
            fail!(STATEMENT_TOO_COMPLEX, "a query can join at most {} relations", Relids::CAPACITY);
        }
        sources.sort_by_key(|own| range.iter().position(|it| it.0 == own[0]));
        let mut relations: Vec<_> =
            sources.iter().enumerate().flat_map(|(relation, own)| own.iter().map(move |it| (*it, relation))).collect();
        relations.sort_unstable();
        let mut level = Level {
            planner,
            settings: &planner.settings,
            bases: Vec::with_capacity(sources.len()),
            all: (0..sources.len()).map(Relids::of).collect(),
            relations,
            placeholders: Vec::new(),
            columns: Vec::new(),
            classes: Vec::new(),
            special: Vec::new(),
            plan_of_joins: JoinList::Base(0),
            orders: Orders::default(),
            fraction: 0.0,
            limit: None,
            pages: 0.0,
            rels: RefCell::default(),
            serials: Cell::new(0),
        };
        placeholders.into_iter().for_each(|it| level.place(it));
        level.add_bases(&mut from, needs.target)?;
        needs.exprs.iter().for_each(|expr| level.need(expr, None));
        level.need_row_identities(needs.target);
        level.need_lateral_columns();
        level.distribute(from, filter)?;
        Ok(level)
    }

    fn place(&mut self, placeholder: Placeholder) {
        let scope: Relids = placeholder.scope.iter().map(|it| self.relids_of(*it)).collect();
        let reads = self.relids(&placeholder.expr);
        let at = if reads.overlaps(scope) { reads & scope } else { scope };
        self.placeholders.push(Placed { placeholder, scope, at, lateral: reads - scope });
    }

    /// Takes each relation out of the tree, and leaves only its source there.
    fn add_bases(&mut self, from: &mut From, target: Option<Source>) -> Result<()> {
        let (mut pending, mut items) = (vec![from], Vec::new());
        while let Some(from) = pending.pop() {
            match from {
                From::Join(join) => pending.extend([&mut join.right, &mut join.left]),
                From::Nothing => {}
                leaf => {
                    let source = leaf.sources()[0];
                    let leaf = std::mem::replace(leaf, crate::prepare::single_row(source));
                    let mut lateral_columns = Vec::new();
                    self.each_column(Node::From(&leaf), &mut |it| lateral_columns.push(it.clone()));
                    let relation = self.relation_of(source).unwrap_or_default();
                    items.push((Item::new(self.planner, relation, leaf, target)?, lateral_columns));
                }
            }
        }
        items.sort_by_key(|(item, _)| item.relation);
        self.bases.extend(items.into_iter().map(|(item, lateral_columns)| Base {
            item,
            join_clauses: Vec::new(),
            direct_lateral: Relids::NONE,
            lateral: Relids::NONE,
            lateral_columns,
            lateral_readers: Relids::NONE,
        }));
        Ok(())
    }

    pub fn relation_of(&self, source: Source) -> Option<usize> {
        self.relations.binary_search_by_key(&source, |it| it.0).ok().map(|at| self.relations[at].1)
    }

    /// The members of an append count as the relation that they make up.
    pub(super) fn add_source(&mut self, source: Source, relation: usize) {
        if let Err(at) = self.relations.binary_search_by_key(&source, |it| it.0) {
            self.relations.insert(at, (source, relation));
        }
    }

    pub fn placeholder(&self, source: Source) -> Option<&Placed> {
        self.placeholders.iter().find(|it| it.placeholder.source == source)
    }

    pub fn relids_of(&self, source: Source) -> Relids {
        match self.relation_of(source) {
            Some(relation) => Relids::of(relation),
            None => self.placeholder(source).map_or(Relids::NONE, |it| it.at),
        }
    }

    /// Returns the relations that an expression reads.
    pub fn relids(&self, expr: &Expr) -> Relids {
        let mut relids = Relids::NONE;
        Node::Expr(expr).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Var(var), .. }) = node {
                relids |= self.relids_of(var.source);
            }
        });
        relids
    }

    pub(super) fn clause(&self, expr: Expr, place: Place) -> Clause {
        match barrier::unmark(&expr) {
            Some((condition, depth)) => self.clause_at(condition.clone(), place, depth),
            None => self.clause_at(expr, place, 0),
        }
    }

    pub(super) fn clause_at(&self, expr: Expr, place: Place, barrier_depth: usize) -> Clause {
        let reads = self.relids(&expr);
        let is_constant = reads.is_empty() && place.is_filter && !expr.is_volatile();
        let is_gate = is_constant && barrier_depth == 0;
        let cost = self.planner.cost_of(&expr);
        Clause {
            sides: as_equality(&expr).filter(|_| !is_constant).map(|operands| operands.map(|it| self.relids(it))),
            cost: if is_gate { Cost { startup: cost.startup + cost.per_row, per_row: 0.0 } } else { cost },
            serial: self.serials.replace(self.serials.get() + 1),
            expr,
            place,
            reads,
            is_gate,
            barrier_depth,
            classes: Cell::new(None),
            derived_from: None,
            known: Default::default(),
        }
    }

    /// Makes a clause that drops rows as soon as these relations are joined.
    pub(super) fn filter(&self, expr: Expr, required: Relids) -> Clause {
        self.clause(expr, Place { required, is_filter: true, ..Place::default() })
    }

    /// Returns a copy of a clause with another expression, and with nothing known of it.
    pub(super) fn restated(&self, clause: &Clause, expr: Expr) -> Clause {
        let Clause { barrier_depth, derived_from, serial, .. } = *clause;
        Clause {
            derived_from,
            serial,
            classes: clause.classes.clone(),
            ..self.clause_at(expr, clause.place, barrier_depth)
        }
    }

    pub(super) fn rel(&self, relids: Relids) -> Option<Rc<Rel>> {
        self.rels.borrow().get(&relids).cloned()
    }
}
