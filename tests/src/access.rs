//! Who gets in: passwords, TLS, Unix sockets, cancel keys, and what an ordinary role cannot do.

use std::io::ErrorKind;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_postgres::NoTls;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tuplock::{Builder, Server};

use crate::client::{Session, Stage, until};
use crate::raw::Raw;

const CERTIFICATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tls/localhost.crt");
const KEY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tls/localhost.key");
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
/// What PostgreSQL stored for the password `x`.
const VERIFIER_OF_X: &str = "SCRAM-SHA-256$4096:QYz3kHii0X0o0aBVE+t3gg==$r0p1SY30aj3xHIHUvE1Vlmdr6lnSPo9+qse2R6U8BQ0=:\
                             F+v0c8IQaU+cj7V5rkQ8FxREr0+Dxj0QgF07tqgSSSM=";

/// Few rounds of hashing keep the tests quick.
fn builder() -> Builder {
    Server::builder().setting("scram_iterations", "3")
}

/// Returns `in`, the server's error, or `asked` if a password is wanted and none is given.
async fn attempt(stage: &Stage, user: &str, password: Option<&str>) -> String {
    let mut config = stage.config();
    config.user(user);
    if let Some(password) = password {
        config.password(password);
    }
    match config.connect(NoTls).await.map(drop).as_ref().map_err(|error| error.as_db_error()) {
        Ok(()) => "in".into(),
        Err(Some(error)) => format!("{} {} {:?}", error.code().code(), error.message(), error.detail()),
        Err(None) => "asked".into(),
    }
}

fn refusal(user: &str) -> String {
    format!("28P01 password authentication failed for user \"{user}\" None")
}

#[tokio::test]
async fn with_a_first_password_every_failure_looks_alike() {
    let stage = Stage::with(builder().password("sésame ouvre-toi"));
    let admin = Session::connect(stage.config().password("sésame ouvre-toi")).await;
    admin.run("CREATE USER bare; CREATE USER old PASSWORD 'p' VALID UNTIL '2001-01-01'").await;
    assert_eq!(attempt(&stage, "postgres", None).await, "asked");
    for user in ["postgres", "nobody", "bare", "old"] {
        assert_eq!(attempt(&stage, user, Some("p")).await, refusal(user));
    }
    for cause in ["Role \"nobody\" does not exist.", "has no password assigned.", "has an expired password."] {
        assert!(stage.log().contains(cause), "{}", stage.log());
    }
    admin.run("ALTER USER old VALID UNTIL 'infinity'").await;
    assert_eq!(attempt(&stage, "old", Some("p")).await, "in");
}

#[tokio::test]
async fn a_role_that_does_not_exist_has_a_salt_that_stays() {
    let stage = Stage::with(builder().password("p"));
    let challenge = async |user: &str| {
        let mut raw = Raw::start(&stage, 3 << 16, &format!("user\0{user}\0")).await;
        raw.message().await;
        raw.send(b'p', b"SCRAM-SHA-256\0\0\0\0\x09n,,n=,r=a").await;
        String::from_utf8(raw.message().await.unwrap().1).unwrap().split_once(",s=").unwrap().1.to_owned()
    };
    let [real, made_up, other] = [challenge("postgres").await, challenge("nobody").await, challenge("noone").await];
    assert_eq!(made_up, challenge("nobody").await);
    assert!(made_up != other && made_up.len() == real.len() && made_up.ends_with(",i=3"));
}

#[tokio::test]
async fn a_scram_exchange_must_keep_to_its_nonce_and_its_binding() {
    let stage = Stage::with(builder().password("p"));
    let (malformed, proof) = ("08P01 malformed SCRAM message", "A".repeat(43) + "=");
    for (binding, nonce_end, proof, error) in [
        ("biws", "", proof.as_str(), "28P01 password authentication failed for user \"postgres\""),
        ("eSws", "", &proof, "28000 SCRAM channel binding check failed"),
        ("biws", "x", &proof, malformed),
        ("biws", "", "AAAA", malformed),
    ] {
        let mut raw = Raw::start(&stage, 3 << 16, "").await;
        raw.message().await;
        raw.send(b'p', b"SCRAM-SHA-256\0\0\0\0\x09n,,n=,r=a").await;
        let challenge = String::from_utf8(raw.message().await.unwrap().1.split_off(4)).unwrap();
        let nonce = challenge.split(',').next().unwrap();
        raw.send(b'p', format!("c={binding},{nonce}{nonce_end},p={proof}").as_bytes()).await;
        assert_eq!(raw.replies().await, [format!("E FATAL {error}")]);
    }
}

#[tokio::test]
async fn a_client_that_saw_no_offer_of_channel_binding_is_refused() {
    let stage = Stage::with(builder().tls(CERTIFICATE, KEY).password("p"));
    let socket = TcpStream::connect(stage.server.address()).await.unwrap();
    let mut socket = connector(&["postgresql"]).connect("localhost".try_into().unwrap(), socket).await.unwrap();
    socket.write_all(b"\0\0\0\x17\0\x03\0\0user\0postgres\0\0").await.unwrap();
    socket.write_all(b"p\0\0\0\x1fSCRAM-SHA-256\0\0\0\0\x09y,,n=,r=a").await.unwrap();
    let mut replies = Vec::new();
    socket.read_to_end(&mut replies).await.unwrap();
    let replies = String::from_utf8_lossy(&replies);
    assert!(replies.contains("SCRAM-SHA-256-PLUS") && replies.contains("channel binding negotiation error"));
}

#[tokio::test]
async fn a_role_is_asked_once_it_has_a_password_and_everyone_once_the_superuser_has() {
    let stage = Stage::with(builder());
    let admin = stage.session().await;
    admin.run(&format!("CREATE USER bare; CREATE USER app PASSWORD '{VERIFIER_OF_X}'")).await;
    assert_eq!(admin.rows("SELECT rolpassword FROM pg_authid WHERE rolname = 'app'").await, VERIFIER_OF_X);
    assert_eq!(attempt(&stage, "bare", None).await, "in");
    assert_eq!(attempt(&stage, "app", Some("x")).await, "in");
    assert_eq!(attempt(&stage, "app", Some(VERIFIER_OF_X)).await, refusal("app"));

    admin.run("BEGIN; ALTER USER app PASSWORD 'Ⅸ'").await;
    assert_eq!(attempt(&stage, "app", Some("IX")).await, refusal("app"));
    admin.run("ALTER USER app RENAME TO shop; ALTER USER postgres PASSWORD 'p'; COMMIT").await;
    assert_eq!(attempt(&stage, "shop", Some("IX")).await, "in");
    assert_eq!(attempt(&stage, "bare", None).await, "asked");
}

#[tokio::test]
async fn trust_asks_nobody() {
    assert_eq!(attempt(&Stage::with(builder().password("p").trust()), "postgres", None).await, "in");
}

#[tokio::test]
async fn beyond_loopback_everyone_is_asked_even_after_the_password_is_removed() {
    assert_eq!(builder().host("0.0.0.0").start().err().unwrap().kind(), ErrorKind::InvalidInput);
    let stage = Stage::with(builder().host("0.0.0.0").password("p"));
    Session::connect(stage.config().password("p")).await.run("ALTER USER postgres PASSWORD NULL").await;
    assert_eq!(attempt(&stage, "postgres", None).await, "asked");
}

#[tokio::test]
async fn a_password_reaches_neither_the_log_nor_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let stage = Stage::with(builder().data_dir(folder.path()).user("me").password("first-secret"));
    let admin = Session::connect(stage.config().password("first-secret")).await;
    admin.run("CREATE USER app PASSWORD 'app-secret'").await;
    for sql in ["CREATE USER app PASSWORD 'secret'", "alter user nobody password\n$$secret$$"] {
        assert!(admin.transcript(sql).await.starts_with("ERROR"));
    }
    assert!(stage.log().contains("CREATE USER app PASSWORD ********") && !stage.log().contains("secret"));
    drop(stage);
    for file in folder.path().read_dir().unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains("secret"));
    }

    let stage = Stage::with(builder().data_dir(folder.path()).password("second"));
    assert!(stage.log().contains("the given password is not used"));
    assert_eq!(attempt(&stage, "me", Some("second")).await, refusal("me"));
    assert_eq!(attempt(&stage, "app", Some("app-secret")).await, "in");
}

#[tokio::test]
async fn an_ordinary_role_is_kept_from_what_is_not_its_own() {
    let stage = Stage::new();
    let admin = stage.session().await;
    admin.run("CREATE USER app; CREATE TABLE t (v text); GRANT ALL ON t TO app").await;
    let (app, pid) = (Session::connect(stage.config().user("app")).await, admin.pid().await);
    assert_eq!(
        app.rows(&format!("SELECT query FROM pg_stat_activity WHERE pid = {pid}")).await,
        "<insufficient privilege>"
    );
    for sql in [
        "SELECT rolpassword FROM pg_authid",
        "ALTER USER postgres PASSWORD 'mine'",
        &format!("SELECT pg_cancel_backend({pid})"),
        &format!("SELECT pg_terminate_backend({pid})"),
        "SET max_statement_memory = 0",
        "ALTER USER app SET max_statement_memory = 0",
        "ALTER SYSTEM SET lock_timeout = 1",
        "SET SESSION AUTHORIZATION postgres",
    ] {
        assert!(app.transcript(sql).await.starts_with("ERROR 42501"), "{sql}");
    }
    for sql in ["COPY t FROM 'notes.txt'", "COPY t TO PROGRAM 'true'", "SELECT pg_read_file('notes.txt')", "LOAD 'x'"] {
        let answer = admin.transcript(sql).await;
        assert!(answer.starts_with("ERROR 0A000") || answer.starts_with("ERROR 42883"), "{sql}: {answer}");
    }
}

fn connector(protocols: &[&str]) -> TlsConnector {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(CERTIFICATE).unwrap()).unwrap();
    #[allow(deprecated)]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().into()).collect();
    Arc::new(config).into()
}

#[tokio::test]
async fn tls_begins_on_request_or_at_once() {
    let stage = Stage::with(builder().tls(CERTIFICATE, KEY).password("p"));
    for (asks, protocols, is_admitted) in [(true, &[][..], true), (false, &["postgresql"], true), (false, &[], false)] {
        let mut socket = TcpStream::connect(stage.server.address()).await.unwrap();
        if asks {
            socket.write_all(&SSL_REQUEST).await.unwrap();
            assert_eq!(socket.read_u8().await.unwrap(), b'S');
        }
        let socket = connector(protocols).connect("localhost".try_into().unwrap(), socket).await.unwrap();
        let login = stage.config().password("p").connect_raw(socket, NoTls).await;
        assert_eq!(login.is_ok(), is_admitted);
        if let Ok((client, connection)) = login {
            tokio::spawn(connection);
            // The value is longer than any buffer on the way.
            let long = "x".repeat(3_000_000);
            let row = client.query_one("SELECT $1::text, current_setting('ssl')", &[&long]).await.unwrap();
            assert!(row.get::<_, &str>(0) == long && row.get::<_, &str>(1) == "on");
        }
    }
}

#[tokio::test]
async fn plain_text_cannot_be_slipped_in_before_the_handshake() {
    let stage = Stage::with(builder().tls(CERTIFICATE, KEY));
    let mut raw = Raw(TcpStream::connect(stage.server.address()).await.unwrap());
    raw.0.write_all(&[&SSL_REQUEST[..], b"early"].concat()).await.unwrap();
    assert_eq!(raw.0.read_u8().await.unwrap(), b'S');
    assert_eq!(raw.replies().await, ["E FATAL 08P01 received unencrypted data after SSL request"]);
}

#[tokio::test]
async fn a_reload_keeps_the_certificate_if_its_file_has_gone_bad() {
    let folder = tempfile::tempdir().unwrap();
    let certificate = folder.path().join("server.crt");
    std::fs::copy(CERTIFICATE, &certificate).unwrap();
    let stage = Stage::with(builder().tls(&certificate, KEY));
    std::fs::write(&certificate, "").unwrap();
    stage.server.reload();
    let socket = TcpStream::connect(stage.server.address()).await.unwrap();
    connector(&["postgresql"]).connect("localhost".try_into().unwrap(), socket).await.unwrap();
    assert!(stage.log().contains("LOG:  SSL configuration was not reloaded"), "{}", stage.log());
}

#[test]
fn bad_files_for_tls_are_named() {
    let error = |certificate, key| builder().tls(certificate, key).start().err().unwrap().to_string();
    assert_eq!(error(KEY, KEY), format!("{KEY}: no PEM certificate is in it"));
    assert!(error(CERTIFICATE, CERTIFICATE).starts_with(&format!("{CERTIFICATE}: no PEM private key")));
}

#[cfg(unix)]
#[tokio::test]
async fn a_unix_socket_has_the_same_rules_and_goes_with_its_server() {
    let folder = tempfile::tempdir().unwrap();
    let stage = Stage::with(builder().socket_dir(folder.path()).password("p"));
    let mut config = tokio_postgres::Config::new();
    config.host_path(folder.path()).port(stage.server.address().port()).user("postgres");
    assert!(config.connect(NoTls).await.is_err());
    let session = Session::connect(config.password("p")).await;
    assert_eq!(session.rows("SELECT client_addr FROM pg_stat_activity").await, "NULL");
    drop(stage);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn only_the_whole_key_cancels_and_version_3_2_has_a_longer_one() {
    let stage = Stage::new();
    let holder = stage.session().await;
    holder.run("SELECT pg_advisory_lock(1)").await;
    let cancel = async |pid_and_key: &[u8]| {
        let mut socket = TcpStream::connect(stage.server.address()).await.unwrap();
        let head = [pid_and_key.len() as u32 + 8, 80_877_102].map(u32::to_be_bytes).concat();
        socket.write_all(&[&head, pid_and_key].concat()).await.unwrap();
        assert_eq!(socket.read(&mut [0]).await.unwrap(), 0);
    };
    let waiters = async || holder.rows("SELECT count(*) FROM pg_locks WHERE NOT granted").await;
    for (minor, length) in [(0, 4), (2, 32)] {
        let (mut raw, mut key) = (Raw::start(&stage, 3 << 16 | minor, "").await, Vec::new());
        while let Some((kind @ ..b'Z', body)) = raw.message().await {
            key.extend(body.into_iter().filter(|_| kind == b'K'));
        }
        assert_eq!(key.len(), 4 + length);
        raw.send(b'Q', b"SELECT pg_advisory_lock(1)\0").await;
        until(async || waiters().await == "1").await;
        cancel(&key[..length + 3]).await;
        cancel(&[&key[..length + 3], &[!key[length + 3]]].concat()).await;
        assert_eq!(waiters().await, "1");
        cancel(&key).await;
        assert!(raw.replies().await.contains(&"E ERROR 57014 canceling statement due to user request".into()));
    }
}
