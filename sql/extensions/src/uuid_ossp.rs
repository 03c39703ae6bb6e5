//! uuid-ossp, with the oids from 8000 to 8019.

use md5::{Digest, Md5};
use sha1::Sha1;
use tuplock_base::Result;
use tuplock_types::{Call, Datum, ExtensionDefinition, functions, random_uuid, versioned_uuid};

const NAMED: &[&str] = &["namespace", "name"];

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    functions: &[functions! {
        "uuid_generate_v4"() -> UUID .oid(8000).volatile() = |_, call| random_uuid(call.env);
        "uuid_generate_v1"() -> UUID .oid(8001).volatile() = from_time;
        "uuid_generate_v1mc"() -> UUID .oid(8002).volatile() = from_time;
        "uuid_generate_v3"(UUID, TEXT) -> UUID .oid(8003).named(NAMED) = |a, _| Ok(from_name::<Md5>(3, a));
        "uuid_generate_v5"(UUID, TEXT) -> UUID .oid(8004).named(NAMED) = |a, _| Ok(from_name::<Sha1>(5, a));
        "uuid_nil"() -> UUID .oid(8005) = |_, _| Ok(Datum::Uuid([0; 16]));
        "uuid_ns_dns"() -> UUID .oid(8006) = |_, _| Ok(namespace(0));
        "uuid_ns_url"() -> UUID .oid(8007) = |_, _| Ok(namespace(1));
        "uuid_ns_oid"() -> UUID .oid(8008) = |_, _| Ok(namespace(2));
        "uuid_ns_x500"() -> UUID .oid(8009) = |_, _| Ok(namespace(4));
    }],
    ..ExtensionDefinition::new("uuid-ossp", "1.1", "generate universally unique identifiers (UUIDs)")
};

/// The namespaces of RFC 9562 differ in one digit.
fn namespace(digit: u128) -> Datum {
    Datum::Uuid((0x6ba7b810_9dad_11d1_80b4_00c04fd430c8 | digit << 96).to_be_bytes())
}

fn from_name<D: Digest>(version: u128, args: &[Datum]) -> Datum {
    let hash = D::new().chain_update(args[0].as_uuid()).chain_update(args[1].as_str()).finalize();
    versioned_uuid(version, hash.iter().take(16).fold(0, |bits, byte| bits << 8 | u128::from(*byte)))
}

/// The node is a random multicast address, so that the UUID does not give away the machine's own.
fn from_time(_: &[Datum], call: &Call) -> Result<Datum> {
    /// The time is in tenths of a microsecond from 1582-10-15.
    const GREGORIAN_TO_UNIX: i64 = 12_219_292_800_000_000;
    const LOCAL_MULTICAST: u128 = 0b11 << 40;
    let ticks = (call.env.clock_time() + GREGORIAN_TO_UNIX) as u64 * 10;
    let time = ticks << 32 | (ticks >> 32 & 0xffff) << 16 | ticks >> 48;
    Ok(versioned_uuid(1, u128::from(time) << 64 | call.env.entropy()? >> 64 | LOCAL_MULTICAST))
}
