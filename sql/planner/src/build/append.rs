//! Makes the operator of an append.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::Expr;

use crate::prune::Test;
use crate::search::{Item, Level, Path, PathKind};
use crate::{Append, Operator, OperatorKind, PartitionLevel, Pruning, cost};

impl Level<'_> {
    pub(super) fn build_append(
        &self,
        path: &Path,
        members: &[Rc<Path>],
        is_merged: bool,
    ) -> Result<Rc<Operator>, Stop> {
        let item = &self.bases[path.relids.first().unwrap_or_default()].item;
        let is_in_order = |member: &Rc<Path>| member.order.starts_with(&path.order);
        let keys =
            if is_merged || !members.iter().all(is_in_order) { self.sort_keys(path, &path.order)? } else { Vec::new() };
        let mut operators = Vec::new();
        for member in members {
            let PathKind::Scan { access, .. } = &member.kind else { continue };
            let mut operator = self.build_scan(member, access)?;
            if let Some((source, columns)) = self.scanned(member).and_then(|it| it.mapping.as_ref()) {
                let needed = self.columns.iter().filter(|it| it.var.source == *source).map(|it| it.var.column);
                let columns = needed.filter_map(|column| Some((column, columns.get(column)?.clone()))).collect();
                let mapped = self.planner.project_at(operator, *source, columns, member.estimate)?;
                operator = Operator { sources: vec![*source], ..mapped }.into();
            }
            if !is_in_order(member) {
                let limit = self.limit.filter(|_| self.all.len() == 1);
                operator =
                    Operator::sort(operator, keys.clone(), (cost::sorted(self.settings, member.estimate, limit), 0));
            }
            operators.push(operator);
        }
        let is_union = item.table().is_none();
        if let ([only], false) = (&operators[..], is_union && !path.moved_clauses().is_empty()) {
            return Ok(only.clone());
        }
        let append = Append {
            members: operators,
            merge_keys: if is_merged { keys } else { Vec::new() },
            pruning: self.pruning(item, path, members)?,
            is_union,
        };
        Ok(self.operator(OperatorKind::Append(append), item.sources.clone(), path).into())
    }

    fn pruning(&self, item: &Item, path: &Path, members: &[Rc<Path>]) -> Result<Option<Pruning>, Stop> {
        let Some(table) = item.table().filter(|_| self.settings.enable_partition_pruning) else { return Ok(None) };
        let mut values: Vec<Expr> = Vec::new();
        let mut number = |value: &Expr| {
            self.is_known_before(value, item.relation).then_some(())?;
            values.iter().position(|it| it == value).or_else(|| {
                values.push(value.clone());
                Some(values.len() - 1)
            })
        };
        let conditions = || item.restrictions.iter().chain(path.moved_clauses()).map(|it| &it.expr);
        let test = |it: &PartitionLevel| (it.table, (it.clone(), Test::new(conditions(), &it.keys, &mut number)));
        let levels = item.partition_levels.iter().map(test).collect();
        if values.iter().all(|it| it.without_sort_key().as_const().is_some()) {
            return Ok(None);
        }
        let positions =
            members.iter().filter_map(|it| Some(self.scanned(it)?.table()?.relation.oid)).zip(0..).collect();
        Ok(Some(Pruning { root: table.relation.oid, values: self.planner.programs(values)?, levels, positions }))
    }
}
