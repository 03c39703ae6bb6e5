//! Operator classes, which say what types each kind of index takes.

use std::sync::LazyLock;

use tuplock_base::{Oid, Result, bail, error};
use tuplock_types::oids::{self, OperatorClassOids};
use tuplock_types::{Cast, Coercion, Type, Typmod};

use crate::IndexMethod::{self, *};

pub struct OperatorClass {
    pub oid: Oid,
    pub family: Oid,
    pub family_name: &'static str,
    pub method: IndexMethod,
    pub name: String,
    pub ty: Type,
    pub is_default: bool,
}

/// The types of each family of classes. A `*` in its name stands for the type's.
#[rustfmt::skip]
const FAMILIES: &[(&[IndexMethod], &str, Role, &str)] = &[
    (&[BTree, Hash], "*_ops", Role::Default, "anyarray anyenum anyrange bool bpchar bytea char date float4 float8 inet int2 \
        int4 int8 interval jsonb macaddr macaddr8 name numeric oid oidvector pg_lsn record text tid time timestamp \
        timestamptz timetz uuid xid8"),
    (&[BTree], "*_ops", Role::Default, "bit money varbit"),
    (&[Hash], "*_ops", Role::Default, "aclitem cid xid"),
    (&[BTree, Hash], "*_pattern_ops", Role::Other, "bpchar text"),
    (&[BTree, Hash], "varchar_ops", Role::Other, "text"),
    (&[BTree, Hash], "varchar_pattern_ops", Role::Other, "text"),
    (&[BTree, Hash], "cidr_ops", Role::Other, "inet"),
    (&[Gist], "*_ops", Role::Default, "anyrange"),
    (&[Gist], "*_ops", Role::Other, "inet"),
    (&[Gin], "*_ops", Role::Default, "anyarray jsonb"),
    (&[Gin], "*_path_ops", Role::Other, "jsonb"),
    (&[SpGist], "*_ops", Role::Default, "anyrange inet text"),
    (&[Brin], "*_minmax_ops", Role::Default, "bit bpchar bytea char date float4 float8 int2 int4 int8 interval macaddr \
        macaddr8 name numeric oid pg_lsn text tid time timestamp timestamptz timetz uuid varbit"),
    (&[Brin], "*_minmax_ops", Role::Other, "inet"),
    (&[Brin], "*_inclusion_ops", Role::Default, "anyrange inet"),
    (&[Brin], "*_minmax_multi_ops", Role::Other, "date float4 float8 inet int2 int4 int8 interval macaddr macaddr8 numeric \
        oid pg_lsn tid time timestamp timestamptz timetz uuid"),
    (&[Brin], "*_bloom_ops", Role::Other, "bpchar bytea char date float4 float8 inet int2 int4 int8 interval macaddr \
        macaddr8 name numeric oid pg_lsn text tid time timestamp timestamptz timetz uuid"),
];

#[derive(PartialEq)]
enum Role {
    Default,
    Other,
}

pub static CLASSES: LazyLock<Vec<OperatorClass>> = LazyLock::new(|| {
    let mut classes = Vec::new();
    for (methods, pattern, role, types) in FAMILIES {
        for &method in *methods {
            for ty in types.split_whitespace().filter_map(Type::from_name) {
                let name = pattern.replace('*', ty.name().trim_start_matches("any"));
                let OperatorClassOids { class: oid, family, family_name } =
                    oids::operator_class(method.name(), &name).expect("each class is one of PostgreSQL's");
                let is_default = *role == Role::Default;
                classes.push(OperatorClass { oid, family, family_name, method, name, ty, is_default });
            }
        }
    }
    classes
});

impl OperatorClass {
    /// The one with this name, or else the default for the type.
    pub fn find(method: IndexMethod, name: Option<&str>, ty: Type) -> Result<&'static OperatorClass> {
        let (mut classes, method) = (CLASSES.iter().filter(move |it| it.method == method), method.name());
        let Some(name) = name else {
            let fitting = classes.filter(|it| it.is_default && it.accepts(ty));
            return fitting.max_by_key(|it| (it.ty == ty.base(), it.ty.is_preferred())).ok_or_else(|| {
                error!(UNDEFINED_OBJECT, "data type {ty} has no default operator class for access method \"{method}\"")
                    .hint("You must specify an operator class for the index or define a default operator class for the data type.")
            });
        };
        match classes.find(|it| it.name == name) {
            None => bail!(UNDEFINED_OBJECT, "operator class \"{name}\" does not exist for access method \"{method}\""),
            Some(class) if class.accepts(ty) => Ok(class),
            Some(_) => bail!(DATATYPE_MISMATCH, "operator class \"{name}\" does not accept data type {ty}"),
        }
    }

    fn accepts(&self, ty: Type) -> bool {
        let ty = ty.base();
        match self.ty {
            own if own == ty => true,
            Type::ANYARRAY => ty.element().is_some(),
            Type::ANYENUM => ty.is_enum(),
            Type::ANYRANGE => ty.subtype().is_some(),
            Type::RECORD => ty.is_row(),
            own => Cast::find(ty, own, Coercion::Implicit).is_some_and(|cast| cast.is_binary_coercible()),
        }
    }

    /// The type of the index's column, for a key of this type.
    pub fn stored(&self, (ty, typmod): (Type, Typmod)) -> (Type, Typmod) {
        let stored = match self.method {
            BTree | Gist | SpGist => ty,
            Hash => Type::INT4,
            Brin => self.ty,
            Gin if self.is_default => ty.base().element().unwrap_or(Type::TEXT),
            Gin => Type::INT4,
        };
        (stored, if stored == ty { typmod } else { Typmod::NONE })
    }
}
