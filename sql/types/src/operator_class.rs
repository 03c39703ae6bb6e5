//! Operator classes, which say what types each kind of index takes.

use tuplock_base::{Oid, Result, bail, error};

use crate::oids::{self, OperatorClassOids};
use crate::{Cast, Coercion, IndexMethod, OptionValues, Type, Typmod, extension, index_method, ty};

pub struct OperatorClass {
    pub oid: Oid,
    pub family: Oid,
    pub family_name: &'static str,
    pub method: &'static IndexMethod,
    pub name: &'static str,
    pub ty: Type,
    pub is_default: bool,
    /// The type of the index's column, unless that is the key's own. `anyelement` stands for the key's elements.
    pub storage: Option<Type>,
    /// The parameters that may follow its name in `CREATE INDEX`.
    pub options: &'static [(&'static str, OptionValues)],
}

/// The types of each family of classes. A `*` in its name stands for the type's.
#[rustfmt::skip]
const FAMILIES: &[(&[&str], &str, Rank, &str)] = &[
    (&["btree", "hash"], "*_ops", Rank::Default, "anyarray anyenum anymultirange anyrange bool bpchar bytea char date float4 float8 inet int2 \
        int4 int8 interval jsonb macaddr macaddr8 name numeric oid oidvector pg_lsn record text tid time timestamp \
        timestamptz timetz uuid xid8"),
    (&["btree"], "*_ops", Rank::Default, "bit money tsquery tsvector varbit"),
    (&["hash"], "*_ops", Rank::Default, "aclitem cid xid"),
    (&["btree", "hash"], "*_pattern_ops", Rank::Other, "bpchar text"),
    (&["btree", "hash"], "varchar_ops", Rank::Other, "text"),
    (&["btree", "hash"], "varchar_pattern_ops", Rank::Other, "text"),
    (&["btree", "hash"], "cidr_ops", Rank::Other, "inet"),
    (&["gist"], "*_ops", Rank::Default, "anymultirange anyrange tsquery tsvector"),
    (&["gist"], "*_ops", Rank::Default, "circle point"),
    (&["gist", "spgist"], "*_ops", Rank::Default, "box"),
    (&["gist", "spgist"], "poly_ops", Rank::Default, "polygon"),
    (&["spgist"], "quad_*_ops", Rank::Default, "point"),
    (&["spgist"], "kd_*_ops", Rank::Other, "point"),
    (&["gist"], "*_ops", Rank::Other, "inet"),
    (&["gin"], "*_ops", Rank::Default, "anyarray jsonb tsvector"),
    (&["gin"], "*_path_ops", Rank::Other, "jsonb"),
    (&["spgist"], "*_ops", Rank::Default, "anyrange inet text"),
    (&["brin"], "*_minmax_ops", Rank::Default, "bit bpchar bytea char date float4 float8 int2 int4 int8 interval macaddr \
        macaddr8 name numeric oid pg_lsn text tid time timestamp timestamptz timetz uuid varbit"),
    (&["brin"], "*_minmax_ops", Rank::Other, "inet"),
    (&["brin"], "*_inclusion_ops", Rank::Default, "anyrange box inet"),
    (&["brin"], "*_minmax_multi_ops", Rank::Other, "date float4 float8 inet int2 int4 int8 interval macaddr macaddr8 numeric \
        oid pg_lsn tid time timestamp timestamptz timetz uuid"),
    (&["brin"], "*_bloom_ops", Rank::Other, "bpchar bytea char date float4 float8 inet int2 int4 int8 interval macaddr \
        macaddr8 name numeric oid pg_lsn text tid time timestamp timestamptz timetz uuid"),
];

#[derive(PartialEq)]
enum Rank {
    Default,
    Other,
}

pub(crate) fn built_in() -> Vec<OperatorClass> {
    let mut classes = Vec::new();
    for (methods, pattern, rank, types) in FAMILIES {
        for method in index_method::BUILT_IN.iter().filter(|it| methods.contains(&it.name)) {
            for entry in types.split_whitespace().filter_map(|name| ty::BUILT_IN.iter().find(|it| it.name == name)) {
                let name = &*pattern.replace('*', entry.name.trim_start_matches("any")).leak();
                let OperatorClassOids { class: oid, family, family_name } =
                    oids::operator_class(method.name, name).expect("each class is one of PostgreSQL's");
                let (ty, is_default) = (entry.ty, *rank == Rank::Default);
                let storage = match (method.name, name) {
                    ("hash", _) | ("gin", "jsonb_path_ops") => Some(Type::INT4),
                    ("gin", "jsonb_ops" | "tsvector_ops") => Some(Type::TEXT),
                    ("gist", "tsvector_ops") => Some(Type::GTSVECTOR),
                    ("gist", "tsquery_ops") => Some(Type::INT8),
                    ("gist", "multirange_ops") => Some(Type::ANYRANGE),
                    ("gist", "point_ops" | "circle_ops") | (_, "poly_ops") => Some(Type::BOX),
                    ("gin", _) => Some(Type::ANYELEMENT),
                    ("brin", _) => Some(ty),
                    _ => None,
                };
                classes.push(OperatorClass {
                    oid,
                    family,
                    family_name,
                    method,
                    name,
                    ty,
                    is_default,
                    storage,
                    options: &[],
                });
            }
        }
    }
    classes
}

impl OperatorClass {
    /// Defines an extension's default class for a type. Its family has the same name, and the next oid.
    pub const fn new(oid: u32, method: &'static IndexMethod, name: &'static str, ty: Type) -> OperatorClass {
        let (oid, family) = (Oid(oid), Oid(oid + 1));
        OperatorClass {
            oid,
            family,
            family_name: name,
            method,
            name,
            ty,
            is_default: true,
            storage: None,
            options: &[],
        }
    }

    pub fn all() -> impl Iterator<Item = &'static OperatorClass> {
        extension::entries(|it| it.operator_classes)
    }

    /// Whether the class with this oid has the same operators, as `varchar_ops` has those of `text_ops`.
    pub fn is_like(&self, other: Oid) -> bool {
        OperatorClass::all().any(|it| it.oid == other && (it.family, it.ty) == (self.family, self.ty))
    }

    pub fn named(method: &IndexMethod, name: &str) -> Option<&'static OperatorClass> {
        OperatorClass::all().find(|it| it.method == method && it.name == name)
    }

    /// The default class for a type, among those whose oid `exists` accepts.
    pub fn default_for(method: &IndexMethod, ty: Type, exists: impl Fn(Oid) -> bool) -> Result<&'static OperatorClass> {
        let fitting = OperatorClass::all().filter(|it| it.method == method && it.is_default && it.accepts(ty));
        fitting.filter(|it| exists(it.oid)).max_by_key(|it| (it.ty == ty.base(), it.ty.is_preferred())).ok_or_else(|| {
            error!(UNDEFINED_OBJECT, "data type {ty} has no default operator class for access method \"{}\"", method.name)
                .hint("You must specify an operator class for the index or define a default operator class for the data type.")
        })
    }

    pub fn require_accepts(&self, ty: Type) -> Result<()> {
        if !self.accepts(ty) {
            bail!(DATATYPE_MISMATCH, "operator class \"{}\" does not accept data type {ty}", self.name);
        }
        Ok(())
    }

    fn accepts(&self, ty: Type) -> bool {
        let ty = ty.base();
        match self.ty {
            own if own == ty => true,
            Type::ANYARRAY => ty.element().is_some(),
            Type::ANYENUM => ty.is_enum(),
            Type::ANYRANGE => ty.subtype().is_some(),
            Type::ANYMULTIRANGE => ty.is_multirange(),
            Type::RECORD => ty.is_row(),
            own => Cast::find(ty, own, Coercion::Implicit).is_some_and(|cast| cast.is_binary_coercible()),
        }
    }

    /// The type of the index's column, for a key of this type.
    pub fn stored(&self, (ty, typmod): (Type, Typmod)) -> (Type, Typmod) {
        let stored = match self.storage {
            Some(Type::ANYELEMENT) => ty.base().element().unwrap_or(ty),
            storage => storage.unwrap_or(ty),
        };
        (stored, if stored == ty { typmod } else { Typmod::NONE })
    }
}

impl PartialEq for OperatorClass {
    fn eq(&self, other: &OperatorClass) -> bool {
        self.oid == other.oid
    }
}
