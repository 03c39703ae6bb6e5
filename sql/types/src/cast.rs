//! Casts: `pg_cast` as a table, and the rules for the casts that it does not list.

use tuplock_base::{Error, Oid, Result};

use crate::datetime::timetz;
use crate::scalar::{bit, boolean, bytea, float, inet, integer, macaddr, money, system, text};
use crate::{Category, Datum, Env, Interval, Numeric, Type, Typmod, Volatility, datetime, geometry, json, record};

/// The context in which a cast is asked for. Each context also allows the casts of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coercion {
    Implicit,
    /// An implicit cast of a date or a timestamp that is only compared, and so cannot be out of range.
    Comparison,
    Assignment,
    Explicit,
}

/// A way from one type to another. A typmod is [applied](Type::apply_typmod) afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Cast {
    pub from: Type,
    pub to: Type,
    method: CastMethod,
    /// The method applies to each element of an array.
    elementwise: bool,
    /// The target is a domain, whose constraints the caller must check. `from` and `to` are base types.
    to_domain: bool,
}

/// A row of `pg_cast`.
pub struct CastRule {
    /// The oid is invalid for a built-in cast, whose oid is in a recorded table.
    pub oid: Oid,
    pub from: Type,
    pub to: Type,
    pub coercion: Coercion,
    pub method: CastMethod,
}

type Conversion = fn(&Datum, Type, &dyn Env) -> Result<Datum>;

#[derive(Clone, Copy, Debug)]
pub enum CastMethod {
    /// The types are binary-coercible, and the datum stays as it is.
    Relabel,
    /// The types are binary-coercible on PostgreSQL, but the datum changes here.
    Binary(Conversion),
    /// PostgreSQL calls a function, but the datum stays as it is here.
    Widen,
    Function(Conversion),
    /// A function that depends on settings or the catalog.
    Stable(Conversion),
    /// The value is printed as text, which is then read as the new type.
    InOut,
}

macro_rules! casts {
    (@types REG) => { crate::ty::REG };
    (@types $ty:ident) => { &[Type::$ty] };
    ($($($from:ident)|+ => $($to:ident)|+: $coercion:ident $method:expr;)*) => {
        &[$((&[$(casts!(@types $from)),+], &[$(casts!(@types $to)),+], Coercion::$coercion, { use CastMethod::*; $method })),*]
    };
}

type Types = &'static [&'static [Type]];

const CASTS: &[(Types, Types, Coercion, CastMethod)] = casts! {
    INT2 => INT4 | INT8: Implicit Widen;
    INT4 => INT8: Implicit Widen;
    INT4 | INT8 => INT2: Assignment Function(integer::narrow);
    INT8 => INT4: Assignment Function(integer::narrow);
    INT2 | INT4 | INT8 => FLOAT4 | FLOAT8: Implicit Function(float::from_integer);
    INT2 | INT4 | INT8 => NUMERIC: Implicit Function(|value, _, _| Ok(Numeric::from(value.as_int()).into()));
    FLOAT4 => FLOAT8: Implicit Widen;
    FLOAT8 => FLOAT4: Assignment Function(|value, to, _| float::fit_nonzero(value.as_float(), to, &[value.as_float()]));
    FLOAT4 | FLOAT8 => INT2 | INT4 | INT8: Assignment Function(float::to_integer);
    FLOAT4 => NUMERIC: Assignment
        Function(|value, _, _| Ok(Numeric::from_float(value.as_float(), Type::FLOAT4)?.into()));
    FLOAT8 => NUMERIC: Assignment
        Function(|value, _, _| Ok(Numeric::from_float(value.as_float(), Type::FLOAT8)?.into()));
    NUMERIC => INT2 | INT4 | INT8: Assignment Function(|value, to, _| value.as_numeric().to_integer(to));
    NUMERIC => FLOAT4 | FLOAT8: Implicit InOut;
    INT4 => BOOL: Explicit Function(|value, _, _| Ok((value.as_int() != 0).into()));
    BOOL => INT4: Explicit Function(|value, _, _| Ok(Datum::Int(value.as_bool().into())));
    BOOL => TEXT | VARCHAR | BPCHAR: Assignment Function(boolean::to_text);

    INT2 => OID | REG: Implicit Function(system::int4_to_oid);
    INT4 => OID | REG: Implicit Binary(system::int4_to_oid);
    INT8 => OID | REG: Implicit Function(system::int8_to_oid);
    OID => REG: Implicit Relabel;
    REG => OID: Implicit Relabel;
    OID | REG => INT4: Assignment Binary(system::oid_to_int4);
    OID | REG => INT8: Assignment Widen;
    REGPROC => REGPROCEDURE: Implicit Relabel;
    REGPROCEDURE => REGPROC: Implicit Relabel;
    REGOPER => REGOPERATOR: Implicit Relabel;
    REGOPERATOR => REGOPER: Implicit Relabel;
    TEXT | VARCHAR => REGCLASS: Implicit Stable(|value, to, env| to.input(value.as_str(), env));
    XID8 => XID: Explicit Function(|value, _, _| Ok((value.as_unsigned() as u32).into()));

    TEXT => VARCHAR: Implicit Relabel;
    VARCHAR | PG_NODE_TREE => TEXT: Implicit Relabel;
    TEXT | VARCHAR => BPCHAR: Implicit Binary(text::convert);
    BPCHAR => TEXT | VARCHAR: Implicit Function(text::convert);
    TEXT | VARCHAR | BPCHAR => NAME: Implicit Function(text::convert);
    NAME => TEXT: Implicit Widen;
    NAME => VARCHAR: Assignment Widen;
    NAME => BPCHAR: Assignment Function(text::convert);
    CHAR => TEXT: Implicit InOut;
    CHAR => VARCHAR | BPCHAR: Assignment InOut;
    TEXT | VARCHAR | BPCHAR => CHAR: Assignment InOut;
    CHAR => INT4: Explicit Function(|value, _, _| Ok(Datum::Int((value.as_int() as i8).into())));
    INT4 => CHAR: Explicit Function(text::int4_to_char);

    DATE => TIMESTAMP: Implicit Function(datetime::date_to_timestamp);
    DATE => TIMESTAMPTZ: Implicit Stable(datetime::date_to_timestamp);
    TIMESTAMP => DATE | TIME: Assignment Function(datetime::from_local);
    TIMESTAMP => TIMESTAMPTZ: Implicit Stable(datetime::from_local);
    TIMESTAMPTZ => DATE | TIME | TIMESTAMP: Assignment Stable(datetime::from_utc);
    TIME => TIMETZ: Implicit Stable(timetz::from_time);
    TIMESTAMPTZ => TIMETZ: Assignment Stable(timetz::from_timestamp);
    TIMETZ => TIME: Assignment Function(|value, _, _| Ok(Datum::Time(value.as_timetz().0)));
    TIME => INTERVAL: Implicit Function(|value, _, _| Ok(Interval::from_micros(value.as_time()).into()));
    INTERVAL => TIME: Assignment Function(datetime::interval_to_time);

    BYTEA => INT2 | INT4 | INT8: Explicit Function(bytea::to_integer);
    INT2 => BYTEA: Explicit Function(bytea::from_integer::<2>);
    INT4 => BYTEA: Explicit Function(bytea::from_integer::<4>);
    INT8 => BYTEA: Explicit Function(bytea::from_integer::<8>);
    INT4 | INT8 => BIT: Explicit Function(|value, _, _| Ok(bit::from_integer(value.as_int(), 1)));
    BIT => INT4 | INT8: Explicit Function(bit::to_integer);
    BIT => VARBIT: Implicit Relabel;
    VARBIT => BIT: Implicit Relabel;
    INT4 | INT8 | NUMERIC => MONEY: Assignment Stable(money::from_number);
    MONEY => NUMERIC: Assignment Stable(|value, _, _| Ok(Numeric::scaled(value.as_int(), 2).into()));
    MACADDR => MACADDR8: Implicit Function(macaddr::convert);
    MACADDR8 => MACADDR: Implicit Function(macaddr::convert);
    CIDR => INET: Implicit Relabel;
    INET => CIDR: Assignment Function(inet::to_network);
    INET | CIDR => TEXT | VARCHAR | BPCHAR: Assignment Function(|value, to, env| to.input(&value.as_inet().to_string(), env));
    POINT => BOX: Assignment Function(geometry::convert);
    BOX | PATH => POLYGON: Assignment Function(geometry::convert);
    POLYGON => PATH: Assignment Function(geometry::convert);
    LSEG | BOX | POLYGON | CIRCLE => POINT: Explicit Function(geometry::convert);
    BOX => LSEG | CIRCLE: Explicit Function(geometry::convert);
    POLYGON => BOX | CIRCLE: Explicit Function(geometry::convert);
    CIRCLE => BOX | POLYGON: Explicit Function(geometry::convert);
    XML => TEXT | VARCHAR: Assignment Relabel;
    XML => BPCHAR: Assignment Binary(text::convert);
    TEXT | VARCHAR | BPCHAR => XML: Explicit Stable(|value, to, env| to.input(value.as_str(), env));
    JSON => JSONB: Assignment InOut;
    JSONB => JSON: Assignment InOut;
    JSONB => BOOL | INT2 | INT4 | INT8 | FLOAT4 | FLOAT8 | NUMERIC: Explicit Function(json::to_scalar);
};

pub(crate) fn built_in() -> Vec<CastRule> {
    let mut rules = Vec::new();
    for &(sources, targets, coercion, method) in CASTS {
        for from in sources.concat() {
            let rule = |to| CastRule { oid: Oid::INVALID, from, to, coercion, method };
            rules.extend(targets.concat().into_iter().map(rule));
        }
    }
    rules
}

impl Cast {
    /// Finds a cast that `coercion` allows. Every type casts to itself, and `Type::UNKNOWN` casts to every type.
    pub fn find(from: Type, to: Type, coercion: Coercion) -> Option<Cast> {
        let cast = |method| Cast { from, to, method, elementwise: false, to_domain: false };
        if from == to {
            return Some(cast(CastMethod::Relabel));
        }
        if from.is_domain() || to.is_domain() {
            return Some(Cast { to_domain: to.is_domain(), ..Cast::find(from.base(), to.base(), coercion)? });
        }
        if from.is_composite() && to == Type::RECORD {
            return Some(cast(CastMethod::Relabel));
        }
        if from == Type::RECORD && to.is_composite() {
            return Some(cast(CastMethod::Stable(record::convert)));
        }
        if from.subtype().is_some() && from.multirange_type() == Some(to) {
            let convert = CastMethod::Function(|range, to, _| to.construct(std::slice::from_ref(range)));
            return (coercion == Coercion::Explicit).then(|| cast(convert));
        }
        if from == Type::UNKNOWN {
            return Some(cast(CastMethod::InOut));
        }
        if let Some(rule) = CastRule::find(from, to) {
            return (coercion >= rule.coercion).then(|| cast(rule.method));
        }
        if let (Some(from), Some(to), false) = (from.element(), to.element(), to.is_vector()) {
            let inner = Cast::find(from, to, coercion).filter(|inner| !inner.elementwise)?;
            return Some(Cast { elementwise: true, ..cast(inner.method) });
        }
        let through_text = to.category() == Category::String && coercion >= Coercion::Assignment
            || from.category() == Category::String && coercion == Coercion::Explicit;
        through_text.then(|| cast(CastMethod::InOut))
    }

    /// The cast that a user declares `WITH INOUT`.
    pub fn through_text(from: Type, to: Type) -> Cast {
        Cast {
            from: from.base(),
            to: to.base(),
            method: CastMethod::InOut,
            elementwise: from.base().array_element().and(to.base().array_element()).is_some(),
            to_domain: to.is_domain(),
        }
    }

    /// The cast from a table's row type to that of its parent. Only the catalog can tell whether it is allowed.
    pub fn to_parent_row(from: Type, to: Type) -> Option<Cast> {
        let (from, method) = (from.base(), CastMethod::Function(record::narrow));
        (from.is_composite() && to.is_composite()).then_some(Cast {
            from,
            to,
            method,
            elementwise: false,
            to_domain: false,
        })
    }

    /// Converts a value. NULL stays NULL.
    pub fn apply(&self, value: &Datum, env: &dyn Env) -> Result<Datum> {
        match (value, self.to.element()) {
            (Datum::Array(array), Some(to)) if self.elementwise => {
                let convert = |value: &Datum| self.method.apply(value, array.element(), to.base(), env);
                Ok(array.map(to, |value| to.fit_domain(convert(value)?, env))?.into())
            }
            _ => self.method.apply(value, self.from, self.to, env),
        }
    }

    /// Converts a value, and makes it fit a typmod.
    pub fn apply_with(&self, value: &Datum, typmod: Typmod, coercion: Coercion, env: &dyn Env) -> Result<Datum> {
        match (value, self.to) {
            (Datum::Int(bits), Type::BIT) if !typmod.is_none() => Ok(bit::from_integer(*bits, typmod.0 as usize)),
            (Datum::Date(_) | Datum::Timestamp(_), to) if coercion == Coercion::Comparison => {
                Ok(datetime::widen_to_compare(value, to, env))
            }
            // PostgreSQL copies the byte. A zero hides the padding after it, and a high one is not UTF-8.
            (Datum::Int(byte), Type::BPCHAR) if self.from == Type::CHAR && !(1..128).contains(byte) => match byte {
                0 => self.apply(value, env),
                _ => Err(Error::unsupported("casting a \"char\" beyond ASCII to character")),
            },
            _ => self.to.apply_typmod(self.apply(value, env)?, typmod, coercion),
        }
    }

    /// Whether [`Cast::apply`] returns its input, so that it need not be called and an index can see through it.
    pub fn keeps_datum(&self) -> bool {
        !self.elementwise && !self.to_domain && matches!(self.method, CastMethod::Relabel | CastMethod::Widen)
    }

    /// Whether PostgreSQL stores both types alike, so that ALTER TABLE does not rewrite the table. Its old datums
    /// must then be [reinterpreted](Type::reinterpret), as those of text are for bpchar.
    pub fn is_binary_coercible(&self) -> bool {
        !self.elementwise && matches!(self.method, CastMethod::Relabel | CastMethod::Binary(_))
    }

    pub fn volatility(&self) -> Volatility {
        let inner = |ty: Type| ty.element().filter(|_| self.elementwise).unwrap_or(ty);
        match self.method {
            CastMethod::Stable(_) => Volatility::Stable,
            CastMethod::InOut if inner(self.to).has_stable_input() || inner(self.from).has_stable_output() => {
                Volatility::Stable
            }
            _ => Volatility::Immutable,
        }
    }
}

impl Type {
    /// Whether what a text means as a value of this type can depend on the session.
    pub(crate) fn has_stable_input(self) -> bool {
        use Category::*;
        self.base().is_reg()
            || self == Type::MONEY
            || matches!(self.category(), Enum | Composite | Range | DateTime | Timespan | Array | Pseudo)
    }

    pub(crate) fn has_stable_output(self) -> bool {
        self.has_stable_input() && !matches!(self, Type::TIME | Type::TIMETZ)
    }

    /// Reads a value of this type, or of one that is [binary-coercible](Cast::is_binary_coercible) to it, as its own.
    pub fn reinterpret(self, value: Datum) -> Datum {
        match value {
            _ if self.is_domain() => self.base().reinterpret(value),
            Datum::Text(text) if self == Type::BPCHAR => Datum::Bpchar(text.as_str().into()),
            Datum::Int(bits) if self == Type::INT4 => (bits as i32).into(),
            Datum::Int(_) if self == Type::OID || self.is_reg() => value.as_oid().into(),
            _ => value,
        }
    }
}

impl CastMethod {
    fn apply(self, value: &Datum, from: Type, to: Type, env: &dyn Env) -> Result<Datum> {
        match (self, value) {
            (_, Datum::Null) | (CastMethod::Relabel | CastMethod::Widen, _) => Ok(value.clone()),
            (CastMethod::Binary(convert) | CastMethod::Function(convert) | CastMethod::Stable(convert), _) => {
                convert(value, to, env)
            }
            (CastMethod::InOut, Datum::Text(text)) => to.input(text, env),
            (CastMethod::InOut, _) => to.input(&from.to_text(value, env)?, env),
        }
    }
}
