//! Applies the statistics that a server was started with, whenever the catalog gets a relation that they name.

use std::sync::Arc;

use tuplock_base::{Oid, Result, Severity};
use tuplock_catalog::{ColumnStatistics, Object, Relation};

use crate::backend::Backend;
use crate::imported::{ColumnName, Dumped, restored_column};

impl Backend {
    fn dumped(&self, relation: &Relation) -> Option<&Dumped> {
        let dump =
            self.engine.statistics_dump.get().filter(|_| relation.has_rows() || relation.as_index().is_some())?;
        dump.of(self.catalog().name_of(relation.schema), &relation.name)
    }

    /// Whether the server's dump has the last word on this relation, so that not even `ANALYZE` replaces what it gave.
    pub fn plans_from_dump(&self, relation: &Relation) -> bool {
        self.session.settings.planner().plan_from_statistics && self.dumped(relation).is_some()
    }

    /// Gives an object that was just created or changed what the server's dump has for it. An object that keeps its
    /// name gets only what it lacks.
    pub fn apply_statistics_dump(&self, oid: Oid, before: Option<&Object>) -> Result<()> {
        if self.engine.statistics_dump.get().is_none() {
            return Ok(());
        }
        let catalog = self.catalog();
        match (catalog.get(oid), before.and_then(Object::as_relation)) {
            (Some(Object::Relation(it)), before) => {
                self.apply_to(it, before.is_some_and(|old| (old.schema, &old.name) == (it.schema, &it.name)))
            }
            // An enum may just have got a label that is among the common values.
            (Some(Object::DataType(_)), _) => {
                catalog.referrers(oid).filter_map(Object::as_relation).try_for_each(|it| self.apply_to(it, false))
            }
            (Some(Object::Schema(_)), _) => {
                catalog.relations().filter(|it| it.schema == oid).try_for_each(|it| self.apply_to(it, true))
            }
            _ => Ok(()),
        }
    }

    fn apply_to(&self, relation: &Relation, keeps_imported: bool) -> Result<()> {
        let Some(Dumped { counts, columns }) = self.dumped(relation) else { return Ok(()) };
        if let Some(counts) = counts.filter(|_| !(keeps_imported && relation.statistics.lock().is_imported)) {
            self.editor().record_counts(relation.oid, counts)?;
        }
        for arguments in columns {
            let Ok(position) = ColumnName::of(arguments)?.position_in(relation, "modify") else { continue };
            let coverage = arguments.coverage()?;
            if keeps_imported && relation.columns[position].statistics_of(coverage).is_some_and(|it| it.is_imported) {
                continue;
            }
            let mut arguments = arguments.clone();
            let found = restored_column(self, relation, position, ColumnStatistics::default(), &mut arguments);
            // A migration may yet give the column the type that the values are of, so this is no concern of the client.
            for mut warning in arguments.warnings {
                self.spell_types(&mut warning);
                let column = &relation.columns[position].name;
                let place = format!("statistics for column \"{column}\" of relation \"{}\"", relation.name);
                self.proc.log(&warning.severity(Severity::Log).context(place));
            }
            self.editor().set_column_statistics(relation.oid, coverage, vec![(position, Some(Arc::new(found)))])?;
        }
        Ok(())
    }
}
