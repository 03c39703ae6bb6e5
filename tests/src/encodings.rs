//! Clients whose encoding is not UTF-8.

use crate::client::Stage;
use crate::raw::Raw;

/// Sends a query, and returns the bodies of its replies of one kind.
async fn bodies(raw: &mut Raw, query: &[u8], wanted: u8) -> Vec<Vec<u8>> {
    raw.send(b'Q', &[query, b"\0"].concat()).await;
    let mut found = Vec::new();
    while let Some((kind, body)) = raw.message().await.filter(|it| it.0 != b'Z') {
        found.extend((kind == wanted).then_some(body));
    }
    found
}

fn holds(bodies: &[Vec<u8>], part: &[u8]) -> bool {
    bodies.iter().any(|body| body.windows(part.len()).any(|it| it == part))
}

#[tokio::test]
async fn queries_rows_names_and_messages_are_in_the_encoding_of_the_client() {
    let stage = Stage::new();
    let mut raw = Raw::start(&stage, 3 << 16, "client_encoding\0win1252\0").await;
    assert!(raw.replies().await.contains(&"S client_encoding WIN1252".to_owned()));
    bodies(&mut raw, b"CREATE TABLE t AS SELECT '5 \x80' AS caf\xe9", b'C').await;
    assert_eq!(stage.session().await.transcript("TABLE t").await.trim_end(), "café\n5 €");
    assert!(holds(&bodies(&mut raw, b"TABLE t", b'T').await, b"caf\xe9\0"));
    assert_eq!(bodies(&mut raw, b"TABLE t", b'D').await, [b"\0\x01\0\0\0\x035 \x80"]);
    assert_eq!(bodies(&mut raw, b"COPY t TO STDOUT", b'd').await, [b"5 \x80\n"]);
    assert!(holds(&bodies(&mut raw, b"TABLE n\xf6", b'E').await, b"\"n\xf6\" does not exist"));
    assert!(holds(&bodies(&mut raw, b"LISTEN c; NOTIFY c, '\xe9'", b'A').await, b"c\0\xe9\0"));
    assert!(holds(&bodies(&mut raw, b"SELECT chr(1046)", b'E').await, b"C22P05\0"));
    assert!(holds(&bodies(&mut raw, b"SELECT '\x81'", b'E').await, b"C22P05\0"));
}

#[tokio::test]
async fn parameters_and_binary_strings_are_converted() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("SET client_encoding = LATIN1").await;
    raw.send(b'P', b"\0SELECT $1::text || $2::text || ascii($1) || ascii($2)\0\0\0").await;
    // One parameter is text and one is binary, and the result is binary.
    raw.send(b'B', b"\0\0\0\x02\0\0\0\x01\0\x02\0\0\0\x01\xe9\0\0\0\x01\xf6\0\x01\0\x01").await;
    raw.send(b'E', &[0; 5]).await;
    assert_eq!(bodies(&mut raw, b"", b'D').await, [b"\0\x01\0\0\0\x08\xe9\xf6233246"]);
}

#[tokio::test]
async fn copy_reads_a_character_that_is_split_and_ends_like_a_backslash() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("CREATE TABLE t (a text, b text)").await;
    raw.send(b'Q', b"COPY t FROM STDIN (ENCODING 'SJIS')\0").await;
    raw.send(b'd', b"\x95").await;
    raw.send(b'd', b"\x5c\tn\n").await;
    raw.send(b'c', b"").await;
    raw.replies().await;
    assert_eq!(stage.session().await.rows("TABLE t").await, "表 | n");
}

#[tokio::test]
async fn an_escape_in_a_plain_string_draws_a_warning() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("SET standard_conforming_strings = off").await;
    assert_eq!(raw.query(r"SELECT 'a\tb'").await[0], "N WARNING 22P06 nonstandard use of escape in a string literal");
}
