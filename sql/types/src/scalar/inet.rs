//! The types inet and cidr: an address, and how many of its bits name the network. In a cidr the others are zero.

use std::cmp::Ordering;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use tuplock_base::{Result, bail, error};

use crate::io::{Context, Io, invalid_syntax, put, take};
use crate::{Datum, Env, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inet {
    pub(crate) address: IpAddr,
    pub(crate) prefix: u8,
}

const FAMILY_V4: u8 = 2;
const FAMILY_V6: u8 = 3;
const HOST_BITS: &str = "Value has bits set to right of mask.";

pub const IO: Io = Io {
    input,
    output: |value, cx, out| match value.as_inet() {
        inet if inet.prefix == inet.width() && cx.ty == Type::INET => put(out, inet.host()),
        inet => put(out, inet.to_string()),
    },
    receive,
    send: |value, cx, out| {
        let inet = value.as_inet();
        out.extend([
            if inet.address.is_ipv4() { FAMILY_V4 } else { FAMILY_V6 },
            inet.prefix,
            u8::from(cx.ty == Type::CIDR),
            inet.width() / 8,
        ]);
        put(out, &inet.bits().to_be_bytes()[..usize::from(inet.width() / 8)])
    },
};

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let parsed = if cx.ty == Type::CIDR { Inet::parse_network(text) } else { Inet::parse(text) };
    let inet = parsed.ok_or_else(|| invalid_syntax(cx.ty, text))?;
    if cx.ty == Type::CIDR && inet != inet.network() {
        return Err(error!(INVALID_TEXT_REPRESENTATION, "invalid cidr value: \"{text}\"").detail(HOST_BITS));
    }
    Ok(Datum::Inet(inet))
}

pub fn to_network(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    Ok(Datum::Inet(value.as_inet().network()))
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    let invalid = |part: &str| bail!(INVALID_BINARY_REPRESENTATION, "invalid {part} in external \"{}\" value", cx.ty);
    let [family, prefix, _, length] = take(bytes)?;
    let address = match (family, length) {
        (FAMILY_V4, 4) => IpAddr::from(take::<4>(bytes)?),
        (FAMILY_V6, 16) => IpAddr::from(take::<16>(bytes)?),
        (FAMILY_V4 | FAMILY_V6, _) => return invalid("length"),
        _ => return invalid("address family"),
    };
    match (Inet { address, prefix }) {
        _ if prefix > 8 * length => invalid("bits"),
        inet if cx.ty == Type::CIDR && inet != inet.network() => {
            Err(error!(INVALID_BINARY_REPRESENTATION, "invalid external \"cidr\" value").detail(HOST_BITS))
        }
        inet => Ok(Datum::Inet(inet)),
    }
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
            // A prefix length has no leading zeros here, and lets the address end in a separator.
            let digits = text.get(host.len() + 1..).unwrap_or_default();
            if digits.len() > 1 && digits.starts_with('0') || prefix.is_none() && host.ends_with('.') {
                return None;
            }
            let host = host.strip_suffix(':').filter(|it| prefix.is_some() && !it.ends_with(':')).unwrap_or(host);
            IpAddr::V6(match host.rsplit_once(':').filter(|it| it.1.contains('.')) {
                Some((groups, last)) => {
                    // An octet that is empty or left out is zero.
                    let mut octets: Vec<_> = last.split('.').map(|it| if it.is_empty() { "0" } else { it }).collect();
                    octets.resize(octets.len().max(4), "0");
                    format!("{groups}:{}", octets.join(".")).parse().ok()?
                }
                None => host.parse().ok()?,
            })
        } else {
            // Octets past the network may be left out: 10.1/16.
            let given = host.strip_suffix('.').unwrap_or(host).split('.').map(number).collect::<Option<Vec<_>>>()?;
            let mut octets = [0; 4];
            octets.get_mut(..given.len())?.copy_from_slice(&given);
            (usize::from(prefix.unwrap_or(32) / 8) <= given.len()).then(|| IpAddr::from(octets))?
        };
        let width = Inet::from(address).prefix;
        Some(Inet { address, prefix: prefix.unwrap_or(width) }).filter(|inet| inet.prefix <= width)
    }

    /// Any octets may be left out. Without a prefix length, the old class of the address gives one.
    fn parse_network(text: &str) -> Option<Inet> {
        if text.contains(':') {
            return Inet::parse(text);
        }
        let (host, prefix) = text.split_once('/').map_or((text, None), |(host, prefix)| (host, Some(prefix)));
        // The octets may also be written together in hexadecimal.
        if let Some(digits) = host.strip_prefix("0x").or(host.strip_prefix("0X")) {
            let octet = |pair: &[u8]| {
                let digit = |index: usize| pair.get(index).map_or(Some(0), |it| char::from(*it).to_digit(16));
                Some((digit(0)? * 16 + digit(1)?).to_string())
            };
            let octets = digits.as_bytes().chunks(2).map(octet).collect::<Option<Vec<_>>>()?;
            return Inet::parse_network(&(octets.join(".") + &text[host.len()..]));
        }
        let host = Some(host).filter(|host| !host.ends_with('.'))?;
        let (given, first) = (host.split('.').count(), host.split('.').next()?.parse::<u8>().ok()?);
        let class = match first {
            0..128 => 8,
            128..192 => 16,
            192..224 => 24,
            224 if given == 1 => 4,
            224..240 => 8,
            _ => 32,
        };
        let implied = if class == 4 { class } else { class.max(8 * given) }.to_string();
        Inet::parse(&format!("{host}{}/{}", ".0".repeat(4usize.checked_sub(given)?), prefix.unwrap_or(&implied)))
    }

    /// Prints the address alone. The last 32 bits are written as in IPv4 if just those are set.
    pub(crate) fn host(self) -> String {
        match self.address {
            IpAddr::V6(address) if (1 << 16..1 << 32).contains(&address.to_bits()) => {
                format!("::{}", Ipv4Addr::from_bits(address.to_bits() as u32))
            }
            address => address.to_string(),
        }
    }

    /// Returns the greatest address within the network, as a single host.
    pub fn last_host(self) -> Inet {
        self.with_bits(self.bits() | !self.mask()).address.into()
    }

    pub fn prefix(self) -> u8 {
        self.prefix
    }

    pub fn network(self) -> Inet {
        self.with_bits(self.bits() & self.mask())
    }

    pub fn width(self) -> u8 {
        Inet::from(self.address).prefix
    }

    /// Returns the address in the high bits of the result.
    pub fn bits(self) -> u128 {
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

    /// Values order by family, network, prefix length, and then the whole address.
    pub(crate) fn sort_key(self) -> (u8, u128, u8, u128) {
        (self.width(), self.bits() & self.mask(), self.prefix, self.bits())
    }

    pub(crate) fn compare(self, other: Inet) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

/// The text always has the prefix length, as the cast to text does.
impl fmt::Display for Inet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host(), self.prefix)
    }
}
