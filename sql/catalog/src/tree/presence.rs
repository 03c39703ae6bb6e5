//! Whether a source has a row at all. It has none on the nullable side of an outer join that found no match, as `old`
//! in an `INSERT`, and as `new` in a `DELETE`. A row whose columns are all null is there nevertheless.

use super::{Expr, Form, Source, SystemColumn};

impl Expr {
    /// An expression that is null only where a source has no row. It is the `tableoid` of a table, and any other source
    /// gets a column in that place if something reads it.
    pub fn presence(source: Source) -> Expr {
        Expr::system_column(source, SystemColumn::TableOid)
    }

    /// Makes the expression null where a source has no row, whatever it would make of nulls.
    pub fn if_present(self, source: Source) -> Expr {
        let (has_row, ty) = (Expr::test(Form::IsNotNull, Expr::presence(source)), self.ty);
        Expr::apply(Form::Case, vec![has_row, self, Expr::null(ty)], ty)
    }
}
