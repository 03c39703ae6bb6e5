//! A system function or relation, as far as it can be known without a backend: its name and its types.

use std::any::Any;

use tuplock_base::Oid;
use tuplock_types::{Signature, Type};

pub type Columns = &'static [(&'static str, Type)];

pub struct DeclaredFunction<B: ?Sized = dyn Implementation> {
    pub signature: Signature,
    pub body: B,
}

/// What the binder and the planner must know of a function's body.
pub trait Implementation: Any + Sync {
    /// The named columns of the function's rows, if it yields rows.
    fn columns(&self) -> Option<Columns>;
    fn may_wait(&self) -> bool;
}

/// A relation whose rows are computed when it is read. It has PostgreSQL's oid, and goes through the ordinary planner.
pub struct DeclaredRelation<R: ?Sized = dyn Any + Sync> {
    pub oid: Oid,
    pub name: &'static str,
    pub is_view: bool,
    pub columns: Columns,
    pub keys: &'static [(&'static str, Key)],
    pub rows: R,
}

impl<R: Copy> DeclaredRelation<R> {
    /// Makes another relation with the same columns and rows.
    pub const fn alias(self, name: &'static str, oid: u32) -> Self {
        DeclaredRelation { name, oid: Oid(oid), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// The key is the oid of the object that has the row, or of a part of that object.
    Itself,
    /// The key may also be the oid of an object which that one refers to, or which refers to it.
    Related,
    /// The key is the oid of a parent of that object.
    Parent,
    /// The key is the name of that object in its schema.
    Name,
}
