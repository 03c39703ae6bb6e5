//! Publications. Nothing is replicated, but a published table refuses the changes that a subscriber could not apply.

use std::sync::Arc;

use tuplock_base::{Oid, Result, error};
use tuplock_syntax::ast::{AuxiliaryKind, TriggerEvent};

use crate::auxiliary::{Body, pair_name};
use crate::tree::Expr;
use crate::{Auxiliary, Catalog, Namespace, Persistence, Relation, RelationKind, ReplicaIdentity, Timing};

#[derive(Clone)]
pub struct Publication {
    pub all_tables: bool,
    pub inserts: bool,
    pub updates: bool,
    pub deletes: bool,
    pub truncates: bool,
    /// The changes of a partition are published as those of its highest published ancestor.
    pub via_root: bool,
    pub generated_columns: bool,
}

/// A table or a schema that a publication lists.
#[derive(Clone, PartialEq)]
pub struct Member {
    pub publication: Oid,
    pub object: Oid,
    /// With none, all columns are published.
    pub columns: Vec<usize>,
    pub filter: Option<Expr>,
}

impl Member {
    pub fn name(&self) -> String {
        pair_name(self.publication, self.object)
    }

    pub fn columns_read(&self) -> Vec<usize> {
        self.filter.iter().flat_map(Expr::row_columns).chain(self.columns.iter().copied()).collect()
    }
}

impl Relation {
    pub fn is_publishable(&self) -> bool {
        self.is_table()
            && !self.is_foreign()
            && self.persistence == Persistence::Permanent
            && self.oid >= Oid::FIRST_USER
    }
}

impl Catalog {
    pub fn publications(&self) -> impl Iterator<Item = (&Arc<Auxiliary>, &Publication)> {
        self.auxiliaries(AuxiliaryKind::Publication).filter_map(|it| Some((it, it.as_publication()?)))
    }

    /// The entries that name this publication, table or schema.
    pub fn memberships(&self, oid: Oid) -> impl Iterator<Item = (&Arc<Auxiliary>, &Member)> {
        self.referrers(oid).filter_map(|it| it.as_auxiliary()).filter_map(|it| Some((it, it.as_member()?)))
    }

    pub fn member(&self, kind: AuxiliaryKind, publication: Oid, object: Oid) -> Option<(Oid, &Member)> {
        let found = self.find(Namespace::Auxiliary(kind, Oid::INVALID), &pair_name(publication, object))?;
        Some((found.oid(), found.as_auxiliary()?.as_member()?))
    }

    /// The relation under whose name a publication has the changes of `table`, if it has them at all.
    pub fn published_as<'a>(&'a self, publication: &Auxiliary, table: &'a Arc<Relation>) -> Option<&'a Arc<Relation>> {
        let Body::Publication(it) = &publication.body else { return None };
        let has = |kind, object| self.member(kind, publication.oid, object).is_some();
        let is_listed = |own: &&Arc<Relation>| {
            it.all_tables
                || has(AuxiliaryKind::PublishedTable, own.oid)
                || has(AuxiliaryKind::PublishedSchema, own.schema)
        };
        let highest = [table].into_iter().chain(self.ancestors(table)).filter(is_listed).last()?;
        table.is_publishable().then_some(if it.via_root { highest } else { table })
    }

    /// The columns by which a subscriber finds a row.
    fn replica_identity(&self, table: &Relation) -> Option<Vec<usize>> {
        let RelationKind::Table(own) = &table.kind else { return None };
        let is_immediate = |index| self.constraint_of_index(index).is_none_or(|it| it.timing == Timing::NotDeferrable);
        match own.replica_identity {
            ReplicaIdentity::Default => self.primary_key(table.oid).filter(|it| is_immediate(it.0)).map(|it| it.1),
            ReplicaIdentity::Full => Some(table.live_columns().map(|it| it.0).collect()),
            ReplicaIdentity::Nothing => None,
            ReplicaIdentity::Index(index) => self.relation(index)?.as_index()?.key_columns(),
        }
    }

    /// Refuses an update or a delete that is published, unless a subscriber could tell which row it means.
    pub fn require_replicable(&self, table: &Arc<Relation>, events: &[TriggerEvent]) -> Result<()> {
        if !self.has_auxiliaries() || !table.has_heap() {
            return Ok(());
        }
        for (object, publication) in self.publications() {
            let words = events.iter().find_map(|event| match event {
                TriggerEvent::Update if publication.updates => Some(["update", "updates", "updating"]),
                TriggerEvent::Delete if publication.deletes => Some(["delete from", "deletes", "deleting from"]),
                _ => None,
            });
            let (Some([verb, noun, gerund]), Some(root)) = (words, self.published_as(object, table)) else { continue };
            let (name, identity) = (&table.name, self.replica_identity(table));
            let member = self.member(AuxiliaryKind::PublishedTable, object.oid, root.oid).map(|it| it.1);
            if let Some(fault) = fault(publication, member, (root, table), identity.as_deref().unwrap_or_default()) {
                return Err(error!(INVALID_COLUMN_REFERENCE, "cannot {verb} table \"{name}\"").detail(fault));
            } else if identity.is_none() {
                return Err(error!(
                    OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot {verb} table \"{name}\" because it does not have a replica identity and publishes {noun}"
                )
                .hint(format!("To enable {gerund} the table, set REPLICA IDENTITY using ALTER TABLE.")));
            }
        }
        Ok(())
    }
}

/// The member has the columns of `root`, and the identity has those of `table`.
fn fault(
    publication: &Publication,
    member: Option<&Member>,
    (root, table): (&Relation, &Relation),
    identity: &[usize],
) -> Option<&'static str> {
    let own = |columns: &[usize]| -> Vec<usize> {
        columns.iter().filter_map(|it| table.column_named(&root.columns[*it].name)).collect()
    };
    let filtered = own(&member.and_then(|it| it.filter.as_ref()).map(Expr::row_columns).unwrap_or_default());
    let listed = own(member.map_or(&[][..], |it| &it.columns));
    let is_full = matches!(&table.kind, RelationKind::Table(it) if it.replica_identity == ReplicaIdentity::Full);
    let is_left_out = |it: &usize| {
        table.columns[*it].is_virtual() || table.columns[*it].is_generated() && !publication.generated_columns
    };
    if filtered.iter().any(|it| !identity.contains(it)) {
        Some("Column used in the publication WHERE expression is not part of the replica identity.")
    } else if !listed.is_empty() {
        (is_full || identity.iter().any(|it| !listed.contains(it)))
            .then_some("Column list used by the publication does not cover the replica identity.")
    } else {
        identity.iter().any(is_left_out).then_some("Replica identity must not contain unpublished generated columns.")
    }
}
