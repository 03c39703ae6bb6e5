//! Collations, and orders other than the natural one of a [`Datum`].
//!
//! A type or a collation with its own order or equality names a [`SortKey`] function. Whatever compares, sorts, groups
//! or indexes its values works on their sort keys, and so goes on comparing plain datums.

use std::borrow::Cow;
use std::cmp::Ordering;

use tuplock_base::{Error, Oid, Result};

use crate::{Datum, Locale, Type, extension};

/// Maps a value that is not null to one whose natural order and equality stand for its own.
pub type SortKey = fn(&Datum) -> Datum;

/// A collation that an extension adds. The catalog has the others.
pub struct Collation {
    pub oid: Oid,
    pub name: &'static str,
    /// Without a sort key, text is in the order of its bytes.
    pub sort_key: Option<SortKey>,
}

impl Collation {
    pub const DEFAULT: Oid = Oid(100);
    pub const C: Oid = Oid(950);

    pub fn all() -> impl Iterator<Item = &'static Collation> {
        extension::entries(|it| it.collations)
    }

    pub fn locale(&self) -> Locale {
        self.sort_key.map_or(Locale::C, |key| Locale::of_extension(self.oid, key))
    }
}

/// Makes the sort keys for one type under one collation. The default leaves every value as it is.
#[derive(Clone, Copy, Default)]
pub struct Collator {
    /// The type's sort key applies first, then the locale's.
    of_type: Option<SortKey>,
    pub locale: Locale,
    pub collation: Oid,
    ignores_case: bool,
    /// The values are rows, whose fields have their sort keys.
    is_of_rows: bool,
}

impl Collator {
    /// An array is ordered by the sort keys of its elements.
    pub fn new(ty: Type, collation: Oid, locale: Locale) -> Collator {
        Collator { of_type: ty.sort_key(), locale, collation, ignores_case: ty.ignores_case(), is_of_rows: false }
    }

    /// Returns the order that a type has under the C collation.
    pub fn of_type(ty: Type) -> Collator {
        Collator::new(ty, Oid::INVALID, Locale::C)
    }

    /// The locale applies to every field that is not a `name`, unless it is one of [`Locale::of_fields`].
    pub fn of_rows(locale: Locale) -> Collator {
        Collator { locale, is_of_rows: true, ..Collator::default() }
    }

    #[inline]
    pub fn compare(self, a: &Datum, b: &Datum) -> Ordering {
        if self.is_natural() { a.compare(b) } else { self.compute(a).compare(&self.compute(b)) }
    }

    /// Whether each value is its own sort key.
    #[inline]
    pub fn is_natural(self) -> bool {
        self.of_type.is_none() && !self.is_of_rows && self.locale.is_bytewise()
    }

    /// Whether values are equal just if their keys are, so that only a test of their order needs the keys.
    pub fn keeps_equality(self) -> bool {
        self.of_type.is_none() && !self.is_of_rows && self.locale.is_deterministic()
    }

    /// Fails unless each value is its own sort key. `feature` names what would compare the values themselves.
    pub fn require_natural(self, feature: &str) -> Result<()> {
        match self.is_natural() {
            true => Ok(()),
            false => Err(Error::unsupported(format!("{feature} with a type or collation that has its own order"))),
        }
    }

    #[inline]
    pub fn key(self, value: &Datum) -> Cow<'_, Datum> {
        if self.is_natural() { Cow::Borrowed(value) } else { Cow::Owned(self.compute(value)) }
    }

    fn compute(self, value: &Datum) -> Datum {
        match (value, self.of_type) {
            (Datum::Null, _) => Datum::Null,
            // A base type may also be held as an array, but then its elements are of another type.
            (Datum::Array(array), _) if self.is_for_elements(array.element()) => {
                array.map(array.element(), |it| Ok(self.compute(it))).ok().into()
            }
            (Datum::Record(row), _) if self.is_of_rows => {
                let fields = row.fields().iter().zip(row.values()).enumerate();
                let keys = fields.map(|(at, (field, value))| self.of_field(at, field.ty).key(value).into_owned());
                row.with_values(keys.collect()).into()
            }
            _ if self.ignores_case => self.locale.key(&self.locale.letters().lower(value.as_str()).into()),
            (_, Some(key)) => self.locale.key(&key(value)),
            (_, None) => self.locale.key(value),
        }
    }

    fn of_field(self, position: usize, ty: Type) -> Collator {
        let shared =
            if ty.collation() == Collation::DEFAULT || ty.innermost().is_row() { self.locale } else { Locale::C };
        let locale = self.locale.of_field(position).unwrap_or(shared);
        if ty.innermost().is_row() { Collator::of_rows(locale) } else { Collator::new(ty, Oid::INVALID, locale) }
    }

    fn is_for_elements(self, element: Type) -> bool {
        element.sort_key().is_some() || element.collation() != Oid::INVALID || element.is_row()
    }
}

/// As on PostgreSQL, an index under one collation does not serve another that has the same locale.
impl PartialEq for Collator {
    fn eq(&self, other: &Collator) -> bool {
        let of_type = |it: &Collator| (it.of_type.map(|function| function as usize), it.is_of_rows);
        of_type(self) == of_type(other)
            && self.locale == other.locale
            && (self.locale.is_bytewise() || self.collation == other.collation)
    }
}
