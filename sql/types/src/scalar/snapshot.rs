//! The types pg_snapshot and txid_snapshot. A value is kept as its text, `xmin:xmax:xip,xip`, without repeats.

use tuplock_base::{Result, error};

use super::text;
use crate::io::{Io, invalid_syntax, put, take};
use crate::{Builtin, Call, Datum, Rows, Type};

struct Snapshot {
    xmin: u64,
    xmax: u64,
    running: Vec<u64>,
}

pub const IO: Io = Io {
    input: |text, _| parse(text).and_then(Snapshot::checked).ok_or_else(|| invalid_syntax(Type::PG_SNAPSHOT, text)),
    receive: |bytes, _| {
        let count = u32::from_be_bytes(take(bytes)?);
        let mut xid = || take(bytes).map(u64::from_be_bytes);
        let snapshot =
            Snapshot { xmin: xid()?, xmax: xid()?, running: (0..count).map(|_| xid()).collect::<Result<_>>()? };
        snapshot.checked().ok_or_else(|| error!(INVALID_BINARY_REPRESENTATION, "invalid external pg_snapshot data"))
    },
    send: |value, _, out| {
        let Snapshot { xmin, xmax, running } = of(value);
        out.extend((running.len() as u32).to_be_bytes());
        put(out, [xmin, xmax].into_iter().chain(running).flat_map(u64::to_be_bytes).collect::<Vec<_>>())
    },
    ..text::IO
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "pg_snapshot_xmin"(PG_SNAPSHOT) -> XID8 = |a, call| Ok(xid(of(&a[0]).xmin, call.result));
    "pg_snapshot_xmax"(PG_SNAPSHOT) -> XID8 = |a, call| Ok(xid(of(&a[0]).xmax, call.result));
    "txid_snapshot_xmin"(TXID_SNAPSHOT) -> INT8 = |a, call| Ok(xid(of(&a[0]).xmin, call.result));
    "txid_snapshot_xmax"(TXID_SNAPSHOT) -> INT8 = |a, call| Ok(xid(of(&a[0]).xmax, call.result));
    "pg_visible_in_snapshot"(XID8, PG_SNAPSHOT) -> BOOL = |a, _| Ok(of(&a[1]).sees(a[0].as_unsigned()).into());
    "txid_visible_in_snapshot"(INT8, TXID_SNAPSHOT) -> BOOL = |a, _| Ok(of(&a[1]).sees(a[0].as_int() as u64).into());
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "pg_snapshot_xip"(PG_SNAPSHOT) -> XID8 = running;
    "txid_snapshot_xip"(TXID_SNAPSHOT) -> INT8 = running;
};

fn parse(text: &str) -> Option<Snapshot> {
    // A negative number wraps around, as in C.
    let number = |text: &str| match text.trim_start().strip_prefix('-') {
        Some(digits) => digits.parse().ok().map(u64::wrapping_neg),
        None => text.trim_start().parse().ok(),
    };
    let mut parts = text.splitn(3, ':');
    let (xmin, xmax) = (number(parts.next()?)?, number(parts.next()?)?);
    let running = parts.next()?.split_terminator(',').map(number).collect::<Option<_>>()?;
    Some(Snapshot { xmin, xmax, running })
}

fn of(value: &Datum) -> Snapshot {
    parse(value.as_str()).expect("a snapshot was checked on input")
}

fn xid(xid: u64, ty: Type) -> Datum {
    if ty == Type::XID8 { Datum::Unsigned(xid) } else { Datum::Int(xid as i64) }
}

fn running(args: &[Datum], call: &Call) -> Result<Rows> {
    let ty = call.result;
    Ok(Box::new(of(&args[0]).running.into_iter().map(move |it| Ok(xid(it, ty)))))
}

impl Snapshot {
    fn checked(mut self) -> Option<Datum> {
        let (xmin, xmax) = (self.xmin, self.xmax);
        let is_valid = xmin as u32 != 0
            && xmax as u32 != 0
            && xmin <= xmax
            && self.running.is_sorted()
            && self.running.iter().all(|xid| (xmin..xmax).contains(xid));
        self.running.dedup();
        let running: Vec<_> = self.running.iter().map(u64::to_string).collect();
        is_valid.then(|| format!("{xmin}:{xmax}:{}", running.join(",")).into())
    }

    fn sees(&self, xid: u64) -> bool {
        xid < self.xmax && !self.running.contains(&xid)
    }
}
