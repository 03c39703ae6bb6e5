//! What a tool in the same process can ask of a session, without a statement and so without a lock or a snapshot.

use std::sync::Arc;

use tuplock_backend::Reader;
use tuplock_backend::history::Edge;
use tuplock_base::{Oid, Result};
use tuplock_catalog::{NameScope, Persistence};
use tuplock_lockmgr::Observer;
use tuplock_types::{Datum, Type, Typmod, quote_literal};

use super::Session;
use crate::observe::RelationFacts;

impl Session {
    /// Attaches an observer for the rest of the session's life. Only the first call counts.
    pub fn observe(&self, observer: Arc<dyn Observer>) {
        self.backend.proc.attach(observer);
    }

    /// Whether the session holds a snapshot between statements, for a cursor or for its transaction.
    pub fn holds_snapshot(&self) -> bool {
        self.backend.engine.node.backend_xids(self.pid()).xmin.is_some()
    }

    /// Returns the users' relations that the session sees now, oldest first.
    pub fn relations(&self) -> Vec<RelationFacts> {
        let catalog = self.backend.catalog();
        let relations = catalog.relations().filter(|it| it.oid >= Oid::FIRST_USER).map(|it| RelationFacts {
            oid: it.oid,
            name: self.backend.relation_name(&catalog, it),
            noun: it.noun(),
            has_rows: it.has_heap(),
            is_temporary: it.persistence == Persistence::Temporary,
            store: it.store,
        });
        relations.collect()
    }

    /// Returns a statement with constants in the places of its parameters.
    pub(super) fn with_values(&self, text: &str, values: &[Datum], types: &[Type]) -> Result<String> {
        let constant = |(value, ty): (&Datum, &Type)| {
            let value = value.non_null().map(|it| ty.to_text(it, &*self.backend)).transpose()?;
            let name = self.backend.type_name(&self.backend.catalog(), *ty).filter(|_| !ty.is_builtin());
            let name = name.unwrap_or_else(|| ty.format(Typmod::NONE));
            Ok(format!("{}::{name}", value.map_or("NULL".into(), |it| quote_literal(&it))))
        };
        let constants: Vec<String> = values.iter().zip(types).map(constant).collect::<Result<_>>()?;
        Ok(tuplock_syntax::with_parameters(text, &constants))
    }

    /// The name of a schema, role, type or the like.
    pub fn object_name(&self, oid: Oid) -> Option<String> {
        if oid == Oid::INVALID {
            return Some(tuplock_backend::notify::LOCK_NAME.into());
        }
        self.backend.catalog().get(oid).map(|it| it.name().into())
    }

    /// Returns the current waits, as `tuplock.blocking` shows them.
    pub fn waits(&self) -> Vec<Edge> {
        Reader(&self.backend).edges(&self.backend.engine.current_waits())
    }

    /// Returns the waits of the oldest deadlock in `tuplock.deadlocks`, starting with its victim.
    pub fn first_deadlock(&self) -> Vec<Edge> {
        self.backend.engine.past_deadlocks().first().map_or(Vec::new(), |it| Reader(&self.backend).edges(&it.waits))
    }
}
