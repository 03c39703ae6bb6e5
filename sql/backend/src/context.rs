//! A backend, as the catalog, the binder and the planner see it.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Analysis, BinderContext, Stop, Upgrades, inline};
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::tree::{Expr, NodeMut, Source};
use tuplock_catalog::{
    Catalog, DeclaredFunction, Function, NameScope, Relation, RelationLocks, RowSecurityMode, Statistics,
};
use tuplock_lockmgr::{LockMode, Steering};
use tuplock_planner::{PlannerContext, fold_constants};
use tuplock_settings::PlannerSettings;
use tuplock_storage::{RowBuffer, ScanDirection};
use tuplock_types::{Datum, key, row};

use crate::backend::Backend;
use crate::system::Body;

impl NameScope for Backend {
    fn catalog(&self) -> Rc<Catalog> {
        Backend::catalog(self)
    }

    fn current_user(&self) -> Oid {
        Backend::current_user(self)
    }

    fn written_search_path(&self) -> Arc<[String]> {
        self.session.settings.values().search_path.clone()
    }

    fn temp_schema_name(&self) -> String {
        format!("pg_temp_{}", self.proc.pid())
    }

    fn has_temp_schema(&self) -> bool {
        self.session.temp_schema.may_exist()
    }

    fn has_segments(&self) -> bool {
        self.engine.has_segments()
    }
}

impl RelationLocks for Backend {
    fn lock_if_free(&self, relation: Oid, mode: LockMode) -> Result<bool> {
        let gives_way = self.xact.locker().should_give_way(self.relation_tag(relation), mode);
        Ok(!gives_way && self.try_lock_relation(relation, mode)?)
    }

    fn unlock(&self, relation: Oid, mode: LockMode) {
        self.unlock_relation(relation, mode);
    }
}

impl BinderContext for Backend {
    fn argument(&self, position: usize) -> Option<Expr> {
        self.session.arguments.get(position)
    }

    fn restricts_views(&self) -> bool {
        self.session.settings.values().restricts_views
    }

    fn is_replica(&self) -> bool {
        self.session.settings.values().is_replica
    }

    fn lock_upgrades(&self) -> Option<Upgrades> {
        self.lock_policy().upgrades()
    }

    fn row_security(&self) -> RowSecurityMode {
        let refuses_policies = !self.session.settings.values().row_security;
        RowSecurityMode { refuses_policies, spares_owners: self.session.security.enforces_key() }
    }
}

impl PlannerContext for Backend {
    fn settings(&self) -> PlannerSettings {
        let mut settings = self.session.settings.planner();
        for avoided in self.proc.observer().into_iter().flat_map(|it| it.steering().avoids).flatten() {
            *match *avoided {
                "seqscan" => &mut settings.enable_seqscan,
                "bitmapscan" => &mut settings.enable_bitmapscan,
                "indexscan" => &mut settings.enable_indexscan,
                "nestloop" => &mut settings.enable_nestloop,
                "hashjoin" => &mut settings.enable_hashjoin,
                "mergejoin" => &mut settings.enable_mergejoin,
                "hashagg" => &mut settings.enable_hashagg,
                "sort" => &mut settings.enable_sort,
                _ => continue,
            } = false;
        }
        settings
    }

    fn counts(&self, table: &Relation) -> Statistics {
        let own = *table.statistics.lock();
        match self.proc.observer().is_some_and(|it| it.steering().large_table == Some(table.oid)) {
            true => Statistics { pages: 1, tuples: Some(Steering::ROWS_PER_PAGE), ..own },
            false => own,
        }
    }

    fn pages(&self, table: &Relation) -> Result<u32> {
        self.stores().heap_pages(table)
    }

    fn index_shape(&self, index: &Relation) -> Result<(u32, u32)> {
        self.stores().index_shape(index)
    }

    fn may_search(&self, index: &Relation) -> bool {
        index.as_index().is_some_and(|it| self.is_old_enough(it)) && !self.btree(index).is_ok_and(|it| it.is_lost())
    }

    fn index_end(&self, table: &Relation, index: &Relation, direction: ScanDirection) -> Option<Datum> {
        if Backend::is_dispatcher(self) || self.settings().plan_from_statistics {
            return None;
        }
        let (heap, btree, mut buffer) = (self.heap(table).ok()?, self.btree(index).ok()?, RowBuffer::default());
        let bytes = btree.glance_at_end(&self.xact, &heap, key::NOT_NULL, direction, &mut buffer)?.bytes;
        let mut value = index.as_index()?.keys.first()?.expr.clone();
        NodeMut::Expr(&mut value).substitute(&mut |var| {
            let column = table.columns.get(var.column).filter(|_| var.source == Source::ROW)?;
            let stored = row::Reader::new(bytes).nth(var.column);
            Some(Expr::constant(
                stored.map_or_else(|| column.missing.clone(), |it| column.ty.reinterpret(it)),
                column.ty,
            ))
        });
        fold_constants(self, &mut value).ok()?;
        value.as_const()?.non_null().cloned()
    }

    fn only_expression(&self, function: &Function, call: &Expr) -> Result<Option<Expr>> {
        match inline::expression(&mut Analysis::new(self), function, call) {
            Ok(body) => Ok(body),
            Err(Stop::Failed(error)) => Err(error),
            // A body that names a table is more than an expression.
            Err(Stop::MustWait(_)) => Ok(None),
        }
    }

    fn stable_value(&self, call: &Expr) -> Option<Datum> {
        self.ask_for_stable_call(call)
    }

    fn is_dispatcher(&self) -> bool {
        Backend::is_dispatcher(self)
    }

    fn call(&self, function: &DeclaredFunction, args: &[Datum]) -> Result<Datum> {
        match Body::of(function) {
            Some(Body::Plain(body)) => body(self, args),
            _ => bail!(INTERNAL_ERROR, "{} cannot be called here", function.signature.name),
        }
    }
}
