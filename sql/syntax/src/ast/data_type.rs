//! CREATE and ALTER of types and domains. DROP and COMMENT treat them as any other kind of object.

use super::{
    ColumnDefinition, Constraint, DropBehavior, Expr, ObjectKind, QualifiedName, RelationChange, RoleSpec, TypeName,
};

#[derive(Clone, Debug, PartialEq)]
pub struct CreateType {
    pub name: QualifiedName,
    pub definition: TypeDefinition,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeDefinition {
    Enum(Vec<String>),
    Composite(Vec<ColumnDefinition>),
    Range(Box<RangeOptions>),
    /// A domain is written as a column is. That column is here called `value`.
    Domain(Box<ColumnDefinition>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RangeOptions {
    pub subtype: Option<TypeName>,
    pub operator_class: Option<QualifiedName>,
    pub collation: Option<QualifiedName>,
    pub canonical: Option<QualifiedName>,
    pub difference: Option<QualifiedName>,
    pub multirange: Option<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AlterType {
    /// [`ObjectKind::Type`] or [`ObjectKind::Domain`].
    pub kind: ObjectKind,
    pub name: QualifiedName,
    pub change: TypeChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeChange {
    Rename(String),
    SetSchema(String),
    Owner(RoleSpec),
    AddValue {
        label: String,
        if_not_exists: bool,
        neighbor: Option<(Side, String)>,
    },
    RenameValue {
        from: String,
        to: String,
    },
    /// The attributes of a composite type change as the columns of a table do. `CASCADE` lets typed tables follow.
    Attributes(RelationChange, DropBehavior),
    /// This change and those below it are for a domain. `None` stands for `DROP DEFAULT`.
    SetDefault(Option<Expr>),
    /// This also stands for `SET NOT NULL`.
    AddConstraint(Constraint),
    DropNotNull,
    DropConstraint {
        name: String,
        if_exists: bool,
        behavior: DropBehavior,
    },
    RenameConstraint {
        from: String,
        to: String,
    },
    ValidateConstraint(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}
