//! Locales: how text is ordered, and which characters are letters of which case.
//!
//! A collation or a database has a [`LocaleDefinition`], which is names. A [`Locale`] carries one out. No locale of
//! the operating system is read, so a server gives the same answers wherever it runs.

mod letters;
mod names;
mod order;

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tuplock_base::Oid;

pub use letters::{CharacterClass, Letters};
pub use names::{IcuName, icu_locales, is_libc_locale};
use order::Order;

use crate::{Datum, SortKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocaleProvider {
    Libc,
    Icu,
    Builtin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocaleDefinition {
    pub provider: LocaleProvider,
    /// The libc locales. A database has them whatever its provider is.
    pub collate: Option<String>,
    pub ctype: Option<String>,
    /// The locale of the other providers.
    pub locale: Option<String>,
    /// Whether only strings with the same bytes are equal.
    pub deterministic: bool,
}

/// The default is the C locale.
#[derive(Clone, Copy, Default)]
pub struct Locale(Option<&'static Rules>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Origin {
    Defined(LocaleDefinition),
    Extension(Oid),
    /// The addresses of the rules for each field of a row.
    Fields(Vec<usize>),
}

struct Rules {
    origin: Origin,
    order: Order,
    letters: Letters,
}

impl LocaleProvider {
    pub fn named(name: &str) -> Option<LocaleProvider> {
        let all = [LocaleProvider::Libc, LocaleProvider::Icu, LocaleProvider::Builtin];
        all.into_iter().find(|it| it.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        ["libc", "icu", "builtin"][self as usize]
    }

    pub fn letter(self) -> char {
        ['c', 'i', 'b'][self as usize]
    }
}

impl LocaleDefinition {
    pub fn new(provider: LocaleProvider, name: &str) -> LocaleDefinition {
        let of_libc = (provider == LocaleProvider::Libc).then(|| name.to_owned());
        let locale = of_libc.is_none().then(|| name.to_owned());
        LocaleDefinition { provider, collate: of_libc.clone(), ctype: of_libc, locale, deterministic: true }
    }

    /// A release of tuplock never changes an order, so only the provider whose version is a constant has one.
    pub fn version(&self) -> Option<&'static str> {
        (self.provider == LocaleProvider::Builtin).then_some("1")
    }
}

impl Locale {
    pub const C: Locale = Locale(None);

    pub fn new(definition: &LocaleDefinition) -> Locale {
        if definition.provider == LocaleProvider::Libc && *definition == Locale::C.definition() {
            return Locale::C;
        }
        Locale::kept(Origin::Defined(definition.clone()), || (Order::of(definition), Letters::of(definition)))
    }

    pub(crate) fn of_extension(collation: Oid, sort_key: SortKey) -> Locale {
        Locale::kept(Origin::Extension(collation), || (Order::Function(sort_key), Letters::Ascii))
    }

    /// Stands for the locales of a row whose fields differ in theirs.
    pub fn of_fields(fields: Vec<Locale>) -> Locale {
        let origin = Origin::Fields(fields.iter().map(|it| it.address()).collect());
        Locale::kept(origin, || (Order::Fields(fields), Letters::Ascii))
    }

    /// Rules never change, so the process keeps one copy of those that it has used, and a locale is only a pointer.
    fn kept(origin: Origin, make: impl FnOnce() -> (Order, Letters)) -> Locale {
        static ALL: LazyLock<Mutex<FxHashMap<Origin, &'static Rules>>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        Locale(Some(*all.entry(origin).or_insert_with_key(|origin| {
            let (order, letters) = make();
            Box::leak(Box::new(Rules { origin: origin.clone(), order, letters }))
        })))
    }

    fn address(self) -> usize {
        self.0.map_or(0, |it| std::ptr::from_ref(it).addr())
    }

    fn order(self) -> &'static Order {
        static BYTES: Order = Order::Bytes;
        self.0.map_or(&BYTES, |it| &it.order)
    }

    pub fn definition(self) -> LocaleDefinition {
        match self.0.map(|it| &it.origin) {
            Some(Origin::Defined(definition)) => definition.clone(),
            _ => LocaleDefinition::new(LocaleProvider::Libc, "C"),
        }
    }

    pub fn letters(self) -> &'static Letters {
        static ASCII: Letters = Letters::Ascii;
        self.0.map_or(&ASCII, |it| &it.letters)
    }

    /// Whether text is in the order of its bytes.
    #[inline]
    pub fn is_bytewise(self) -> bool {
        matches!(self.order(), Order::Bytes)
    }

    pub fn is_deterministic(self) -> bool {
        !matches!(self.0.map(|it| &it.origin), Some(Origin::Defined(it)) if !it.deterministic)
    }

    /// The locale of a field, if this is one that [`Locale::of_fields`] has made.
    pub(crate) fn of_field(self, position: usize) -> Option<Locale> {
        if let Order::Fields(fields) = self.order() { fields.get(position).copied() } else { None }
    }

    /// Returns the sort key of a string. Any other value is its own.
    pub fn key(self, value: &Datum) -> Datum {
        self.order().key(value)
    }

    /// Estimates how long a string is, from the length of its sort key.
    pub fn length_of_text(self, key: usize) -> usize {
        if let Order::Unicode(order) = self.order() { order.length_of_text(key) } else { key }
    }

    /// Whether two strings count as the same.
    pub fn equates(self, a: &str, b: &str) -> bool {
        a == b || matches!(self.order(), Order::Unicode(it) if !self.is_deterministic() && it.equates(a, b))
    }
}

impl PartialEq for Locale {
    fn eq(&self, other: &Locale) -> bool {
        self.address() == other.address()
    }
}
