//! Changes the catalog within a transaction, and waits where PostgreSQL's sessions meet on a row of a system catalog.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::object::Kind;
use tuplock_catalog::overlay::{Change, Claim};
use tuplock_catalog::{ColumnStatistics, Coverage, Namespace, Object, Objects, Part, Relation, Statistics, system};
use tuplock_lockmgr::LockMode;
use tuplock_storage::{HeldLock, LockStrength, Purpose};
use tuplock_syntax::ast::{AuxiliaryKind, TextSearchKind};

use crate::backend::Backend;
use crate::catalog_row::{CatalogRow, duplicate_row, summaries};
use crate::journal::Journal;

/// Changes the catalog within a backend's transaction. Each change gives the transaction an xid.
pub struct Editor<'a>(&'a Backend);

impl Backend {
    pub fn editor(&self) -> Editor<'_> {
        Editor(self)
    }
}

impl<'a> Editor<'a> {
    /// The caller has reported a name that is visibly taken. This fails if another transaction takes it first.
    pub async fn create(&self, object: impl Into<Object>) -> Result<()> {
        let object = object.into();
        object.require_no_role_constant(None)?;
        self.claim_name(&object).await?;
        self.depend_on(object.references()).await?;
        self.claim_summaries(None, &object).await?;
        if let Some(table) = object.as_relation() {
            self.0.lock_toast_for(None, table).await?;
        }
        let oid = object.oid();
        self.0.overlay.record(&self.0.xact, Change::Create(object));
        Journal::note(self.0, (oid, None));
        self.0.apply_statistics_dump(oid, None)
    }

    /// Whether a relation has this name, even one that another transaction has yet to commit.
    pub fn is_name_taken(&self, schema: Oid, name: &str) -> bool {
        let Editor(backend) = self;
        let claimant = backend.overlay.claimant(Claim::Name(Namespace::Relations(schema), name.into()));
        let is_claimed = claimant.is_some_and(|pid| pid != backend.proc.pid());
        is_claimed || backend.catalog().relation_in(schema, name).is_some()
    }

    /// Fills a database that this transaction creates.
    pub fn populate(&self, database: Oid, objects: Objects) {
        self.0.overlay.record(&self.0.xact, Change::Populate(database, objects));
    }

    /// `edit` may run again later, on a version of the object in which another part has changed.
    pub async fn edit<T: Kind>(&self, oid: Oid, part: Part, edit: impl Fn(&mut T) + 'static) -> Result<()> {
        let edit = move |object: &mut Object| T::of_mut(object).into_iter().for_each(&edit);
        if let Some(unlisted) = system::installed().unlisted().get(oid) {
            return Err(error!(
                INSUFFICIENT_PRIVILEGE,
                "permission denied: \"{}\" is a system catalog",
                unlisted.name()
            ));
        }
        let before = self.claim_row(oid, part, LockStrength::NoKeyUpdate, Purpose::Update).await?;
        let mut after = before.clone();
        edit(&mut after);
        after.require_no_role_constant(Some(&before))?;
        if (after.namespace(), after.key()) != (before.namespace(), before.key()) {
            // The name is a key of the catalog.
            self.claim_row(oid, part, LockStrength::Update, Purpose::Update).await?;
            self.claim_name(&after).await?;
        }
        // On PostgreSQL a change to a table's entry makes each backend forget the page that it was filling.
        if let Some(table) = before.as_relation().filter(|it| it.has_heap()) {
            self.0.heap(table)?.forget_target_pages();
            self.0.lock_toast_for(Some(table), after.as_relation().unwrap_or(table)).await?;
        }
        self.claim_summaries(Some(&before), &after).await?;
        let known = before.references();
        self.depend_on(after.references().into_iter().filter(|oid| !known.contains(oid))).await?;
        self.0.overlay.record(&self.0.xact, Change::Edit(oid, Box::new(edit)));
        Journal::note(self.0, (oid, Some(part)));
        self.0.apply_statistics_dump(oid, Some(&before))
    }

    /// Edits the main row of a relation or a database while nobody can change it in place.
    pub async fn edit_still<T: Kind>(&self, oid: Oid, edit: impl Fn(&mut T) + 'static) -> Result<()> {
        let _held = self.hold_still(oid).await?;
        self.edit(oid, Part::Main, edit).await
    }

    /// Claims an object's main row, for a change to a column that is computed or kept elsewhere here.
    pub async fn touch(&self, oid: Oid) -> Result<()> {
        self.claim_row(oid, Part::Main, LockStrength::NoKeyUpdate, Purpose::Update).await.map(drop)
    }

    /// Takes [`CatalogRow::hold_still`] on an object's main row.
    pub async fn hold_still(&self, oid: Oid) -> Result<Option<HeldLock<'a>>> {
        let Some(object) = self.0.catalog().get(oid).cloned() else { return Ok(None) };
        let held = CatalogRow::of(&object, Part::Main).hold_still(self.0).await?;
        let noun = if object.as_relation().is_some() { "relation" } else { object.noun() };
        self.0
            .catalog()
            .get(oid)
            .map(|_| held)
            .ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for {noun} {oid}"))
    }

    /// Replaces or removes the statistics of some columns.
    pub fn set_column_statistics(
        &self,
        relation: Oid,
        coverage: Coverage,
        columns: Vec<(usize, Option<Arc<ColumnStatistics>>)>,
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let measured = self.0.catalog().open(relation)?.clone();
        self.record_on_relation(relation, move |it| {
            for (position, statistics) in &columns {
                // A dump is applied without a lock, so another transaction may have changed the type meanwhile.
                if it.columns[*position].ty != measured.columns[*position].ty {
                    continue;
                }
                it.columns[*position].set_statistics(coverage, statistics.clone());
            }
        })
    }

    /// Replaces the counts in `pg_class` with the transaction, and not in place.
    pub async fn set_counts(&self, relation: Oid, counts: Statistics) -> Result<()> {
        self.touch(relation).await?;
        self.record_counts(relation, counts)
    }

    pub(crate) fn record_counts(&self, relation: Oid, counts: Statistics) -> Result<()> {
        let counts = Arc::new(Mutex::new(counts));
        self.record_on_relation(relation, move |it| it.statistics = counts.clone())
    }

    /// Changes a relation that is not locked, in a way that commutes with what others may do to it meanwhile.
    pub fn record_on_relation(&self, relation: Oid, edit: impl Fn(&mut Relation) + 'static) -> Result<()> {
        let edit = move |object: &mut Object| Relation::of_mut(object).into_iter().for_each(&edit);
        self.0.xact.assign_xid()?;
        self.0.overlay.record(&self.0.xact, Change::Edit(relation, Box::new(edit)));
        Ok(())
    }

    /// Keeps the relations, types and functions among these objects from being dropped until what now refers to them is
    /// committed.
    pub async fn depend_on(&self, oids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let (backend, catalog) = (self.0, self.0.catalog());
        for oid in oids {
            let (tag, noun) = match catalog.get(oid) {
                Some(it)
                    if it.as_relation().is_none_or(|it| it.is_composite_type())
                        && let Some((ty, _)) = it.defined_type() =>
                {
                    (backend.type_tag(ty), "type")
                }
                Some(Object::Relation(_)) => (backend.relation_tag(oid), "relation"),
                Some(object @ Object::Function(_)) => (backend.object_tag(object.namespace(), oid), "function"),
                Some(object @ Object::Auxiliary(_)) => (backend.object_tag(object.namespace(), oid), object.noun()),
                Some(object @ Object::Collation(_)) => (backend.object_tag(object.namespace(), oid), object.noun()),
                Some(object @ Object::TextSearch(_)) => (backend.object_tag(object.namespace(), oid), object.noun()),
                _ => continue,
            };
            if !LockMode::ALL.iter().any(|mode| backend.xact.locker().holds(tag, *mode)) {
                backend.lock(tag, LockMode::AccessShare).await?;
            }
            if backend.catalog().get(oid).is_none() {
                return Err(error!(UNDEFINED_OBJECT, "referenced {noun} was concurrently dropped"));
            }
        }
        Ok(())
    }

    /// Removes this one object, and nothing that depends on it.
    pub async fn remove(&self, oid: Oid) -> Result<()> {
        if self.0.catalog().relation(oid).is_some_and(|it| it.as_index().is_some() || it.as_sequence().is_some()) {
            self.claim_row(oid, Part::Definition, LockStrength::Update, Purpose::Delete).await?;
        }
        if let Object::Relation(table) = self.claim_row(oid, Part::Main, LockStrength::Update, Purpose::Delete).await? {
            self.0.lock_toast(&table, LockMode::AccessExclusive).await?;
        }
        self.0.overlay.record(&self.0.xact, Change::Remove(oid));
        Ok(())
    }

    async fn claim_summaries(&self, before: Option<&Object>, after: &Object) -> Result<()> {
        for table in summaries::changed_by(&self.0.catalog(), before, after) {
            self.touch(table).await?;
        }
        Ok(())
    }

    async fn claim_name(&self, object: &Object) -> Result<()> {
        self.claim(object.namespace(), Claim::Name(object.namespace(), object.key().into())).await?;
        // A relation's row type shares its names with all other types.
        let schema_of_type = object.defined_type().map(|it| it.1);
        if let Some(types) = schema_of_type.map(Namespace::Types) {
            self.claim(types, Claim::Name(types, object.name().into())).await?;
        }
        let catalog = self.0.catalog();
        let homes = schema_of_type.into_iter().flat_map(|it| [Namespace::Types(it), Namespace::Relations(it)]);
        let of_type = || homes.filter_map(|it| catalog.find(it, object.name())).find(|it| it.defined_type().is_some());
        match catalog.find(object.namespace(), &object.key()).or_else(of_type) {
            Some(other) => Err(duplicate(object, other)),
            None => Ok(()),
        }
    }

    /// Returns the object as it is once nobody else can change that part.
    async fn claim_row(&self, oid: Oid, part: Part, strength: LockStrength, purpose: Purpose) -> Result<Object> {
        let current =
            || self.0.catalog().get(oid).cloned().ok_or_else(|| error!(INTERNAL_ERROR, "tuple concurrently deleted"));
        let overtaken = CatalogRow::of(&current()?, part).claim_to_change(self.0, strength, purpose).await?;
        let object = current()?;
        if overtaken { Err(error!(INTERNAL_ERROR, "tuple concurrently updated")) } else { Ok(object) }
    }

    /// Takes a claim, and first waits for whoever has it.
    async fn claim(&self, namespace: Namespace, claim: Claim) -> Result<()> {
        let Editor(backend) = self;
        let (pid, xid) = (backend.proc.pid(), backend.xact.assign_xid()?);
        loop {
            let holder = backend.overlay.claim(namespace, claim.clone(), (pid, xid));
            if holder.0 == pid {
                return Ok(());
            }
            backend.xact.wait_for_xid(holder.1, None).await?;
        }
    }
}

fn duplicate(object: &Object, other: &Object) -> Error {
    let name = object.name();
    let (table, index, key) = match object.namespace() {
        Namespace::Databases => ("pg_database", "pg_database_datname_index", format!("(datname)=({name})")),
        Namespace::Roles => ("pg_authid", "pg_authid_rolname_index", format!("(rolname)=({name})")),
        Namespace::Schemas => ("pg_namespace", "pg_namespace_nspname_index", format!("(nspname)=({name})")),
        Namespace::Extensions => ("pg_extension", "pg_extension_name_index", format!("(extname)=({name})")),
        Namespace::TextSearch(TextSearchKind::Configuration, schema) => {
            ("pg_ts_config", "pg_ts_config_cfgname_index", format!("(cfgname, cfgnamespace)=({name}, {schema})"))
        }
        Namespace::TextSearch(TextSearchKind::Dictionary, schema) => {
            ("pg_ts_dict", "pg_ts_dict_dictname_index", format!("(dictname, dictnamespace)=({name}, {schema})"))
        }
        Namespace::Collations(schema) => {
            let encoding = if object.as_collation().is_some_and(|it| it.has_encoding()) { 6 } else { -1 };
            let key = format!("(collname, collencoding, collnamespace)=({name}, {encoding}, {schema})");
            ("pg_collation", "pg_collation_name_enc_nsp_index", key)
        }
        Namespace::Types(schema) => {
            ("pg_type", "pg_type_typname_nsp_index", format!("(typname, typnamespace)=({name}, {schema})"))
        }
        Namespace::Relations(schema) if object.defined_type().and(other.defined_type()).is_some() => {
            ("pg_type", "pg_type_typname_nsp_index", format!("(typname, typnamespace)=({name}, {schema})"))
        }
        Namespace::Relations(schema) => {
            ("pg_class", "pg_class_relname_nsp_index", format!("(relname, relnamespace)=({name}, {schema})"))
        }
        Namespace::Functions(schema) => {
            let types = object.as_function().into_iter().flat_map(|it| it.inputs()).map(|it| it.ty.oid().to_string());
            let types = types.collect::<Vec<_>>().join(" ");
            let key = format!("(proname, proargtypes, pronamespace)=({name}, {types}, {schema})");
            ("pg_proc", "pg_proc_proname_args_nsp_index", key)
        }
        Namespace::Auxiliary(kind, schema) => {
            let types: Vec<_> =
                object.as_auxiliary().into_iter().flat_map(|it| it.types()).map(|it| it.oid()).collect();
            let (left, right) =
                (types.iter().rev().nth(1).unwrap_or(&Oid::INVALID), types.last().unwrap_or(&Oid::INVALID));
            let pair = || name.rsplit(' ').collect::<Vec<_>>().join(", ");
            match kind {
                AuxiliaryKind::Operator => {
                    let key = format!("(oprname, oprleft, oprright, oprnamespace)=({name}, {left}, {right}, {schema})");
                    ("pg_operator", "pg_operator_oprname_l_r_n_index", key)
                }
                AuxiliaryKind::Cast => {
                    ("pg_cast", "pg_cast_source_target_index", format!("(castsource, casttarget)=({left}, {right})"))
                }
                AuxiliaryKind::Statistics => (
                    "pg_statistic_ext",
                    "pg_statistic_ext_name_index",
                    format!("(stxname, stxnamespace)=({name}, {schema})"),
                ),
                AuxiliaryKind::EventTrigger => {
                    ("pg_event_trigger", "pg_event_trigger_evtname_index", format!("(evtname)=({name})"))
                }
                AuxiliaryKind::Wrapper => {
                    ("pg_foreign_data_wrapper", "pg_foreign_data_wrapper_name_index", format!("(fdwname)=({name})"))
                }
                AuxiliaryKind::Server => {
                    ("pg_foreign_server", "pg_foreign_server_name_index", format!("(srvname)=({name})"))
                }
                AuxiliaryKind::UserMapping => {
                    ("pg_user_mapping", "pg_user_mapping_user_server_index", format!("(umuser, umserver)=({})", pair()))
                }
                AuxiliaryKind::Publication => {
                    ("pg_publication", "pg_publication_pubname_index", format!("(pubname)=({name})"))
                }
                AuxiliaryKind::PublishedTable => (
                    "pg_publication_rel",
                    "pg_publication_rel_prrelid_prpubid_index",
                    format!("(prrelid, prpubid)=({})", pair()),
                ),
                AuxiliaryKind::PublishedSchema => (
                    "pg_publication_namespace",
                    "pg_publication_namespace_pnnspid_pnpubid_index",
                    format!("(pnnspid, pnpubid)=({})", pair()),
                ),
                AuxiliaryKind::Tablespace => {
                    ("pg_tablespace", "pg_tablespace_spcname_index", format!("(spcname)=({name})"))
                }
            }
        }

        Namespace::Rules(table) => {
            ("pg_rewrite", "pg_rewrite_rel_rulename_index", format!("(ev_class, rulename)=({table}, {name})"))
        }
        Namespace::Triggers(table) => {
            ("pg_trigger", "pg_trigger_tgrelid_tgname_index", format!("(tgrelid, tgname)=({table}, {name})"))
        }
        Namespace::DefaultPrivileges => {
            let key = format!("(defaclrole, defaclnamespace, defaclobjtype)=({name})");
            ("pg_default_acl", "pg_default_acl_role_nsp_obj_index", key)
        }
        Namespace::LargeObjects => {
            ("pg_largeobject_metadata", "pg_largeobject_metadata_oid_index", format!("(oid)=({name})"))
        }
        Namespace::Policies(table) => {
            ("pg_policy", "pg_policy_polrelid_polname_index", format!("(polrelid, polname)=({table}, {name})"))
        }
        Namespace::Constraints(table) => {
            let key = format!("(conrelid, contypid, conname)=({table}, 0, {name})");
            ("pg_constraint", "pg_constraint_conrelid_contypid_conname_index", key)
        }
    };
    duplicate_row((table, index), &key)
}
