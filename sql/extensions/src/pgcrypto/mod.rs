//! pgcrypto, with the oids from 8260 to 8319: digests, password hashes and random bytes. It has no ciphers here.

mod crypt;

use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};
use tuplock_base::{Error, Result, bail};
use tuplock_types::{Datum, Env, ExtensionDefinition, functions, random_uuid};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    lacks: "encrypt decrypt encrypt_iv decrypt_iv pgp_sym_encrypt pgp_sym_encrypt_bytea pgp_sym_decrypt \
        pgp_sym_decrypt_bytea pgp_pub_encrypt pgp_pub_encrypt_bytea pgp_pub_decrypt pgp_pub_decrypt_bytea pgp_key_id \
        armor dearmor pgp_armor_headers",
    functions: &[functions! {
        "digest"(TEXT, TEXT) -> BYTEA .oid(8260) = |a, _| digest(&a[1], bytes(&a[0]), None);
        "digest"(BYTEA, TEXT) -> BYTEA .oid(8261) = |a, _| digest(&a[1], bytes(&a[0]), None);
        "hmac"(TEXT, TEXT, TEXT) -> BYTEA .oid(8262) = |a, _| digest(&a[2], bytes(&a[0]), Some(bytes(&a[1])));
        "hmac"(BYTEA, BYTEA, TEXT) -> BYTEA .oid(8263) = |a, _| digest(&a[2], bytes(&a[0]), Some(bytes(&a[1])));
        "crypt"(TEXT, TEXT) -> TEXT .oid(8264) = |a, call| Ok(crypt::hash(bytes(&a[0]), a[1].as_str(), call.env)?.into());
        "gen_salt"(TEXT) -> TEXT .oid(8265).volatile() = |a, call| Ok(crypt::salt(a[0].as_str(), 0, call.env)?.into());
        "gen_salt"(TEXT, INT4) -> TEXT .oid(8266).volatile() =
            |a, call| Ok(crypt::salt(a[0].as_str(), a[1].as_int(), call.env)?.into());
        "gen_random_bytes"(INT4) -> BYTEA .oid(8267).volatile() = |a, call| Ok(random_bytes(a[0].as_int(), call.env)?.into());
        "gen_random_uuid"() -> UUID .oid(8268).volatile() = |_, call| random_uuid(call.env);
        "fips_mode"() -> BOOL .oid(8269).volatile() = |_, _| Ok(false.into());
    }],
    ..ExtensionDefinition::new("pgcrypto", "1.4", "cryptographic functions")
};

fn bytes(value: &Datum) -> &[u8] {
    if let Datum::Bytea(bytes) = value { bytes } else { value.as_str().as_bytes() }
}

/// With a key, the result is the HMAC. The algorithms have OpenSSL's names.
fn digest(algorithm: &Datum, data: &[u8], key: Option<&[u8]>) -> Result<Datum> {
    let name = algorithm.as_str().to_ascii_lowercase();
    let compute = match name.as_str() {
        "md5" => digest_with::<md5::Md5>,
        "sha1" | "sha-1" => digest_with::<sha1::Sha1>,
        "sha224" | "sha-224" | "sha2-224" => digest_with::<sha2::Sha224>,
        "sha256" | "sha-256" | "sha2-256" => digest_with::<sha2::Sha256>,
        "sha384" | "sha-384" | "sha2-384" => digest_with::<sha2::Sha384>,
        "sha512" | "sha-512" | "sha2-512" => digest_with::<sha2::Sha512>,
        "sha512-224" => digest_with::<sha2::Sha512_224>,
        "sha512-256" => digest_with::<sha2::Sha512_256>,
        "sha3-224" => digest_with::<sha3::Sha3_224>,
        "sha3-256" => digest_with::<sha3::Sha3_256>,
        "sha3-384" => digest_with::<sha3::Sha3_384>,
        "sha3-512" => digest_with::<sha3::Sha3_512>,
        "ripemd160" | "ripemd" | "rmd160" => digest_with::<ripemd::Ripemd160>,
        "blake2b512" | "blake2s256" | "md5-sha1" | "shake128" | "shake256" | "sm3" => {
            return Err(Error::unsupported(format!("the hash algorithm {name}")));
        }
        _ => bail!(INVALID_PARAMETER_VALUE, "Cannot use \"{name}\": No such hash algorithm"),
    };
    Ok(compute(data, key).into())
}

fn digest_with<D: Digest + BlockSizeUser>(data: &[u8], key: Option<&[u8]>) -> Vec<u8> {
    let Some(key) = key else { return D::digest(data).to_vec() };
    let hmac = SimpleHmac::<D>::new_from_slice(key).expect("HMAC takes a key of any length");
    hmac.chain_update(data).finalize().into_bytes().to_vec()
}

fn random_bytes(count: i64, env: &dyn Env) -> Result<Vec<u8>> {
    if !(1..=1024).contains(&count) {
        bail!(EXTERNAL_ROUTINE_INVOCATION_EXCEPTION, "Length not in range");
    }
    let mut bytes = Vec::new();
    while bytes.len() < count as usize {
        bytes.extend(env.entropy()?.to_le_bytes());
    }
    bytes.truncate(count as usize);
    Ok(bytes)
}
