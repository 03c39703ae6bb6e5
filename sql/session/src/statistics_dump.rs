//! Takes in the statements of `pg_dump --statistics-only` for a server that has yet to admit clients.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::imported::{Arguments, OF_COLUMN, OF_RELATION, Parameters, StatisticsDump};
use tuplock_backend::{Backend, Engine, NoClient, Origin};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::bootstrap;
use tuplock_commands::transaction;
use tuplock_executor::RowExpressions;
use tuplock_lockmgr::ProcKind;
use tuplock_syntax::ast::{Call, ExprKind, FromItem, QueryBody, Statement};

use crate::start::connect;

pub struct StatisticsLoader {
    /// This backend only computes arguments.
    backend: Rc<Backend>,
    dump: StatisticsDump,
}

impl StatisticsLoader {
    /// The setting that a server with such statistics starts with.
    pub fn setting() -> (String, String) {
        (tuplock_settings::PLAN_FROM_STATISTICS.into(), "on".into())
    }

    pub fn new(engine: &Arc<Engine>) -> StatisticsLoader {
        let database = engine.catalog.cluster().databases.keys().next().copied();
        StatisticsLoader { backend: begin(engine, database.unwrap_or_default()), dump: StatisticsDump::default() }
    }

    pub async fn add(&mut self, statement: &Statement) -> Result<()> {
        match only_call(statement).map(|call| (call.name.name.as_str(), call)) {
            Some(("pg_restore_relation_stats", call)) => self.dump.add_relation(self.read(OF_RELATION, call).await?),
            Some(("pg_restore_attribute_stats", call)) => self.dump.add_column(self.read(OF_COLUMN, call).await?),
            // Extended statistics have no object to belong to here, and the settings are for the session that restores.
            Some(("set_config" | "pg_restore_extended_stats", _)) => Ok(()),
            _ if matches!(statement, Statement::Set { .. }) => Ok(()),
            _ => Err(error!(INVALID_PARAMETER_VALUE, "this {} statement restores no statistics", statement.tag())
                .hint("Make the file with pg_dump --statistics-only.")),
        }
    }

    async fn read(&self, parameters: Parameters, call: &Call) -> Result<Arguments> {
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for arg in &call.args {
            let expr = bind::standalone(self.backend.as_ref(), arg, None, Clause::CallArgument)?;
            types.push(expr.ty);
            values.push(RowExpressions::constant(&self.backend, expr).await?);
        }
        Arguments::from_pairs(parameters, &types, &values)
    }

    /// Gives the statistics to the server, and to the relations that it already has.
    pub async fn finish(self) -> Result<()> {
        let StatisticsLoader { backend, dump } = self;
        let engine = &backend.engine;
        transaction::commit(&backend).await?;
        if dump.is_empty() {
            return Err(error!(INVALID_PARAMETER_VALUE, "it holds no statistics")
                .hint("Make the file with pg_dump --statistics-only."));
        } else if engine.statistics_dump.set(Arc::new(dump)).is_err() {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "the server has statistics already");
        }
        for database in engine.catalog.cluster().databases.keys() {
            let backend = begin(engine, *database);
            backend.catalog().relations().try_for_each(|it| backend.apply_statistics_dump(it.oid, None))?;
            transaction::commit(&backend).await?;
        }
        Ok(())
    }
}

fn begin(engine: &Arc<Engine>, database: Oid) -> Rc<Backend> {
    let (kind, login, client) = (ProcKind::Client, bootstrap::SUPERUSER, Rc::new(NoClient));
    let backend = connect(engine, Origin { kind, database, login, address: None, client }, None);
    backend.begin();
    backend
}

/// Returns the call in `SELECT f(...)` or `SELECT * FROM f(...)`.
fn only_call(statement: &Statement) -> Option<&Call> {
    let Statement::Query(query) = statement else { return None };
    let QueryBody::Select(select) = &query.body else { return None };
    let expr = match (&select.targets[..], &select.from[..]) {
        _ if select.filter.is_some() => return None,
        ([target], []) => &target.expr,
        ([_], [FromItem::Function(function)]) => &function.call,
        _ => return None,
    };
    if let ExprKind::Call(call) = &expr.kind { Some(call) } else { None }
}
