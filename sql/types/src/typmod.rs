//! Type modifiers: the `(10, 2)` of `numeric(10, 2)`, packed into one integer as `pg_attribute.atttypmod` shows it.

use tuplock_base::{Result, Severity, bail, error};

use crate::datetime::{infinity, round_fraction};
use crate::scalar::{bit, text};
use crate::{Coercion, Datum, Env, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Typmod(pub i32);

/// How an extension's type treats its modifier, which is one number, as in `vector(3)`.
pub struct TypmodRules {
    /// Fails unless the type allows this modifier.
    pub check: fn(Type, i32) -> Result<()>,
    /// Fails unless the value fits the modifier.
    pub require_fit: fn(&Datum, i32) -> Result<()>,
}

/// Lengths and numeric precisions are stored with the size of a varlena header added.
const HEADER: i32 = 4;
const MAX_LENGTH: i32 = 10 * 1024 * 1024;
const MAX_FRACTION_DIGITS: i32 = 6;
const ANY_PRECISION: i32 = 0xffff;

/// The bits that name the fields of an interval.
pub(crate) mod field {
    pub const MONTH: i32 = 1 << 1;
    pub const YEAR: i32 = 1 << 2;
    pub const DAY: i32 = 1 << 3;
    pub const HOUR: i32 = 1 << 10;
    pub const MINUTE: i32 = 1 << 11;
    pub const SECOND: i32 = 1 << 12;
    pub const ALL: i32 = 0x7fff;
}

const INTERVAL_FIELDS: [(i32, &str); 14] = {
    use field::*;
    [
        (ALL, ""),
        (YEAR, " year"),
        (MONTH, " month"),
        (DAY, " day"),
        (HOUR, " hour"),
        (MINUTE, " minute"),
        (SECOND, " second"),
        (YEAR | MONTH, " year to month"),
        (DAY | HOUR, " day to hour"),
        (DAY | HOUR | MINUTE, " day to minute"),
        (DAY | HOUR | MINUTE | SECOND, " day to second"),
        (HOUR | MINUTE, " hour to minute"),
        (HOUR | MINUTE | SECOND, " hour to second"),
        (MINUTE | SECOND, " minute to second"),
    ]
};

impl Default for Typmod {
    fn default() -> Self {
        Typmod::NONE
    }
}

impl Typmod {
    pub const NONE: Typmod = Typmod(-1);

    pub fn is_none(self) -> bool {
        self.0 < 0
    }

    fn length(self) -> usize {
        (self.0 - HEADER).max(0) as usize
    }

    fn precision_and_scale(self) -> (i32, i32) {
        let packed = self.0 - HEADER;
        (packed >> 16, ((packed & 0x7ff) ^ 1024) - 1024)
    }

    fn fraction_digits(self) -> i32 {
        (self.0 & ANY_PRECISION).min(MAX_FRACTION_DIGITS)
    }

    pub(crate) fn interval_fields(self) -> i32 {
        self.0 >> 16 & field::ALL
    }

    /// The smallest field that an interval keeps.
    pub(crate) fn last_interval_field(self) -> i32 {
        use field::*;
        [SECOND, MINUTE, HOUR, DAY, MONTH].into_iter().find(|bit| self.interval_fields() & bit != 0).unwrap_or(YEAR)
    }
}

impl Type {
    /// Checks and packs the modifiers written after a type's name. As in PostgreSQL's grammar, an interval's are a
    /// mask of fields (month 2, year 4, day 8, hour 1024, minute 2048, second 4096, all 32767), then a precision.
    pub fn typmod(self, modifiers: &[i32], env: &dyn Env) -> Result<Typmod> {
        let ty = self.element().unwrap_or(self);
        Ok(Typmod(match (ty, modifiers) {
            (_, []) => -1,
            _ if let Some(rules) = ty.facts().modifier => match *modifiers {
                [modifier] => (rules.check)(ty, modifier).map(|()| modifier)?,
                _ => bail!(INVALID_PARAMETER_VALUE, "invalid type modifier"),
            },
            (Type::VARCHAR, &[length]) => length_typmod("varchar", length, MAX_LENGTH)? + HEADER,
            (Type::BPCHAR, &[length]) => length_typmod("char", length, MAX_LENGTH)? + HEADER,
            (Type::BIT | Type::VARBIT, &[length]) => length_typmod(ty.name(), length, 8 * MAX_LENGTH)?,
            (Type::NUMERIC, &[precision]) => numeric_typmod(precision, 0)?,
            (Type::NUMERIC, &[precision, scale]) => numeric_typmod(precision, scale)?,
            (Type::NUMERIC, _) => bail!(INVALID_PARAMETER_VALUE, "invalid NUMERIC type modifier"),
            (Type::TIME, &[digits]) => fraction_typmod("TIME", "", digits, env)?,
            (Type::TIMETZ, &[digits]) => fraction_typmod("TIME", " WITH TIME ZONE", digits, env)?,
            (Type::TIMESTAMP, &[digits]) => fraction_typmod("TIMESTAMP", "", digits, env)?,
            (Type::TIMESTAMPTZ, &[digits]) => fraction_typmod("TIMESTAMP", " WITH TIME ZONE", digits, env)?,
            (Type::INTERVAL, &[fields, ref rest @ ..]) => match (rest, INTERVAL_FIELDS.iter().any(|f| f.0 == fields)) {
                ([], true) if fields == field::ALL => -1,
                ([], true) => fields << 16 | ANY_PRECISION,
                (&[digits], true) => fields << 16 | fraction_typmod("INTERVAL", "", digits, env)?,
                _ => bail!(INVALID_PARAMETER_VALUE, "invalid INTERVAL type modifier"),
            },
            (Type::VARCHAR | Type::BPCHAR | Type::BIT | Type::VARBIT, _)
            | (Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ, _) => {
                bail!(INVALID_PARAMETER_VALUE, "invalid type modifier")
            }
            _ => bail!(SYNTAX_ERROR, "type modifier is not allowed for type \"{}\"", self.name()),
        }))
    }

    /// Whether this is an extension's type that takes a modifier, or an array of one.
    pub fn has_modifier_rules(self) -> bool {
        self.is_registered() && self.innermost().facts().modifier.is_some()
    }

    /// What `format_type(type, typmod)` prints.
    pub fn format(self, typmod: Typmod) -> String {
        if let Some(element) = self.element().filter(|_| !self.is_vector()) {
            return element.format(typmod) + "[]";
        }
        match self {
            // Plain `character` would be read back as character(1).
            Type::BPCHAR if typmod.is_none() => "bpchar".into(),
            Type::BIT if typmod.is_none() => "\"bit\"".into(),
            _ if !typmod.is_none() && self.has_modifier_rules() => format!("{self}({})", typmod.0),
            _ if typmod.is_none() || !self.is_builtin() => self.to_string(),
            Type::BPCHAR | Type::VARCHAR if typmod.0 > HEADER => format!("{self}({})", typmod.length()),
            Type::VARBIT => format!("{self}({})", typmod.0),
            Type::NUMERIC if typmod.0 >= HEADER => {
                let (precision, scale) = typmod.precision_and_scale();
                format!("numeric({precision},{scale})")
            }
            Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
                self.to_string().replacen(' ', &format!("({}) ", typmod.0), 1)
            }
            Type::INTERVAL => {
                let fields = INTERVAL_FIELDS.iter().find(|f| f.0 == typmod.interval_fields()).map_or("", |f| f.1);
                match typmod.0 & ANY_PRECISION {
                    ANY_PRECISION => format!("interval{fields}"),
                    digits => format!("interval{fields}({digits})"),
                }
            }
            _ if self.to_string() == self.name() && self != Type::NUMERIC => format!("{self}({})", typmod.0),
            _ => self.to_string(),
        }
    }

    /// Makes a value of this type fit a typmod: pads, rounds, truncates or refuses. Only an explicit cast may cut
    /// a string short. NULL passes.
    pub fn apply_typmod(self, value: Datum, typmod: Typmod, coercion: Coercion) -> Result<Datum> {
        if typmod.is_none() {
            return Ok(value);
        }
        Ok(match &value {
            Datum::Text(_) | Datum::Bpchar(_) if matches!(self, Type::VARCHAR | Type::BPCHAR) => {
                text::fit(value, self, typmod.length(), coercion)?
            }
            Datum::Text(bits) if matches!(self, Type::BIT | Type::VARBIT) => {
                bit::fit(bits, self, typmod.0 as usize, coercion)?
            }
            Datum::Numeric(number) => {
                let (precision, scale) = typmod.precision_and_scale();
                number.fit(precision, scale)?.into()
            }
            &Datum::Time(micros) => round_fraction(micros, typmod.fraction_digits()).map_or(value, Datum::Time),
            &Datum::TimeTz(micros, offset) => {
                round_fraction(micros, typmod.fraction_digits()).map_or(value, |time| Datum::TimeTz(time, offset))
            }
            &Datum::Timestamp(micros) if infinity(micros) == 0 => {
                round_fraction(micros, typmod.fraction_digits()).map_or(value, Datum::Timestamp)
            }
            Datum::Interval(interval) => interval.fit(typmod.last_interval_field(), typmod.fraction_digits())?.into(),
            Datum::Array(array) => {
                let element = array.element();
                array.map(element, |value| element.apply_typmod(value.clone(), typmod, coercion))?.into()
            }
            Datum::Null => value,
            _ => self.facts().modifier.map_or(Ok(()), |rules| (rules.require_fit)(&value, typmod.0)).map(|()| value)?,
        })
    }

    /// Whether every value that fits `old` fits `new` unchanged, as far as PostgreSQL knows, so that ALTER TABLE
    /// need not rewrite the table.
    pub fn typmod_change_is_free(self, old: Typmod, new: Typmod) -> bool {
        if new.is_none() || old == new {
            return true;
        }
        match self {
            Type::VARCHAR | Type::VARBIT => !old.is_none() && new.0 >= old.0,
            Type::NUMERIC if !old.is_none() => {
                let (old, new) = (old.precision_and_scale(), new.precision_and_scale());
                new.1 == old.1 && new.0 >= old.0
            }
            Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
                new.fraction_digits() >= old.fraction_digits()
            }
            Type::INTERVAL => {
                let fineness = |typmod: Typmod| match typmod.last_interval_field() {
                    field::YEAR => 0,
                    bit => bit,
                };
                fineness(new) >= fineness(old)
                    && (fineness(old) < field::SECOND || new.fraction_digits() >= old.fraction_digits())
            }
            _ => false,
        }
    }
}

fn length_typmod(name: &str, length: i32, limit: i32) -> Result<i32> {
    match length {
        ..1 => bail!(INVALID_PARAMETER_VALUE, "length for type {name} must be at least 1"),
        _ if length <= limit => Ok(length),
        _ => bail!(INVALID_PARAMETER_VALUE, "length for type {name} cannot exceed {limit}"),
    }
}

fn numeric_typmod(precision: i32, scale: i32) -> Result<i32> {
    if !(1..=1000).contains(&precision) {
        bail!(INVALID_PARAMETER_VALUE, "NUMERIC precision {precision} must be between 1 and 1000");
    }
    if !(-1000..=1000).contains(&scale) {
        bail!(INVALID_PARAMETER_VALUE, "NUMERIC scale {scale} must be between -1000 and 1000");
    }
    Ok((precision << 16 | scale & 0x7ff) + HEADER)
}

fn fraction_typmod(name: &str, suffix: &str, digits: i32, env: &dyn Env) -> Result<i32> {
    if digits < 0 {
        bail!(INVALID_PARAMETER_VALUE, "{name}({digits}){suffix} precision must not be negative");
    }
    if digits > MAX_FRACTION_DIGITS {
        let warning =
            error!(INVALID_PARAMETER_VALUE, "{name}({digits}){suffix} precision reduced to maximum allowed, 6");
        env.notice(warning.severity(Severity::Warning));
    }
    Ok(digits.min(MAX_FRACTION_DIGITS))
}
