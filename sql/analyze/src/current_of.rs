//! The condition `CURRENT OF cursor`, which is a call of an internal function.

use tuplock_base::Oid;
use tuplock_catalog::system;
use tuplock_catalog::tree::{CURRENT_OF, Expr, ExprKind, Form, Routine, SystemColumn, Table};
use tuplock_types::Type;

pub fn current_of(cursor: &str, table: &Table) -> Expr {
    let names = [Expr::constant(cursor.into(), Type::TEXT), Expr::constant(table.oid.into(), Type::OID)];
    let args = names.into_iter().chain([Expr::system_column(table.source, SystemColumn::TableOid)]).collect();
    Expr::apply(Form::Call(system::internal(CURRENT_OF)), args, Type::BOOL)
}

/// Returns the cursor and the table, if `expr` is `CURRENT OF`.
pub fn as_current_of(expr: &Expr) -> Option<(&str, Oid)> {
    match &expr.kind {
        ExprKind::Apply(Form::Call(Routine::System(function)), args) if function.signature.name == CURRENT_OF => {
            Some((args.first()?.as_const()?.as_str(), args.get(1)?.as_const()?.as_oid()))
        }
        _ => None,
    }
}
