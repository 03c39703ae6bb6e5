//! The statistics that a server was started with. They go by names, so they apply in every database, and to whatever
//! takes such a name later.

use std::collections::BTreeMap;

use tuplock_base::Result;
use tuplock_catalog::Statistics;

use super::{Arguments, ColumnName, restored_counts};

#[derive(Default)]
pub struct StatisticsDump {
    /// The key is the names of the schema and the relation.
    relations: BTreeMap<(String, String), Dumped>,
}

/// What a dump has for one relation.
#[derive(Default)]
pub(crate) struct Dumped {
    pub counts: Option<Statistics>,
    pub columns: Vec<Arguments>,
}

impl StatisticsDump {
    pub fn add_relation(&mut self, mut arguments: Arguments) -> Result<()> {
        let entry = self.relations.entry(arguments.relation()?).or_default();
        entry.counts = Some(restored_counts(entry.counts.unwrap_or_default(), &mut arguments));
        arguments.warnings.into_iter().next().map_or(Ok(()), Err)
    }

    pub fn add_column(&mut self, arguments: Arguments) -> Result<()> {
        arguments.warnings.first().cloned().map_or(Ok(()), Err)?;
        ColumnName::of(&arguments)?;
        arguments.coverage()?;
        self.relations.entry(arguments.relation()?).or_default().columns.push(arguments);
        Ok(())
    }

    pub(crate) fn of(&self, schema: &str, relation: &str) -> Option<&Dumped> {
        self.relations.get(&(schema.into(), relation.into()))
    }

    pub fn is_empty(&self) -> bool {
        self.relations.is_empty()
    }
}
