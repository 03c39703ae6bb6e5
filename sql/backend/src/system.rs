//! The bodies of system functions and the rows of system relations, which the catalog only declares.

use std::any::Any;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::{Result, bail};
use tuplock_catalog::DeclaredFunction;
use tuplock_catalog::declared::{Columns, DeclaredRelation, Implementation};
use tuplock_types::{Datum, Type};

use crate::backend::Backend;
use crate::search::Search;

pub type Rows = Vec<Vec<Datum>>;
type TypedBody = for<'a> fn(&'a Rc<Backend>, &'a [Type], &'a [Datum]) -> LocalBoxFuture<'a, Result<Datum>>;

pub enum Body {
    Plain(fn(&Backend, &[Datum]) -> Result<Datum>),
    /// The function may wait.
    Waits(for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Datum>>),
    /// The function may wait, and is told the types of its arguments, which can be any.
    Typed(TypedBody),
    /// The function yields rows, and may wait. If it names no columns, it has one, of its result type.
    Rows(Columns, for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Rows>>),
}

pub type SystemFunction = DeclaredFunction<Body>;
pub type SystemRelation = DeclaredRelation<RowSource>;
pub type RowSource = fn(&Search<'_>) -> Result<Rows>;

impl Body {
    #[inline]
    pub fn of(function: &DeclaredFunction) -> Option<&Body> {
        <dyn Any>::downcast_ref(&function.body)
    }
}

impl Implementation for Body {
    fn columns(&self) -> Option<Columns> {
        if let Body::Rows(columns, _) = self { Some(columns) } else { None }
    }

    fn may_wait(&self) -> bool {
        matches!(self, Body::Waits(_) | Body::Typed(_))
    }
}

pub fn rows_of(relation: &DeclaredRelation, search: &Search<'_>) -> Result<Rows> {
    match <dyn Any>::downcast_ref::<RowSource>(&relation.rows) {
        Some(rows) => rows(search),
        None => bail!(INTERNAL_ERROR, "\"{}\" has no rows", relation.name),
    }
}
