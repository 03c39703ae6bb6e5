//! The operators that test whether one network lies within another.

use std::cmp::Ordering;

use tuplock_types::{Datum, Inet};

use super::operator::Restriction;
use super::share;

/// An inclusion test of a variable against a constant network.
struct Inclusion {
    network: Inet,
    /// How the length of a passing value's prefix compares with the network's. It is `Equal` if any length will do.
    side: Ordering,
    is_strict: bool,
}

pub fn of_subnet(test: &Restriction<'_>, value: &Datum, default: f64) -> f64 {
    let (variable, name, &Datum::Inet(network)) = (test.variable, test.routine.signature().name, value) else {
        return default;
    };
    let side = name.starts_with("<<").cmp(&name.starts_with(">>"));
    let inclusion = Inclusion {
        network,
        side: if test.is_on_left { side } else { side.reverse() },
        is_strict: matches!(name, "<<" | ">>"),
    };
    let bins = variable.histogram().windows(2).map(|bin| match bin {
        [Datum::Inet(low), Datum::Inet(high)] => inclusion.share_of_bin([*low, *high]),
        _ => 0.0,
    });
    let count = bins.len();
    let of_rest = if count == 0 { default } else { bins.sum::<f64>() / count as f64 };
    share(variable.common_share(|it| test.passes(test.routine, it, value)) + variable.rest() * of_rest)
}

impl Inclusion {
    /// A bin that only reaches into the passing values counts half as much for each bit by which its ends miss them.
    fn share_of_bin(&self, ends: [Inet; 2]) -> f64 {
        match ends.map(|it| self.place(it)) {
            [Ordering::Equal, Ordering::Equal] => 1.0,
            [low, high] if low == high => 0.0,
            _ => ends.into_iter().filter_map(|it| self.distance(it)).max().map_or(0.0, |bits| 0.5f64.powi(bits.into())),
        }
    }

    /// Returns on which side of the passing values this one lies, or `Equal` if it passes.
    fn place(&self, value: Inet) -> Ordering {
        let shorter = value.prefix().min(self.network.prefix());
        let leading = |it: Inet| (it.width(), it.bits().unbounded_shr(128 - u32::from(shorter)));
        leading(value).cmp(&leading(self.network)).then(if self.fits(value) { Ordering::Equal } else { self.side })
    }

    fn fits(&self, value: Inet) -> bool {
        match value.prefix().cmp(&self.network.prefix()) {
            Ordering::Equal => !self.is_strict,
            side => side == self.side || self.side.is_eq(),
        }
    }

    /// Returns how many of the deciding bits follow the first one that differs, if the value's length allows a match.
    fn distance(&self, value: Inet) -> Option<u8> {
        let shorter = value.prefix().min(self.network.prefix());
        let shared = ((value.bits() ^ self.network.bits()).leading_zeros() as u8).min(shorter);
        (value.width() == self.network.width() && self.fits(value)).then_some(shorter - shared)
    }
}
