//! Makes the operator that reads one relation.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_analyze::current_of::as_current_of;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, Sample, SystemColumn, Var};
use tuplock_types::Type;

use super::Compiler;
use crate::comparison::commuted;
use crate::implication::implies;
use crate::search::{
    AccessPath, BitmapKind, BitmapPath, Clause, Index, IndexPath, Item, ItemKind, KeyCondition, Level, Path, Table,
    fixed_values, open_restrictions,
};
use crate::selectivity::{array_length, clamp_rows};
use crate::spread::hash_alike;
use crate::{
    Access, Bitmap, Estimate, IndexCondition, IndexSearch, KeyTest, Operator, OperatorKind, Probe, Program, Scan,
};

/// A second list on the distribution key counts only if it is this short, since the lists multiply.
const LONGEST_SECOND_LIST: f64 = 100.0;

struct ScanBuilder<'a> {
    compiler: Compiler<'a>,
    item: &'a Item,
    table: &'a Table,
    /// The clauses that the way of access leaves to be tested.
    filter: Vec<&'a Rc<Clause>>,
    /// What it does stand for.
    conditions: Vec<Program>,
}

impl Level<'_> {
    pub(super) fn build_scan(&self, path: &Path, access: &AccessPath) -> Result<Rc<Operator>, Stop> {
        let item = self.scanned(path).ok_or_else(|| error!(INTERNAL_ERROR, "a scan has no relation"))?;
        let (planner, source) = (self.planner, item.sources[0]);
        let pending = self.pending_at(path.relids, &[]);
        let mut compiler = Compiler { level: self, pending, item: Some(item) };
        let clauses = || item.restrictions.iter().chain(path.moved_clauses());
        let mut filter: Vec<_> = clauses().filter(|it| !it.is_gate).collect();
        let kind = match (&item.kind, access) {
            (ItemKind::Table(table), _) => {
                let mut builder = ScanBuilder { compiler, item, table, filter, conditions: Vec::new() };
                let scan = builder.scan(access, path)?;
                (compiler, filter) = (builder.compiler, builder.filter);
                OperatorKind::Scan(scan)
            }
            (ItemKind::Planned(outcome, alias), AccessPath::Plan(choice)) => {
                let input = outcome.choices[*choice].root.clone();
                match alias {
                    None if clauses().next().is_none() => return Ok(input),
                    _ => OperatorKind::Subquery {
                        input,
                        alias: alias.clone().unwrap_or_default(),
                        targets: outcome.targets,
                    },
                }
            }
            (ItemKind::Values(rows), _) => OperatorKind::Values { source, rows: rows.to_vec() },
            (ItemKind::Functions { calls, ordinality, alias }, _) => OperatorKind::Functions {
                calls: planner.set_calls(calls.clone())?,
                ordinality: *ordinality,
                alias: alias.clone(),
            },
            (ItemKind::Cte { cte, alias }, _) => OperatorKind::CteScan { source, cte: *cte, alias: alias.clone() },
            _ => OperatorKind::One,
        };
        let mut operator =
            Operator { filter: compiler.in_order(filter)?, ..self.operator(kind, item.sources.clone(), path) };
        if item.mapping.is_some() {
            let needed =
                path.target.columns.iter().flat_map(|it| Node::Expr(&item.translate(&self.columns[*it].expr)).vars());
            operator.columns = Some(needed.filter(|it| item.sources.contains(&it.source)).collect());
        }
        compiler.gated(operator, clauses())
    }
}

impl ScanBuilder<'_> {
    fn scan(&mut self, access: &AccessPath, path: &Path) -> Result<Scan, Stop> {
        let (table, written) = (self.table, &self.table.written);
        let could_serve = |index: &&Index| !index.has_entries && self.filter.iter().any(|it| index.is_asked(&it.expr));
        let passed_over = table.indexes.iter().find(could_serve).map(|index| index.relation.clone());
        let key = self.fixed_key()?;
        let ctid = Expr::system_column(written.source, SystemColumn::Ctid);
        let access = match access {
            AccessPath::Whole if let Some(sample) = &written.sample => Access::Sample(Sample {
                takes_pages: sample.takes_pages,
                percent: self.compiler.program(&sample.percent)?,
                seed: sample.seed.as_ref().map(|it| self.compiler.program(it)).transpose()?,
            }),
            AccessPath::Whole | AccessPath::Plan(_) => Access::Sequential,
            AccessPath::Key(key, column, clause) => {
                let own = &table.relation.columns[*column];
                let value = Expr::var(Var { source: written.source, column: *column }, own.ty, own.typmod);
                self.probe(&clause.expr, &value)?.map_or(Access::Sequential, |it| Access::Keys(*key, it))
            }
            AccessPath::Tids(clause) => {
                self.stand_for(clause)?;
                match as_current_of(&clause.expr) {
                    Some((cursor, table)) => Access::CurrentOf(cursor.into(), table),
                    None => Access::Tids(
                        self.values(&clause.expr, &ctid)
                            .iter()
                            .map(|it| self.probe_of(it))
                            .collect::<Result<_, _>>()?,
                    ),
                }
            }
            AccessPath::TidRange(bounds) => {
                bounds.iter().try_for_each(|it| self.stand_for(it))?;
                let ends = bounds
                    .iter()
                    .filter_map(|it| self.compiler.level.compared_with(&it.expr, &ctid, self.item.relation));
                Access::TidRange(
                    ends.map(|(comparison, value)| Ok((comparison, self.compiler.program(value)?)))
                        .collect::<Result<_, Stop>>()?,
                )
            }
            AccessPath::Index(search) => self.index_access(search, path)?,
            AccessPath::Bitmap(bitmap) => self.bitmap_access(bitmap)?,
        };
        Ok(Scan {
            source: written.source,
            relation: table.relation.clone(),
            alias: written.alias.clone(),
            mode: written.mode,
            access,
            root: table.root.clone(),
            conditions: std::mem::take(&mut self.conditions),
            key,
            passed_over,
        })
    }

    fn stand_for(&mut self, clause: &Clause) -> Result<(), Stop> {
        self.filter.retain(|it| !(it.is_covered_by(clause) && (it.derived_from.is_some() || it.expr == clause.expr)));
        self.conditions.push(self.compiler.clause(clause)?);
        Ok(())
    }

    fn drop_implied(&mut self, known: &[&Expr]) {
        self.filter.retain(|it| !(known.contains(&&it.expr) || it.expr.is_immutable() && implies(known, &it.expr)));
    }

    fn index_access(&mut self, search: &IndexPath, path: &Path) -> Result<Access, Stop> {
        let open: Vec<_> = open_restrictions(self.item, self.table, &self.table.indexes[search.index])
            .chain(path.moved_clauses())
            .collect();
        self.filter.retain(|it| open.iter().any(|open| Rc::ptr_eq(open, it)));
        search.clauses.iter().filter(|it| !it.is_lossy).try_for_each(|it| self.stand_for(&it.clause))?;
        self.drop_implied(
            &search.clauses.iter().filter(|it| !it.is_lossy).flat_map(|it| it.exprs()).collect::<Vec<_>>(),
        );
        let access = if search.is_index_only { Access::IndexOnly } else { Access::Index };
        Ok(access(self.search(search)?, search.direction))
    }

    fn search(&self, search: &IndexPath) -> Result<IndexSearch, Stop> {
        let (index, program, mut conditions) =
            (&self.table.indexes[search.index], |it| self.compiler.program(it), Vec::new());
        for clause in &search.clauses {
            for ((condition, _), expr) in clause.conditions.iter().zip(clause.exprs()) {
                let test = match condition {
                    KeyCondition::Compare(comparison, value) => KeyTest::Compare(*comparison, program(value)?),
                    KeyCondition::Any(comparison, array) => KeyTest::Any(*comparison, program(array)?),
                    KeyCondition::Null => KeyTest::Null,
                    KeyCondition::NotNull => KeyTest::NotNull,
                    KeyCondition::Row(comparison, values) => KeyTest::Row(
                        *comparison,
                        values.iter().map(|it| Ok((it.0, program(&it.1)?))).collect::<Result<_, Stop>>()?,
                    ),
                };
                let is_turned = expr
                    .as_comparison()
                    .is_some_and(|(_, left, _)| self.compiler.level.is_known_before(left, self.item.relation));
                let shown = is_turned.then(|| commuted(expr)).flatten().unwrap_or_else(|| expr.clone());
                conditions.push(IndexCondition { key: clause.key, test, shown });
            }
        }
        Ok(IndexSearch { index: index.relation.clone(), conditions })
    }

    fn bitmap_access(&mut self, path: &BitmapPath) -> Result<Access, Stop> {
        let (written, certain) = (self.bitmap_conditions(path, true), self.bitmap_conditions(path, false));
        let is_conjunct = |search: &&IndexPath| match &path.kind {
            BitmapKind::And(parts) => {
                parts.iter().any(|it| matches!(&it.kind, BitmapKind::Index(it) if std::ptr::eq(&**it, *search)))
            }
            kind => matches!(kind, BitmapKind::Index(_)),
        };
        for clause in path.searches().into_iter().filter(is_conjunct).flat_map(|it| &it.clauses) {
            self.filter.retain(|it| !clause.covers(it));
        }
        self.drop_implied(&certain.iter().collect::<Vec<_>>());
        let rechecked = written.iter().filter(|it| !self.filter.iter().any(|tested| tested.expr == **it));
        self.conditions = rechecked.map(|it| self.compiler.program(it)).collect::<Result<_, _>>()?;
        Ok(Access::Bitmap(self.bitmap(path)?))
    }

    /// Returns the clauses that a bitmap is for, as they were written, or else what is certain of its rows.
    fn bitmap_conditions(&self, path: &BitmapPath, as_written: bool) -> Vec<Expr> {
        let mut terms: Vec<Expr> = Vec::new();
        match &path.kind {
            BitmapKind::Index(search) => {
                for clause in &search.clauses {
                    match as_written || !clause.is_lossy {
                        true => terms.push(clause.clause.expr.clone()),
                        false => terms.extend(clause.exprs().cloned()),
                    }
                }
                let predicate =
                    self.table.indexes[search.index].predicate.iter().cloned().flat_map(Expr::into_conjuncts);
                let further: Vec<Expr> =
                    predicate.filter(|it| !implies(&terms.iter().collect::<Vec<_>>(), it)).collect();
                terms.extend(further);
            }
            BitmapKind::And(parts) => {
                for term in parts.iter().flat_map(|it| self.bitmap_conditions(it, as_written)) {
                    terms.extend((!terms.contains(&term)).then_some(term));
                }
            }
            BitmapKind::Or(parts) => {
                let arms = parts.iter().map(|it| Expr::all(self.bitmap_conditions(it, as_written)));
                terms.extend(arms.collect::<Option<Vec<_>>>().map(|arms| Expr::apply(Form::Or, arms, Type::BOOL)));
            }
        }
        terms
    }

    fn bitmap(&self, path: &BitmapPath) -> Result<Bitmap, Stop> {
        let estimate = Estimate {
            rows: clamp_rows(path.share * self.item.tuples),
            startup: path.cost,
            cost: path.cost,
            ..Estimate::default()
        };
        let all = |parts: &[Rc<BitmapPath>]| parts.iter().map(|it| self.bitmap(it)).collect::<Result<Vec<_>, _>>();
        Ok(match &path.kind {
            BitmapKind::Index(search) => {
                Bitmap::Index(self.search(search)?, Estimate { startup: 0.0, cost: search.cost, ..estimate })
            }
            BitmapKind::And(parts) => Bitmap::And(all(parts)?, estimate),
            BitmapKind::Or(parts) => Bitmap::Or(all(parts)?, estimate),
        })
    }

    fn values(&self, condition: &Expr, key: &Expr) -> Vec<KeyCondition> {
        fixed_values(condition, key, &|it| self.compiler.level.is_known_before(it, self.item.relation))
            .unwrap_or_default()
    }

    fn probe_of(&self, value: &KeyCondition) -> Result<Probe, Stop> {
        Ok(match value {
            KeyCondition::Compare(_, value) => Probe::Value(self.compiler.program(value)?),
            KeyCondition::Any(_, array) => Probe::AnyOf(self.compiler.program(array)?),
            _ => Probe::Null,
        })
    }

    /// Returns one probe for all the values of `key` that a condition allows, if there can be one.
    fn probe(&self, condition: &Expr, key: &Expr) -> Result<Option<Probe>, Stop> {
        let values = self.values(condition, key);
        let plain =
            values.iter().map(|it| if let KeyCondition::Compare(_, value) = it { Some(value.clone()) } else { None });
        let list = plain.collect::<Option<Vec<Expr>>>().and_then(|all| {
            let ty = all.first().map(|it| it.ty).filter(|ty| all.iter().all(|it| it.ty == *ty))?;
            Some(Expr::apply(Form::Array, all, ty.array()?))
        });
        match (&values[..], list) {
            ([only], _) => self.probe_of(only).map(Some),
            (_, Some(list)) => Ok(Some(Probe::AnyOf(self.compiler.program(&list)?))),
            _ => Ok(None),
        }
    }

    /// Returns the values of each column of the distribution key, if constants fix them all.
    fn fixed_key(&self) -> Result<Vec<Probe>, Stop> {
        let (table, source, mut probes) = (self.table.top(), self.table.written.source, Vec::new());
        if !self.compiler.level.planner.context.is_dispatcher() {
            return Ok(probes);
        }
        let is_own = |it: &&Expr| !it.has_subquery() && Node::Expr(it).outer_sources().iter().all(|it| *it == source);
        for &column in table.policy().key() {
            let key = Expr::var(Var { source, column }, table.columns[column].ty, table.columns[column].typmod);
            let has_list = probes.iter().any(|it| matches!(it, Probe::AnyOf(_)));
            let is_usable = |probe: &Probe| match probe {
                Probe::Value(value) => hash_alike(key.ty, value.expr.ty),
                Probe::AnyOf(array) => {
                    array.expr.ty.element().is_some_and(|ty| hash_alike(key.ty, ty))
                        && (!has_list || array_length(None, &array.expr) <= LONGEST_SECOND_LIST)
                }
                Probe::Null => true,
            };
            let probe = |it: &Expr| {
                if *it == Expr::test(Form::IsNull, key.clone()) {
                    Ok(Some(Probe::Null))
                } else {
                    self.probe(&with_plain_equalities(it), &key)
                }
            };
            let found =
                self.item.restrictions.iter().map(|it| &it.expr).filter(is_own).find_map(|it| probe(it).transpose());
            match found.transpose()?.filter(is_usable) {
                Some(probe) => probes.push(probe),
                None => return Ok(Vec::new()),
            }
        }
        Ok(probes)
    }
}

/// A row is placed by the hash of its values, and not of their sort keys.
fn with_plain_equalities(condition: &Expr) -> Expr {
    match &condition.kind {
        ExprKind::Apply(form @ (Form::And | Form::Or), terms) => {
            Expr::apply(form.clone(), terms.iter().map(with_plain_equalities).collect(), condition.ty)
        }
        _ => condition.as_plain_equality().unwrap_or_else(|| condition.clone()),
    }
}
