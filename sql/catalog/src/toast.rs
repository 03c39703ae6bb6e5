//! TOAST tables and their indexes.
//!
//! A large value stays in its row here, so these relations store nothing. They have names, options and locks, and are
//! derived from their table when somebody asks for them.

use std::sync::{Arc, OnceLock};

use tuplock_base::Oid;
use tuplock_types::{IndexMethod, Type, Typmod, needs_toast_table};

use crate::bootstrap::PG_TOAST;
use crate::parts::{part_oid, wholes_of};
use crate::tree::{Expr, Order, Source, Var};
use crate::{Catalog, Column, Index, IndexKey, IndexState, Relation, RelationKind, Statistics};

const PARTS: [usize; 2] = [2040, 2041];

/// A table keeps the options of its TOAST table among its own, with this before their names.
pub const OPTION_PREFIX: &str = "toast.";

/// What a table knows of its TOAST relations.
#[derive(Default)]
pub struct Toast {
    /// The names of the TOAST table and of its index, once either has been renamed.
    pub names: Vec<String>,
    pub(crate) relations: OnceLock<Option<[Arc<Relation>; 2]>>,
}

/// A copy is about to be edited, so it derives its relations anew.
impl Clone for Toast {
    fn clone(&self) -> Toast {
        Toast { names: self.names.clone(), relations: OnceLock::new() }
    }
}

/// Whether an oid is that of a TOAST table or of its index.
pub fn is_toast_oid(oid: Oid) -> bool {
    crate::parts::part_number(oid).is_some_and(|it| PARTS.contains(&it))
}

impl Relation {
    pub fn is_toast(&self) -> bool {
        self.schema == PG_TOAST
    }

    /// The oids of its TOAST table and of that table's index, if a row could be too large without them.
    pub fn toast_oids(&self) -> Option<[Oid; 2]> {
        let columns = self.live_columns().filter(|(_, it)| !it.is_virtual());
        let columns = columns.map(|(_, it)| (it.ty, it.typmod, it.storage.map_or(it.ty.storage(), |it| it as u8)));
        (self.has_heap() && needs_toast_table(columns)).then(|| PARTS.map(|part| part_oid(self.oid, part)))
    }

    /// Its TOAST table and that table's index, or nothing.
    pub fn toast_relations(&self) -> &[Arc<Relation>] {
        self.toast.relations.get_or_init(|| self.derive_toast()).as_ref().map_or(&[], |both| both)
    }

    fn derive_toast(&self) -> Option<[Arc<Relation>; 2]> {
        let oids = self.toast_oids()?;
        let columns = [("chunk_id", Type::OID), ("chunk_seq", Type::INT4), ("chunk_data", Type::BYTEA)];
        let relation = |which: usize, ending: &str, kind, width| {
            let name = self.toast.names.get(which).cloned().unwrap_or(format!("pg_toast_{}{ending}", self.oid));
            let mut relation = Relation::new(oids[which], name, PG_TOAST, self.owner, kind);
            relation.persistence = self.persistence;
            relation.columns = columns[..width].iter().map(|it| Column::new(it.0, it.1, Typmod::NONE)).collect();
            relation
        };
        let key = |column: usize| IndexKey {
            expr: Expr::var(Var { source: Source::ROW, column }, columns[column].1, Typmod::NONE),
            order: Order::ASCENDING,
            operator_class: None,
            class_options: Vec::new(),
            collation: None,
        };
        let index = Index {
            table: oids[0],
            method: IndexMethod::BTREE,
            keys: vec![key(0), key(1)],
            included: Vec::new(),
            predicate: None,
            unique: true,
            nulls_distinct: true,
            exclusion: Vec::new(),
            state: IndexState::Valid,
            clustered: false,
            usable_after: None,
        };
        let mut table = relation(0, "", RelationKind::Table(Default::default()), 3);
        let options = self.options.iter().filter_map(|(name, value)| Some((name.strip_prefix(OPTION_PREFIX)?, value)));
        table.options = options.map(|(name, value)| (name.into(), value.clone())).collect();
        let index = relation(1, "_index", RelationKind::Index(index), 2);
        *index.statistics.lock() = Statistics::counted(1, 0.0);
        Some([table, index].map(Arc::new))
    }
}

impl Catalog {
    /// The table that a TOAST table or its index belongs to.
    pub fn toast_owner(&self, oid: Oid) -> Option<&Arc<Relation>> {
        let mut tables = is_toast_oid(oid).then(|| wholes_of(self, oid))?.filter_map(|it| it.as_relation());
        tables.find(|it| it.toast_relations().iter().any(|it| it.oid == oid))
    }

    pub(crate) fn toast_relation(&self, oid: Oid) -> Option<&Arc<Relation>> {
        self.toast_owner(oid)?.toast_relations().iter().find(|it| it.oid == oid)
    }

    pub fn toast_named(&self, name: &str) -> Option<&Arc<Relation>> {
        let numbered = || name.strip_prefix("pg_toast_")?.trim_end_matches("_index").parse().ok().map(Oid);
        let table = self.local.renamed_toast.get(name).copied().or_else(numbered)?;
        self.get(table)?.as_relation()?.toast_relations().iter().find(|it| it.name == name)
    }
}
