//! The relations and functions that show or steer the server itself. Each is one entry in a table.

mod catalogs;

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::{Error, Oid, Result};
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::{Datum, Signature, Type};

use crate::backend::Backend;
use crate::catalog::Catalog;

pub type Rows = Vec<Vec<Datum>>;
pub type Columns = &'static [(&'static str, Type)];

/// A relation of `pg_catalog`, under PostgreSQL's oid. It goes through the ordinary planner.
pub struct SystemRelation {
    pub oid: Oid,
    pub name: &'static str,
    pub is_view: bool,
    pub columns: Columns,
    pub rows: fn(&Backend) -> Result<Rows>,
}

pub struct SystemFunction {
    pub signature: Signature,
    pub body: Body,
}

pub enum Body {
    Plain(fn(&Backend, &[Datum]) -> Result<Datum>),
    /// May block.
    Waits(for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Datum>>),
    /// Yields rows, and may block. With no columns named, there is one, of the result type.
    Rows(Columns, for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Rows>>),
}

/// `nextval` for an identity column, which needs no privilege on its sequence.
pub static NEXT_IDENTITY: SystemFunction = SystemFunction {
    signature: Signature::new("nextval", &[Type::REGCLASS], Type::INT8).volatile(),
    body: Body::Plain(|_, _| Err(Error::unsupported("sequences"))),
};

pub fn relations() -> impl Iterator<Item = &'static SystemRelation> {
    catalogs::RELATIONS.iter()
}

/// The overloads that a name may mean.
pub fn functions(_catalog: &Catalog, name: &QualifiedName) -> impl Iterator<Item = &'static SystemFunction> + use<> {
    let name = name.clone();
    catalogs::FUNCTIONS.iter().copied().flatten().filter(move |it| it.signature.name == name.name)
}
