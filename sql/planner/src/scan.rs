//! Chooses how to read one table.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Stop, sort_keys};
use tuplock_base::Result;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Node, NodeMut, Order, Source, SystemColumn, Table, Var};
use tuplock_catalog::{Catalog, ColumnMap, Index, IndexState, Relation, RelationKind};
use tuplock_lockmgr::LockMode;
use tuplock_settings::PlannerSettings;
use tuplock_storage::ScanDirection;
use tuplock_types::{Array, Type, Typmod};

use crate::append::Family;
use crate::cost::{self, Size, at_least_one};
use crate::implication::implies;
use crate::{
    Access, Bitmap, Estimate, IndexCondition, IndexSearch, KeyTest, Operator, OperatorKind, Planner, Probe, Program,
    Scan, fold,
};

/// What the planner knows of a table in `FROM`.
pub struct Scanned {
    pub source: Source,
    pub relation: Arc<Relation>,
    /// See [`Scan::root`].
    root: Option<Rc<ColumnMap>>,
    family: Option<Family>,
    alias: Option<String>,
    mode: LockMode,
    size: Size,
    indexes: Vec<Candidate>,
}

/// A usable index, with its expressions in terms of the table's source.
struct Candidate {
    relation: Arc<Relation>,
    keys: Vec<(Expr, Order)>,
    predicate: Option<Expr>,
    unique: bool,
    has_entries: bool,
}

/// What the query around a scan would like of it.
#[derive(Clone, Copy)]
pub struct Demand<'a> {
    pub order: &'a [(Expr, Order)],
    /// How many rows are likely to be read, if not all.
    pub rows: Option<f64>,
    /// How often the scan runs.
    pub loops: f64,
}

impl Demand<'_> {
    pub const ALL_ROWS: Demand<'static> = Demand { order: &[], rows: None, loops: 1.0 };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IndexOrder {
    Forward,
    Backward,
    Bitmap,
}

/// One way to read the table.
struct Choice {
    access: Access,
    /// The positions of the conditions that `access` stands for.
    used: Vec<usize>,
    estimate: Estimate,
    ordered: bool,
}

/// A condition that an index can search for.
enum Search<'a> {
    Compare(Comparison, &'a Expr),
    AnyOf(&'a Expr),
    /// Equalities joined by `OR`, with their values as an array.
    OneOf(Expr),
    Null,
}

/// Only a cursor knows its row, so there is no other way to it.
fn current_of(conditions: &[Program]) -> Option<Choice> {
    conditions.iter().enumerate().find_map(|(position, condition)| {
        let (cursor, table) = tuplock_analyze::current_of::as_current_of(&condition.expr)?;
        let estimate = Estimate { rows: 1.0, startup: 0.0, cost: 4.0 + cost::TUPLE, ..Estimate::default() };
        Some(Choice { access: Access::CurrentOf(cursor.into(), table), used: vec![position], estimate, ordered: false })
    })
}

impl Planner<'_> {
    /// `conditions` are those on the table alone.
    pub(super) fn consider(&mut self, table: &Table, conditions: &[Program]) -> Result<Scanned, Stop> {
        let relation = self.catalog.open(table.oid)?.clone();
        let mut scanned = self.consider_alone(table, &relation, None)?;
        if let Some(family) = self.family(table, &relation, conditions)? {
            let sum = |part: fn(&Size) -> f64| family.members.iter().map(|it| part(&it.size)).sum();
            scanned.size = Size { pages: sum(|it| it.pages), rows: sum(|it| it.rows), measured: false };
            scanned.family = Some(family);
        }
        Ok(scanned)
    }

    /// `relation` is the table itself, or one below `root`.
    pub(super) fn consider_alone(
        &mut self,
        table: &Table,
        relation: &Arc<Relation>,
        root: Option<&Arc<Relation>>,
    ) -> Result<Scanned> {
        let (context, catalog, relation) = (self.context, self.catalog.clone(), relation.clone());
        let to_root = root.map(|root| ColumnMap::new(&relation, root));
        let mut indexes = Vec::new();
        for (index_relation, index) in catalog.indexes(relation.oid) {
            if index.state == IndexState::Valid && context.may_search(index_relation) {
                let moved = to_root.as_ref().map(|columns| columns.index(index));
                indexes.push(self.candidate(
                    index_relation,
                    moved.as_ref().unwrap_or(index),
                    root.unwrap_or(&relation),
                    table.source,
                )?);
            }
        }
        let size = match relation.has_heap() {
            true => Size::of(&relation, context.pages(&relation)?),
            false => Size { pages: 1.0, rows: computed_rows(&catalog, &relation), measured: false },
        };
        let root = root.map(|root| Rc::new(ColumnMap::new(root, &relation)));
        Ok(Scanned {
            source: table.source,
            relation,
            root,
            family: None,
            alias: table.alias.clone(),
            mode: table.mode,
            size,
            indexes,
        })
    }

    fn candidate(
        &self,
        relation: &Arc<Relation>,
        index: &Index,
        table: &Relation,
        source: Source,
    ) -> Result<Candidate> {
        let mut collators = sort_keys::of_index(&self.catalog, table, index)?.into_iter();
        let keys = index.keys.iter().map(|key| {
            let mut expr = self.on_source(&key.expr, table, source)?;
            sort_keys::wrap(&mut expr, collators.next().unwrap_or_default());
            Ok((expr, key.order))
        });
        Ok(Candidate {
            relation: relation.clone(),
            keys: keys.collect::<Result<_>>()?,
            predicate: index.predicate.as_ref().map(|it| self.on_source(it, table, source)).transpose()?,
            unique: index.unique,
            has_entries: index.method.has_entries,
        })
    }

    /// An expression from the catalog, as a query that reads its table from `source` would have it.
    pub(super) fn on_source(&self, stored: &Expr, table: &Relation, source: Source) -> Result<Expr> {
        let mut expr = stored.clone().on_source(source);
        sort_keys::add(&self.catalog, Some(table), NodeMut::Expr(&mut expr))?;
        fold::constants(self.context, NodeMut::Expr(&mut expr))?;
        Ok(expr)
    }

    /// Returns the cheapest scan that applies `conditions`, and whether it yields the demanded order. Columns of other
    /// sources count as constants, so this also plans the inner side of a nested loop.
    pub(super) fn scan(
        &mut self,
        table: &Scanned,
        conditions: &[Program],
        demand: Demand<'_>,
    ) -> Result<(Rc<Operator>, bool), Stop> {
        if let Some(family) = &table.family {
            return self.append(table, family, conditions, demand);
        }
        let rows = at_least_one(table.size.rows * table.selectivity(conditions));
        let settings = self.context.settings();
        let penalty = cost::unless(settings.enable_seqscan);
        let cost =
            penalty + table.size.pages * settings.seq_page_cost + table.size.rows * per_row(&settings, conditions);
        let estimate = Estimate { rows, startup: penalty, cost, ..Estimate::default() };
        let mut choices = vec![Choice { access: Access::Sequential, used: Vec::new(), estimate, ordered: false }];
        choices.extend(self.by_tid(table, conditions)?);
        choices.extend(self.by_key(table, conditions, rows)?);
        for index in table.indexes.iter().filter(|it| it.has_entries) {
            self.by_index(table, index, conditions, rows, demand, &mut choices)?;
        }
        if let Some(only) = current_of(conditions) {
            choices = vec![only];
        }
        let price = |choice: &Choice| match choice.ordered || demand.order.is_empty() {
            true => choice.estimate.cost_of(demand.rows),
            false => cost::sorted(choice.estimate).cost_of(demand.rows) + cost::unless(settings.enable_sort),
        };
        // Of two indexes that serve equally, PostgreSQL takes the newer.
        let best = (0..choices.len()).rev().min_by(|a, b| price(&choices[*a]).total_cmp(&price(&choices[*b])));
        let Choice { access, used, estimate, ordered } = choices.swap_remove(best.unwrap_or(0));
        let (mut searched, mut filter) = (Vec::new(), Vec::new());
        for (position, condition) in conditions.iter().enumerate() {
            if used.contains(&position) { &mut searched } else { &mut filter }.push(condition.clone());
        }
        let (source, relation, alias) = (table.source, table.relation.clone(), table.alias.clone());
        let key = self.fixed_key(table.root.as_ref().map_or(&relation, |it| &it.from), source, conditions)?;
        let could_serve =
            |index: &&Candidate| !index.has_entries && conditions.iter().any(|it| index.is_asked(&it.expr));
        let scan = Scan {
            passed_over: table.indexes.iter().find(could_serve).map(|index| index.relation.clone()),
            key,
            source,
            relation,
            alias,
            root: table.root.clone(),
            mode: table.mode,
            access,
            conditions: searched,
        };
        Ok((Operator::filtered(OperatorKind::Scan(scan), vec![source], estimate, filter), ordered))
    }

    fn by_tid(&mut self, table: &Scanned, conditions: &[Program]) -> Result<Option<Choice>, Stop> {
        let ctid = Expr::system_column(table.source, SystemColumn::Ctid);
        let Some((position, probe, rows)) = self.equality(table.source, &ctid, conditions)? else { return Ok(None) };
        let settings = self.context.settings();
        let startup = cost::unless(settings.enable_tidscan);
        let estimate = Estimate {
            rows,
            startup,
            cost: startup + rows * (settings.random_page_cost + settings.cpu_tuple_cost),
            ..Estimate::default()
        };
        Ok(Some(Choice { access: Access::Tids(vec![probe]), used: vec![position], estimate, ordered: false }))
    }

    /// Returns the first key of a system relation that a condition fixes, or that follows from those on other tables.
    fn by_key(&mut self, table: &Scanned, conditions: &[Program], rows: f64) -> Result<Option<Choice>, Stop> {
        const LOOKUP: f64 = 5.0 * cost::TUPLE;
        let RelationKind::System(system) = table.relation.kind else { return Ok(None) };
        for (name, key) in system.keys {
            let column = table.relation.require_column(name)?;
            let value = Expr::var(Var { source: table.source, column }, system.columns[column].1, Typmod::NONE);
            let fixed = |condition: &Expr| match search(condition, &value, table.source) {
                Some(Search::Compare(Comparison::Eq, value)) => Some((value.clone(), None)),
                Some(Search::AnyOf(array)) => Some((array.clone(), Some(cost::elements(array)))),
                Some(Search::OneOf(array)) => Some((array.clone(), Some(cost::elements(&array)))),
                _ => only_match(condition, &value).map(|word| (Expr::constant(word.into(), value.ty), None)),
            };
            let Some((sought, count)) = conditions.iter().map(|it| &it.expr).chain(&self.implied).find_map(fixed)
            else {
                continue;
            };
            let (sought, values) = (self.program(sought)?, count.unwrap_or(1.0));
            let probe = if count.is_some() { Probe::AnyOf(sought) } else { Probe::Value(sought) };
            let estimate = Estimate {
                rows: rows.min(values),
                startup: 0.0,
                cost: values.min(100.0) * LOOKUP,
                ..Estimate::default()
            };
            return Ok(Some(Choice { access: Access::Keys(*key, probe), used: Vec::new(), estimate, ordered: false }));
        }
        Ok(None)
    }

    /// Returns the first condition that fixes `key`, how to look for it, and how many values that is.
    pub(super) fn equality(
        &mut self,
        source: Source,
        key: &Expr,
        conditions: &[Program],
    ) -> Result<Option<(usize, Probe, f64)>, Stop> {
        for (position, condition) in conditions.iter().enumerate() {
            let (probe, values) = match search(&condition.expr, key, source) {
                Some(Search::Compare(Comparison::Eq, value)) => (Probe::Value(self.program(value.clone())?), 1.0),
                Some(Search::AnyOf(array)) => (Probe::AnyOf(self.program(array.clone())?), cost::elements(array)),
                Some(Search::OneOf(array)) => (Probe::AnyOf(self.program(array.clone())?), cost::elements(&array)),
                Some(Search::Null) => (Probe::Null, 1.0),
                _ => continue,
            };
            return Ok(Some((position, probe, values)));
        }
        Ok(None)
    }

    fn by_index(
        &mut self,
        table: &Scanned,
        index: &Candidate,
        conditions: &[Program],
        rows: f64,
        demand: Demand<'_>,
        choices: &mut Vec<Choice>,
    ) -> Result<(), Stop> {
        let mut share = 1.0;
        if let Some(predicate) = &index.predicate {
            if !implies(&conditions.iter().map(|it| &it.expr).collect::<Vec<_>>(), predicate) {
                return Ok(());
            }
            share = cost::selectivity(predicate, &|operand| table.distinct_values(operand));
        }
        let (mut used, mut equal, mut lower, mut upper, mut descents) = (Vec::new(), Vec::new(), None, None, 1.0);
        for (key, _) in &index.keys {
            // Two lists would multiply, so only the first is searched for.
            let has_list = equal.iter().any(|probe| matches!(probe, Probe::AnyOf(_)));
            let found = self.equality(table.source, key, conditions)?;
            if let Some((position, probe, values)) =
                found.filter(|(_, probe, _)| !has_list || !matches!(probe, Probe::AnyOf(_)))
            {
                used.push(position);
                equal.push(probe);
                descents *= values;
                share *= (values / table.distinct_values(key)).min(1.0);
                continue;
            }
            for (position, condition) in conditions.iter().enumerate() {
                let Some(Search::Compare(comparison, value)) = search(&condition.expr, key, table.source) else {
                    continue;
                };
                let bound = match comparison {
                    Comparison::Gt | Comparison::Ge if lower.is_none() => &mut lower,
                    Comparison::Lt | Comparison::Le if upper.is_none() => &mut upper,
                    _ => continue,
                };
                *bound = Some((comparison, self.program(value.clone())?));
                used.push(position);
            }
            break;
        }
        // With statistics PostgreSQL would know how narrow a bound is. Taking it as narrow is the cheaper mistake.
        share *= match (&lower, &upper) {
            (None, None) => 1.0,
            (Some(_), None) | (None, Some(_)) if !table.size.measured => cost::OPEN_RANGE,
            _ => cost::CLOSED_RANGE,
        };
        let mut found = at_least_one(table.size.rows * share);
        if index.unique && equal.len() == index.keys.len() && !equal.iter().any(|probe| matches!(probe, Probe::Null)) {
            found = descents;
        }
        // Each segment has an index of its own, and they are read one after another.
        let direction = index.direction(&equal, demand.order).filter(|_| !self.context.is_dispatcher());
        let reads_all = used.is_empty() && index.predicate.is_none();
        if reads_all && direction.is_none() {
            return Ok(());
        }
        let settings = self.context.settings();
        let plain = direction.unwrap_or(IndexOrder::Forward);
        // A bitmap would lose the order, which is then all that the index is for.
        let bitmap = (!reads_all).then_some((IndexOrder::Bitmap, settings.enable_bitmapscan));
        for (order, enabled) in bitmap.into_iter().chain([(plain, settings.enable_indexscan)]) {
            let mut estimate = index_estimate(&settings, table.size, order, found, conditions, demand.loops);
            estimate.rows = rows.min(found);
            estimate.startup += cost::unless(enabled);
            estimate.cost += cost::unless(enabled);
            let fixed = equal.iter().cloned().map(|probe| match probe {
                Probe::Value(value) => KeyTest::Compare(Comparison::Eq, value),
                Probe::AnyOf(array) => KeyTest::Any(Comparison::Eq, array),
                Probe::Null => KeyTest::Null,
            });
            let bounds = lower.iter().chain(&upper).map(|it| (equal.len(), KeyTest::Compare(it.0, it.1.clone())));
            let tests = fixed.enumerate().chain(bounds).zip(&used);
            let tests =
                tests.map(|((key, test), at)| IndexCondition { key, test, shown: conditions[*at].expr.clone() });
            let search = IndexSearch { index: index.relation.clone(), conditions: tests.collect() };
            let access = match order {
                IndexOrder::Forward => Access::Index(search, ScanDirection::Forward),
                IndexOrder::Backward => Access::Index(search, ScanDirection::Backward),
                IndexOrder::Bitmap => Access::Bitmap(Bitmap::Index(search, estimate)),
            };
            choices.push(Choice { access, used: used.clone(), estimate, ordered: direction == Some(order) });
        }
        Ok(())
    }
}

/// A system relation with keys is computed from the objects of the catalog, and costs more the more there are.
fn computed_rows(catalog: &Catalog, relation: &Relation) -> f64 {
    let grows = matches!(relation.kind, RelationKind::System(system) if !system.keys.is_empty());
    if grows { catalog.local.count() } else { 0 }.max(1000) as f64
}

/// [`cost::per_row`] at the session's own prices, which decide between the ways to read one table.
fn per_row(settings: &PlannerSettings, conditions: &[Program]) -> f64 {
    settings.cpu_tuple_cost
        + conditions.iter().map(|it| it.cost).sum::<f64>() / cost::OPERATOR * settings.cpu_operator_cost
}

/// Returns the cost of one of `loops` scans that each find `found` entries. Pages are paid for once among them all.
fn index_estimate(
    settings: &PlannerSettings,
    size: Size,
    order: IndexOrder,
    found: f64,
    conditions: &[Program],
    loops: f64,
) -> Estimate {
    const ENTRIES_PER_PAGE: f64 = 366.0;
    let PlannerSettings { seq_page_cost, random_page_cost, cpu_index_tuple_cost, cpu_operator_cost, .. } = *settings;
    let leaves = Size { pages: if size.measured { (size.rows / ENTRIES_PER_PAGE).ceil() + 1.0 } else { 1.0 }, ..size };
    let descent = (size.rows.max(2.0).log2().ceil() + 50.0) * cpu_operator_cost;
    let index_pages = leaves.pages_for((found / ENTRIES_PER_PAGE).ceil() * loops) / loops;
    let in_index = descent + index_pages * random_page_cost + found * (cpu_index_tuple_cost + cpu_operator_cost);
    let pages = size.pages_for(found * loops) / loops;
    let per_row = per_row(settings, conditions);
    let (startup, in_heap) = if order == IndexOrder::Bitmap {
        // Pages that are read in order come nearer to the sequential price, the more of them there are.
        let discount =
            if pages >= 2.0 { (random_page_cost - seq_page_cost) * (pages / size.pages.max(1.0)).sqrt() } else { 0.0 };
        (in_index, pages * (random_page_cost - discount) + found * (per_row + 0.1 * cpu_operator_cost))
    } else if size.measured && loops == 1.0 {
        // Statistics usually show rows to lie in the order of their keys.
        let pages = (size.pages * found / size.rows.max(1.0)).ceil().max(1.0);
        (descent, random_page_cost + (pages - 1.0) * seq_page_cost + found * (per_row - cpu_operator_cost))
    } else {
        (descent, pages * random_page_cost + found * (per_row - cpu_operator_cost))
    };
    Estimate { rows: found, startup, cost: in_index + in_heap, ..Estimate::default() }
}

/// Returns the word, if `condition` matches `key` against a regular expression that is one word between anchors.
fn only_match<'a>(condition: &'a Expr, key: &Expr) -> Option<&'a str> {
    let ExprKind::Apply(Form::Call(operator), args) = &condition.kind else { return None };
    let [operand, Expr { kind: ExprKind::Const(tuplock_types::Datum::Text(pattern)), .. }] = &args[..] else {
        return None;
    };
    let inner = pattern.strip_prefix('^')?.strip_suffix('$')?;
    let word = inner.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(inner);
    let is_plain = word.chars().all(|it| it.is_alphanumeric() || it == '_');
    (operator.signature().name == "~" && operand == key && is_plain).then_some(word)
}

/// How `condition` restricts `key` to values that are known before `source` is read.
fn search<'a>(condition: &'a Expr, key: &Expr, source: Source) -> Option<Search<'a>> {
    let is_key = |operand: &Expr| operand.without_relabeling() == key.without_relabeling();
    let is_known = |value: &Expr| !value.is_volatile() && !Node::Expr(value).outer_sources().contains(&source);
    if let Some((comparison, left, right)) = condition.as_comparison() {
        let (comparison, value) = match (is_key(left), is_key(right)) {
            (true, _) => (comparison, right),
            (_, true) => (comparison.commuted(), left),
            _ => return None,
        };
        return (key.ty.compares_directly_with(value.ty) && is_known(value))
            .then_some(Search::Compare(comparison, value));
    }
    match &condition.kind {
        ExprKind::Apply(Form::Or, terms) => {
            let value = |term| match search(term, key, source)? {
                Search::Compare(Comparison::Eq, value) => Some(value),
                _ => None,
            };
            let values: Vec<&Expr> = terms.iter().map(value).collect::<Option<_>>()?;
            let ty = values.first().map(|it| it.ty).filter(|ty| values.iter().all(|it| it.ty == *ty))?;
            let (array, constants) = (ty.array()?, values.iter().map(|it| it.as_const().cloned()));
            Some(Search::OneOf(Expr::constant(Array::new(ty, constants.collect::<Option<Vec<_>>>()?).into(), array)))
        }
        ExprKind::Apply(Form::IsNull, args) if is_key(&args[0]) => Some(Search::Null),
        ExprKind::Apply(Form::Any(routine), args)
            if routine.comparison() == Some(Comparison::Eq) && is_key(&args[0]) =>
        {
            let comparable = key.ty.compares_directly_with(args[1].ty.element()?);
            (comparable && is_known(&args[1])).then_some(Search::AnyOf(&args[1]))
        }
        _ => None,
    }
}

impl Scanned {
    /// Returns how many different values an expression has among the rows. One that reads no row has one.
    pub fn distinct_values(&self, operand: &Expr) -> f64 {
        let operand = operand.without_relabeling();
        let is_key =
            |index: &Candidate| index.predicate.is_none() && matches!(&index.keys[..], [(key, _)] if key == operand);
        if self.indexes.iter().any(|index| index.unique && is_key(index)) || self.is_system_key(operand) {
            self.size.rows.max(1.0)
        } else if !Node::Expr(operand).outer_sources().contains(&self.source) {
            1.0
        } else if operand.ty == Type::BOOL {
            2.0
        } else {
            self.size.rows.clamp(1.0, cost::DISTINCT_VALUES)
        }
    }

    fn is_system_key(&self, operand: &Expr) -> bool {
        let RelationKind::System(system) = self.relation.kind else { return false };
        let column =
            operand.as_var().filter(|var| var.source == self.source).and_then(|var| system.columns.get(var.column));
        column.is_some_and(|column| system.keys.iter().any(|key| key.0 == column.0))
    }

    fn selectivity(&self, conditions: &[Program]) -> f64 {
        conditions.iter().map(|it| cost::selectivity(&it.expr, &|operand| self.distinct_values(operand))).product()
    }
}

impl Candidate {
    /// Returns whether a condition tests one of its keys as a whole.
    fn is_asked(&self, condition: &Expr) -> bool {
        let is_key =
            |operand: &Expr| self.keys.iter().any(|(key, _)| key.without_relabeling() == operand.without_relabeling());
        match &condition.kind {
            ExprKind::Apply(Form::And | Form::Or, terms) => terms.iter().any(|term| self.is_asked(term)),
            ExprKind::Apply(Form::Call(_) | Form::Any(_), operands) => operands.iter().any(is_key),
            _ => false,
        }
    }

    /// Returns the direction in which a scan yields `wanted`, if one does. Keys fixed to one value may be skipped.
    fn direction(&self, equal: &[Probe], wanted: &[(Expr, Order)]) -> Option<IndexOrder> {
        let yields = |turn: fn(Order) -> Order| {
            let mut wanted = wanted.iter().peekable();
            for (position, (key, order)) in self.keys.iter().enumerate() {
                let is_fixed = matches!(equal.get(position), Some(Probe::Value(_)));
                let is_next = |(expr, wanted): &&(Expr, Order)| expr == key && (is_fixed || *wanted == turn(*order));
                if wanted.next_if(is_next).is_none() && !is_fixed {
                    break;
                }
            }
            wanted.next().is_none()
        };
        if wanted.is_empty() {
            None
        } else if yields(|order| order) {
            Some(IndexOrder::Forward)
        } else {
            let reverse = |order: Order| Order { descending: !order.descending, nulls_first: !order.nulls_first };
            yields(reverse).then_some(IndexOrder::Backward)
        }
    }
}
