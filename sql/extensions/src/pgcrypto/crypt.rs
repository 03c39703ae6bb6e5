//! The password hashes of `crypt()`. Their rounds are driven from here, since a client chooses how many there are and
//! must be able to cancel them.

use base64::Engine;
use base64::alphabet::{BCRYPT, CRYPT};
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use blowfish::Blowfish;
use md5::{Digest, Md5};
use sha2::{Sha256, Sha512};
use tuplock_base::{Error, Result, bail, error};
use tuplock_types::Env;

use super::random_bytes;

const BCRYPT_DIGITS: GeneralPurpose = GeneralPurpose::new(&BCRYPT, NO_PAD.with_decode_allow_trailing_bits(true));
const SHA_ROUNDS: std::ops::RangeInclusive<i64> = 1000..=999_999_999;
const DEFAULT_SHA_ROUNDS: i64 = 5000;

/// The order in which each algorithm writes the bytes of its result.
const MD5_ORDER: &[u8] = &[12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11];
const SHA256_ORDER: &[u8] = &[
    20, 10, 0, 11, 1, 21, 2, 22, 12, 23, 13, 3, 14, 4, 24, 5, 25, 15, 26, 16, 6, 17, 7, 27, 8, 28, 18, 29, 19, 9, 30,
    31,
];
const SHA512_ORDER: &[u8] = &[
    42, 21, 0, 1, 43, 22, 23, 2, 44, 45, 24, 3, 4, 46, 25, 26, 5, 47, 48, 27, 6, 7, 49, 28, 29, 8, 50, 51, 30, 9, 10,
    52, 31, 32, 11, 53, 54, 33, 12, 13, 55, 34, 35, 14, 56, 57, 36, 15, 16, 58, 37, 38, 17, 59, 60, 39, 18, 19, 61, 40,
    41, 20, 62, 63,
];

/// No rounds means the algorithm's default.
pub fn salt(algorithm: &str, rounds: i64, env: &dyn Env) -> Result<String> {
    let random = random_bytes(16, env)?;
    let sha = |number| match if rounds == 0 { DEFAULT_SHA_ROUNDS } else { rounds } {
        rounds if SHA_ROUNDS.contains(&rounds) => Some(format!("${number}$rounds={rounds}${}", digits(&random[..12]))),
        _ => None,
    };
    let salt = match algorithm.to_ascii_lowercase().as_str() {
        "bf" => match if rounds == 0 { 6 } else { rounds } {
            cost @ 4..=31 => Some(format!("$2a${cost:02}${}", BCRYPT_DIGITS.encode(&random))),
            _ => None,
        },
        "md5" => matches!(rounds, 0 | 1000).then(|| format!("$1${}", digits(&random[..6]))),
        "sha256crypt" => sha(5),
        "sha512crypt" => sha(6),
        "des" | "xdes" => return Err(no_des()),
        _ => bail!(INVALID_PARAMETER_VALUE, "gen_salt: Unknown salt algorithm"),
    };
    salt.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "gen_salt: Incorrect number of rounds"))
}

/// `setting` is a salt, or an earlier result.
pub fn hash(password: &[u8], setting: &str, env: &dyn Env) -> Result<String> {
    let (prefix, rest) = setting.split_at_checked(3).unwrap_or((setting, ""));
    let hashed = match prefix {
        "$1$" => md5_crypt(password, rest, env),
        "$5$" => sha_crypt::<Sha256>(password, rest, SHA256_ORDER, env),
        "$6$" => sha_crypt::<Sha512>(password, rest, SHA512_ORDER, env),
        "$2a" if rest.starts_with('$') => bcrypt(password, rest, env),
        // The two variants differ only in how they read a byte with its high bit set.
        "$2x" if rest.starts_with('$') && password.is_ascii() => bcrypt(password, rest, env),
        _ if setting.len() < 2 => Err(invalid_salt()),
        _ => Err(no_des()),
    };
    Ok(prefix.to_owned() + &hashed?)
}

fn no_des() -> Error {
    Error::unsupported("this kind of salt").hint("Use bf, md5, sha256crypt or sha512crypt.")
}

fn invalid_salt() -> Error {
    error!(INVALID_PARAMETER_VALUE, "invalid salt")
}

/// `setting` is like `$06$` and 22 digits.
fn bcrypt(password: &[u8], setting: &str, env: &dyn Env) -> Result<String> {
    let Some([b'$', tens @ b'0'..=b'3', ones @ b'0'..=b'9', b'$', salt @ ..]) = setting.as_bytes().get(..26) else {
        return Err(invalid_salt());
    };
    let (cost @ 4..=31, Ok(salt)) = ((tens - b'0') * 10 + (ones - b'0'), BCRYPT_DIGITS.decode(salt)) else {
        return Err(invalid_salt());
    };
    let key: Vec<u8> = password.iter().copied().chain([0]).take(72).collect();
    let mut cipher = Blowfish::bc_init_state();
    cipher.salted_expand_key(&salt, &key);
    for _ in 0..1u32 << cost {
        env.check_interrupts()?;
        cipher.bc_expand_key(&key);
        cipher.bc_expand_key(&salt);
    }
    let words: Vec<u32> = b"OrpheanBeholderScryDoubt".as_chunks().0.iter().map(|it| u32::from_be_bytes(*it)).collect();
    let blocks = words.as_chunks().0.iter().flat_map(|block| (0..64).fold(*block, |it, _| cipher.bc_encrypt(it)));
    let hash: Vec<u8> = blocks.flat_map(u32::to_be_bytes).take(23).collect();
    Ok(format!("${cost:02}${}{}", BCRYPT_DIGITS.encode(salt), BCRYPT_DIGITS.encode(hash)))
}

fn md5_crypt(password: &[u8], setting: &str, env: &dyn Env) -> Result<String> {
    let text = salt_of(setting, 8);
    let salt = text.as_bytes();
    let alternate = Md5::digest([password, salt, password].concat());
    let mut first = Md5::new().chain_update([password, b"$1$", salt, &repeated(&alternate, password.len())].concat());
    bits(password.len()).for_each(|is_set| first.update(if is_set { &[0] } else { &password[..1] }));
    let hash = stretch::<Md5>(first.finalize().to_vec(), password, salt, 1000, env)?;
    Ok(format!("{text}${}", shuffled_digits(&hash, MD5_ORDER)))
}

fn sha_crypt<D: Digest>(password: &[u8], setting: &str, order: &[u8], env: &dyn Env) -> Result<String> {
    let (rounds, setting) = match setting.strip_prefix("rounds=") {
        Some(rest) => sha_rounds(rest, env).map(|(rounds, rest)| (Some(rounds), rest))?,
        None => (None, setting),
    };
    let text = salt_of(setting, 16);
    if let Some(bad) = text.chars().find(|it| !CRYPT.as_str().contains(*it)) {
        bail!(INVALID_PARAMETER_VALUE, "invalid character in salt string: \"{bad}\"");
    }
    let salt = text.as_bytes();
    let alternate = D::digest([password, salt, password].concat());
    let mut first = D::new().chain_update([password, salt, &repeated(&alternate, password.len())].concat());
    bits(password.len()).for_each(|is_set| first.update(if is_set { &alternate } else { password }));
    let first = first.finalize().to_vec();
    let disguise = |bytes: &[u8], times: usize| {
        let all = (0..times).try_fold(D::new(), |all, _| env.check_interrupts().map(|()| all.chain_update(bytes)));
        all.map(|all| repeated(&all.finalize(), bytes.len()))
    };
    let (password, salt) = (disguise(password, password.len())?, disguise(salt, 16 + usize::from(first[0]))?);
    let hash = stretch::<D>(first, &password, &salt, rounds.unwrap_or(DEFAULT_SHA_ROUNDS), env)?;
    let rounds = rounds.map(|it| format!("rounds={it}$")).unwrap_or_default();
    Ok(format!("{rounds}{text}${}", shuffled_digits(&hash, order)))
}

/// Splits off the number of rounds, and brings it into range.
fn sha_rounds<'a>(setting: &'a str, env: &dyn Env) -> Result<(i64, &'a str)> {
    let Some((Ok(asked), rest)) = setting.split_once('$').map(|(number, rest)| (number.parse::<i64>(), rest)) else {
        bail!(SYNTAX_ERROR, "could not parse salt options");
    };
    let rounds = asked.clamp(*SHA_ROUNDS.start(), *SHA_ROUNDS.end());
    if rounds != asked {
        let fault = if asked > rounds { "exceeds maximum" } else { "is below" };
        let message = format!("rounds={asked} {fault} supported value ({rounds}), using {rounds} instead");
        env.notice(error!(NUMERIC_VALUE_OUT_OF_RANGE, "{message}").severity(tuplock_base::Severity::Notice));
    }
    Ok((rounds, rest))
}

fn salt_of(setting: &str, longest: usize) -> &str {
    let salt = setting.split('$').next().unwrap_or_default();
    &salt[..salt.floor_char_boundary(longest)]
}

fn repeated(bytes: &[u8], length: usize) -> Vec<u8> {
    bytes.iter().copied().cycle().take(length).collect()
}

/// Lists the bits of a number from the lowest to the highest that is set.
fn bits(number: usize) -> impl Iterator<Item = bool> {
    (0..usize::BITS - number.leading_zeros()).map(move |bit| number >> bit & 1 == 1)
}

fn stretch<D: Digest>(mut hash: Vec<u8>, password: &[u8], salt: &[u8], rounds: i64, env: &dyn Env) -> Result<Vec<u8>> {
    for round in 0..rounds {
        env.check_interrupts()?;
        let (first, last) = if round % 2 == 1 { (password, &*hash) } else { (&*hash, password) };
        let unless = |divisor, bytes| if round % divisor == 0 { &[][..] } else { bytes };
        hash = D::digest([first, unless(3, salt), unless(7, password), last].concat()).to_vec();
    }
    Ok(hash)
}

fn shuffled_digits(hash: &[u8], order: &[u8]) -> String {
    digits(&order.iter().map(|it| hash[usize::from(*it)]).collect::<Vec<_>>())
}

/// Writes bytes in base 64, with the lowest bits first.
fn digits(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| {
        let value = bytes.iter().rev().fold(0, |value, byte| value << 8 | usize::from(*byte));
        (0..=bytes.len()).map(move |digit| char::from(CRYPT.as_str().as_bytes()[value >> (6 * digit) & 63]))
    };
    bytes.chunks(3).flat_map(group).collect()
}
