//! The types, under PostgreSQL's oids, and the one table of facts about them.

use std::fmt;

use tuplock_base::{Oid, Result, error};

use crate::extension::{self, added_type};
use crate::io::{self, Io};
use crate::{
    Collation, SortKey, TypmodRules, array, datetime, enumeration, geometry, json, multirange, numeric, range, record,
    scalar, text_search,
};

/// A data type. It displays as `format_type` prints it without a typmod, which is how error messages name it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    pub(crate) oid: u32,
    /// The oid of a domain's base type, or of a range's subtype if that is a user's. Otherwise it equals `oid`.
    pub(crate) base: u32,
    /// The kind of the base type.
    pub(crate) kind: Kind,
    pub(crate) layer: Layer,
    /// The oid of the registered type under a user's range or a [`Kind::DomainArray`], where `anyenum` stands for an
    /// enum. Otherwise it is 0. The top bit marks a range [with its own order](Type::with_own_order).
    pub(crate) inner: u16,
}

/// The numbers of these variants are stored, as are those of [`Layer`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    /// The type has an entry in the registry.
    Registered,
    Enum,
    EnumArray,
    Composite,
    CompositeArray,
    Range,
    RangeArray,
    Multirange,
    MultirangeArray,
    /// The base is an array of a domain over a registered type.
    DomainArray,
}

/// What is laid over the base.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Layer {
    None,
    Domain,
    DomainArray,
}

/// `pg_type.typcategory`; `as u8` gives its letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Category {
    Array = b'A',
    Boolean = b'B',
    Composite = b'C',
    DateTime = b'D',
    Enum = b'E',
    Geometric = b'G',
    Network = b'I',
    Numeric = b'N',
    Pseudo = b'P',
    Range = b'R',
    String = b'S',
    Timespan = b'T',
    User = b'U',
    BitString = b'V',
    Unknown = b'X',
    Internal = b'Z',
}

/// The registry's entry for a type that is built in, or that an extension adds. Its values are one of the kinds of
/// [`Datum`](crate::Datum), which the row codec stores without knowing the type.
#[derive(Clone, Copy)]
pub struct BaseType {
    pub ty: Type,
    pub name: &'static str,
    /// The name that `format_type` prints for a built-in type.
    pub sql_name: &'static str,
    pub length: i16,
    pub alignment: u8,
    pub storage: u8,
    pub category: Category,
    /// Within its category, resolution leans to this type when it has a choice.
    pub is_preferred: bool,
    /// The oid is invalid unless the type takes `COLLATE`.
    pub collation: Oid,
    /// Whether values can be sorted and kept in a B-tree.
    pub has_ordering: bool,
    /// Without a sort key, values are in the natural order of their datums.
    pub sort_key: Option<SortKey>,
    /// Its sort key is the text in lower case, which the locale then decides.
    pub ignores_case: bool,
    /// The modifier that an extension's type takes.
    pub modifier: Option<&'static TypmodRules>,
    /// For an extension's type: the function that `value[key]` calls, and what assigns to that. The key is text.
    pub subscript: Option<(&'static str, WithKeys)>,
    pub io: Io,
}

/// Returns a value after `value[key][key] = new`. Each of these may be null.
pub type WithKeys = fn(&crate::Datum, &[crate::Datum], &crate::Datum) -> tuplock_base::Result<crate::Datum>;

impl BaseType {
    /// Defines an ordered type of varying length.
    pub const fn new(ty: Type, name: &'static str, io: Io) -> BaseType {
        BaseType {
            ty,
            name,
            sql_name: name,
            length: -1,
            alignment: b'i',
            storage: b'x',
            category: Category::User,
            is_preferred: false,
            collation: Oid::INVALID,
            has_ordering: true,
            sort_key: None,
            ignores_case: false,
            modifier: None,
            subscript: None,
            io,
        }
    }

    /// The entry for arrays of this type. As for a user's type, its oid is the one before this type's.
    pub const fn array(&self, name: &'static str) -> BaseType {
        BaseType {
            alignment: if self.alignment == b'd' { b'd' } else { b'i' },
            category: if matches!(self.category, Category::Pseudo) { Category::Pseudo } else { Category::Array },
            ..BaseType::new(Type::with_oid(self.ty.oid - 1), name, array::IO)
        }
    }
}

macro_rules! types {
    ($($ty:ident $oid:literal $([$array:ident $array_oid:literal])? $name:literal $sql_name:literal
       $length:literal $alignment:literal $storage:literal $category:ident $io:expr $(, $fact:ident: $value:expr)*;)*) => {
        impl Type {
            $(pub const $ty: Type = Type::with_oid($oid);
              $(pub const $array: Type = Type::with_oid($array_oid);)?)*

            /// Finds a type that is built in, or that an extension adds.
            pub fn from_oid(oid: Oid) -> Option<Type> {
                let exists = matches!(oid.0, $($oid $(| $array_oid)?)|*) || added_type(oid.0).is_some();
                exists.then_some(Type::with_oid(oid.0))
            }

            /// The type of an array of this type, if there is one.
            pub fn array(self) -> Option<Type> {
                match self.oid {
                    $($($oid => Some(Type::$array),)?)*
                    _ => self.user_array(),
                }
            }

            /// Like [`Type::element`], but `None` for int2vector and oidvector, which can be array elements.
            pub fn array_element(self) -> Option<Type> {
                match self.oid {
                    $($($array_oid => Some(Type::$ty),)?)*
                    _ => self.user_element(),
                }
            }
        }

        pub(crate) const BUILT_IN: &[BaseType] = &[
            $(BaseType {
                sql_name: $sql_name,
                length: $length,
                alignment: $alignment,
                storage: $storage,
                category: Category::$category,
                $($fact: $value,)*
                ..BaseType::new(Type::$ty, $name, $io)
            },
            $(BaseType {
                ty: Type::$array,
                sql_name: concat!($sql_name, "[]"),
                ..BaseType { alignment: $alignment, category: Category::$category, ..BaseType::new(Type::$ty, $name, $io) }
                    .array(concat!("_", $name))
            },)?)*
        ];
    };
}

/// This maps the oid of a built-in type to its place in [`BUILT_IN`]. Any other oid maps past the end.
static PLACES: [u8; 6200] = {
    let (mut places, mut place) = ([u8::MAX; 6200], 0);
    assert!(BUILT_IN.len() <= u8::MAX as usize);
    while place < BUILT_IN.len() {
        places[BUILT_IN[place].ty.oid as usize] = place as u8;
        place += 1;
    }
    places
};

// Each line has the constant and oid, the same for the array type, and then the name, SQL name, typlen, typalign,
// typstorage, category, input and output, and any other facts.
types! {
    BOOL 16 [BOOL_ARRAY 1000] "bool" "boolean" 1 b'c' b'p' Boolean scalar::boolean::IO, is_preferred: true;
    BYTEA 17 [BYTEA_ARRAY 1001] "bytea" "bytea" -1 b'i' b'x' User scalar::bytea::IO;
    CHAR 18 [CHAR_ARRAY 1002] "char" "\"char\"" 1 b'c' b'p' Internal scalar::text::CHAR_IO;
    NAME 19 [NAME_ARRAY 1003] "name" "name" 64 b'c' b'p' String scalar::text::NAME_IO, collation: Collation::C;
    INT8 20 [INT8_ARRAY 1016] "int8" "bigint" 8 b'd' b'p' Numeric scalar::integer::IO;
    INT2 21 [INT2_ARRAY 1005] "int2" "smallint" 2 b's' b'p' Numeric scalar::integer::IO;
    INT2VECTOR 22 [INT2VECTOR_ARRAY 1006] "int2vector" "int2vector" -1 b'i' b'p' Array array::VECTOR_IO;
    INT4 23 [INT4_ARRAY 1007] "int4" "integer" 4 b'i' b'p' Numeric scalar::integer::IO;
    REGPROC 24 [REGPROC_ARRAY 1008] "regproc" "regproc" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    TEXT 25 [TEXT_ARRAY 1009] "text" "text" -1 b'i' b'x' String scalar::text::IO,
        is_preferred: true, collation: Collation::DEFAULT;
    OID 26 [OID_ARRAY 1028] "oid" "oid" 4 b'i' b'p' Numeric scalar::system::ID_IO, is_preferred: true;
    TID 27 [TID_ARRAY 1010] "tid" "tid" 6 b's' b'p' User scalar::system::TID_IO;
    XID 28 [XID_ARRAY 1011] "xid" "xid" 4 b'i' b'p' User scalar::system::ID_IO, has_ordering: false;
    CID 29 [CID_ARRAY 1012] "cid" "cid" 4 b'i' b'p' User scalar::system::ID_IO, has_ordering: false;
    OIDVECTOR 30 [OIDVECTOR_ARRAY 1013] "oidvector" "oidvector" -1 b'i' b'p' Array array::VECTOR_IO;
    JSON 114 [JSON_ARRAY 199] "json" "json" -1 b'i' b'x' User json::JSON_IO, has_ordering: false;
    XML 142 [XML_ARRAY 143] "xml" "xml" -1 b'i' b'x' User crate::xml::IO, has_ordering: false;
    PG_NODE_TREE 194 "pg_node_tree" "pg_node_tree" -1 b'i' b'x' Internal scalar::text::IO,
        collation: Collation::DEFAULT;
    POINT 600 [POINT_ARRAY 1017] "point" "point" 16 b'd' b'p' Geometric geometry::IO, has_ordering: false;
    LSEG 601 [LSEG_ARRAY 1018] "lseg" "lseg" 32 b'd' b'p' Geometric geometry::IO, has_ordering: false;
    PATH 602 [PATH_ARRAY 1019] "path" "path" -1 b'd' b'x' Geometric geometry::IO, has_ordering: false;
    BOX 603 [BOX_ARRAY 1020] "box" "box" 32 b'd' b'p' Geometric geometry::IO, has_ordering: false;
    POLYGON 604 [POLYGON_ARRAY 1027] "polygon" "polygon" -1 b'd' b'x' Geometric geometry::IO, has_ordering: false;
    LINE 628 [LINE_ARRAY 629] "line" "line" 24 b'd' b'p' Geometric geometry::IO, has_ordering: false;
    CIDR 650 [CIDR_ARRAY 651] "cidr" "cidr" -1 b'i' b'm' Network scalar::inet::IO;
    FLOAT4 700 [FLOAT4_ARRAY 1021] "float4" "real" 4 b'i' b'p' Numeric scalar::float::IO;
    FLOAT8 701 [FLOAT8_ARRAY 1022] "float8" "double precision" 8 b'd' b'p' Numeric scalar::float::IO,
        is_preferred: true;
    UNKNOWN 705 "unknown" "unknown" -2 b'c' b'p' Unknown scalar::text::IO;
    CIRCLE 718 [CIRCLE_ARRAY 719] "circle" "circle" 24 b'd' b'p' Geometric geometry::IO, has_ordering: false;
    MACADDR8 774 [MACADDR8_ARRAY 775] "macaddr8" "macaddr8" 8 b'i' b'p' User scalar::macaddr::IO;
    MONEY 790 [MONEY_ARRAY 791] "money" "money" 8 b'd' b'p' Numeric scalar::money::IO;
    MACADDR 829 [MACADDR_ARRAY 1040] "macaddr" "macaddr" 6 b'i' b'p' User scalar::macaddr::IO;
    INET 869 [INET_ARRAY 1041] "inet" "inet" -1 b'i' b'm' Network scalar::inet::IO, is_preferred: true;
    ACLITEM 1033 [ACLITEM_ARRAY 1034] "aclitem" "aclitem" 16 b'd' b'p' User scalar::aclitem::IO, has_ordering: false;
    BPCHAR 1042 [BPCHAR_ARRAY 1014] "bpchar" "character" -1 b'i' b'x' String scalar::text::BPCHAR_IO,
        collation: Collation::DEFAULT;
    VARCHAR 1043 [VARCHAR_ARRAY 1015] "varchar" "character varying" -1 b'i' b'x' String scalar::text::IO,
        collation: Collation::DEFAULT;
    DATE 1082 [DATE_ARRAY 1182] "date" "date" 4 b'i' b'p' DateTime datetime::DATE_IO;
    TIME 1083 [TIME_ARRAY 1183] "time" "time without time zone" 8 b'd' b'p' DateTime datetime::TIME_IO;
    TIMESTAMP 1114 [TIMESTAMP_ARRAY 1115] "timestamp" "timestamp without time zone" 8 b'd' b'p' DateTime
        datetime::TIMESTAMP_IO;
    TIMESTAMPTZ 1184 [TIMESTAMPTZ_ARRAY 1185] "timestamptz" "timestamp with time zone" 8 b'd' b'p' DateTime
        datetime::TIMESTAMP_IO, is_preferred: true;
    INTERVAL 1186 [INTERVAL_ARRAY 1187] "interval" "interval" 16 b'd' b'p' Timespan datetime::INTERVAL_IO,
        is_preferred: true;
    TIMETZ 1266 [TIMETZ_ARRAY 1270] "timetz" "time with time zone" 12 b'd' b'p' DateTime datetime::timetz::IO;
    BIT 1560 [BIT_ARRAY 1561] "bit" "bit" -1 b'i' b'x' BitString scalar::bit::IO;
    VARBIT 1562 [VARBIT_ARRAY 1563] "varbit" "bit varying" -1 b'i' b'x' BitString scalar::bit::IO, is_preferred: true;
    NUMERIC 1700 [NUMERIC_ARRAY 1231] "numeric" "numeric" -1 b'i' b'm' Numeric numeric::IO;
    REFCURSOR 1790 [REFCURSOR_ARRAY 2201] "refcursor" "refcursor" -1 b'i' b'x' User scalar::text::IO,
        has_ordering: false;
    REGPROCEDURE 2202 [REGPROCEDURE_ARRAY 2207] "regprocedure" "regprocedure" 4 b'i' b'p' Numeric
        scalar::system::REG_IO;
    REGOPER 2203 [REGOPER_ARRAY 2208] "regoper" "regoper" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    REGOPERATOR 2204 [REGOPERATOR_ARRAY 2209] "regoperator" "regoperator" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    REGCLASS 2205 [REGCLASS_ARRAY 2210] "regclass" "regclass" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    REGTYPE 2206 [REGTYPE_ARRAY 2211] "regtype" "regtype" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    RECORD 2249 [RECORD_ARRAY 2287] "record" "record" -1 b'd' b'x' Pseudo record::IO;
    CSTRING 2275 [CSTRING_ARRAY 1263] "cstring" "cstring" -2 b'c' b'p' Pseudo scalar::text::IO;
    ANY 2276 "any" "\"any\"" 4 b'i' b'p' Pseudo io::NONE;
    ANYARRAY 2277 "anyarray" "anyarray" -1 b'd' b'x' Pseudo array::ANY_IO;
    VOID 2278 "void" "void" 4 b'i' b'p' Pseudo scalar::system::VOID_IO;
    TRIGGER 2279 "trigger" "trigger" 4 b'i' b'p' Pseudo io::NONE;
    INTERNAL 2281 "internal" "internal" 8 b'd' b'p' Pseudo io::NONE;
    ANYELEMENT 2283 "anyelement" "anyelement" 4 b'i' b'p' Pseudo io::NONE;
    ANYNONARRAY 2776 "anynonarray" "anynonarray" 4 b'i' b'p' Pseudo io::NONE;
    UUID 2950 [UUID_ARRAY 2951] "uuid" "uuid" 16 b'c' b'p' User scalar::uuid::IO;
    TXID_SNAPSHOT 2970 [TXID_SNAPSHOT_ARRAY 2949] "txid_snapshot" "txid_snapshot" -1 b'd' b'x' User scalar::snapshot::IO,
        has_ordering: false;
    FDW_HANDLER 3115 "fdw_handler" "fdw_handler" 4 b'i' b'p' Pseudo io::NONE;
    PG_LSN 3220 [PG_LSN_ARRAY 3221] "pg_lsn" "pg_lsn" 8 b'd' b'p' User scalar::system::LSN_IO;
    ANYENUM 3500 "anyenum" "anyenum" 4 b'i' b'p' Pseudo io::NONE;
    TSVECTOR 3614 [TSVECTOR_ARRAY 3643] "tsvector" "tsvector" -1 b'i' b'x' User text_search::vector::IO;
    TSQUERY 3615 [TSQUERY_ARRAY 3645] "tsquery" "tsquery" -1 b'i' b'p' User text_search::query::IO;
    GTSVECTOR 3642 [GTSVECTOR_ARRAY 3644] "gtsvector" "gtsvector" -1 b'i' b'p' User io::NONE, has_ordering: false;
    REGCONFIG 3734 [REGCONFIG_ARRAY 3735] "regconfig" "regconfig" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    REGDICTIONARY 3769 [REGDICTIONARY_ARRAY 3770] "regdictionary" "regdictionary" 4 b'i' b'p' Numeric
        scalar::system::REG_IO;
    JSONB 3802 [JSONB_ARRAY 3807] "jsonb" "jsonb" -1 b'i' b'x' User json::JSONB_IO;
    ANYRANGE 3831 "anyrange" "anyrange" -1 b'd' b'x' Pseudo io::NONE;
    EVENT_TRIGGER 3838 "event_trigger" "event_trigger" 4 b'i' b'p' Pseudo io::NONE;
    INT4RANGE 3904 [INT4RANGE_ARRAY 3905] "int4range" "int4range" -1 b'i' b'x' Range range::IO;
    NUMRANGE 3906 [NUMRANGE_ARRAY 3907] "numrange" "numrange" -1 b'i' b'x' Range range::IO;
    TSRANGE 3908 [TSRANGE_ARRAY 3909] "tsrange" "tsrange" -1 b'd' b'x' Range range::IO;
    TSTZRANGE 3910 [TSTZRANGE_ARRAY 3911] "tstzrange" "tstzrange" -1 b'd' b'x' Range range::IO;
    DATERANGE 3912 [DATERANGE_ARRAY 3913] "daterange" "daterange" -1 b'i' b'x' Range range::IO;
    INT8RANGE 3926 [INT8RANGE_ARRAY 3927] "int8range" "int8range" -1 b'd' b'x' Range range::IO;
    JSONPATH 4072 [JSONPATH_ARRAY 4073] "jsonpath" "jsonpath" -1 b'i' b'x' User json::path::IO, has_ordering: false;
    REGNAMESPACE 4089 [REGNAMESPACE_ARRAY 4090] "regnamespace" "regnamespace" 4 b'i' b'p' Numeric
        scalar::system::REG_IO;
    REGROLE 4096 [REGROLE_ARRAY 4097] "regrole" "regrole" 4 b'i' b'p' Numeric scalar::system::REG_IO;
    REGCOLLATION 4191 [REGCOLLATION_ARRAY 4192] "regcollation" "regcollation" 4 b'i' b'p' Numeric
        scalar::system::REG_IO;
    INT4MULTIRANGE 4451 [INT4MULTIRANGE_ARRAY 6150] "int4multirange" "int4multirange" -1 b'i' b'x' Range multirange::IO;
    NUMMULTIRANGE 4532 [NUMMULTIRANGE_ARRAY 6151] "nummultirange" "nummultirange" -1 b'i' b'x' Range multirange::IO;
    TSMULTIRANGE 4533 [TSMULTIRANGE_ARRAY 6152] "tsmultirange" "tsmultirange" -1 b'd' b'x' Range multirange::IO;
    TSTZMULTIRANGE 4534 [TSTZMULTIRANGE_ARRAY 6153] "tstzmultirange" "tstzmultirange" -1 b'd' b'x' Range multirange::IO;
    DATEMULTIRANGE 4535 [DATEMULTIRANGE_ARRAY 6155] "datemultirange" "datemultirange" -1 b'i' b'x' Range multirange::IO;
    INT8MULTIRANGE 4536 [INT8MULTIRANGE_ARRAY 6157] "int8multirange" "int8multirange" -1 b'd' b'x' Range multirange::IO;
    ANYMULTIRANGE 4537 "anymultirange" "anymultirange" -1 b'd' b'x' Pseudo io::NONE;
    ANYCOMPATIBLEMULTIRANGE 4538 "anycompatiblemultirange" "anycompatiblemultirange" -1 b'd' b'x' Pseudo io::NONE;
    PG_SNAPSHOT 5038 [PG_SNAPSHOT_ARRAY 5039] "pg_snapshot" "pg_snapshot" -1 b'd' b'x' User scalar::snapshot::IO,
        has_ordering: false;
    XID8 5069 [XID8_ARRAY 271] "xid8" "xid8" 8 b'd' b'p' User scalar::system::XID8_IO;
    ANYCOMPATIBLE 5077 "anycompatible" "anycompatible" 4 b'i' b'p' Pseudo io::NONE;
    ANYCOMPATIBLEARRAY 5078 "anycompatiblearray" "anycompatiblearray" -1 b'd' b'x' Pseudo io::NONE;
    ANYCOMPATIBLENONARRAY 5079 "anycompatiblenonarray" "anycompatiblenonarray" 4 b'i' b'p' Pseudo io::NONE;
    ANYCOMPATIBLERANGE 5080 "anycompatiblerange" "anycompatiblerange" -1 b'd' b'x' Pseudo io::NONE;
}

/// The values of these types are oids that print as names.
pub(crate) const REG: &[Type] = &[
    Type::REGCLASS,
    Type::REGTYPE,
    Type::REGPROC,
    Type::REGPROCEDURE,
    Type::REGOPER,
    Type::REGOPERATOR,
    Type::REGNAMESPACE,
    Type::REGROLE,
    Type::REGCOLLATION,
    Type::REGCONFIG,
    Type::REGDICTIONARY,
];

impl Type {
    pub(crate) const fn plain(oid: u32, kind: Kind) -> Type {
        Type { oid, base: oid, kind, layer: Layer::None, inner: 0 }
    }

    /// Returns the handle for the registry's entry with this oid. An extension declares its types with it.
    pub const fn with_oid(oid: u32) -> Type {
        Type::plain(oid, Kind::Registered)
    }

    fn other_facts(self) -> &'static BaseType {
        const ARRAY: BaseType =
            BaseType { category: Category::Array, ..BaseType::new(Type::ANYARRAY, "anyarray", array::IO) };
        const RANGE: BaseType = BaseType { name: "anyrange", category: Category::Range, io: range::IO, ..ARRAY };
        const MULTIRANGE: BaseType = BaseType { name: "anymultirange", io: multirange::IO, ..RANGE };
        if let Some(entry) = added_type(self.base().oid) {
            return entry;
        }
        match self.base().element() {
            Some(element) if element.alignment() == b'd' => &BaseType { alignment: b'd', ..ARRAY },
            Some(_) => &ARRAY,
            None if self.inner != 0 => match (self.kind, self.inner().alignment()) {
                (Kind::Range, b'd') => &BaseType { alignment: b'd', ..RANGE },
                (Kind::Range, _) => &RANGE,
                (_, b'd') => &BaseType { alignment: b'd', ..MULTIRANGE },
                _ => &MULTIRANGE,
            },
            None if self.kind == Kind::Enum => &BaseType {
                name: "anyenum",
                length: 4,
                storage: b'p',
                category: Category::Enum,
                io: enumeration::IO,
                ..ARRAY
            },
            None => {
                &BaseType { name: "record", alignment: b'd', category: Category::Composite, io: record::IO, ..ARRAY }
            }
        }
    }

    /// The types that are built in, or that an extension adds.
    pub fn all() -> impl Iterator<Item = Type> {
        extension::entries(|it| it.types).map(|it| it.ty)
    }

    /// Finds one of [`Type::all`] by `pg_type.typname`: `int4`, `bpchar`, `_text`.
    pub fn from_name(name: &str) -> Option<Type> {
        extension::entries(|it| it.types).find(|it| it.name == name).map(|it| it.ty)
    }

    #[inline]
    pub(crate) fn facts(self) -> &'static BaseType {
        let place = PLACES.get(if self.is_domain() { self.base } else { self.oid } as usize);
        place.and_then(|place| BUILT_IN.get(usize::from(*place))).unwrap_or_else(|| self.other_facts())
    }

    pub const fn oid(self) -> Oid {
        Oid(self.oid)
    }

    /// Returns `pg_type.typname`. A user's type gives the name of its base, or of the pseudo-type that covers it.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// `pg_type.typlen`: the size in bytes, or a negative number if it varies.
    pub fn length(self) -> i16 {
        self.facts().length
    }

    /// `pg_type.typalign`: `c`, `s`, `i` or `d`.
    pub fn alignment(self) -> u8 {
        self.facts().alignment
    }

    /// `pg_type.typstorage`: `p`, `m` or `x`.
    pub fn storage(self) -> u8 {
        self.facts().storage
    }

    pub fn category(self) -> Category {
        self.facts().category
    }

    pub fn is_preferred(self) -> bool {
        !self.is_domain() && self.facts().is_preferred
    }

    /// Whether `pg_type.typtype` is `p`. No column may have such a type.
    pub fn is_pseudo(self) -> bool {
        matches!(self.category(), Category::Pseudo | Category::Unknown)
    }

    /// Returns `pg_type.typcollation`.
    pub fn collation(self) -> Oid {
        self.innermost().facts().collation
    }

    pub(crate) fn ignores_case(self) -> bool {
        self.innermost().facts().ignores_case
    }

    /// Returns the function that orders the type's values, or its elements.
    pub fn sort_key(self) -> Option<SortKey> {
        self.innermost().facts().sort_key
    }

    /// Returns the name of the function that reads a subscript of an extension's type.
    pub fn subscript_function(self) -> Option<&'static str> {
        self.facts().subscript.map(|it| it.0)
    }

    /// Returns what assigns to a subscript, if this type has keys and is no array.
    pub fn with_keys(self) -> Option<WithKeys> {
        if self == Type::JSONB {
            Some(crate::functions::with_jsonb_element)
        } else {
            self.facts().subscript.map(|it| it.1)
        }
    }

    /// Returns the element type, if values of this type are arrays. int2vector and oidvector count as arrays.
    pub fn element(self) -> Option<Type> {
        match self {
            Type::INT2VECTOR => Some(Type::INT2),
            Type::OIDVECTOR => Some(Type::OID),
            _ => self.array_element(),
        }
    }

    /// Like [`Type::array`], but fails with PostgreSQL's error if there is no array type.
    pub fn require_array(self) -> Result<Type> {
        self.array().ok_or_else(|| error!(UNDEFINED_OBJECT, "could not find array type for data type {self}"))
    }

    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Type::INT2VECTOR | Type::OIDVECTOR)
    }

    /// Whether this is an oid that prints as a name.
    pub fn is_reg(self) -> bool {
        REG.contains(&self)
    }

    pub(crate) fn io(self) -> &'static Io {
        &self.facts().io
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_builtin() { f.write_str(self.facts().sql_name) } else { write!(f, "\0{}\0", self.oid) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_registered() { f.write_str(self.name()) } else { write!(f, "type {}", self.oid) }
    }
}
