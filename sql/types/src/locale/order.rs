//! The sort keys of strings.
//!
//! Indexes on expressions keep these keys in a data directory. So the key of a string must stay the same from release to
//! release, and the directory `tests/directories/format-2-collations` guards some.

use icu_collator::CollatorBorrowed;
use icu_collator::options::{AlternateHandling, MaxVariable};

use super::names::libc_parts;
use super::{IcuName, Locale, LocaleDefinition, LocaleProvider};
use crate::datum::unpadded;
use crate::{Datum, SortKey};

/// Ends a level of a key. It is less than any weight.
const END_OF_LEVEL: u8 = 1;

pub enum Order {
    Bytes,
    Unicode(Box<Unicode>),
    Function(SortKey),
    Fields(Vec<Locale>),
}

/// The Unicode Collation Algorithm, as a language tailors it.
pub struct Unicode {
    collator: CollatorBorrowed<'static>,
    imitates_libc: bool,
    deterministic: bool,
}

impl Order {
    pub fn of(definition: &LocaleDefinition) -> Order {
        let imitates_libc = definition.provider == LocaleProvider::Libc;
        let name = match (definition.provider, &definition.collate, &definition.locale) {
            (LocaleProvider::Libc, Some(name), _) if name.contains('_') => IcuName::new(libc_parts(name).0),
            (LocaleProvider::Icu, _, Some(name)) => IcuName::new(name),
            _ => return Order::Bytes,
        };
        if definition.deterministic && name.keyword("va").is_some_and(|it| it == "posix") {
            return Order::Bytes;
        }
        let (preferences, mut options) = name.settings().unwrap_or_default();
        if imitates_libc {
            options.alternate_handling = Some(AlternateHandling::Shifted);
            options.max_variable = Some(MaxVariable::Symbol);
        }
        let deterministic = definition.deterministic;
        // A language that has no data of its own gets that of the root locale, so this does not fail.
        CollatorBorrowed::try_new(preferences, options).map_or(Order::Bytes, |collator| {
            Order::Unicode(Box::new(Unicode { collator, imitates_libc, deterministic }))
        })
    }

    pub fn key(&self, value: &Datum) -> Datum {
        match (self, value) {
            (Order::Unicode(order), Datum::Text(_)) => order.key(value.as_str()).into(),
            (Order::Unicode(order), Datum::Bpchar(_)) => order.key(unpadded(value.as_str())).into(),
            (Order::Function(key), Datum::Text(_) | Datum::Bpchar(_)) => key(value),
            _ => value.clone(),
        }
    }
}

impl Unicode {
    fn key(&self, text: &str) -> Vec<u8> {
        let mut key = Vec::with_capacity(4 * text.len() + 8);
        let Ok(()) = self.collator.write_sort_key_to(text, &mut key);
        // For glibc, spaces and signs count only between strings that are otherwise alike. They then come before letters
        // and digits, in the order of their codes.
        if self.imitates_libc {
            key.push(END_OF_LEVEL);
            for c in text.chars() {
                match c.is_alphanumeric() {
                    true => key.push(u8::MAX),
                    false => key.extend(c.encode_utf8(&mut [0; 4]).bytes().map(|byte| byte + 1)),
                }
            }
        }
        if self.deterministic {
            key.push(END_OF_LEVEL);
            key.extend(text.bytes());
        }
        key
    }

    /// Most characters have one byte among the primary weights, and one in each level that is added to ICU's key.
    pub fn length_of_text(&self, key: usize) -> usize {
        let added = usize::from(self.imitates_libc) + usize::from(self.deterministic);
        key.saturating_sub(5 + added) / (1 + added)
    }

    pub fn equates(&self, a: &str, b: &str) -> bool {
        self.collator.compare(a, b).is_eq()
    }
}
