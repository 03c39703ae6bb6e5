//! The paths that read one relation, apart from those through an index.

use std::rc::Rc;

use tuplock_analyze::current_of::as_current_of;
use tuplock_base::Result;
use tuplock_catalog::RelationKind;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, JoinKind, Node, Order, SystemColumn, Var};
use tuplock_types::{Type, Typmod};

use super::clause::{Clause, Clauses, cost_of_all};
use super::index_clauses::fixed_values;
use super::item::{Item, ItemKind};
use super::level::Level;
use super::order::{Keys, PathKey};
use super::path::{AccessPath, Parameters, Path, PathKind, Rel};
use super::ranking::Paths;
use super::table::Table;
use crate::Estimate;
use crate::cost::Cost;
use crate::outcome::Choice;
use crate::relids::Relids;
use crate::selectivity::{self, Site, clamp_rows};

/// An item while its paths are being found.
pub(super) struct Scanner<'a> {
    pub level: &'a Level<'a>,
    pub item: &'a Item,
    pub rel: Rel,
}

impl<'a> Scanner<'a> {
    pub fn new(level: &'a Level<'a>, item: &'a Item) -> Scanner<'a> {
        let (relids, base) = (Relids::of(item.relation), &level.bases[item.relation]);
        // A semi join or an anti join reads only one row of its inner side.
        let stops_early =
            level.special.iter().any(|it| matches!(it.kind, JoinKind::Semi | JoinKind::Anti) && it.right == relids);
        let rel = Rel {
            relids,
            rows: item.rows.into(),
            target: level.target(relids, &[]),
            join_clauses: base.join_clauses.iter().map(|it| own_clause(level, item, it)).collect(),
            lateral: base.lateral,
            paths: Paths::new([level.fraction > 0.0, stops_early]).into(),
            parameters: Default::default(),
            cheapest: Default::default(),
            unique: Default::default(),
        };
        Scanner { level, item, rel }
    }

    /// Finds all paths.
    pub fn run(self) -> Result<Scanner<'a>> {
        let lateral = self.rel.lateral;
        match (&self.item.kind, &self.item.members) {
            _ if self.item.rows == 0.0 => self.rel.clear(),
            (_, Some(members)) => self.add_appends(members)?,
            (ItemKind::Table(table), _) => self.add_table_scans(table)?,
            (ItemKind::Planned(outcome, _), _) => {
                (0..outcome.choices.len()).for_each(|choice| self.add(AccessPath::Plan(choice), lateral))
            }
            _ => self.add(AccessPath::Whole, lateral),
        }
        self.rel.settle();
        Ok(self)
    }

    pub fn add(&self, access: AccessPath, outer: Relids) {
        self.rel.add(self.path(access, outer));
    }

    fn add_table_scans(&self, table: &Table) -> Result<()> {
        let (restrictions, lateral) = (&self.item.restrictions, self.rel.lateral);
        if table.written.sample.is_some() {
            self.add(AccessPath::Whole, lateral);
            return Ok(());
        }
        // Only a cursor knows its row, so there is no other way to it.
        if let Some(clause) = restrictions.iter().find(|it| as_current_of(&it.expr).is_some()) {
            self.add(AccessPath::Tids(clause.clone()), lateral);
            return Ok(());
        }
        if let RelationKind::System(system) = table.relation.kind {
            for (name, key) in system.keys {
                let column = table.relation.require_column(name)?;
                let value =
                    Expr::var(Var { source: table.written.source, column }, system.columns[column].1, Typmod::NONE);
                self.add_lookups(&value, |clause| AccessPath::Key(*key, column, clause));
            }
        } else if table.relation.has_heap() && self.level.settings.enable_tidscan && self.mentions_tids() {
            let ctid = Expr::system_column(table.written.source, SystemColumn::Ctid);
            self.add_lookups(&ctid, AccessPath::Tids);
            let is_bound = |it: &&Rc<Clause>| {
                let is_end = |(comparison, _)| !matches!(comparison, Comparison::Eq | Comparison::Ne);
                self.level.compared_with(&it.expr, &ctid, self.item.relation).is_some_and(is_end)
            };
            let bounds: Clauses = restrictions.iter().filter(is_bound).cloned().collect();
            if !bounds.is_empty() {
                self.add(AccessPath::TidRange(bounds), lateral);
            }
        }
        self.add(AccessPath::Whole, lateral);
        self.add_index_scans(table)
    }

    fn mentions_tids(&self) -> bool {
        let is_tid = |expr: &Expr| expr.ty == Type::TID;
        let mentions = |it: &Rc<Clause>| Node::Expr(&it.expr).any(|node| matches!(node, Node::Expr(it) if is_tid(it)));
        self.item.restrictions.iter().chain(&self.rel.join_clauses).any(mentions)
            || self.level.classes.iter().flat_map(|it| &it.members).any(|it| is_tid(&it.expr))
    }

    /// Adds a path for the first restriction that fixes a column, and one for each join clause that does.
    fn add_lookups(&self, column: &Expr, access: impl Fn(Rc<Clause>) -> AccessPath) {
        let is_other = |value: &Expr| !self.level.relids(value).overlaps(self.rel.relids) && !value.is_volatile();
        let fixes = |it: &Rc<Clause>| self.may_search(it) && fixed_values(&it.expr, column, &is_other).is_some();
        let own = self.item.restrictions.iter().find(|it| fixes(it)).cloned();
        let joined = self.equalities_for(column).into_iter().chain(self.movable_clauses().cloned()).filter(fixes);
        for clause in own.into_iter().chain(joined) {
            let outer = (clause.reads | self.rel.lateral) - self.rel.relids;
            self.add(access(clause), outer);
        }
    }

    /// Returns whether a clause may be tested before all of the item's others.
    pub fn may_search(&self, clause: &Clause) -> bool {
        !clause.is_gate
            && clause.may_precede(self.item.restrictions.iter().map(|it| it.barrier_depth).max().unwrap_or(0))
    }

    /// Returns the join clauses that a scan could test if it were given outer rows.
    pub fn movable_clauses(&self) -> impl Iterator<Item = &Rc<Clause>> {
        let readers = self.level.bases[self.item.relation].lateral_readers;
        self.rel.join_clauses.iter().filter(move |it| it.can_move_to(self.item.relation, readers))
    }

    /// Returns the equalities of one of the item's expressions with those of other relations.
    pub fn equalities_for(&self, own: &Expr) -> Clauses {
        let is_it = |member: &Expr| self.item.translate(member).without_relabeling() == own.without_relabeling();
        let found = self.level.equalities_for(self.item.relation, is_it);
        found.iter().map(|it| own_clause(self.level, self.item, it)).collect()
    }

    /// A scan that is given the rows of `outer` tests all the join clauses that it can.
    pub fn parameters(&self, outer: Relids) -> Option<Rc<Parameters>> {
        if outer.is_empty() {
            return None;
        }
        self.rel.known_parameters(outer).or_else(|| {
            let (level, item, relids) = (self.level, self.item, self.rel.relids);
            let mut implied = Vec::new();
            level.add_join_equalities(outer, relids, &mut implied);
            let all = level.bases[item.relation].join_clauses.iter();
            let moved = all.filter(|it| it.can_move_into(relids, relids | outer)).chain(&implied);
            let clauses: Clauses = moved.map(|it| own_clause(level, item, it)).collect();
            let share = level
                .estimator_for(item)
                .share_of_all(clauses.iter().chain(&item.restrictions), Site::Scan(item.relation));
            let parameters =
                Rc::new(Parameters { outer, rows: clamp_rows(item.tuples * share).min(item.rows), clauses });
            self.rel.parameters.borrow_mut().push(parameters.clone());
            Some(parameters)
        })
    }

    pub fn path(&self, access: AccessPath, outer: Relids) -> Path {
        let (settings, parameters) = (self.level.settings, self.parameters(outer));
        let moved = parameters.as_ref().map_or(&[][..], |it| &it.clauses);
        let tests = cost_of_all(self.item.restrictions.iter().chain(moved)) + Cost::per_row(settings.cpu_tuple_cost);
        let mut order = Keys::new();
        let estimate = match (&access, &self.item.kind) {
            (AccessPath::Index(path), ItemKind::Table(table)) => {
                order = self.index_order(&table.indexes[path.index], path.direction);
                self.index_scan(table, path, moved, outer)
            }
            (AccessPath::Bitmap(path), ItemKind::Table(table)) => self.bitmap_scan(table, path, tests, outer),
            (AccessPath::Plan(choice), ItemKind::Planned(outcome, alias)) => {
                let choice = &outcome.choices[*choice];
                order = self.order_of(choice);
                let is_trivial = self.item.restrictions.is_empty()
                    && moved.is_empty()
                    && (alias.is_none() || self.reads_just(outcome.targets));
                choice.root.estimate.plus(if is_trivial { Cost::default() } else { tests }, self.item.tuples)
            }
            (AccessPath::Tids(clause), _) => {
                let count = self.count_of_values(&clause.expr);
                let per_row = tests.per_row - clause.cost.per_row + settings.random_page_cost;
                Estimate::default().plus(Cost { startup: tests.startup + clause.cost.per_row, per_row }, count)
            }
            (AccessPath::TidRange(bounds), ItemKind::Table(table)) => {
                let share = self.level.estimator_for(self.item).share_of_all(bounds, Site::Scan(self.item.relation));
                let pages = settings.random_page_cost
                    + settings.seq_page_cost * ((share * table.size.pages).ceil() - 1.0).max(0.0);
                let own = cost_of_all(bounds).per_row;
                let tests = Cost { startup: tests.startup + own, per_row: tests.per_row - own };
                Estimate { cost: pages, ..Estimate::default() }.plus(tests, share * self.item.tuples)
            }
            (AccessPath::Key(_, _, clause), _) => {
                Estimate::default().plus(tests, 5.0 * self.count_of_values(&clause.expr).min(100.0))
            }
            _ => self.whole_scan(tests, &mut order),
        };
        let rows = parameters.as_ref().map_or(self.item.rows, |it| it.rows);
        let estimate = Estimate { rows, ..estimate.plus(self.rel.target.cost, rows) };
        self.rel.path(PathKind::Scan { member: self.item.member, access }, estimate, order, parameters)
    }

    fn whole_scan(&self, tests: Cost, order: &mut Keys) -> Estimate {
        let (settings, planner) = (self.level.settings, self.level.planner);
        let own = match &self.item.kind {
            ItemKind::Table(table) if let Some(sample) = &table.written.sample => {
                let page_cost = if sample.takes_pages { settings.random_page_cost } else { settings.seq_page_cost };
                return Estimate { cost: table.size.pages * page_cost, ..Estimate::default() }
                    .plus(tests, self.item.tuples);
            }
            ItemKind::Table(table) => {
                let pages = Estimate { cost: table.size.pages * settings.seq_page_cost, ..Estimate::default() };
                return pages
                    .plus(tests, self.item.tuples)
                    .unless(settings.enable_seqscan || !table.relation.has_heap());
            }
            ItemKind::Values(_) => Cost::per_row(settings.cpu_operator_cost),
            ItemKind::Cte { cte, .. } => {
                *order = planner.cte(*cte).and_then(|it| Some(self.order_of(it.choices.first()?))).unwrap_or_default();
                Cost::per_row(settings.cpu_tuple_cost)
            }
            ItemKind::Functions { calls, ordinality, .. } => {
                let counter = ordinality.map(|source| Expr::var(Var { source, column: 0 }, Type::INT8, Typmod::NONE));
                if let Some(class) = counter.and_then(|it| self.level.find_class(&it)) {
                    self.level.add_key(order, PathKey { class, order: Order::ASCENDING });
                }
                let all: Cost = calls.iter().map(|it| planner.cost_of_call(it)).sum();
                Cost { startup: all.startup + all.per_row, per_row: 0.0 }
            }
            _ => Cost::default(),
        };
        Estimate::default().plus(own + tests, self.item.tuples)
    }

    /// Returns whether the columns that are needed are a subquery's targets, in their order.
    fn reads_just(&self, targets: usize) -> bool {
        let columns =
            self.rel.target.columns.iter().map(|it| self.item.translate(&self.level.columns[*it].expr).as_var());
        columns.eq((0..targets).map(|column| Some(Var { source: self.item.sources[0], column })))
    }

    /// Returns as much of the order of a subquery's rows as this query has names for.
    fn order_of(&self, choice: &Choice) -> Keys {
        let mut keys = Keys::new();
        for (columns, order) in &choice.order {
            let classes = columns.iter().filter_map(|column| {
                let mut own = column.clone();
                own.kind = ExprKind::Var(Var { source: self.item.sources[0], column: column.as_var()?.column });
                self.class_of(&own)
            });
            let score = |class: &usize| {
                let is_wanted =
                    self.level.orders.wanted.get(keys.len()) == Some(&PathKey { class: *class, order: *order });
                std::cmp::Reverse(self.level.classes[*class].members.len() + usize::from(is_wanted))
            };
            let Some(class) = classes.min_by_key(score) else { break };
            self.level.add_key(&mut keys, PathKey { class, order: *order });
        }
        keys
    }

    /// Returns the class of one of the item's own expressions.
    pub fn class_of(&self, own: &Expr) -> Option<usize> {
        match self.item.mapping {
            None => self.level.find_class(own),
            Some(_) => self.item.in_relation(own).iter().find_map(|it| self.level.find_class(it)),
        }
    }

    fn count_of_values(&self, condition: &Expr) -> f64 {
        match &condition.kind {
            ExprKind::Apply(Form::Any(_), args) => {
                selectivity::array_length(Some(&self.level.estimator_for(self.item)), &args[1])
            }
            ExprKind::Apply(Form::Or, terms) => terms.iter().map(|it| self.count_of_values(it)).sum(),
            _ => 1.0,
        }
    }
}

/// A member gets a copy of each clause, since it has statistics of its own.
fn own_clause(level: &Level<'_>, item: &Item, clause: &Rc<Clause>) -> Rc<Clause> {
    match item.member {
        None => clause.clone(),
        Some(_) => Rc::new(level.restated(clause, item.translate(&clause.expr).into_owned())),
    }
}
