//! The first packets of a connection: a request for encryption, a cancel request, or a login.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use pgwire::messages::cancel::CancelRequest;
use pgwire::messages::response::SslResponse;
use pgwire::messages::startup::{
    Authentication, BackendKeyData, GssEncRequest, NegotiateProtocolVersion, SecretKey, SslRequest, Startup,
};
use pgwire::messages::{DecodeContext, Message};
use tuplock_base::{Error, Pid, Result, bail, error};
use tuplock_lockmgr::Interrupt;
use tuplock_session::{Engine, Login, Session, utf8};

use super::access::AccessRules;
use super::cancel::{CancelKey, CancelKeys};
use super::socket::Socket;
use super::tls::{PROTOCOL_NAME, Tls};

const SSL_REQUEST: u32 = SslRequest::BODY_MAGIC_NUMBER as u32;
const GSS_REQUEST: u32 = GssEncRequest::BODY_MAGIC_NUMBER as u32;
/// Protocol 3.2 differs from 3.0 only in its longer cancel keys.
const PROTOCOL_3_2: u32 = Startup::PROTOCOL_VERSION_3_2 as u32;
/// The first byte of a TLS handshake. No startup packet is so long that its length begins with this byte.
const TLS_HANDSHAKE: u8 = 0x16;
const MAX_NAME_BYTES: usize = 63;

/// The way into one engine.
pub struct Door {
    pub engine: Arc<Engine>,
    /// The segment that this port belongs to, or `None` for the coordinator.
    segment: Option<u16>,
    access: Arc<AccessRules>,
    keys: CancelKeys,
}

struct Admitted {
    /// Who the client has proved to be.
    login: Login,
    version: u32,
    /// How long the proof took.
    authentication: Duration,
}

impl Door {
    pub fn new(engine: Arc<Engine>, segment: Option<u16>, access: Arc<AccessRules>) -> Arc<Door> {
        Arc::new(Door { engine, segment, access, keys: CancelKeys::default() })
    }

    /// Returns `None` if the client wanted no session, or took too long.
    pub(super) async fn open(
        &self,
        socket: &Rc<Socket>,
        peer: Option<SocketAddr>,
    ) -> Result<Option<(Session, CancelKey<'_>)>> {
        let (access, settings) = (&self.access, self.access.engine.login_settings());
        let _place = access.take_place(settings.max_connections)?;
        let admitted = tokio::select! {
            admitted = tokio::time::timeout(settings.timeout, self.admit(socket, peer)) => admitted,
            _ = access.life.ended() => bail!(CANNOT_CONNECT_NOW, "the database system is shutting down"),
        };
        let Some(Admitted { login, version, authentication }) = admitted.unwrap_or(Ok(None))? else { return Ok(None) };
        socket.write(&Authentication::Ok);
        let watched = socket.tap.as_ref().map(|tap| (tap, login.clone()));
        let session = Session::open_at(&self.engine, self.segment, login, socket.clone()).await?;
        watched.into_iter().for_each(|(tap, login)| tap.seat.admit(&session, login));
        if access.life.has_ended() {
            // The session opened too late to be terminated with the others.
            session.proc().interrupt(Interrupt::Terminate);
        }
        let key = self.keys.issue(session.proc(), if version < PROTOCOL_3_2 { 4 } else { 32 })?;
        socket.write(&BackendKeyData::new(key.pid.0, SecretKey::Bytes(key.secret.clone().into())));
        socket.log.connection_ready(authentication);
        Ok(Some((session, key)))
    }

    async fn admit(&self, socket: &Socket, peer: Option<SocketAddr>) -> Result<Option<Admitted>> {
        // As on PostgreSQL, a Unix socket has no TLS.
        let tls = peer.and(self.access.tls.as_ref()).map(|files| files.current(&self.access.engine));
        let Some((version, packet)) = self.negotiate(socket, tls.as_deref()).await? else {
            return Ok(None);
        };
        let (extensions, parameters): (Vec<_>, _) =
            parameters(&packet)?.into_iter().partition(|(name, _)| name.starts_with("_pq_."));
        if version > PROTOCOL_3_2 || !extensions.is_empty() {
            let unknown = extensions.into_iter().map(|(name, _)| name).collect();
            socket.write(&NegotiateProtocolVersion::new(version.min(PROTOCOL_3_2) as i32, unknown));
        }
        let login = login(parameters, peer)?;
        socket.log.set_login(&login.user, &login.database);
        let began = Instant::now();
        let Some(method) = self.access.authenticate(socket, tls.as_deref(), &login.user).await? else {
            return Ok(None);
        };
        let application = login.settings.iter().rfind(|(name, _)| name == "application_name");
        socket.log.connection_authorized(method, application.map(|(_, value)| value.as_str()), socket.tls.get());
        Ok(Some(Admitted { login, version, authentication: began.elapsed() }))
    }

    /// Handles all that can come before the startup packet, and returns that packet's version and body.
    async fn negotiate(&self, socket: &Socket, tls: Option<&Tls>) -> Result<Option<(u32, BytesMut)>> {
        if socket.first_byte().await == Some(TLS_HANDSHAKE) {
            let Some(tls) = tls else { return Ok(None) };
            if socket.secure(&tls.acceptor).await?.as_deref() != Some(PROTOCOL_NAME) {
                bail!(
                    PROTOCOL_VIOLATION,
                    "received direct SSL connection request without ALPN protocol negotiation extension"
                );
            }
        }
        let mut refused = Vec::new();
        while let Some(mut packet) = socket.startup_packet().await? {
            if CancelRequest::is_cancel_request_packet(&packet) {
                if let Ok(Some(request)) = CancelRequest::decode(&mut packet, &DecodeContext::default()) {
                    self.keys.cancel(Pid(request.pid), &request.secret_key.to_bytes());
                }
                break;
            }
            packet.advance(4);
            match packet.try_get_u32().unwrap_or(0) {
                request @ (SSL_REQUEST | GSS_REQUEST) if !socket.is_secure() && !refused.contains(&request) => {
                    let tls = tls.filter(|_| request == SSL_REQUEST);
                    let has_more = socket.has_input();
                    socket.write(&if tls.is_some() { SslResponse::Accept } else { SslResponse::Refuse });
                    socket.flush().await;
                    match tls {
                        // Anyone on the way could have added those bytes, and they would pass for encrypted.
                        Some(_) if has_more => bail!(PROTOCOL_VIOLATION, "received unencrypted data after SSL request"),
                        Some(tls) => drop(socket.secure(&tls.acceptor).await?),
                        None => refused.push(request),
                    }
                }
                version if version >> 16 == 3 => return Ok(Some((version, packet))),
                version => bail!(
                    FEATURE_NOT_SUPPORTED,
                    "unsupported frontend protocol {}.{}: server supports 3.0 to 3.2",
                    version >> 16,
                    version & 0xffff
                ),
            }
        }
        Ok(None)
    }
}

/// Reads names and values, each ended by a zero. pgwire's `Startup` would lose their order and any invalid UTF-8.
fn parameters(packet: &[u8]) -> Result<Vec<(String, String)>> {
    let (mut texts, mut parameters) = (packet.split(|byte| *byte == 0), Vec::new());
    loop {
        match (texts.next(), texts.next()) {
            (Some([]), Some([])) if texts.next().is_none() => return Ok(parameters),
            (Some(name @ [_, ..]), Some(value)) => parameters.push((utf8(name)?.into(), utf8(value)?.into())),
            _ => bail!(PROTOCOL_VIOLATION, "invalid startup packet layout: expected terminator as last byte"),
        }
    }
}

fn login(mut parameters: Vec<(String, String)>, address: Option<SocketAddr>) -> Result<Login> {
    let mut take = |name: &str| {
        let last = parameters.extract_if(.., |(it, _)| it == name).last();
        last.map(|(_, value)| value).filter(|value| !value.is_empty())
    };
    let as_name = |text: String| text[..text.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
    let user = take("user").map(as_name).ok_or_else(|| {
        error!(INVALID_AUTHORIZATION_SPECIFICATION, "no PostgreSQL user name specified in startup packet")
    })?;
    let database = take("database").map_or_else(|| user.clone(), as_name);
    if take("replication").is_some_and(|value| !["false", "off", "no", "0"].contains(&value.as_str())) {
        return Err(Error::unsupported("replication connections"));
    }
    let mut settings = options(&take("options").unwrap_or_default())?;
    settings.extend(parameters);
    Ok(Login { user, database, settings, address })
}

/// Reads the settings in `-c name=value` and `--name=value`. A backslash makes the next character plain.
fn options(text: &str) -> Result<Vec<(String, String)>> {
    let (mut words, mut characters) = (vec![String::new()], text.chars());
    while let Some(character) = characters.next() {
        match (character, words.last_mut()) {
            ('\\', Some(word)) => word.extend(characters.next()),
            (_, Some(word)) if !character.is_ascii_whitespace() => word.push(character),
            _ => words.push(String::new()),
        }
    }
    let (mut words, mut settings) = (words.iter().map(String::as_str).filter(|word| !word.is_empty()), Vec::new());
    while let Some(word) = words.next() {
        let setting = if word == "-c" { words.next() } else { word.strip_prefix("-c").or(word.strip_prefix("--")) };
        let setting =
            setting.ok_or_else(|| error!(SYNTAX_ERROR, "invalid command-line argument for server process: {word}"))?;
        let (name, value) =
            setting.split_once('=').ok_or_else(|| error!(SYNTAX_ERROR, "-c {setting} requires a value"))?;
        settings.push((name.replace('-', "_"), value.into()));
    }
    Ok(settings)
}
