//! User-defined types.
//!
//! An enum, a range or a domain is an object of its own, and a domain's constraints are like those of a table with one column.
//! A composite type is the row type of a relation: of a table, of a view, or of one that is only there to define it.
//! Row types and array types are not stored. They have the oids next to that of their object, as on PostgreSQL.

use std::sync::Arc;

use tuplock_base::{Oid, Result, bail, error};
use tuplock_types::{Field, Label, Type, Typmod};

use crate::tree::Expr;
use crate::{Catalog, Column, FunctionBody, Namespace, Object, Relation, RelationKind, bootstrap};

/// How far the oid of a row type lies after that of its relation.
pub const ROW_TYPE_OFFSET: u32 = 2;

#[derive(Clone)]
pub struct DataType {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    pub acl: crate::Acl,
    pub ty: Type,
    pub kind: TypeKind,
    pub comment: Option<String>,
}

#[derive(Clone)]
pub enum TypeKind {
    /// The labels, in their sort order.
    Enum(Arc<[Label]>),
    Domain(Domain),
    Range(RangeType),
    /// A multirange type is a part of its range type.
    Multirange,
}

#[derive(Clone, Copy)]
pub struct RangeType {
    pub operator_class: Oid,
    pub collation: Oid,
    /// The function given as `subtype_diff`.
    pub difference: Option<Oid>,
}

#[derive(Clone)]
pub struct Domain {
    /// The underlying type, which may be another domain.
    pub over: Type,
    pub typmod: Typmod,
    /// The collation as it was written.
    pub collation: Option<Oid>,
    /// The default has the type `over`.
    pub default: Option<Expr>,
}

impl DataType {
    pub fn as_domain(&self) -> Option<&Domain> {
        if let TypeKind::Domain(domain) = &self.kind { Some(domain) } else { None }
    }

    pub fn as_range(&self) -> Option<RangeType> {
        if let TypeKind::Range(range) = self.kind { Some(range) } else { None }
    }

    pub fn labels(&self) -> Option<&Arc<[Label]>> {
        if let TypeKind::Enum(labels) = &self.kind { Some(labels) } else { None }
    }

    /// The type that the values of a domain, a range or a multirange are made of.
    pub fn member_type(&self) -> Option<Type> {
        match &self.kind {
            TypeKind::Enum(_) => None,
            TypeKind::Domain(domain) => Some(domain.over),
            TypeKind::Range(_) => self.ty.subtype(),
            TypeKind::Multirange => self.ty.range_type(),
        }
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        let of_default = self.as_domain().and_then(|it| it.default.as_ref()).into_iter().flat_map(Expr::named_objects);
        let collation = self.as_domain().and_then(|it| it.collation);
        let of_range = self.as_range().into_iter().flat_map(|it| it.difference.into_iter().chain([it.collation]));
        [self.schema]
            .into_iter()
            .chain(self.member_type().and_then(definer))
            .chain(collation)
            .chain(of_default)
            .chain(of_range.filter(|it| *it >= Oid::FIRST_USER))
            .collect()
    }
}

/// The object that defines a type, or its elements. A type of the registry has none.
pub fn definer(ty: Type) -> Option<Oid> {
    let ty = Some(ty).filter(|ty| !ty.is_registered())?.element().unwrap_or(ty);
    Some(Oid(ty.oid().0 - if ty.is_composite() { ROW_TYPE_OFFSET } else { 0 }))
}

impl Relation {
    pub fn row_type(&self) -> Option<Type> {
        let has_one =
            !matches!(self.kind, RelationKind::Index(_) | RelationKind::Sequence(_) | RelationKind::System(_));
        (has_one && self.oid >= Oid::FIRST_USER && !self.is_toast())
            .then(|| Type::composite(Oid(self.oid.0 + ROW_TYPE_OFFSET)))
    }

    pub fn is_composite_type(&self) -> bool {
        matches!(self.kind, RelationKind::Composite)
    }

    /// The fields of the relation's row type.
    pub fn fields(&self) -> Arc<[Field]> {
        self.live_columns().map(|(_, it)| Field { typmod: it.typmod, ..Field::new(&it.name, it.ty) }).collect()
    }
}

impl Object {
    /// The type that a multirange type or a constructor was made for, and cannot be dropped without.
    pub fn made_for(&self) -> Option<Oid> {
        match self {
            Object::DataType(it) if it.ty.is_multirange() => it.ty.range_type().map(Type::oid),
            Object::Function(it) if matches!(it.body, FunctionBody::Constructor) => Some(it.result.oid()),
            _ => None,
        }
    }

    /// The type that this object defines, and the schema that both are in.
    pub fn defined_type(&self) -> Option<(Type, Oid)> {
        match self {
            Object::DataType(it) => Some((it.ty, it.schema)),
            Object::Relation(it) => Some((it.row_type()?, it.schema)),
            _ => None,
        }
    }
}

impl Catalog {
    pub fn definition_of(&self, ty: Type) -> Result<&Object> {
        let object = definer(ty).and_then(|oid| self.get(oid));
        object.ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for type {}", ty.oid()))
    }

    pub fn type_by_oid(&self, oid: Oid) -> Option<Type> {
        let near = |offset: i32| Some(self.get(Oid(oid.0.checked_add_signed(offset)?))?.defined_type()?.0);
        let with_arrays = || (-2..=1).filter_map(near).flat_map(|ty| [Some(ty), ty.array()]).flatten();
        Type::from_oid(oid).filter(|_| self.has_entry(oid)).or_else(|| with_arrays().find(|ty| ty.oid() == oid))
    }

    /// The object that defines the type of this name.
    pub fn type_named(&self, schema: Oid, name: &str) -> Option<&Object> {
        let of_relation = || self.find(Namespace::Relations(schema), name).filter(|it| it.defined_type().is_some());
        self.find(Namespace::Types(schema), name).or_else(of_relation)
    }

    /// `_name` means an array of `name`, unless another type is called so.
    pub fn type_in(&self, schema: Oid, name: &str) -> Option<Type> {
        let named = |name: &str| Some(self.type_named(schema, name)?.defined_type()?.0);
        let registered = || Type::from_name(name).filter(|ty| self.schema_of_entry(ty.oid()) == Some(schema));
        match schema {
            bootstrap::PG_CATALOG => registered(),
            _ => named(name).or_else(|| named(name.strip_prefix('_')?)?.array()).or_else(registered),
        }
    }

    pub fn fields_of(&self, ty: Type) -> Result<Arc<[Field]>> {
        match self.definition_of(ty.base()) {
            Ok(Object::Relation(relation)) if ty.base().is_composite() => Ok(relation.fields()),
            _ => bail!(WRONG_OBJECT_TYPE, "type {ty} is not composite"),
        }
    }

    /// Whether a type has a property, and so has each field of the rows in it.
    pub fn holds_throughout(&self, ty: Type, property: fn(Type) -> bool) -> bool {
        let fields = ty.innermost().is_composite().then(|| self.fields_of(ty.innermost()).ok()).flatten();
        property(ty) && fields.is_none_or(|all| all.iter().all(|it| self.holds_throughout(it.ty, property)))
    }

    /// Yields a domain, then the domain that it is over, and so on. Yields nothing for any other type.
    pub fn domains(&self, ty: Type) -> impl Iterator<Item = (&DataType, &Domain)> {
        let find = |ty: Type| {
            let it = self.get(ty.is_domain().then_some(ty.oid())?)?.as_data_type()?;
            Some((&**it, it.as_domain()?))
        };
        std::iter::successors(find(ty), move |(_, domain)| find(domain.over))
    }

    /// The row that the constraints of a table or a domain read. That of a domain has the one column `value`.
    pub fn row_of(&self, oid: Oid) -> Result<Arc<Relation>> {
        let Some((it, domain)) =
            self.get(oid).and_then(Object::as_data_type).and_then(|it| Some((it, it.as_domain()?)))
        else {
            return self.open(oid).cloned();
        };
        let row = Relation::new(Oid::INVALID, it.name.clone(), it.schema, it.owner, RelationKind::Composite);
        // As on PostgreSQL, the domain's own collation does not apply to `VALUE`.
        let collation = self.collation_to_keep(domain.over, None);
        let value = Column { collation, ..Column::new("value", domain.over, domain.typmod) };
        Ok(Arc::new(Relation { columns: vec![value], ..row }))
    }

    /// The typmod that a domain gives its base.
    pub fn domain_typmod(&self, ty: Type) -> Typmod {
        self.domains(ty).last().map_or(Typmod::NONE, |(_, domain)| domain.typmod)
    }

    pub fn is_constrained(&self, ty: Type) -> bool {
        self.domains(ty).any(|(it, _)| self.constraints(it.oid).next().is_some())
    }

    /// The columns that store values of the type that `object` defines, however deep in other types.
    pub fn columns_holding(&self, object: Oid) -> Vec<(&Arc<Relation>, usize)> {
        let (mut definers, mut found, mut next) = (vec![object], Vec::new(), 0);
        while let Some(&oid) = definers.get(next) {
            for user in self.referrers(oid) {
                let holds = |ty: Type| definer(ty) == Some(oid);
                let is_holder = match user {
                    Object::DataType(it) => it.member_type().is_some_and(holds),
                    Object::Relation(relation) => {
                        let columns: Vec<_> = relation.live_columns().filter(|(_, it)| holds(it.ty)).collect();
                        found.extend(columns.iter().filter(|_| relation.has_rows()).map(|it| (relation, it.0)));
                        !columns.is_empty()
                    }
                    _ => false,
                };
                if is_holder && !definers.contains(&user.oid()) {
                    definers.push(user.oid());
                }
            }
            next += 1;
        }
        found
    }
}
