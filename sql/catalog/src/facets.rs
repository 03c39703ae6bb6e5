//! Grants on what is only a part of an object here: a column, the row type of a relation, a language, or the member
//! of an extension.

use tuplock_base::{Oid, Result, bail};
use tuplock_types::Type;

use crate::data_type::definer;
use crate::privileges::{Grant, PUBLIC, Privileges};
use crate::{Catalog, Grants, Object, Relation, bootstrap};

/// What a list of grants is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Facet {
    Whole,
    RowType,
    Column(usize),
    /// The schema `pg_catalog` keeps the grants on the languages of its database.
    Language(Oid),
    /// An extension keeps the grants on its functions and types.
    Function(Oid),
    Type(Oid),
}

/// The lists in the order of their facets. A facet has none until the first `GRANT` or `REVOKE`.
pub type FacetGrants = Vec<(Facet, Vec<Grant>)>;

/// The columns of one table that a statement uses. Where it names none, a privilege on any column will do.
#[derive(Clone, Default)]
pub struct ColumnUse(pub Vec<(Privileges, usize)>);

impl Facet {
    /// The facet of the object that defines a type.
    pub fn of_type(definition: &Object) -> Facet {
        if definition.as_relation().is_some() { Facet::RowType } else { Facet::Whole }
    }

    /// The privileges that a facet other than the whole or a column can have.
    pub fn applicable(self) -> Privileges {
        if matches!(self, Facet::Function(_)) { Privileges::EXECUTE } else { Privileges::USAGE }
    }

    /// Members belong to the first superuser, whoever owns their extension.
    pub fn owner(self, object: &Object) -> Oid {
        let is_member = matches!(self, Facet::Function(_) | Facet::Type(_));
        if is_member { bootstrap::SUPERUSER } else { object.owner().unwrap_or_default() }
    }

    /// The grants that a facet other than the whole has without a list.
    pub(crate) fn initial_grants(self, owner: Oid) -> Vec<Grant> {
        let grantees = if matches!(self, Facet::Column(_)) { Vec::new() } else { vec![PUBLIC, owner] };
        grantees.into_iter().map(|it| Grant::plain(it, owner, self.applicable())).collect()
    }
}

impl Object {
    /// Every list of grants that it keeps.
    pub fn all_grants(&self) -> impl Iterator<Item = (Facet, &[Grant])> {
        let parts = match self {
            Object::Relation(it) => &it.facet_grants[..],
            Object::Schema(it) => &it.facet_grants[..],
            Object::Extension(it) => &it.facet_grants[..],
            _ => &[],
        };
        self.grants()
            .map(|list| (Facet::Whole, list))
            .into_iter()
            .chain(parts.iter().map(|(it, list)| (*it, &list[..])))
    }

    pub fn grants_on(&self, facet: Facet) -> Option<&[Grant]> {
        self.all_grants().find(|it| it.0 == facet).map(|it| it.1)
    }

    pub fn facet_grants_mut(&mut self) -> Option<&mut FacetGrants> {
        match self {
            Object::Relation(it) => Some(&mut std::sync::Arc::make_mut(it).facet_grants),
            Object::Schema(it) => Some(&mut std::sync::Arc::make_mut(it).facet_grants),
            Object::Extension(it) => Some(&mut std::sync::Arc::make_mut(it).facet_grants),
            _ => None,
        }
    }

    pub fn set_grants(&mut self, facet: Facet, list: Vec<Grant>) {
        if facet == Facet::Whole {
            self.access_mut().1.into_iter().for_each(|acl| *acl = Some(list.clone()));
        } else if let Some(all) = self.facet_grants_mut() {
            all.retain(|it| it.0 != facet);
            all.extend((!list.is_empty() || !matches!(facet, Facet::Column(_))).then_some((facet, list)));
            all.sort_by_key(|it| it.0);
        }
    }
}

impl Relation {
    pub fn column_grants(&self, column: usize) -> Option<&[Grant]> {
        self.facet_grants.iter().find(|it| it.0 == Facet::Column(column)).map(|it| &it.1[..])
    }
}

impl Catalog {
    /// What `user` may do with a column, by the grants on it or on its whole relation.
    pub fn column_privileges(&self, user: Oid, relation: &Relation, column: usize) -> Privileges {
        self.relation_privileges(user, relation)
            | self.granted(user, relation.column_grants(column).unwrap_or_default())
    }

    /// What `user` may do with the relation, or with at least one of its columns.
    pub fn any_column_privileges(&self, user: Oid, relation: &Relation) -> Privileges {
        let is_own = |facet: Facet| matches!(facet, Facet::Column(it) if it < relation.columns.len());
        let lists = relation.facet_grants.iter().filter(|it| is_own(it.0));
        lists.fold(self.relation_privileges(user, relation), |held, (_, list)| held | self.granted(user, list))
    }

    /// Fails unless `user` has all of `wanted`, on the relation or else on each column that is used.
    pub fn require_all(
        &self,
        user: Oid,
        relation: &Relation,
        wanted: Privileges,
        columns: Option<&ColumnUse>,
    ) -> Result<()> {
        let lacking = wanted - self.relation_privileges(user, relation);
        let suffices = |ColumnUse(used): &ColumnUse| {
            let named = used.iter().fold(Privileges::NONE, |all, it| all | it.0);
            self.any_column_privileges(user, relation).contains(lacking - named)
                && used.iter().all(|(how, it)| self.column_privileges(user, relation, *it).contains(*how & lacking))
        };
        if !lacking.is_empty() && !columns.is_some_and(suffices) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", relation.noun(), relation.name);
        }
        Ok(())
    }

    /// Fails unless `user` has a privilege on the relation, or on each of these columns.
    pub fn require_on_columns(
        &self,
        user: Oid,
        relation: &Relation,
        wanted: Privileges,
        columns: &[usize],
    ) -> Result<()> {
        self.require_all(user, relation, wanted, Some(&ColumnUse(columns.iter().map(|it| (wanted, *it)).collect())))
    }

    /// Returns where the grants on a type are kept, unless it is built in.
    pub fn type_facet(&self, ty: Type) -> Option<(&Object, Facet)> {
        let member = ty.element().unwrap_or(ty).oid();
        match definer(ty).and_then(|oid| self.get(oid)) {
            Some(object) => Some((object, Facet::of_type(object))),
            None => Some((self.extension_with(member)?, Facet::Type(member))),
        }
    }

    /// The grants on a type, which for an array are those on its elements.
    pub fn type_grants(&self, ty: Type) -> Grants<'_> {
        match self.type_facet(ty) {
            Some((object, facet)) => Grants::on(self, object, facet),
            None => Grants::new(self, bootstrap::SUPERUSER, Facet::RowType.initial_grants(bootstrap::SUPERUSER)),
        }
    }

    pub fn language_grants(&self, language: Oid) -> Grants<'_> {
        let (facet, owner) = (Facet::Language(language), bootstrap::SUPERUSER);
        let stored = self.get(bootstrap::PG_CATALOG).and_then(|it| it.grants_on(facet));
        Grants::new(self, owner, stored.map_or_else(|| facet.initial_grants(owner), <[_]>::to_vec))
    }

    /// To make an object that depends on a type takes the `USAGE` privilege.
    pub fn require_types(&self, user: Oid, types: impl IntoIterator<Item = Type>) -> Result<()> {
        match types.into_iter().find(|ty| !ty.is_builtin() && self.type_grants(*ty).held_by(user).is_empty()) {
            Some(ty) => bail!(INSUFFICIENT_PRIVILEGE, "permission denied for type {}", ty.element().unwrap_or(ty)),
            None => Ok(()),
        }
    }

    pub fn require_language(&self, user: Oid, name: &str) -> Result<()> {
        let is_denied = |(oid, own): &(Oid, &str)| *own == name && self.language_grants(*oid).held_by(user).is_empty();
        if bootstrap::LANGUAGES.iter().any(is_denied) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for language {name}");
        }
        Ok(())
    }
}
