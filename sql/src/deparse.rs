//! From a typed tree back to SQL, as PostgreSQL prints it.

use crate::backend::Backend;
use crate::catalog::Relation;
use crate::tree::Expr;

/// An index key, as the detail of a unique violation shows it.
pub fn index_key(_backend: &Backend, table: &Relation, key: &Expr) -> String {
    key.as_row_column()
        .map_or("expr".into(), |column| tuplock_syntax::quote_identifier(&table.columns[column].name).into())
}
