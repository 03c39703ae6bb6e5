//! `CREATE FUNCTION` and `CREATE PROCEDURE`.

use tuplock_base::{Error, Result};
use tuplock_syntax::ast;

use crate::backend::Backend;

pub async fn create(_: &Backend, _: &ast::CreateFunction) -> Result<()> {
    Err(Error::unsupported("CREATE FUNCTION"))
}
