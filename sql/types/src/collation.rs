//! Collations, and orders other than the natural one of a [`Datum`].
//!
//! A type or a collation with its own order or equality names a [`SortKey`] function. Whatever compares, sorts, groups
//! or indexes its values works on their sort keys, and so goes on comparing plain datums.

use std::borrow::Cow;
use std::cmp::Ordering;

use tuplock_base::{Error, Oid, Result};

use crate::{Datum, Type, extension};

/// Maps a value that is not null to one whose natural order and equality stand for its own.
pub type SortKey = fn(&Datum) -> Datum;

pub struct Collation {
    pub oid: Oid,
    pub name: &'static str,
    /// The database's default collation has no locale.
    pub locale: Option<&'static str>,
    /// Without a sort key, text is in the order of its bytes.
    pub sort_key: Option<SortKey>,
}

pub(crate) const BUILT_IN: &[Collation] = &[
    Collation { oid: Collation::DEFAULT, name: "default", locale: None, sort_key: None },
    Collation { oid: Collation::C, name: "C", locale: Some("C"), sort_key: None },
    Collation { oid: Oid(951), name: "POSIX", locale: Some("POSIX"), sort_key: None },
    Collation { oid: Oid(962), name: "ucs_basic", locale: Some("C"), sort_key: None },
];

impl Collation {
    pub const DEFAULT: Oid = Oid(100);
    pub const C: Oid = Oid(950);

    pub fn all() -> impl Iterator<Item = &'static Collation> {
        extension::entries(|it| it.collations)
    }

    pub fn from_oid(oid: Oid) -> Option<&'static Collation> {
        Collation::all().find(|it| it.oid == oid)
    }
}

/// Makes the sort keys for one type under one collation. The default leaves every value as it is.
#[derive(Clone, Copy, Default)]
pub struct Collator {
    /// The type's sort key applies first, then the collation's. The second step is set only if the first is.
    steps: [Option<SortKey>; 2],
}

impl Collator {
    /// An array is ordered by the sort keys of its elements.
    pub fn new(ty: Type, collation: Oid) -> Collator {
        let (of_type, of_collation) = (ty.sort_key(), Collation::from_oid(collation).and_then(|it| it.sort_key));
        Collator { steps: [of_type.or(of_collation), of_type.and(of_collation)] }
    }

    /// Returns the order that a type has under the C collation.
    pub fn of_type(ty: Type) -> Collator {
        Collator { steps: [ty.sort_key(), None] }
    }

    #[inline]
    pub fn compare(self, a: &Datum, b: &Datum) -> Ordering {
        if self.is_natural() { a.compare(b) } else { self.compute(a).compare(&self.compute(b)) }
    }

    /// Whether each value is its own sort key.
    #[inline]
    pub fn is_natural(self) -> bool {
        self.steps[0].is_none()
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
        match value {
            Datum::Null => Datum::Null,
            // A base type may also be held as an array, but then its elements are of another type.
            Datum::Array(array) if self.is_for_elements(array.element()) => {
                array.map(array.element(), |it| Ok(self.compute(it))).ok().into()
            }
            _ => self.steps.into_iter().flatten().fold(value.clone(), |value, step| step(&value)),
        }
    }

    fn is_for_elements(self, element: Type) -> bool {
        element.sort_key().is_some() || element.collation() != Oid::INVALID
    }
}

impl PartialEq for Collator {
    fn eq(&self, other: &Collator) -> bool {
        let addresses = |it: &Collator| it.steps.map(|step| step.map(|function| function as usize));
        addresses(self) == addresses(other)
    }
}
