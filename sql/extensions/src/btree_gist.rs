//! btree_gist, with the oids from 8160 to 8259: operator classes that let GiST indexes take ordinary types, and the
//! distance between two values.

use tuplock_base::Result;
use tuplock_types::{Call, Datum, ExtensionDefinition, IndexMethod, OperatorClass, Type};

use crate::members::{Paired, built_in_operator};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    functions: &[DISTANCES.functions],
    operators: &[DISTANCES.operators],
    operator_classes: &[
        class(8160, "gist_oid_ops", Type::OID),
        class(8162, "gist_int2_ops", Type::INT2),
        class(8164, "gist_int4_ops", Type::INT4),
        class(8166, "gist_int8_ops", Type::INT8),
        class(8168, "gist_float4_ops", Type::FLOAT4),
        class(8170, "gist_float8_ops", Type::FLOAT8),
        class(8172, "gist_timestamp_ops", Type::TIMESTAMP),
        class(8174, "gist_timestamptz_ops", Type::TIMESTAMPTZ),
        class(8176, "gist_time_ops", Type::TIME),
        class(8178, "gist_timetz_ops", Type::TIMETZ),
        class(8180, "gist_date_ops", Type::DATE),
        class(8182, "gist_interval_ops", Type::INTERVAL),
        class(8184, "gist_cash_ops", Type::MONEY),
        class(8186, "gist_macaddr_ops", Type::MACADDR),
        class(8188, "gist_text_ops", Type::TEXT),
        class(8190, "gist_bpchar_ops", Type::BPCHAR),
        class(8192, "gist_bytea_ops", Type::BYTEA),
        class(8194, "gist_numeric_ops", Type::NUMERIC),
        class(8196, "gist_bit_ops", Type::BIT),
        class(8198, "gist_vbit_ops", Type::VARBIT),
        class(8200, "gist_inet_ops", Type::INET),
        class(8202, "gist_cidr_ops", Type::CIDR),
        class(8204, "gist_uuid_ops", Type::UUID),
        class(8206, "gist_macaddr8_ops", Type::MACADDR8),
        class(8208, "gist_enum_ops", Type::ANYENUM),
        class(8210, "gist_bool_ops", Type::BOOL),
    ],
    ..ExtensionDefinition::new("btree_gist", "1.8", "support for indexing common datatypes in GiST")
};

const DISTANCES: Paired = paired! {
    "<->" "cash_dist"(MONEY, MONEY) -> MONEY [8212] = |a, call| distance(Type::MONEY, a, call);
    "<->" "date_dist"(DATE, DATE) -> INT4 [8214] = |a, call| distance(Type::DATE, a, call);
    "<->" "float4_dist"(FLOAT4, FLOAT4) -> FLOAT4 [8216] = |a, call| distance(Type::FLOAT4, a, call);
    "<->" "float8_dist"(FLOAT8, FLOAT8) -> FLOAT8 [8218] = |a, call| distance(Type::FLOAT8, a, call);
    "<->" "int2_dist"(INT2, INT2) -> INT2 [8220] = |a, call| distance(Type::INT2, a, call);
    "<->" "int4_dist"(INT4, INT4) -> INT4 [8222] = |a, call| distance(Type::INT4, a, call);
    "<->" "int8_dist"(INT8, INT8) -> INT8 [8224] = |a, call| distance(Type::INT8, a, call);
    "<->" "interval_dist"(INTERVAL, INTERVAL) -> INTERVAL [8226] = |a, call| distance(Type::INTERVAL, a, call);
    "<->" "time_dist"(TIME, TIME) -> INTERVAL [8228] = |a, call| distance(Type::TIME, a, call);
    "<->" "ts_dist"(TIMESTAMP, TIMESTAMP) -> INTERVAL [8230] = |a, call| distance(Type::TIMESTAMP, a, call);
    "<->" "tstz_dist"(TIMESTAMPTZ, TIMESTAMPTZ) -> INTERVAL [8232] = |a, call| distance(Type::TIMESTAMPTZ, a, call);
    "<->" "oid_dist"(OID, OID) -> OID [8234] = |a, _| Ok((a[0].as_int() - a[1].as_int()).abs().into());
};

const fn class(oid: u32, name: &'static str, ty: Type) -> OperatorClass {
    OperatorClass::new(oid, IndexMethod::GIST, name, ty)
}

fn distance(ty: Type, args: &[Datum], call: &Call) -> Result<Datum> {
    let (a, b) = (&args[0], &args[1]);
    built_in_operator("-", ty, &[a.max(b).clone(), a.min(b).clone()], call)
}
