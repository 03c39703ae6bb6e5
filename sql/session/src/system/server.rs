//! What clients ask about the server itself: its keywords, time zones, encoding and role in replication.

use tuplock_backend::SystemFunction;
use tuplock_backend::system::Body;
use tuplock_syntax::keyword::{Category, Keyword, LabelRule};
use tuplock_types::{Datum, Env, Interval, TimeZone, Type};

use super::catalogs::function;

relation! { PG_TIMEZONE_NAMES = view pg_timezone_names 12126, |search, _|
    for (zone, (abbreviation, offset, is_dst)) in TimeZone::all().map(|it| (it.to_string(), it.state_at(search.transaction_time()))) => {
        name: TEXT = zone, abbrev: TEXT = abbreviation, utc_offset: INTERVAL = Interval::from_micros(i64::from(offset) * 1_000_000),
        is_dst: BOOL = is_dst,
    }
}

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "getdatabaseencoding"() -> NAME .stable() = |_, _| "UTF8";
    "pg_client_encoding"() -> NAME .stable() = |backend, _| backend.session.settings.show("client_encoding")?.1;
    "getpgusername"() -> NAME .stable() = |backend, _| backend.catalog().name_of(backend.current_user());
    "inet_client_addr"() -> INET .stable() = |backend, _| backend.session.activity.address.map(|it| it.ip());
    "inet_client_port"() -> INT4 .stable() = |backend, _| backend.session.activity.address.map(|it| i32::from(it.port()));
    "inet_server_addr"() -> INET .stable() = |backend, _| backend.session.client.server_address().map(|it| it.ip());
    "inet_server_port"() -> INT4 .stable() = |backend, _| backend.session.client.server_address().map(|it| i32::from(it.port()));
    "pg_jit_available"() -> BOOL = |_, _| false;
    // The server is never a standby.
    "pg_last_wal_receive_lsn"() -> PG_LSN = |_, _| Datum::Null;
    "pg_last_wal_replay_lsn"() -> PG_LSN = |_, _| Datum::Null;
    "pg_last_xact_replay_timestamp"() -> TIMESTAMPTZ = |_, _| Datum::Null;
};

/// There are no temporary files, since nothing spills to disk.
const TEMPORARY_FILES: Body =
    Body::Rows(&[("name", Type::TEXT), ("size", Type::INT8), ("modification", Type::TIMESTAMPTZ)], |_, _| {
        Box::pin(async { Ok(Vec::new()) })
    });

pub const SET_FUNCTIONS: &[SystemFunction] = &[
    function("pg_ls_tmpdir", &[], Type::RECORD, TEMPORARY_FILES),
    function("pg_ls_tmpdir", &[Type::OID], Type::RECORD, TEMPORARY_FILES),
    function(
        "pg_get_keywords",
        &[],
        Type::RECORD,
        Body::Rows(
            &[
                ("word", Type::TEXT),
                ("catcode", Type::CHAR),
                ("barelabel", Type::BOOL),
                ("catdesc", Type::TEXT),
                ("baredesc", Type::TEXT),
            ],
            |_, _| {
                let mut rows: Vec<_> = Keyword::all().map(keyword).collect();
                rows.sort();
                Box::pin(async { Ok(rows) })
            },
        ),
    ),
];

fn keyword(keyword: Keyword) -> Vec<Datum> {
    let (letter, category) = match keyword.category() {
        Category::Unreserved => (b'U', "unreserved"),
        Category::ColumnName => (b'C', "unreserved (cannot be function or type name)"),
        Category::TypeOrFunctionName => (b'T', "reserved (can be function or type name)"),
        Category::Reserved => (b'R', "reserved"),
    };
    let is_bare = keyword.label() == LabelRule::Bare;
    let label = if is_bare { "can be bare label" } else { "requires AS" };
    vec![keyword.as_str().to_lowercase().into(), Datum::char(letter), is_bare.into(), category.into(), label.into()]
}
