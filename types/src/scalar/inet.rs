//! The type inet: a host address, and how many of its bits name the network.

use std::cmp::Ordering;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use tuplock_base::{Result, bail};

use crate::Datum;
use crate::io::{Context, Io, invalid_syntax, put, take};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inet {
    pub(crate) address: IpAddr,
    pub(crate) prefix: u8,
}

const FAMILY_V4: u8 = 2;
const FAMILY_V6: u8 = 3;

pub const IO: Io = Io {
    input: |text, cx| Inet::parse(text).map(Datum::Inet).ok_or_else(|| invalid_syntax(cx.ty, text)),
    output: |value, _, out| match value.as_inet() {
        inet if inet.prefix == inet.width() => put(out, inet.address.to_string()),
        inet => put(out, inet.to_string()),
    },
    receive,
    send: |value, _, out| {
        let inet = value.as_inet();
        out.extend([if inet.address.is_ipv4() { FAMILY_V4 } else { FAMILY_V6 }, inet.prefix, 0, inet.width() / 8]);
        put(out, &inet.bits().to_be_bytes()[..usize::from(inet.width() / 8)])
    },
};

fn receive(bytes: &mut &[u8], _: &Context) -> Result<Datum> {
    let invalid = |part: &str| bail!(INVALID_BINARY_REPRESENTATION, "invalid {part} in external \"inet\" value");
    let [family, prefix, _, length] = take(bytes)?;
    let address = match (family, length) {
        (FAMILY_V4, 4) => IpAddr::from(take::<4>(bytes)?),
        (FAMILY_V6, 16) => IpAddr::from(take::<16>(bytes)?),
        (FAMILY_V4 | FAMILY_V6, _) => return invalid("length"),
        _ => return invalid("address family"),
    };
    if prefix > 8 * length { invalid("bits") } else { Ok(Datum::Inet(Inet { address, prefix })) }
}

impl From<IpAddr> for Inet {
    fn from(address: IpAddr) -> Inet {
        Inet { address, prefix: if address.is_ipv4() { 32 } else { 128 } }
    }
}

impl Inet {
    pub(crate) fn parse(text: &str) -> Option<Inet> {
        let number = |digits: &str| digits.parse::<u8>().ok().filter(|_| !digits.starts_with('+'));
        let (host, prefix) = match text.split_once('/') {
            Some((host, prefix)) => (host, Some(number(prefix)?)),
            None => (text, None),
        };
        let address = if host.contains(':') {
            IpAddr::V6(host.parse().ok()?)
        } else {
            // Octets past the network may be left out: 10.1/16.
            let given = host.split('.').map(number).collect::<Option<Vec<_>>>()?;
            let mut octets = [0; 4];
            octets.get_mut(..given.len())?.copy_from_slice(&given);
            (usize::from(prefix.unwrap_or(32) / 8) <= given.len()).then(|| IpAddr::from(octets))?
        };
        let width = Inet::from(address).prefix;
        Some(Inet { address, prefix: prefix.unwrap_or(width) }).filter(|inet| inet.prefix <= width)
    }

    pub(crate) fn width(self) -> u8 {
        Inet::from(self.address).prefix
    }

    /// The address, in the high bits.
    pub(crate) fn bits(self) -> u128 {
        match self.address {
            IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
            IpAddr::V6(address) => address.to_bits(),
        }
    }

    pub(crate) fn with_bits(self, bits: u128) -> Inet {
        let address = match self.address {
            IpAddr::V4(_) => Ipv4Addr::from_bits((bits >> 96) as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(bits).into(),
        };
        Inet { address, ..self }
    }

    pub(crate) fn mask(self) -> u128 {
        !u128::MAX.unbounded_shr(self.prefix.into())
    }

    /// Whether `other` is this network or lies within it.
    pub(crate) fn contains(self, other: Inet) -> bool {
        self.width() == other.width() && self.prefix <= other.prefix && (self.bits() ^ other.bits()) & self.mask() == 0
    }

    /// Family, network, prefix length, then the whole address.
    pub(crate) fn sort_key(self) -> (u8, u128, u8, u128) {
        (self.width(), self.bits() & self.mask(), self.prefix, self.bits())
    }

    pub(crate) fn compare(self, other: Inet) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

/// Always with the prefix length, as the cast to text has it.
impl fmt::Display for Inet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.prefix)
    }
}
