//! Makes the operator of a join.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;

use super::Compiler;
use crate::comparison::commuted;
use crate::search::{Clause, JoinPath, Level, Path, Ranked};
use crate::{Estimate, Join, JoinKey, JoinType, Operator, OperatorKind, cost};

impl Level<'_> {
    pub(super) fn build_join(&self, path: &Path, join: &JoinPath) -> Result<Rc<Operator>, Stop> {
        let pending = self.pending_at(path.relids, &[join.outer.relids, join.inner.relids]);
        let compiler = Compiler { level: self, pending, item: None };
        let (mut outer, mut inner) = (self.build(&join.outer)?, self.build(&join.inner)?);
        // The inner side may read a placeholder that needs the outer row and one from further out.
        let (given, own) = (join.inner.outer(), join.outer.relids);
        for placed in self.computed_at(given, [own, given - own].into_iter()) {
            outer =
                self.planner.project(outer, placed.placeholder.source, vec![(0, placed.placeholder.expr.clone())])?;
        }
        if !join.sorts[0].is_empty() {
            let sort = self.sorted(join.outer.estimate, &join.outer.order, &join.sorts[0], None);
            outer = Operator::sort(outer, self.sort_keys(&join.outer, &join.sorts[0])?, sort);
        }
        if !join.sorts[1].is_empty() {
            let sort = (cost::sorted(self.settings, join.inner.estimate, None), 0);
            inner = Operator::sort(inner, self.sort_keys(&join.inner, &join.sorts[1])?, sort);
        }
        if join.materializes_inner {
            let cost = inner.estimate.cost + self.settings.cpu_operator_cost * inner.estimate.rows;
            let estimate = Estimate { cost, ..inner.estimate };
            inner = Operator::over(inner, estimate, OperatorKind::Materialize);
        }
        let key = |clause: &Rc<Clause>| {
            let side = clause.outer_operand(join.outer.relids, join.inner.relids).unwrap_or(0);
            let [outer, inner] = [side, 1 - side].map(|it| compiler.program(&clause.expr.args()[it]));
            let turned = (side == 1).then(|| commuted(&clause.expr)).flatten();
            let condition = turned.map_or_else(|| compiler.clause(clause), |it| compiler.program(&it))?;
            let [outer, inner] = [outer?, inner?].map(|it| match *join.method {
                crate::JoinMethod::Hash => self.planner.hashed(&it),
                _ => Ok(it),
            });
            Ok(JoinKey { outer: outer?, inner: inner?, condition })
        };
        let keys = join.keys.iter().map(key).collect::<Result<_, Stop>>()?;
        let is_outer = !matches!(join.kind, JoinType::Inner | JoinType::Semi | JoinType::RightSemi);
        let tests = join.clauses.iter().filter(|it| !it.is_gate && !join.keys.iter().any(|key| Rc::ptr_eq(key, it)));
        let (filters, on): (Vec<_>, Vec<_>) = tests.partition(|it| is_outer && it.filters(path.relids));
        let sources = [&outer.sources[..], &inner.sources].concat();
        let (kind, method, is_inner_unique) = (join.kind, (*join.method).clone(), join.is_inner_unique);
        let kind =
            OperatorKind::Join(Join { kind, method, outer, inner, keys, on: compiler.in_order(on)?, is_inner_unique });
        compiler.gated(
            Operator { filter: compiler.in_order(filters)?, ..self.operator(kind, sources, path) },
            join.clauses.iter(),
        )
    }
}
