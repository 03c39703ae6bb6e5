//! What happens to users' functions just before a statement is planned. Unlike the planner, this can wait.

use tuplock_analyze::inline;
use tuplock_backend::stable_calls::Calls;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result};
use tuplock_catalog::FunctionBody;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, NodeMut, Routine};
use tuplock_lockmgr::LockMode;

use super::{Analyzed, Planned};
use crate::exec::RowExpressions;
use crate::routine::fold_immutable;

/// Each round of planning gets one level further in stable calls that are arguments of others.
const MAX_ROUNDS: usize = 3;

impl Analyzed {
    pub(super) async fn plan_with_functions(mut self, backend: &Backend, view: &ReadView) -> Result<Planned> {
        let locks = self.inline_sets(backend).await?;
        fold_immutable(backend, NodeMut::Query(&mut self.query)).await?;
        self.lock_bodies(backend).await?;
        let mut planned = self.plan_with_stable_calls(backend, view).await?;
        planned.locks.splice(0..0, locks);
        Ok(planned)
    }

    /// Plans again after making the calls whose values the estimates have asked for.
    async fn plan_with_stable_calls(self, backend: &Backend, view: &ReadView) -> Result<Planned> {
        let is_call = |node: &Node<'_>| {
            matches!(node, Node::Expr(Expr { kind: ExprKind::Apply(Form::Call(Routine::User(_)), _), .. }))
        };
        let mut calls = Calls::new();
        if let Some(shared) = backend.shared().filter(|_| Node::Query(&self.query).any(is_call)) {
            for _ in 0..MAX_ROUNDS {
                let planned = self.clone().plan_expanded(backend, view, &mut calls).await?;
                if calls.iter().all(|it| it.1.is_some()) {
                    return Ok(planned);
                }
                for (call, value) in calls.iter_mut().filter(|it| it.1.is_none()) {
                    *value = Some(RowExpressions::constant(&shared, call.clone()).await?);
                }
            }
        }
        self.plan_expanded(backend, view, &mut calls).await
    }

    /// Inlines the functions in `FROM`, and returns the locks on their tables.
    async fn inline_sets(&mut self, backend: &Backend) -> Result<Vec<(Oid, LockMode)>> {
        let is_call = |node: &Node<'_>| match node {
            Node::From(From::Functions { calls, .. }) => calls.iter().any(|it| it.routine.oid().is_some()),
            _ => false,
        };
        if !Node::Query(&self.query).any(is_call) {
            return Ok(Vec::new());
        }
        let inlined = backend.analyze(|analysis| {
            let mut query = self.query.clone();
            analysis.sources = self.sources;
            let requirements = inline::sets(analysis, &mut query)?;
            Ok((query, requirements, std::mem::take(&mut analysis.locks)))
        });
        let (query, requirements, locks) = inlined.await?;
        self.query = query;
        tuplock_planner::drop_unread_ctes(&mut self.query);
        self.requirements = self.requirements.iter().cloned().chain(requirements).collect();
        Ok(locks.iter().map(|it| (it.oid, it.mode)).collect())
    }

    /// To see whether it can inline a function, PostgreSQL binds its body. So the tables in that are locked even if the
    /// function is never called.
    async fn lock_bodies(&self, backend: &Backend) -> Result<()> {
        let (catalog, mut calls) = (backend.catalog(), Vec::new());
        Node::Query(&self.query).walk(&mut |node| {
            if let Node::Expr(call @ Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) = *node
                && let Some(function) = routine.oid().and_then(|oid| catalog.function(oid))
                && matches!(function.body, FunctionBody::Sql(_))
            {
                calls.push((function, call));
            }
        });
        for (function, call) in calls {
            backend.analyze(|analysis| inline::expression(analysis, function, call)).await?;
        }
        Ok(())
    }
}
