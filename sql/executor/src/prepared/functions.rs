//! What happens to users' functions just before a statement is planned. Unlike the planner, this can wait.

use tuplock_analyze::inline;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::FunctionBody;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, NodeMut};
use tuplock_lockmgr::LockMode;

use super::Analyzed;
use crate::routine::fold_immutable;

impl Analyzed {
    /// Inlines the functions in `FROM`, and calls those that are constant. Returns the locks on the inlined tables.
    pub(super) async fn expand_functions(&mut self, backend: &Backend) -> Result<Vec<(Oid, LockMode)>> {
        let locks = self.inline_sets(backend).await?;
        fold_immutable(backend, NodeMut::Query(&mut self.query)).await?;
        self.lock_bodies(backend).await?;
        Ok(locks)
    }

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
        self.requirements = self.requirements.iter().copied().chain(requirements).collect();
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
