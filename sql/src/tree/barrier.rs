//! The condition of a `security_barrier` view in a statement that changes rows through that view.
//!
//! It stands among the statement's own conditions, but must be tested before them, or a function there would see the
//! rows that the view hides. So the rewriter marks it, with a call that the planner takes off again.

use tuplock_types::{Signature, Type};

use super::{Expr, ExprKind, Form, Routine, Source, SystemColumn};
use crate::system::{Body, SystemFunction};

/// Its arguments are the condition, the depth, and a column that ties the condition to the scan of its table.
static MARK: SystemFunction = SystemFunction {
    signature: Signature::new("security barrier", &[Type::BOOL, Type::INT4, Type::OID], Type::BOOL).stable(),
    body: Body::Plain(|_, args| Ok(args[0].clone())),
};

/// `depth` counts the views down to this one, from 1. The condition of the deepest is tested first.
pub fn mark(condition: Expr, depth: usize, table: Source) -> Expr {
    let args = vec![
        condition,
        Expr::constant((depth as i64).into(), Type::INT4),
        Expr::system_column(table, SystemColumn::TableOid),
    ];
    Expr::apply(Form::Call(Routine::System(&MARK)), args, Type::BOOL)
}

/// The condition and its depth, if it is marked.
pub fn unmark(expr: &Expr) -> Option<(&Expr, usize)> {
    match &expr.kind {
        ExprKind::Apply(Form::Call(Routine::System(function)), args) if std::ptr::eq(*function, &MARK) => {
            Some((&args[0], args[1].as_const()?.as_int() as usize))
        }
        _ => None,
    }
}
