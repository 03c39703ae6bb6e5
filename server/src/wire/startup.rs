//! The first packets of a connection: a request for encryption, a cancel request, or a login.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, BytesMut};
use pgwire::messages::startup::{Authentication, BackendKeyData, NegotiateProtocolVersion, SecretKey, Startup};
use pgwire::messages::{DecodeContext, Message};
use tuplock_base::{Error, Pid, Result, bail, error};
use tuplock_sql::{Engine, Login, Session, utf8};

use super::socket::Socket;

const CANCEL_REQUEST: u32 = 80_877_102;
const SSL_REQUEST: u32 = 80_877_103;
const GSS_REQUEST: u32 = 80_877_104;
const PROTOCOL_3_0: u32 = 3 << 16;
const TIME_TO_LOG_IN: Duration = Duration::from_secs(60);

/// Nothing if the client wanted no session.
pub async fn open(engine: &Arc<Engine>, socket: &Rc<Socket>) -> Result<Option<Session>> {
    let Ok(packet) = tokio::time::timeout(TIME_TO_LOG_IN, login_packet(engine, socket)).await else { return Ok(None) };
    let Some(packet) = packet? else { return Ok(None) };
    let login = login(socket, packet)?;
    socket.write(&Authentication::Ok);
    let session = Session::open(engine, login, socket.clone()).await?;
    socket.write(&BackendKeyData::new(session.pid().0, SecretKey::I32(session.cancel_key() as i32)));
    Ok(Some(session))
}

async fn login_packet(engine: &Engine, socket: &Socket) -> Result<Option<BytesMut>> {
    while let Some(packet) = socket.startup_packet().await? {
        let mut fields = &packet[4..];
        match fields.try_get_u32().unwrap_or(0) {
            SSL_REQUEST | GSS_REQUEST => {
                socket.append(|output| output.put_u8(b'N'));
                socket.flush_soon();
            }
            CANCEL_REQUEST => {
                if let (Ok(pid), Ok(key)) = (fields.try_get_i32(), fields.try_get_u32()) {
                    engine.cancel(Pid(pid), key);
                }
                break;
            }
            version if version >> 16 == 3 => return Ok(Some(packet)),
            version => bail!(
                FEATURE_NOT_SUPPORTED,
                "unsupported frontend protocol {}.{}: server supports 3.0 to 3.0",
                version >> 16,
                version & 0xffff
            ),
        }
    }
    Ok(None)
}

fn login(socket: &Socket, mut packet: BytesMut) -> Result<Login> {
    packet[8..].split(|byte| *byte == 0).try_for_each(|text| utf8(text).map(drop))?;
    let startup = Startup::decode(&mut packet, &DecodeContext::default()).ok().flatten();
    let Startup { protocol_number_minor, mut parameters, .. } =
        startup.ok_or_else(|| error!(PROTOCOL_VIOLATION, "invalid startup packet layout"))?;
    let extensions: Vec<String> =
        parameters.extract_if(.., |name, _| name.starts_with("_pq_.")).map(|(name, _)| name).collect();
    if protocol_number_minor > 0 || !extensions.is_empty() {
        socket.write(&NegotiateProtocolVersion::new(PROTOCOL_3_0 as i32, extensions));
    }
    let mut take = |name: &str| parameters.remove(name).filter(|value| !value.is_empty());
    let user = take("user").ok_or_else(|| {
        error!(INVALID_AUTHORIZATION_SPECIFICATION, "no PostgreSQL user name specified in startup packet")
    })?;
    let database = take("database").unwrap_or_else(|| user.clone());
    if take("replication").is_some_and(|value| !["false", "off", "no", "0"].contains(&value.as_str())) {
        return Err(Error::unsupported("replication connections"));
    }
    let mut settings = options(&take("options").unwrap_or_default())?;
    settings.extend(parameters);
    Ok(Login { user, database, settings, address: socket.peer() })
}

/// The settings in `-c name=value` and `--name=value`. A backslash makes the next character plain.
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
