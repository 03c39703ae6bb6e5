//! What clients ask about the server itself: its time zones, encoding and role in replication.

use tuplock_types::{Datum, Env, Interval, TimeZone};

use super::SystemFunction;
use super::catalogs::cluster::UTF8;

relation! { PG_TIMEZONE_NAMES = view pg_timezone_names 12126, |search, _|
    for (zone, (abbreviation, offset, is_dst)) in TimeZone::all().map(|it| (it.to_string(), it.state_at(search.transaction_time()))) => {
        name: TEXT = zone, abbrev: TEXT = abbreviation, utc_offset: INTERVAL = Interval::from_micros(i64::from(offset) * 1_000_000),
        is_dst: BOOL = is_dst,
    }
}

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "getdatabaseencoding"() -> NAME .stable() = |_, _| "UTF8";
    "pg_client_encoding"() -> NAME .stable() = |backend, _| backend.session.settings.show("client_encoding")?.1;
    "pg_encoding_max_length"(INT4) -> INT4 .stable() = |_, args| (args[0].as_int() == UTF8).then_some(4);
    "getpgusername"() -> NAME .stable() = |backend, _| backend.catalog().name_of(backend.current_user());
    "inet_client_addr"() -> INET .stable() = |backend, _| backend.session.activity.address.map(|it| it.ip());
    "inet_client_port"() -> INT4 .stable() = |backend, _| backend.session.activity.address.map(|it| i32::from(it.port()));
    "pg_jit_available"() -> BOOL = |_, _| false;
    // It is never a standby.
    "pg_last_wal_receive_lsn"() -> PG_LSN = |_, _| Datum::Null;
    "pg_last_wal_replay_lsn"() -> PG_LSN = |_, _| Datum::Null;
    "pg_last_xact_replay_timestamp"() -> TIMESTAMPTZ = |_, _| Datum::Null;
    // Both tablespaces are the built-in ones, which have none.
    "pg_tablespace_location"(OID) -> TEXT .stable() = |_, _| "";
};
