//! The index methods of pgvector, with their operator classes and settings.

use tuplock_base::{Result, bail};
use tuplock_types::OptionValues::{self, Integer, Real, Words};
use tuplock_types::{ExtensionSetting, IndexMethod, OperatorClass, Type, Typmod};

use crate::members::Types;

pub const IVFFLAT: IndexMethod =
    IndexMethod { check_key, ..IndexMethod::new(8910, "ivfflat", &[("lists", Integer(1, 32_768))], "index_scan") };

pub const HNSW: IndexMethod = IndexMethod {
    check_key,
    ..IndexMethod::new(8911, "hnsw", &[("m", Integer(2, 100)), ("ef_construction", Integer(4, 1000))], "index_scan")
};

pub const CLASSES: &[OperatorClass] = &[
    OperatorClass::new(8912, IndexMethod::BTREE, "vector_ops", Type::VECTOR),
    OperatorClass::new(8914, &IVFFLAT, "vector_l2_ops", Type::VECTOR),
    class(8916, &IVFFLAT, "vector_ip_ops", Type::VECTOR),
    class(8918, &IVFFLAT, "vector_cosine_ops", Type::VECTOR),
    class(8920, &HNSW, "vector_l2_ops", Type::VECTOR),
    class(8922, &HNSW, "vector_ip_ops", Type::VECTOR),
    class(8924, &HNSW, "vector_cosine_ops", Type::VECTOR),
    class(8926, &HNSW, "vector_l1_ops", Type::VECTOR),
    OperatorClass::new(8928, IndexMethod::BTREE, "halfvec_ops", Type::HALFVEC),
    class(8930, &IVFFLAT, "halfvec_l2_ops", Type::HALFVEC),
    class(8932, &IVFFLAT, "halfvec_ip_ops", Type::HALFVEC),
    class(8934, &IVFFLAT, "halfvec_cosine_ops", Type::HALFVEC),
    class(8936, &HNSW, "halfvec_l2_ops", Type::HALFVEC),
    class(8938, &HNSW, "halfvec_ip_ops", Type::HALFVEC),
    class(8940, &HNSW, "halfvec_cosine_ops", Type::HALFVEC),
    class(8942, &HNSW, "halfvec_l1_ops", Type::HALFVEC),
    class(8944, &IVFFLAT, "bit_hamming_ops", Type::BIT),
    class(8946, &HNSW, "bit_hamming_ops", Type::BIT),
    class(8948, &HNSW, "bit_jaccard_ops", Type::BIT),
];

/// They tune an approximate search, and so have no effect.
pub const SETTINGS: &[ExtensionSetting] = &[
    setting("hnsw.ef_search", Integer(1, 1000), "40"),
    setting("hnsw.iterative_scan", Words(&["off", "relaxed_order", "strict_order"]), "off"),
    setting("hnsw.max_scan_tuples", Integer(1, i32::MAX as i64), "20000"),
    setting("hnsw.scan_mem_multiplier", Real(1.0, 1000.0), "1"),
    setting("ivfflat.iterative_scan", Words(&["off", "relaxed_order"]), "off"),
    setting("ivfflat.max_probes", Integer(1, 32_768), "32768"),
    setting("ivfflat.probes", Integer(1, 32_768), "1"),
];

const fn class(oid: u32, method: &'static IndexMethod, name: &'static str, ty: Type) -> OperatorClass {
    OperatorClass { is_default: false, ..OperatorClass::new(oid, method, name, ty) }
}

const fn setting(name: &'static str, values: OptionValues, default: &'static str) -> ExtensionSetting {
    ExtensionSetting { name, values, default }
}

/// A key must fit in a page.
fn check_key(method: &IndexMethod, ty: Type, typmod: Typmod) -> Result<()> {
    let (name, most) = (
        method.name,
        match ty.base() {
            Type::VECTOR => 2000,
            Type::HALFVEC => 4000,
            _ => 64_000,
        },
    );
    match typmod.0 {
        _ if ty.base() == Type::VARBIT => bail!(FEATURE_NOT_SUPPORTED, "type not supported for {name} index"),
        ..0 => bail!(INVALID_PARAMETER_VALUE, "column does not have dimensions"),
        dimensions if dimensions <= most => Ok(()),
        _ => bail!(PROGRAM_LIMIT_EXCEEDED, "column cannot have more than {most} dimensions for {name} index"),
    }
}
