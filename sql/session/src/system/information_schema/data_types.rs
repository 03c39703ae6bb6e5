//! How the standard describes a data type.

use tuplock_catalog::Catalog;
use tuplock_types::{Datum, Type, Typmod};

use crate::system::catalogs::types::typname;

/// A typmod adds this header size to the length or the precision.
const HEADER: i32 = 4;
const MAX_CHARACTER_BYTES: i32 = 4;

#[derive(Clone, Copy)]
pub struct DataType {
    pub ty: Type,
    pub typmod: Typmod,
}

impl DataType {
    /// A domain is described as its underlying type.
    pub fn new(catalog: &Catalog, ty: Type, typmod: Typmod) -> DataType {
        let over = catalog.domains(ty).next().map(|(_, it)| DataType { ty: it.over, typmod: it.typmod });
        over.unwrap_or(DataType { ty, typmod })
    }

    pub fn of_arguments(args: &[Datum]) -> Option<DataType> {
        Some(DataType { ty: Type::from_oid(args[0].as_oid())?, typmod: Typmod(args[1].as_int() as i32) })
    }

    fn modifier(self) -> Option<i32> {
        (!self.typmod.is_none()).then_some(self.typmod.0)
    }

    pub fn name(self) -> String {
        match self.ty.element() {
            Some(_) => "ARRAY".into(),
            None if self.ty.is_builtin() => self.ty.to_string(),
            None => "USER-DEFINED".into(),
        }
    }

    pub fn udt_schema(self, catalog: &Catalog) -> &str {
        let defined = catalog.definition_of(self.ty).ok().and_then(|it| it.defined_type());
        let schema = defined.map(|it| it.1).or_else(|| catalog.schema_of_entry(self.ty.oid()));
        schema.map_or("pg_catalog", |it| catalog.name_of(it))
    }

    pub fn udt_name(self, catalog: &Catalog) -> String {
        typname(catalog, self.ty)
    }

    pub fn characters(self) -> Option<i32> {
        self.modifier().filter(|_| matches!(self.ty, Type::VARCHAR | Type::BPCHAR)).map(|it| it.saturating_sub(HEADER))
    }

    pub fn octets(self) -> Option<i32> {
        let most = self.characters().map_or(1 << 30, |it| it.saturating_mul(MAX_CHARACTER_BYTES));
        matches!(self.ty, Type::TEXT | Type::VARCHAR | Type::BPCHAR).then_some(most)
    }

    pub fn precision(self) -> Option<i32> {
        match self.ty {
            Type::INT2 | Type::INT4 | Type::INT8 => Some(i32::from(self.ty.length()) * 8),
            Type::FLOAT4 => Some(f32::MANTISSA_DIGITS as i32),
            Type::FLOAT8 => Some(f64::MANTISSA_DIGITS as i32),
            Type::NUMERIC => self.modifier().map(|it| it.wrapping_sub(HEADER) >> 16 & 0xffff),
            _ => None,
        }
    }

    pub fn radix(self) -> Option<i32> {
        if self.ty == Type::NUMERIC { Some(10) } else { self.precision().map(|_| 2) }
    }

    pub fn scale(self) -> Option<i32> {
        match self.ty {
            Type::INT2 | Type::INT4 | Type::INT8 => Some(0),
            Type::NUMERIC => self.modifier().map(|it| it.wrapping_sub(HEADER) & 0xffff),
            _ => None,
        }
    }

    pub fn datetime_precision(self) -> Option<i32> {
        let digits = self.modifier().map(|it| it & 0xffff).filter(|digits| *digits != 0xffff).unwrap_or(6);
        match self.ty {
            Type::DATE => Some(0),
            Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ | Type::INTERVAL => Some(digits),
            _ => None,
        }
    }

    /// Returns the fields of an interval type, such as `DAY TO SECOND(2)`.
    pub fn interval_fields(self) -> Option<String> {
        let text = (self.ty == Type::INTERVAL).then(|| self.ty.format(self.typmod))?;
        text.strip_prefix("interval ").map(str::to_uppercase)
    }
}
