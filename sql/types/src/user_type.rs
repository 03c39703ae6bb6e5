//! Enums, composite types, ranges and domains, as far as they can be known without a catalog.
//!
//! Such a [`Type`] holds its oid and says how its values are represented. [`Env`] knows the rest. As on PostgreSQL,
//! the oid of its array type is the one before its own.
//!
//! A name can change and depends on the search path, so it displays as a marker: its oid between two NULs, which no
//! user's text can hold. [`spell_types`] puts in the names before a message or a definition is shown.

use tuplock_base::Oid;

use crate::extension::added_type;
use crate::ty::{Kind, Layer};
use crate::{Category, EXTENSION_OIDS, Env, Type};

const OWN_ORDER: u16 = 1 << 15;

impl Type {
    pub fn enumeration(oid: Oid) -> Type {
        Type::plain(oid.0, Kind::Enum)
    }

    pub fn composite(oid: Oid) -> Type {
        Type::plain(oid.0, Kind::Composite)
    }

    /// Returns `None` unless the subtype is registered, an enum, or a domain over a registered type, since there is no
    /// room to hold another. The multirange type has the oid before that of the range's array type.
    pub fn range(oid: Oid, subtype: Type) -> Option<Type> {
        let (base, inner) = match subtype {
            _ if subtype.is_registered() => (oid.0, subtype),
            _ if subtype.is_enum() => (subtype.oid, Type::ANYENUM),
            _ if subtype.is_domain() && subtype.base().is_registered() => (subtype.oid, subtype.base()),
            _ => return None,
        };
        Some(Type { base, inner: inner.oid.try_into().ok()?, ..Type::plain(oid.0, Kind::Range) })
    }

    /// Marks a range whose subtype or collation has a sort key. Bounds compare without one, so its values can have none.
    pub fn with_own_order(self) -> Type {
        Type { inner: self.inner | OWN_ORDER, ..self }
    }

    pub(crate) fn has_own_order(self) -> bool {
        self.inner & OWN_ORDER != 0
    }

    pub(crate) fn inner(self) -> Type {
        Type::with_oid((self.inner & !OWN_ORDER).into())
    }

    /// The subtype of a range, of its multirange or of an array of either, if a user has defined that subtype too.
    fn user_subtype(self) -> Option<Type> {
        match self.inner() {
            _ if self.layer != Layer::None || self.base == self.oid => None,
            Type::ANYENUM => Some(Type::enumeration(Oid(self.base))),
            inner => Type::domain(Oid(self.base), inner),
        }
    }

    /// Returns the range type, the subtype and the multirange type, given the first or the last.
    pub(crate) fn user_range_family(self) -> Option<[Type; 3]> {
        let oid = match (self.layer, self.kind) {
            (Layer::None, Kind::Range) => self.oid,
            (Layer::None, Kind::Multirange) => self.oid + 2,
            _ => return None,
        };
        let subtype = self.user_subtype().unwrap_or(self.inner());
        Some([self.relative(oid, Kind::Range), subtype, self.relative(oid - 2, Kind::Multirange)])
    }

    fn relative(self, oid: u32, kind: Kind) -> Type {
        Type { base: self.user_subtype().map_or(oid, |it| it.oid), inner: self.inner, ..Type::plain(oid, kind) }
    }

    /// Returns `None` if there is no room for all three users' types: in a domain over a range over a user's type, or
    /// over an array of a domain over one.
    pub fn domain(oid: Oid, over: Type) -> Option<Type> {
        let domain = Type { oid: oid.0, layer: Layer::Domain, ..over };
        match (over.layer, over.kind) {
            (Layer::DomainArray, Kind::Registered) => {
                Some(Type { base: over.oid, kind: Kind::DomainArray, inner: over.base.try_into().ok()?, ..domain })
            }
            (Layer::DomainArray, _) => None,
            (Layer::None, _) if over.base != over.oid => None,
            _ => Some(domain),
        }
    }

    /// Whether it is in `pg_catalog`, and so is neither a user's nor an extension's.
    pub fn is_builtin(self) -> bool {
        self.is_registered() && self.oid() < EXTENSION_OIDS.start
    }

    /// Whether its oid alone says what it is, since it is built in or an extension adds it.
    pub fn is_registered(self) -> bool {
        self.kind == Kind::Registered && self.layer == Layer::None
    }

    pub fn is_domain(self) -> bool {
        self.layer == Layer::Domain
    }

    pub fn is_enum(self) -> bool {
        self.kind == Kind::Enum && self.layer == Layer::None
    }

    pub fn is_composite(self) -> bool {
        self.kind == Kind::Composite && self.layer == Layer::None
    }

    /// Whether its values are records.
    pub fn is_row(self) -> bool {
        self.base() == Type::RECORD || self.base().is_composite()
    }

    /// Whether a value may be, or hold, one of a domain.
    pub fn may_hold_domain(self) -> bool {
        self.layer != Layer::None
            || matches!(self.kind, Kind::Composite | Kind::CompositeArray)
            || self.user_subtype().is_some_and(Type::is_domain)
    }

    /// Returns the type under all of this type's domains. Any other type is its own base.
    #[inline]
    pub fn base(self) -> Type {
        match self.kind {
            _ if !self.is_domain() => self,
            Kind::DomainArray => Type { oid: self.base, layer: Layer::DomainArray, ..self.inner() },
            kind => self.relative(self.base, kind),
        }
    }

    /// Returns the type that is left without domains and arrays.
    pub fn innermost(self) -> Type {
        self.base().element().map_or(self.base(), Type::innermost)
    }

    pub(crate) fn user_array(self) -> Option<Type> {
        let oid = self.oid - 1;
        match (self.layer, self.kind) {
            (Layer::Domain, _) => Some(Type { oid, layer: Layer::DomainArray, ..self }),
            (Layer::None, Kind::Enum) => Some(Type::plain(oid, Kind::EnumArray)),
            (Layer::None, Kind::Composite) => Some(Type::plain(oid, Kind::CompositeArray)),
            (Layer::None, Kind::Range) => Some(self.relative(oid, Kind::RangeArray)),
            (Layer::None, Kind::Multirange) => Some(self.relative(oid, Kind::MultirangeArray)),
            (Layer::None, Kind::Registered) => is_added_array(oid).then_some(Type::with_oid(oid)),
            _ => None,
        }
    }

    pub(crate) fn user_element(self) -> Option<Type> {
        let oid = self.oid + 1;
        match (self.layer, self.kind) {
            (Layer::DomainArray, _) => Some(Type { oid, layer: Layer::Domain, ..self }),
            (Layer::None, Kind::EnumArray) => Some(Type::plain(oid, Kind::Enum)),
            (Layer::None, Kind::CompositeArray) => Some(Type::plain(oid, Kind::Composite)),
            (Layer::None, Kind::RangeArray) => Some(self.relative(oid, Kind::Range)),
            (Layer::None, Kind::MultirangeArray) => Some(self.relative(oid, Kind::Multirange)),
            (Layer::None, Kind::Registered) => is_added_array(self.oid).then_some(Type::with_oid(oid)),
            _ => None,
        }
    }

    /// Returns the type's stored form: three numbers, whose meaning never changes.
    pub fn to_parts(self) -> [u32; 3] {
        [self.oid, self.base, self.kind as u32 + 16 * self.layer as u32 + 256 * u32::from(self.inner)]
    }

    pub fn from_parts([oid, base, shape]: [u32; 3]) -> Option<Type> {
        use Kind::*;
        let kinds = [
            Registered,
            Enum,
            EnumArray,
            Composite,
            CompositeArray,
            Range,
            RangeArray,
            Multirange,
            MultirangeArray,
            DomainArray,
        ];
        let inner = u16::try_from(shape / 256).ok()?;
        let kind = *kinds.get(shape as usize % 16)?;
        let layer = *[Layer::None, Layer::Domain, Layer::DomainArray].get(shape as usize / 16 % 16)?;
        (kind != Kind::Registered || Type::from_oid(Oid(base)).is_some()).then_some(Type {
            oid,
            base,
            kind,
            layer,
            inner,
        })
    }
}

fn is_added_array(oid: u32) -> bool {
    added_type(oid).is_some_and(|it| it.category == Category::Array)
}

/// Puts the names of users' and extensions' types in the place of their markers.
pub fn spell_types(text: String, env: &dyn Env) -> String {
    if !text.contains('\0') {
        return text;
    }
    let name = |oid: &str| env.object_name(Type::REGTYPE, Oid(oid.parse().ok()?));
    let parts = text.split('\0').enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { part.into() } else { name(part).unwrap_or("???".into()) }).collect()
}
