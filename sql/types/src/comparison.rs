//! The six comparison operators, and which types have them.

use std::cmp::Ordering;

use tuplock_base::{Result, bail};

use crate::{Call, Datum, Implementation, Operator, Record, Signature, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

use Comparison::*;

const ALL: [Comparison; 6] = [Eq, Ne, Lt, Le, Gt, Ge];

impl Comparison {
    pub const fn symbol(self) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">="][self as usize]
    }

    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Eq => ordering.is_eq(),
            Ne => ordering.is_ne(),
            Lt => ordering.is_lt(),
            Le => ordering.is_le(),
            Gt => ordering.is_gt(),
            Ge => ordering.is_ge(),
        }
    }

    /// Returns the same test with its operands swapped.
    pub fn commuted(self) -> Comparison {
        [Eq, Ne, Gt, Ge, Lt, Le][self as usize]
    }
}

macro_rules! pairs {
    (@family [$($left:ident)*] $rights:tt) => { &[$(pairs!(@left $left $rights)),*] };
    (@left $left:ident [$($right:ident)*]) => { &[$([Type::$left, Type::$right]),*] };
    ($($family:tt)*) => { [$(pairs!(@family $family $family)),*] };
}

/// Any two types within one bracket can be compared. Other types get here by an implicit cast.
const ORDERED: &[&[&[[Type; 2]]]] = &pairs! {
    [INT2 INT4 INT8] [FLOAT4 FLOAT8] [NUMERIC] [TEXT NAME] [BPCHAR] [CHAR] [BOOL] [BYTEA] [DATE] [TIME] [TIMESTAMP]
    [TIMESTAMPTZ] [INTERVAL] [OID] [OIDVECTOR] [TID] [XID8] [PG_LSN] [UUID] [INET] [JSONB] [ANYARRAY] [RECORD]
    [ANYENUM] [ANYRANGE] [ANYMULTIRANGE] [TIMETZ] [MONEY] [MACADDR] [MACADDR8] [BIT] [VARBIT] [TSVECTOR] [TSQUERY]
};

const UNORDERED: [(&[Type], &[Comparison]); 4] = [
    (&[Type::XID, Type::XID], &[Eq, Ne]),
    (&[Type::XID, Type::INT4], &[Eq, Ne]),
    (&[Type::CID, Type::CID], &[Eq]),
    (&[Type::ACLITEM, Type::ACLITEM], &[Eq]),
];

pub(crate) fn built_in() -> Vec<Operator> {
    let ordered = ORDERED.iter().copied().flatten().copied().flatten().map(|pair| (&pair[..], &ALL[..]));
    ordered.chain(UNORDERED).flat_map(|(args, tests)| tests.iter().map(move |&test| operator(args, test))).collect()
}

impl Operator {
    /// A built-in comparison, for an expression that is made before the registry is needed.
    pub const fn comparison(args: &'static [Type; 2], test: Comparison) -> Operator {
        operator(args, test)
    }

    /// Defines `=`, `<>`, `<`, `<=`, `>` and `>=` for an extension's type, with six consecutive oids.
    pub const fn comparisons(args: &'static [Type; 2], first_oid: u32) -> [Operator; 6] {
        const fn one(args: &'static [Type], first_oid: u32, test: Comparison) -> Operator {
            let mut operator = operator(args, test);
            operator.signature = operator.signature.oid(first_oid + test as u32);
            operator
        }
        let oid = first_oid;
        [
            one(args, oid, Eq),
            one(args, oid, Ne),
            one(args, oid, Lt),
            one(args, oid, Le),
            one(args, oid, Gt),
            one(args, oid, Ge),
        ]
    }
}

const fn operator(args: &'static [Type], test: Comparison) -> Operator {
    const PLAIN: [Implementation; 6] = [plain::<0>, plain::<1>, plain::<2>, plain::<3>, plain::<4>, plain::<5>];
    const NESTED: [Implementation; 6] = [nested::<0>, nested::<1>, nested::<2>, nested::<3>, nested::<4>, nested::<5>];
    let implementations = if matches!(args[0], Type::ANYARRAY | Type::RECORD) { NESTED } else { PLAIN };
    let signature = Signature::new(test.symbol(), args, Type::BOOL);
    match (args, test) {
        ([Type::XID, Type::INT4], Eq) => Operator { signature, implementation: same_bits::<true>, comparison: None },
        ([Type::XID, Type::INT4], _) => Operator { signature, implementation: same_bits::<false>, comparison: None },
        _ => Operator { signature, implementation: implementations[test as usize], comparison: Some(test) },
    }
}

/// A negative integer stands for an xid with its top bit set.
fn same_bits<const WANTED: bool>(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(((args[0].as_int() as u32 == args[1].as_int() as u32) == WANTED).into())
}

fn plain<const TEST: usize>(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(ALL[TEST].holds(args[0].compare(&args[1])).into())
}

/// The types inside arrays and records are known, and so checked, only when the values are compared.
fn nested<const TEST: usize>(args: &[Datum], call: &Call) -> Result<Datum> {
    let check = |ty: Type| match ALL[TEST] {
        Eq | Ne => ty.require_equality(),
        _ if ty.has_ordering() => Ok(()),
        _ => bail!(UNDEFINED_FUNCTION, "could not identify a comparison function for type {ty}"),
    };
    match args {
        [Datum::Record(a), Datum::Record(b)] => {
            check_columns(a, b, a.values().iter().zip(b.values()).position(|(a, b)| a != b), check)?;
        }
        _ => check(args[0].as_array().element())?,
    }
    plain::<TEST>(args, call)
}

/// Checks the types of two rows, as far as the first column in which their values differ.
pub(crate) fn check_columns(
    a: &Record,
    b: &Record,
    first_unlike: Option<usize>,
    check: impl Fn(Type) -> Result<()>,
) -> Result<()> {
    for ((left, right), column) in
        a.fields().iter().zip(b.fields()).zip(1..).take(first_unlike.map_or(usize::MAX, |it| it + 1))
    {
        let (left, right) = (left.ty, right.ty);
        if left != right {
            bail!(
                DATATYPE_MISMATCH,
                "cannot compare dissimilar column types {left} and {right} at record column {column}"
            );
        }
        check(left)?;
    }
    if first_unlike.is_none() && a.fields().len() != b.fields().len() {
        bail!(DATATYPE_MISMATCH, "cannot compare record types with different numbers of columns");
    }
    Ok(())
}

impl Type {
    /// Whether values can be grouped, hashed and tested for being distinct.
    pub fn has_equality(self) -> bool {
        self.has_ordering() || matches!(self.innermost(), Type::XID | Type::CID | Type::ACLITEM)
    }

    /// Fails with PostgreSQL's error unless [`Type::has_equality`] holds.
    pub fn require_equality(self) -> Result<()> {
        if !self.has_equality() {
            bail!(UNDEFINED_FUNCTION, "could not identify an equality operator for type {self}");
        }
        Ok(())
    }

    /// Whether values can be sorted and kept in a B-tree.
    pub fn has_ordering(self) -> bool {
        match self.innermost() {
            Type::RECORD => true,
            ty => ty.facts().has_ordering && !ty.is_pseudo(),
        }
    }

    /// Whether PostgreSQL can keep its values in a hash table.
    pub fn is_hashable(self) -> bool {
        self.has_equality()
            && !matches!(self.innermost(), Type::BIT | Type::VARBIT | Type::MONEY | Type::TSVECTOR | Type::TSQUERY)
    }

    /// Whether datums of the two types can be compared, hashed and looked up together with no cast: int4 with
    /// int8 or varchar with text, but not date with timestamp.
    pub fn compares_directly_with(self, other: Type) -> bool {
        let family = |ty: Type| match ty.base() {
            Type::INT2 | Type::INT4 => Type::INT8,
            Type::FLOAT4 => Type::FLOAT8,
            Type::VARCHAR | Type::NAME | Type::PG_NODE_TREE => Type::TEXT,
            Type::CIDR => Type::INET,
            Type::BIT => Type::VARBIT,
            ty if ty.is_reg() => Type::OID,
            ty => ty,
        };
        self.has_equality() && family(self) == family(other)
    }
}
