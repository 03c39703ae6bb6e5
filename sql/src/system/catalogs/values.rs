//! The forms in which the catalogs show values.

use tuplock_base::Oid;
use tuplock_syntax::quote_identifier;
use tuplock_types::{Array, Datum, Type};

use crate::catalog::Catalog;
use crate::catalog::acl::{Acl, Grant, PUBLIC, Privileges};

/// The letter of each privilege, by its bit.
const PRIVILEGE_LETTERS: &str = "arwdDxtXUCTcsAm";

pub fn letter(letter: char) -> Datum {
    Datum::char(letter as u8)
}

pub fn count(count: usize) -> i64 {
    count as i64
}

/// `attnum`.
pub fn column_number(position: usize) -> i64 {
    count(position) + 1
}

pub fn column_numbers(positions: &[usize]) -> Array {
    Array::new(Type::INT2, positions.iter().copied().map(column_number))
}

/// An oid for what has a row of its own on PostgreSQL and is part of another object here. It is above those of objects.
pub fn part_oid(whole: Oid, part: usize) -> Oid {
    Oid(1 << 31 | whole.0 << 11 | part as u32 & 0x7ff)
}

/// `{name=value,...}`, or null if there are none.
pub fn options<'a>(options: impl IntoIterator<Item = (&'a String, &'a String)>) -> Option<Array> {
    let items: Vec<String> = options.into_iter().map(|(name, value)| format!("{name}={value}")).collect();
    (!items.is_empty()).then(|| Array::new(Type::TEXT, items))
}

pub fn pairs(pairs: &[(String, String)]) -> Option<Array> {
    options(pairs.iter().map(|(name, value)| (name, value)))
}

/// `{grantee=privileges/grantor,...}`.
pub fn acl(catalog: &Catalog, acl: &Acl) -> Option<Array> {
    let role = |oid| match catalog.name_of(oid) {
        name if oid == PUBLIC || name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') => name.into(),
        name => quote_identifier(name),
    };
    let item = |grant: &Grant| {
        let mut letters = String::new();
        for (bit, letter) in PRIVILEGE_LETTERS.chars().enumerate() {
            letters.extend(grant.privileges.contains(Privileges(1 << bit)).then_some(letter));
            letters.extend(grant.grantable.contains(Privileges(1 << bit)).then_some('*'));
        }
        format!("{}={letters}/{}", role(grant.grantee), role(grant.grantor))
    };
    Some(Array::new(Type::ACLITEM, acl.as_ref()?.iter().map(item)))
}

pub fn connection_limit(limit: Option<u32>) -> i64 {
    limit.map_or(-1, i64::from)
}
