//! Calls `IMMUTABLE` functions of constants while a statement is planned, as PostgreSQL does.

use tuplock_analyze::inline;
use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, NodeMut, Routine};

use crate::exec::RowExpressions;

/// It also tells calls that come from the catalog, as those in a view do, how their functions are declared now.
pub async fn fold_immutable(backend: &Backend, node: NodeMut<'_>) -> Result<()> {
    let (catalog, mut constant) = (backend.catalog(), Vec::new());
    let Some(backend) = backend.shared().filter(|_| catalog.has_functions()) else { return Ok(()) };
    let mut pending = vec![node];
    while let Some(mut node) = pending.pop() {
        if let NodeMut::Expr(Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) = &mut node {
            inline::refresh(&catalog, routine);
        }
        match node {
            NodeMut::Expr(expr) if is_constant_call(expr) => constant.push(expr),
            node => pending.extend(node.children().into_iter().rev()),
        }
    }
    for expr in constant {
        expr.kind = ExprKind::Const(Box::pin(RowExpressions::constant(&backend, expr.clone())).await?);
    }
    Ok(())
}

fn is_constant_call(expr: &Expr) -> bool {
    let varies = |node: &Node| !matches!(node, Node::Expr(Expr { kind: ExprKind::Const(_) | ExprKind::Apply(..), .. }));
    matches!(expr.kind, ExprKind::Apply(Form::Call(Routine::User(_)), _))
        && expr.is_immutable()
        && !Node::Expr(expr).any(varies)
}
