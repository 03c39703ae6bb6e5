//! The server's half of SCRAM-SHA-256 (RFC 5802), with the channel binding `tls-server-end-point` (RFC 5929).
//!
//! pgwire has such an exchange, but it cannot be given the certificate's hash, and computes a wrong one for RSA-PSS and
//! SHA-224. The proof covers that hash, so it cannot be corrected from outside.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::BytesMut;
use pgwire::api::auth::sasl::scram::random_nonce;
use pgwire::api::auth::sasl::{SCRAM_SHA_256_METHOD as SCRAM, SCRAM_SHA_256_PLUS_METHOD as SCRAM_PLUS};
use pgwire::messages::startup::{Authentication, SASLInitialResponse};
use pgwire::messages::{DecodeContext, Message};
use tuplock_base::{Error, Result, bail, error};
use tuplock_session::Verifier;

use super::socket::{RawMessage, Socket};

const MAX_MESSAGE_BYTES: usize = 1024;

pub enum Proof {
    /// The proof is right. The string is the last message, which has the server's own proof.
    Right(String),
    Wrong,
    Abandoned,
}

/// `end_point` is the hash of the certificate, if the client can bind its proof to one.
pub async fn exchange(socket: &Socket, verifier: &Verifier, end_point: Option<&[u8]>) -> Result<Proof> {
    let mechanisms = if end_point.is_some() { &[SCRAM_PLUS, SCRAM][..] } else { &[SCRAM] };
    let offer = Authentication::SASL(mechanisms.iter().map(|it| it.to_string()).collect());
    let Some(mut response) = ask(socket, offer).await? else { return Ok(Proof::Abandoned) };
    let initial = SASLInitialResponse::decode_body(&mut response, 0, &DecodeContext::default());
    let SASLInitialResponse { auth_method, data, .. } = initial.map_err(|_| malformed())?;
    if !mechanisms.contains(&auth_method.as_str()) {
        bail!(PROTOCOL_VIOLATION, "client selected an invalid SASL authentication mechanism");
    }
    let first = data.as_deref().filter(|_| response.is_empty()).and_then(ClientFirst::parse);
    let ClientFirst { flag, bare, nonce } = first.ok_or_else(malformed)?;
    let bound_to = match (flag, auth_method == SCRAM_PLUS, end_point) {
        ("p=tls-server-end-point", true, Some(end_point)) => end_point,
        ("n", false, _) | ("y", false, None) => &[],
        // The client saw no offer of binding, so somebody on the way has removed it.
        ("y", false, Some(_)) => bail!(INVALID_AUTHORIZATION_SPECIFICATION, "SCRAM channel binding negotiation error"),
        _ => return Err(malformed()),
    };

    let nonce = format!("{nonce}{}", random_nonce());
    let challenge = format!("r={nonce},s={},i={}", STANDARD.encode(&verifier.salt), verifier.iterations);
    let Some(last) = ask(socket, Authentication::SASLContinue(challenge.clone().into())).await? else {
        return Ok(Proof::Abandoned);
    };

    let last = ClientFinal::parse(&last).filter(|it| it.nonce == nonce).ok_or_else(malformed)?;
    if last.binding != [flag.as_bytes(), b",,", bound_to].concat() {
        bail!(INVALID_AUTHORIZATION_SPECIFICATION, "SCRAM channel binding check failed");
    }
    let signature = verifier.answer(format!("{bare},{challenge},{}", last.without_proof).as_bytes(), last.proof);
    Ok(signature.map_or(Proof::Wrong, |signature| Proof::Right(format!("v={}", STANDARD.encode(signature)))))
}

struct ClientFirst<'a> {
    /// What the client says about channel binding.
    flag: &'a str,
    /// The rest of the message, which the proof covers.
    bare: &'a str,
    nonce: &'a str,
}

impl ClientFirst<'_> {
    /// The user name in the message is ignored, since the startup packet has named the role.
    fn parse(message: &[u8]) -> Option<ClientFirst<'_>> {
        let (flag, bare) = str::from_utf8(message).ok()?.split_once(",,")?;
        let nonce = bare.strip_prefix("n=")?.split(',').nth(1)?.strip_prefix("r=")?;
        nonce.bytes().all(|byte| byte.is_ascii_graphic()).then_some(ClientFirst { flag, bare, nonce })
    }
}

struct ClientFinal<'a> {
    without_proof: &'a str,
    binding: Vec<u8>,
    nonce: &'a str,
    proof: [u8; 32],
}

impl ClientFinal<'_> {
    fn parse(message: &[u8]) -> Option<ClientFinal<'_>> {
        let (without_proof, proof) = str::from_utf8(message).ok()?.rsplit_once(",p=")?;
        let mut attributes = without_proof.split(',');
        let binding = STANDARD.decode(attributes.next()?.strip_prefix("c=")?).ok()?;
        let nonce = attributes.next()?.strip_prefix("r=")?;
        Some(ClientFinal { without_proof, binding, nonce, proof: STANDARD.decode(proof).ok()?.try_into().ok()? })
    }
}

async fn ask(socket: &Socket, request: Authentication) -> Result<Option<BytesMut>> {
    socket.write(&request);
    socket.flush_soon();
    match socket.frame_within(MAX_MESSAGE_BYTES).await? {
        Some(RawMessage { kind: b'p', body }) => Ok(Some(body)),
        None | Some(RawMessage { kind: b'X', .. }) => Ok(None),
        Some(RawMessage { kind, .. }) => bail!(PROTOCOL_VIOLATION, "expected SASL response, got message type {kind}"),
    }
}

fn malformed() -> Error {
    error!(PROTOCOL_VIOLATION, "malformed SCRAM message")
}
