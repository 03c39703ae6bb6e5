//! What Cloudberry adds to the system views. None of it exists without segments.

use tuplock_backend::segments::{self, COORDINATOR};
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, Search, SystemFunction, SystemRelation};
use tuplock_base::Result;
use tuplock_catalog::Policy;
use tuplock_catalog::declared::Columns;
use tuplock_types::{Datum, Signature, Type};

use super::{activity, locks};

/// These relations replace any others with the same oid.
pub static RELATIONS: &[SystemRelation] =
    &[PG_LOCKS, PG_STAT_ACTIVITY, GP_SEGMENT_CONFIGURATION, GP_DISTRIBUTION_POLICY];

pub const FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("gp_dist_wait_status", &[], Type::RECORD).volatile(),
    body: Body::Rows(WAIT_STATUS, |backend, _| Box::pin(async { Ok(wait_status(backend)) })),
}];

/// Returns `columns` with each of `added` inserted at its position in the result.
const fn widened<const N: usize>(columns: Columns, added: &[(usize, &'static str, Type)]) -> [(&'static str, Type); N] {
    let (mut all, mut position, mut used) = ([("", Type::TEXT); N], 0, 0);
    while position < N {
        if used < added.len() && added[used].0 == position {
            all[position] = (added[used].1, added[used].2);
            used += 1;
        } else {
            all[position] = columns[position - used];
        }
        position += 1;
    }
    all
}

const LOCK_PID: usize = 11;
const PG_LOCKS: SystemRelation = SystemRelation {
    columns: &widened::<19>(
        locks::PG_LOCKS.columns,
        &[(16, "mppsessionid", Type::INT4), (17, "mppiswriter", Type::BOOL), (18, "gp_segment_id", Type::INT4)],
    ),
    rows: lock_rows,
    ..locks::PG_LOCKS
};

fn lock_rows(backend: &Search<'_>) -> Result<Rows> {
    let (parties, mut all) = (segments::parties(&backend.engine), Rows::new());
    for node in backend.stores().holders() {
        for mut row in (locks::PG_LOCKS.rows)(&Search::everything(node))? {
            let session = parties.get(&super::pid(&row[LOCK_PID])).map(|it| it.session_id());
            row.extend([session.into(), true.into(), node.node_id().into()]);
            all.push(row);
        }
    }
    Ok(all)
}

const ACTIVITY_PID: usize = 2;
const PG_STAT_ACTIVITY: SystemRelation = SystemRelation {
    columns: &widened::<25>(
        activity::PG_STAT_ACTIVITY.columns,
        &[(3, "sess_id", Type::INT4), (23, "rsgid", Type::OID), (24, "rsgname", Type::TEXT)],
    ),
    rows: activity_rows,
    ..activity::PG_STAT_ACTIVITY
};

/// There are no resource groups.
fn activity_rows(backend: &Search<'_>) -> Result<Rows> {
    let (parties, mut rows) = (segments::parties(&backend.engine), (activity::PG_STAT_ACTIVITY.rows)(backend)?);
    for row in &mut rows {
        row.insert(ACTIVITY_PID + 1, parties.get(&super::pid(&row[ACTIVITY_PID])).map(|it| it.session_id()).into());
        row.extend([Datum::Int(0), "unknown".into()]);
    }
    Ok(rows)
}

fn addresses(backend: &Backend) -> Vec<(i32, String, i32)> {
    let segments = backend.engine.segment_addresses().iter();
    let segments: Vec<_> = (0..).zip(segments).map(|(id, it)| (id, it.ip().to_string(), it.port().into())).collect();
    let port = backend.session.settings.show("port").ok().and_then(|(_, port)| port.parse().ok());
    let coordinator = segments.first().map(|(_, host, _)| (COORDINATOR, host.clone(), port.unwrap_or_default()));
    coordinator.into_iter().chain(segments).collect()
}

relation!(GP_SEGMENT_CONFIGURATION = table gp_segment_configuration 5036, |backend, _|
    for (id, host, port) in addresses(backend) => {
    dbid: INT2 = id + 2,
    content: INT2 = id,
    role: CHAR = Datum::char(b'p'),
    preferred_role: CHAR = Datum::char(b'p'),
    mode: CHAR = Datum::char(b'n'),
    status: CHAR = Datum::char(b'u'),
    port: INT4 = port,
    hostname: TEXT = host.as_str(),
    address: TEXT = host.as_str(),
    datadir: TEXT = "",
});

relation!(GP_DISTRIBUTION_POLICY = table gp_distribution_policy 7142, |backend, catalog|
    for (table, policy) in catalog.relations().filter_map(|it| Some((it, &it.distribution.as_ref()?.policy))) => {
    localoid: OID = table.oid,
    policytype: CHAR = Datum::char(if *policy == Policy::Replicated { b'r' } else { b'p' }),
    numsegments: INT4 = backend.engine.nodes().count() as i32 - 1,
    distkey: INT2VECTOR = tuplock_types::Array::vector(Type::INT2, policy.key().iter().map(|column| *column as i32 + 1)),
});

const WAIT_STATUS: Columns = &[
    ("segid", Type::INT4),
    ("waiter_dxid", Type::INT8),
    ("holder_dxid", Type::INT8),
    ("holdTillEndXact", Type::BOOL),
    ("waiter_lpid", Type::INT4),
    ("holder_lpid", Type::INT4),
    ("waiter_lockmode", Type::TEXT),
    ("waiter_locktype", Type::TEXT),
    ("waiter_sessionid", Type::INT4),
    ("holder_sessionid", Type::INT4),
];

fn wait_status(backend: &Backend) -> Rows {
    let waits = segments::waits(&backend.engine).into_iter();
    let seen = waits.filter(|it| it.is_reported() && (backend.is_dispatcher() || it.node == backend.node_id()));
    seen.map(|it| {
        vec![
            it.node.into(),
            (it.waiter.dxid as i64).into(),
            (it.holder.dxid as i64).into(),
            it.is_solid().into(),
            it.waiter.pid.into(),
            it.holder.pid.into(),
            it.mode.name().into(),
            it.tag.locktype().into(),
            it.waiter.session_id().into(),
            it.holder.session_id().into(),
        ]
    })
    .collect()
}
