//! btree_gin, with the oids from 8080 to 8159: operator classes that let GIN indexes take ordinary types.

use tuplock_types::{ExtensionDefinition, IndexMethod, OperatorClass, Type};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    operator_classes: &[
        class(8080, "int2_ops", Type::INT2),
        class(8082, "int4_ops", Type::INT4),
        class(8084, "int8_ops", Type::INT8),
        class(8086, "float4_ops", Type::FLOAT4),
        class(8088, "float8_ops", Type::FLOAT8),
        class(8090, "money_ops", Type::MONEY),
        class(8092, "oid_ops", Type::OID),
        class(8094, "timestamp_ops", Type::TIMESTAMP),
        class(8096, "timestamptz_ops", Type::TIMESTAMPTZ),
        class(8098, "time_ops", Type::TIME),
        class(8100, "timetz_ops", Type::TIMETZ),
        class(8102, "date_ops", Type::DATE),
        class(8104, "interval_ops", Type::INTERVAL),
        class(8106, "macaddr_ops", Type::MACADDR),
        class(8108, "inet_ops", Type::INET),
        class(8110, "cidr_ops", Type::CIDR),
        class(8112, "text_ops", Type::TEXT),
        class(8114, "varchar_ops", Type::VARCHAR),
        class(8116, "char_ops", Type::CHAR),
        class(8118, "bytea_ops", Type::BYTEA),
        class(8120, "bit_ops", Type::BIT),
        class(8122, "varbit_ops", Type::VARBIT),
        class(8124, "numeric_ops", Type::NUMERIC),
        class(8126, "macaddr8_ops", Type::MACADDR8),
        class(8128, "enum_ops", Type::ANYENUM),
        class(8130, "uuid_ops", Type::UUID),
        class(8132, "name_ops", Type::NAME),
        class(8134, "bool_ops", Type::BOOL),
        class(8136, "bpchar_ops", Type::BPCHAR),
    ],
    ..ExtensionDefinition::new("btree_gin", "1.3", "support for indexing common datatypes in GIN")
};

const fn class(oid: u32, name: &'static str, ty: Type) -> OperatorClass {
    OperatorClass::new(oid, IndexMethod::GIN, name, ty)
}
