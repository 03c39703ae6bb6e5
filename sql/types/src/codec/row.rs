//! A row as bytes: its values one after another, each a tag and a payload. No types are needed to read it.
//!
//! The tag alone says how to find the end of the payload, so skipping a column looks at nothing else:
//!
//! | Tags    | Payload                                                            |
//! |---------|--------------------------------------------------------------------|
//! | 0..16   | none                                                               |
//! | 16..32  | one varint (7 bits a byte, low bits first; zigzag if it is signed) |
//! | 32..48  | eight bytes, little-endian                                         |
//! | 48..    | a varint length, then that many bytes                              |
//!
//! `(1, NULL, 'ab')` is `16 2`, `0`, `48 2 97 98`. These bytes may be stored, so a tag never changes its meaning.
//! A reader trusts its input, and panics on bytes that [`encode`] did not write.

use tuplock_base::{Oid, Tid};

use crate::array::Dimensions;
use crate::numeric::Repr;
use crate::{Array, Datum, Dimension, Field, Inet, Interval, Multirange, Numeric, Range, Record, Type, json};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const VOID: u8 = 3;
const INT: u8 = 16;
const UNSIGNED: u8 = 17;
const DATE: u8 = 18;
const TID: u8 = 19;
const FLOAT: u8 = 32;
const TIME: u8 = 33;
const TIMESTAMP: u8 = 34;
const TEXT: u8 = 48;
const BPCHAR: u8 = 49;
const BYTEA: u8 = 50;
const UUID: u8 = 51;
const ARRAY: u8 = 52;
const RECORD: u8 = 53;
const INTERVAL: u8 = 54;
const SMALL_NUMERIC: u8 = 55;
// These three are kept as text.
const NUMERIC: u8 = 56;
const INET: u8 = 57;
const JSONB: u8 = 58;
const TIMETZ: u8 = 59;
const RANGE: u8 = 60;
const TSQUERY: u8 = 61;
const MULTIRANGE: u8 = 62;

const CORRUPT: &str = "a stored row is corrupt";

pub(crate) fn tag(value: &Datum) -> u8 {
    match value {
        Datum::Null => NULL,
        Datum::Bool(false) => FALSE,
        Datum::Bool(true) => TRUE,
        Datum::Void => VOID,
        Datum::Int(_) => INT,
        Datum::Unsigned(_) => UNSIGNED,
        Datum::Date(_) => DATE,
        Datum::Tid(_) => TID,
        Datum::Float(_) => FLOAT,
        Datum::Time(_) => TIME,
        Datum::Timestamp(_) => TIMESTAMP,
        Datum::Text(_) => TEXT,
        Datum::Bpchar(_) => BPCHAR,
        Datum::Bytea(_) => BYTEA,
        Datum::Uuid(_) => UUID,
        Datum::Interval(_) => INTERVAL,
        Datum::Numeric(Numeric(Repr::Small { .. })) => SMALL_NUMERIC,
        Datum::Numeric(_) => NUMERIC,
        Datum::Inet(_) => INET,
        Datum::Jsonb(_) => JSONB,
        Datum::Array(_) => ARRAY,
        Datum::Record(_) => RECORD,
        Datum::TimeTz(..) => TIMETZ,
        Datum::Range(_) => RANGE,
        Datum::Multirange(_) => MULTIRANGE,
        Datum::Tsquery(_) => TSQUERY,
    }
}

/// Appends the values. Two encodings joined are the encoding of the joined rows.
pub fn encode(values: &[Datum], out: &mut Vec<u8>) {
    for value in values {
        out.push(tag(value));
        match value {
            Datum::Null | Datum::Bool(_) | Datum::Void => {}
            Datum::Int(value) => put_signed(*value, out),
            Datum::Unsigned(value) => put_varint(*value, out),
            Datum::Date(days) => put_signed((*days).into(), out),
            Datum::Tid(tid) => put_varint(u64::from(tid.page) << 16 | u64::from(tid.item), out),
            Datum::Float(value) => out.extend(value.to_le_bytes()),
            Datum::Time(micros) | Datum::Timestamp(micros) => out.extend(micros.to_le_bytes()),
            Datum::Text(_) | Datum::Bpchar(_) => put_bytes(value.as_str().as_bytes(), out),
            Datum::Bytea(bytes) | Datum::Tsquery(bytes) => put_bytes(bytes, out),
            Datum::Uuid(bytes) => put_bytes(bytes, out),
            Datum::Interval(Interval { months, days, micros }) => put_nested(out, |out| {
                [(*months).into(), (*days).into(), *micros].into_iter().for_each(|part| put_signed(part, out));
            }),
            Datum::Numeric(Numeric(Repr::Small { coefficient, scale })) => put_nested(out, |out| {
                put_signed(*coefficient, out);
                put_varint((*scale).into(), out);
            }),
            Datum::Numeric(number) => put_bytes(number.to_string().as_bytes(), out),
            Datum::Inet(inet) => put_bytes(inet.to_string().as_bytes(), out),
            Datum::Jsonb(json) => put_bytes(json.to_string().as_bytes(), out),
            Datum::TimeTz(time, offset) => put_nested(out, |out| {
                put_signed(*time, out);
                put_signed((*offset).into(), out);
            }),
            Datum::Range(range) => put_nested(out, |out| encode(&range.to_values(), out)),
            Datum::Multirange(ranges) => put_nested(out, |out| encode(&ranges.to_values(), out)),
            Datum::Array(array) => put_nested(out, |out| {
                put_type(array.element(), out);
                array.shape().for_each(|number| put_signed(number.into(), out));
                encode(array.values(), out);
            }),
            Datum::Record(record) => put_nested(out, |out| {
                put_varint(record.fields().len() as u64, out);
                for field in record.fields() {
                    put_bytes(field.name.as_bytes(), out);
                    put_type(field.ty, out);
                }
                encode(record.values(), out);
            }),
        }
    }
}

pub fn to_bytes(values: &[Datum]) -> Vec<u8> {
    let mut out = Vec::with_capacity(128.max(8 * values.len()));
    encode(values, &mut out);
    out
}

#[inline]
fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn put_signed(value: i64, out: &mut Vec<u8>) {
    put_varint((value << 1 ^ value >> 63) as u64, out);
}

/// Writes a type. A registered type needs only its oid.
fn put_type(ty: Type, out: &mut Vec<u8>) {
    ty.to_parts()
        .into_iter()
        .take(if ty.is_registered() { 1 } else { 3 })
        .for_each(|part| put_varint(part.into(), out));
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Writes a payload whose length is not known beforehand, and moves the length in front of it.
fn put_nested(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write(out);
    let end = out.len();
    put_varint((end - start) as u64, out);
    let header = out.len() - end;
    out[start..].rotate_right(header);
}

/// Iterates over the columns of a row. It ends early for a row written before a column was added. `nth` and
/// [`Reader::skip_column`] pass over columns without decoding them.
#[derive(Clone)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(row: &'a [u8]) -> Self {
        Reader(row)
    }

    /// Returns false if the row has no more columns.
    #[inline]
    pub fn skip_column(&mut self) -> bool {
        let Some(&tag) = self.0.split_off_first() else { return false };
        match tag {
            ..INT => {}
            INT..FLOAT => _ = self.varint(),
            FLOAT..TEXT => _ = self.take(8),
            TEXT.. => _ = self.bytes(),
        }
        true
    }

    /// Reads the next column only if it is an integer.
    #[inline]
    pub fn integer(&mut self) -> Option<i64> {
        self.0 = self.0.strip_prefix(&[INT])?;
        Some(self.signed())
    }

    #[inline]
    fn varint(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = *self.0.split_off_first().expect(CORRUPT);
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    #[inline]
    fn signed(&mut self) -> i64 {
        let zigzag = self.varint();
        (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).expect(CORRUPT)
    }

    fn fixed<const N: usize>(&mut self) -> [u8; N] {
        self.take(N).try_into().expect(CORRUPT)
    }

    #[inline]
    fn bytes(&mut self) -> &'a [u8] {
        let length = self.varint() as usize;
        self.take(length)
    }

    fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).expect(CORRUPT)
    }

    fn ty(&mut self) -> Type {
        let oid = self.varint() as u32;
        let user_defined = || Type::from_parts([oid, self.varint() as u32, self.varint() as u32]);
        Type::from_oid(Oid(oid)).or_else(user_defined).expect(CORRUPT)
    }

    fn array(mut self) -> Array {
        let element = self.ty();
        let mut dimensions: Dimensions =
            (0..self.signed()).map(|_| Dimension { lower: 0, length: self.signed() as i32 }).collect();
        dimensions.iter_mut().for_each(|dimension| dimension.lower = self.signed() as i32);
        Array::shaped(element, &dimensions, self.collect()).expect(CORRUPT)
    }

    fn record(mut self) -> Record {
        let fields = (0..self.varint()).map(|_| Field::new(self.text(), self.ty())).collect();
        Record::new(fields, self.collect()).expect(CORRUPT)
    }

    fn payload(&mut self, tag: u8) -> Datum {
        match tag {
            NULL => Datum::Null,
            FALSE | TRUE => Datum::Bool(tag == TRUE),
            VOID => Datum::Void,
            UNSIGNED => Datum::Unsigned(self.varint()),
            DATE => Datum::Date(self.signed() as i32),
            TID => {
                let packed = self.varint();
                Datum::Tid(Tid { page: (packed >> 16) as u32, item: packed as u16 })
            }
            FLOAT => Datum::Float(f64::from_le_bytes(self.fixed())),
            TIME => Datum::Time(i64::from_le_bytes(self.fixed())),
            TIMESTAMP => Datum::Timestamp(i64::from_le_bytes(self.fixed())),
            TEXT => self.text().into(),
            BPCHAR => Datum::Bpchar(self.text().into()),
            BYTEA => self.bytes().into(),
            TSQUERY => Datum::Tsquery(self.bytes().into()),
            UUID => Datum::Uuid(Reader(self.bytes()).fixed()),
            INTERVAL => {
                let mut parts = Reader(self.bytes());
                Interval { months: parts.signed() as i32, days: parts.signed() as i32, micros: parts.signed() }.into()
            }
            SMALL_NUMERIC => {
                let mut parts = Reader(self.bytes());
                Numeric::scaled(parts.signed(), parts.varint() as u16).into()
            }
            NUMERIC => Numeric::parse(self.text()).expect(CORRUPT).into(),
            INET => Datum::Inet(Inet::parse(self.text()).expect(CORRUPT)),
            JSONB => json::parse::tree(self.text()).expect(CORRUPT).into(),
            TIMETZ => {
                let mut parts = Reader(self.bytes());
                Datum::TimeTz(parts.signed(), parts.signed() as i32)
            }
            RANGE => Range::from_values(Reader(self.bytes())).into(),
            MULTIRANGE => Multirange::from_values(Reader(self.bytes())).into(),
            ARRAY => Reader(self.bytes()).array().into(),
            RECORD => Reader(self.bytes()).record().into(),
            _ => panic!("{CORRUPT}"),
        }
    }
}

impl Iterator for Reader<'_> {
    type Item = Datum;

    #[inline]
    fn next(&mut self) -> Option<Datum> {
        Some(match *self.0.split_off_first()? {
            INT => Datum::Int(self.signed()),
            tag => self.payload(tag),
        })
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Datum> {
        (0..skipped).all(|_| self.skip_column()).then(|| self.next())?
    }
}
