//! bloom, with the oids from 8790 to 8799: an index method.

use tuplock_types::{ExtensionDefinition, IndexMethod, OperatorClass, OptionValues, Type};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    index_methods: &[METHOD],
    operator_classes: &[
        OperatorClass::new(8790, &METHOD, "int4_ops", Type::INT4),
        OperatorClass::new(8792, &METHOD, "text_ops", Type::TEXT),
    ],
    ..ExtensionDefinition::new("bloom", "1.0", "bloom access method - signature file based index")
};

/// The length of a signature, and the bits that each column sets in it.
macro_rules! options {
    ($($column:literal)*) => {
        &[("length", OptionValues::Integer(1, 4096)), $((concat!("col", $column), OptionValues::Integer(1, 4095))),*]
    };
}

const METHOD: IndexMethod = IndexMethod::new(
    8794,
    "bloom",
    options!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32),
    "can_multi_col bitmap_scan",
);
