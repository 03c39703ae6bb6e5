//! pgvector, with the oids from 8900 to 9199: vectors of single or half precision, and their distances.
//!
//! Its indexes have no entries, so a search for the nearest neighbours is exact.

mod arithmetic;
mod index;
mod value;

use std::cmp::Ordering;

use tuplock_types::CastMethod::Function;
use tuplock_types::Coercion::{Assignment, Implicit};
use tuplock_types::{
    Array, BaseType, Builtin, CastRule, Datum, ExtensionDefinition, Operator, Type, aggregates, functions,
};

use crate::members::{Paired, Types, cast};
use arithmetic::{Mean, Sum, cosine_distance, elementwise, inner_product, norm, squared_distance, total};
use value::{build, elements, from_array};

const VECTOR: BaseType = value::entry(Type::VECTOR, "vector");
const HALFVEC: BaseType = value::entry(Type::HALFVEC, "halfvec");

/// The members that both types have.
struct Family {
    comparisons: &'static [Operator],
    functions: &'static [Builtin],
    aggregates: &'static [Builtin],
    paired: Paired,
}

/// Declares a family, which takes 50 oids.
macro_rules! family {
    ($ty:ident, $oid:literal,
     [$norm:literal $squared:literal $negative:literal $add:literal $sub:literal $mul:literal $concat:literal]) => {
        Family {
            comparisons: &Operator::comparisons(&[Type::$ty, Type::$ty], $oid),
            functions: functions! {
                "inner_product"($ty, $ty) -> FLOAT8 .oid($oid + 11) = |a, _| Ok(inner_product(Type::$ty, a)?.into());
                $squared($ty, $ty) -> FLOAT8 .oid($oid + 12) = |a, _| Ok(squared_distance(Type::$ty, a)?.into());
                "vector_dims"($ty) -> INT4 .oid($oid + 13) = |a, _| Ok((elements(&a[0]).len() as i64).into());
                $norm($ty) -> FLOAT8 .oid($oid + 14) = |a, _| Ok(norm(&a[0]).into());
                "l2_normalize"($ty) -> $ty .oid($oid + 15) = arithmetic::normalize;
                "binary_quantize"($ty) -> BIT .oid($oid + 16) =
                    |a, _| Ok(elements(&a[0]).map(|it| if it > 0.0 { '1' } else { '0' }).collect::<String>().into());
                "subvector"($ty, INT4, INT4) -> $ty .oid($oid + 17) = |a, _| {
                    let (start, end) = (a[1].as_int() - 1, a[1].as_int() - 1 + a[2].as_int());
                    build(Type::$ty, elements(&a[0]).take(end.max(0) as usize).skip(start.max(0) as usize))
                };
            },
            aggregates: aggregates! {
                "avg"($ty) -> $ty .oid($oid + 18) = Mean::default();
                "sum"($ty) -> $ty .oid($oid + 19) = Sum::default();
            },
            paired: paired! {
                "<->" "l2_distance"($ty, $ty) -> FLOAT8 [$oid + 20] = |a, _| Ok(squared_distance(Type::$ty, a)?.sqrt().into());
                "<#>" $negative($ty, $ty) -> FLOAT8 [$oid + 22] = |a, _| Ok((-inner_product(Type::$ty, a)?).into());
                "<=>" "cosine_distance"($ty, $ty) -> FLOAT8 [$oid + 24] = |a, _| Ok(cosine_distance(Type::$ty, a)?.into());
                "<+>" "l1_distance"($ty, $ty) -> FLOAT8 [$oid + 26] =
                    |a, _| Ok(total(Type::$ty, &a[0], &a[1], |a, b| (a - b).abs())?.into());
                "+" $add($ty, $ty) -> $ty [$oid + 28] = |a, _| elementwise(Type::$ty, a, |a, b| a + b);
                "-" $sub($ty, $ty) -> $ty [$oid + 30] = |a, _| elementwise(Type::$ty, a, |a, b| a - b);
                "*" $mul($ty, $ty) -> $ty [$oid + 32] = arithmetic::multiply;
                "||" $concat($ty, $ty) -> $ty [$oid + 34] = |a, _| build(Type::$ty, elements(&a[0]).chain(elements(&a[1])));
            },
        }
    };
}

const SINGLE: Family = family!(VECTOR, 8950, [
    "vector_norm" "vector_l2_squared_distance" "vector_negative_inner_product"
    "vector_add" "vector_sub" "vector_mul" "vector_concat"
]);

const HALF: Family = family!(HALFVEC, 9000, [
    "l2_norm" "halfvec_l2_squared_distance" "halfvec_negative_inner_product"
    "halfvec_add" "halfvec_sub" "halfvec_mul" "halfvec_concat"
]);

const OF_BITS: Paired = paired! {
    "<~>" "hamming_distance"(BIT, BIT) -> FLOAT8 [9050] = arithmetic::hamming_distance;
    "<%>" "jaccard_distance"(BIT, BIT) -> FLOAT8 [9052] = arithmetic::jaccard_distance;
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    lacks: "sparsevec",
    settings: index::SETTINGS,
    types: &[VECTOR, VECTOR.array("_vector"), HALFVEC, HALFVEC.array("_halfvec")],
    casts: CASTS,
    functions: &[
        SINGLE.functions,
        SINGLE.aggregates,
        SINGLE.paired.functions,
        HALF.functions,
        HALF.aggregates,
        HALF.paired.functions,
        OF_BITS.functions,
        comparison_functions!(VECTOR, 9054, order, [
            "vector_eq" "vector_ne" "vector_lt" "vector_le" "vector_gt" "vector_ge" "vector_cmp"
        ]),
        comparison_functions!(HALFVEC, 9061, order, [
            "halfvec_eq" "halfvec_ne" "halfvec_lt" "halfvec_le" "halfvec_gt" "halfvec_ge" "halfvec_cmp"
        ]),
    ],
    operators: &[
        SINGLE.comparisons,
        SINGLE.paired.operators,
        HALF.comparisons,
        HALF.paired.operators,
        OF_BITS.operators,
    ],
    index_methods: &[index::IVFFLAT, index::HNSW],
    operator_classes: index::CLASSES,
    ..ExtensionDefinition::new("vector", "0.8.1", "vector data type and ivfflat and hnsw access methods")
};

const CASTS: &[CastRule] = &[
    cast(9068, Type::INT4_ARRAY, Type::VECTOR, Assignment, Function(from_array)),
    cast(9069, Type::FLOAT4_ARRAY, Type::VECTOR, Assignment, Function(from_array)),
    cast(9070, Type::FLOAT8_ARRAY, Type::VECTOR, Assignment, Function(from_array)),
    cast(9071, Type::NUMERIC_ARRAY, Type::VECTOR, Assignment, Function(from_array)),
    cast(9072, Type::INT4_ARRAY, Type::HALFVEC, Assignment, Function(from_array)),
    cast(9073, Type::FLOAT4_ARRAY, Type::HALFVEC, Assignment, Function(from_array)),
    cast(9074, Type::FLOAT8_ARRAY, Type::HALFVEC, Assignment, Function(from_array)),
    cast(9075, Type::NUMERIC_ARRAY, Type::HALFVEC, Assignment, Function(from_array)),
    cast(
        9076,
        Type::VECTOR,
        Type::FLOAT4_ARRAY,
        Implicit,
        Function(|it, _, _| Ok(Array::new(Type::FLOAT4, elements(it)).into())),
    ),
    cast(
        9077,
        Type::HALFVEC,
        Type::FLOAT4_ARRAY,
        Assignment,
        Function(|it, _, _| Ok(Array::new(Type::FLOAT4, elements(it)).into())),
    ),
    cast(9078, Type::VECTOR, Type::HALFVEC, Implicit, Function(|it, to, _| build(to, elements(it)))),
    cast(9079, Type::HALFVEC, Type::VECTOR, Assignment, Function(|it, _, _| Ok(it.clone()))),
];

fn order(a: &Datum, b: &Datum) -> Ordering {
    value::sort_key(a).compare(&value::sort_key(b))
}
