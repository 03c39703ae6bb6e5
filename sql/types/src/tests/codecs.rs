use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use super::Session;
use crate::key::{self, Order};
use crate::{Array, Collator, Datum, KeyLayout, Slice, Type, row};

/// Each type has pieces of text that are joined at random. Text that is not valid input becomes NULL.
const PIECES: [(Type, &[&str]); 11] = [
    (Type::INT8, &["-", "0", "1", "255", "256", "9223372036854775807"]),
    (Type::FLOAT8, &["-", "0", "1", ".5", "e30", "inf", "nan"]),
    (Type::NUMERIC, &["-", "0", "1", "00", ".", "e-3", "99999999999999999999", "inf", "nan"]),
    (Type::TEXT, &["", "a", "b", " ", "é", "\u{1}"]),
    (Type::BPCHAR, &["", "a", " ", "\t"]),
    (Type::BYTEA, &["", "\\000", "\\001", "\\377"]),
    (Type::INTERVAL, &[" 1 mon", " 30 days", " -1 day", " 24:00", " ago"]),
    (Type::INET, &["10.0.0.1", "10.0.1.0", "9.0.0.0", "::1", "/8", "/24", "/0"]),
    (
        Type::JSONB,
        &["[]", "[1]", "[1.0]", "[[],2]", "{}", "{\"a\":1}", "{\"b\":[]}", "null", "true", "1", "-", "\"a\""],
    ),
    (Type::INT4_ARRAY, &["[0:1]=", "{}", "{1}", "{1,2}", "{1,null}", "{{1},{2}}", "{{1,2}}", ""]),
    (Type::TID, &["(0,1)", "(0,65535)", "(1,0)", "(4294967295,1)", ""]),
];

fn samples(rng: &mut Rng) -> impl Iterator<Item = Vec<Datum>> {
    PIECES.into_iter().map(|(ty, pieces)| {
        let mut text = || (0..rng.usize(1..4)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        (0..120).map(|_| ty.input(&text(), &Session::default()).unwrap_or_default()).collect()
    })
}

#[test]
fn keys_and_hashes_agree_with_the_order_of_values() {
    for values in samples(&mut Rng::with_seed(1)) {
        let keys = |value| {
            [Order::ASCENDING, Order::DESCENDING].map(|order| {
                let mut bytes = Vec::new();
                key::encode(value, order, &mut bytes);
                bytes
            })
        };
        let keyed: Vec<_> = values.iter().map(|value| (value, keys(value))).collect();
        for ((a, a_keys), (b, b_keys)) in keyed.iter().flat_map(|a| keyed.iter().map(move |b| (a, b))) {
            assert_eq!(a_keys[0].cmp(&b_keys[0]), a.compare(b), "{a:?} {b:?}");
            assert_eq!(a_keys[1].cmp(&b_keys[1]), b.compare(a), "{a:?} {b:?}");
            assert_eq!(a_keys[0].starts_with(&b_keys[0]), a == b, "{a:?} {b:?}");
            assert!(a != b || FxBuildHasher.hash_one(a) == FxBuildHasher.hash_one(b), "{a:?} {b:?}");
        }
    }
}

#[test]
fn the_layout_of_a_type_finds_the_end_of_its_keys() {
    let texts = [
        "0",
        "1",
        "-70000",
        "-1.5",
        "nan",
        "-inf",
        "0101",
        "",
        "\\000\\377\\000",
        "(7,1)",
        "1/2",
        "10.0.0.0/8",
        "::1",
        "12:00+3",
        "2024-01-01",
        "08:00:2b:01:02:03",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    ];
    for (ty, layout) in Type::all().filter_map(|ty| Some((ty, KeyLayout::of(ty, Collator::of_type(ty))?))) {
        let values: Vec<_> = texts.iter().filter_map(|text| ty.input(text, &Session::default()).ok()).collect();
        assert!(!values.is_empty(), "{ty}");
        for (value, order) in
            values.iter().chain([&Datum::Null]).flat_map(|it| [(it, Order::ASCENDING), (it, Order::DESCENDING)])
        {
            let mut bytes = Vec::new();
            key::encode(value, order, &mut bytes);
            let followed = [&bytes[..], &[0, 0, 255, 255]].concat();
            assert_eq!(layout.length(order, &followed), Some(bytes.len()), "{ty} {value:?}");
            assert_eq!(layout.length(order, &bytes[..bytes.len() - 1]), None, "{ty} {value:?}");
        }
    }
}

#[test]
fn any_column_of_a_row_reads_back_as_it_was_written() {
    let mut values: Vec<_> = samples(&mut Rng::with_seed(2)).flatten().collect();
    Rng::with_seed(3).shuffle(&mut values);
    for values in values.chunks(12) {
        let bytes = row::to_bytes(values);
        for column in 0..values.len() + 2 {
            assert_eq!(format!("{:?}", row::Reader::new(&bytes).nth(column)), format!("{:?}", values.get(column)));
        }
    }
}

#[test]
fn assignment_extends_only_an_array_of_one_dimension() {
    let session = Session::default();
    let array = |text| Type::INT4_ARRAY.input(text, &session).unwrap();
    let (list, square) = (array("{1,2}"), array("{{1,2},{3,4}}"));
    assert_eq!(Datum::from(list.as_array().with_element(&[-1], 9.into()).unwrap()), array("[-1:2]={9,NULL,1,2}"));
    let column = [Slice { lower: None, upper: None }, Slice { lower: Some(2), upper: Some(2) }];
    let assigned = square.as_array().with_slice(&column, &Array::new(Type::INT4, [8, 9])).unwrap();
    assert_eq!(Datum::from(assigned), array("{{1,8},{3,9}}"));
    assert_eq!(square.as_array().with_element(&[3, 1], 9.into()).unwrap_err().message, "array subscript out of range");
}
