//! Damaged input for each reader that a client can reach. Whatever the answer is, it must not be an internal error, and
//! another session's transaction must live on.
//!
//! `TUPLOCK_FUZZ=100..200` runs those seeds, and takes statements from all recorded scripts and expressions.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tuplock::Server;
use tuplock_isolation::{Script, ScriptPlace, Spec};

use crate::client::{Session, Stage};
use crate::raw::Raw;

#[rustfmt::skip]
const EXTREMES: &[&str] = &[
    "0", "-1", "32768", "2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808", "1e308", "1e-400",
    "NULL", "''", "'é'", "'NaN'", "'infinity'", "'-infinity'", "'{}'", "'[]'", "'{{1},{2}}'", "ARRAY[]", "ROW()", "*",
    "$1", "DEFAULT", "(SELECT 1)", "(SELECT)", "count(*)", "generate_series(1, 2)", "ctid", "()",
];

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("TUPLOCK_FUZZ") else { return 0..1 };
    let (start, end) = range.split_once("..").expect("a range such as 0..10");
    start.parse().unwrap()..end.parse().unwrap()
}

fn files(folder: &Path, of_short_run: &[&str]) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| env::var("TUPLOCK_FUZZ").is_ok() || of_short_run.iter().any(|name| path.ends_with(name)));
    files.sort();
    files
}

/// Replaces, drops, repeats and moves a few items.
fn damage<T: Clone>(random: &mut Rng, items: &[T], odd: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    for _ in 0..[1, 1, 1, 2, 4][random.usize(..5)] {
        let [at, other] = [(); 2].map(|()| random.usize(..items.len().max(1)));
        let (run, stranger) = (at..items.len().min(at + random.usize(1..5)), odd[random.usize(..odd.len())].clone());
        match random.u8(..8) {
            _ if items.is_empty() => break,
            0 => drop(items.drain(run)),
            1 => drop(items.splice(other..other, items[run].to_vec())),
            2 => items[at] = items[other].clone(),
            3 => items.insert(at, stranger),
            _ => items[at] = stranger,
        }
    }
    items
}

fn damage_bytes(random: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    damage(random, bytes, b"\0\0\x01\x04\x7f\x80\xc3\xff\xff\\\n\r\t\"',.{}()$:=-9x")
}

/// A server with a transaction that nothing may harm.
struct Target {
    stage: Stage,
    bystander: Session,
}

impl Target {
    async fn new() -> Target {
        let settings = [("statement_timeout", "1s"), ("max_statement_memory", "50MB"), ("scram_iterations", "1")];
        let stage = Stage::with(settings.iter().fold(Server::builder(), |it, (name, value)| it.setting(*name, *value)));
        let bystander = Session::connect(stage.config().dbname("template1")).await;
        bystander.run("SET statement_timeout = 0; CREATE USER bystander SUPERUSER PASSWORD 'p'").await;
        bystander.run("BEGIN; CREATE TABLE kept AS SELECT 1").await;
        Target { stage, bystander }
    }

    async fn finish(self, seed: u64) {
        let log = self.stage.log();
        let finding = log.find("internal error").map(|at| &log[at..log.floor_char_boundary(at + 600)]);
        assert_eq!(finding, None, "seed {seed}");
        assert_eq!(self.bystander.rows("COMMIT; TABLE kept").await, "1", "seed {seed}");
    }
}

#[tokio::test]
async fn the_connection_loop() {
    let frame = |kind: &[u8], body: &[u8]| [kind, &(body.len() as u32 + 4).to_be_bytes(), body].concat();
    let messages: [(&[u8], &[u8]); 14] = [
        (b"Q", b"BEGIN; CREATE TEMP TABLE t (a int, b text)\0"),
        (b"P", b"s\0SELECT $1::int, $2::text[] FROM generate_series(1, 3)\0\0\x01\0\0\0\x17"),
        (b"D", b"Ss\0"),
        (b"B", b"p\0s\0\0\x02\0\x01\0\0\0\x02\0\0\0\x04\0\0\0\x07\0\0\0\x03{a}\0\x01\0\x01"),
        (b"D", b"Pp\0"),
        (b"E", b"p\0\0\0\0\x01"),
        (b"H", b""),
        (b"E", b"p\0\0\0\0\0"),
        (b"C", b"Pp\0"),
        (b"S", b""),
        (b"Q", b"COPY t FROM STDIN\0"),
        (b"d", b"1\ta\n"),
        (b"c", b""),
        (b"F", b"\0\0\0\x01\0\0\0\0\0\0"),
    ];
    let trusted: Vec<_> =
        [(&b""[..], &b"\0\x03\0\x02user\0postgres\0options\0-c a.b=c\0\0"[..])].into_iter().chain(messages).collect();
    let asked: Vec<(&[u8], &[u8])> = vec![
        (b"", b"\x04\xd2\x16\x30"),
        (b"", b"\0\x03\0\0user\0bystander\0\0"),
        (b"p", b"SCRAM-SHA-256\0\0\0\0\x09n,,n=,r=a"),
        (b"p", b"c=biws,r=a,p=AAAA"),
    ];
    for seed in seeds() {
        let (target, mut random) = (Target::new().await, Rng::with_seed(seed));
        for round in 0..400 {
            let talk = if round % 4 == 0 { &asked } else { &trusted };
            let (victim, mut frames): (_, Vec<_>) =
                (random.usize(..talk.len()), talk.iter().map(|it| frame(it.0, it.1)).collect());
            match random.u8(..4) {
                0 => frames[victim] = damage_bytes(&mut random, &frames[victim]),
                1 => frames = damage(&mut random, &frames, &frames),
                _ => frames[victim] = frame(talk[victim].0, &damage_bytes(&mut random, talk[victim].1)),
            }
            let mut socket = TcpStream::connect(target.stage.server.address()).await.unwrap();
            // The server may hang up at any point.
            let _ = (socket.write_all(&frames.concat()).await, socket.shutdown().await);
            let _ = socket.read_to_end(&mut Vec::new()).await;
        }
        target.finish(seed).await;
    }
}

/// Words, numbers, strings and signs, each with the blanks after it.
fn tokens(sql: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), sql);
    while let Some(first) = rest.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let end = match first {
            '\'' => rest[1..].find('\'').map(|at| at + 2),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let after = rest[end.unwrap_or(rest.len())..].trim_start();
        tokens.push(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    tokens
}

/// Most damage to a statement's grammar ends in the parser, so this mostly changes a value.
fn damage_statement(random: &mut Rng, sql: &str) -> String {
    let mut tokens = tokens(sql);
    let is_value = |at: &usize| tokens[*at].starts_with(|c: char| c == '\'' || c.is_ascii_digit());
    let values: Vec<usize> = (0..tokens.len()).filter(is_value).collect();
    let Some(at) = random.choice(values).filter(|_| random.u8(..3) > 0) else {
        return damage(random, &tokens, EXTREMES).concat();
    };
    let value = match tokens[at].trim_end().strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
        Some(text) if random.bool() => {
            let text = String::from_utf8_lossy(&damage_bytes(random, text.as_bytes())).replace(['\0', '\''], "");
            format!("'{text}' ")
        }
        _ => format!("{} ", EXTREMES[random.usize(..EXTREMES.len())]),
    };
    tokens[at] = &value;
    tokens.concat()
}

/// Each statement of a script is tried in damaged forms, which are rolled back, and then runs as it is.
#[tokio::test]
async fn the_statement_layer() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("sql");
    let scripts =
        files(&folder, &["select.sql", "roles.sql", "text-search.sql", "multiranges.sql", "geometry.sql", "xml.sql"]);
    let mut findings = Vec::new();
    for (seed, path) in seeds().flat_map(|seed| scripts.iter().map(move |path| (seed, path))) {
        let (target, mut random) = (Target::new().await, Rng::with_seed(seed));
        let (mut raw, text) = (Raw::connect(&target.stage).await, fs::read_to_string(path).unwrap());
        let lines: Vec<_> =
            text.lines().filter(|line| !line.starts_with(['>', '<']) && !line.starts_with("--")).collect();
        let mut is_idle = true;
        for sql in lines.join("\n").split(";\n").filter(|sql| !sql.contains("terminate") && !sql.contains("_timeout")) {
            let (enter, leave) =
                if is_idle { ("BEGIN", "ROLLBACK") } else { ("SAVEPOINT fuzz", "ROLLBACK TO fuzz; RELEASE fuzz") };
            for _ in 0..3 {
                let damaged = damage_statement(&mut random, sql);
                raw.query(enter).await;
                let replies = run(&mut raw, &damaged).await;
                if let Some(reply) = replies.iter().find(|it| is_finding(it)) {
                    findings.push(format!("seed {seed}, {}: {damaged}\n{reply}", path.display()));
                    raw = Raw::connect(&target.stage).await;
                }
                raw.query(leave).await;
            }
            is_idle = run(&mut raw, sql).await.last().is_some_and(|status| status == "Z I");
        }
        if findings.is_empty() {
            target.finish(seed).await;
        }
    }
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

/// PostgreSQL too calls it an internal error when an oid names no relation or no object of text search, and when the
/// trigger for a `tsvector` is misused.
fn is_finding(reply: &str) -> bool {
    const EXPECTED: [&str; 3] = ["relation with OID", "failed for text search", "tsvector_update_trigger:"];
    reply.starts_with("E FATAL") || reply.starts_with("E ERROR XX") && !EXPECTED.iter().any(|it| reply.contains(it))
}

/// The expressions that are recorded for the types reach most functions.
#[tokio::test]
async fn the_functions() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../sql/types/cases");
    let texts = files(&folder, &["strings.txt", "numbers.txt"])
        .iter()
        .map(|it| fs::read_to_string(it).unwrap())
        .collect::<Vec<_>>();
    let mut findings = Vec::new();
    for seed in seeds() {
        let (target, mut random) = (Target::new().await, Rng::with_seed(seed));
        let mut raw = Raw::connect(&target.stage).await;
        for (expression, _) in texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(" => ")) {
            let damaged = format!("SELECT length(({})::text) LIMIT 9", damage_statement(&mut random, expression));
            if let Some(reply) = raw.query(&damaged).await.iter().find(|it| is_finding(it)) {
                findings.push(format!("seed {seed}: {damaged}\n{reply}"));
                raw = Raw::connect(&target.stage).await;
            }
        }
        if findings.is_empty() {
            target.finish(seed).await;
        }
    }
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

/// Ends a `COPY FROM STDIN`, should the statement be one.
async fn run(raw: &mut Raw, sql: &str) -> Vec<String> {
    let query = [b"Q", &(sql.len() as u32 + 5).to_be_bytes()[..], sql.as_bytes(), b"\0c\0\0\0\x04"].concat();
    raw.0.write_all(&query).await.unwrap();
    raw.replies().await
}

#[tokio::test]
async fn the_copy_reader() {
    for seed in seeds() {
        let (target, mut random) = (Target::new().await, Rng::with_seed(seed));
        let mut raw = Raw::connect(&target.stage).await;
        raw.0.set_nodelay(true).unwrap();
        raw.query(
            r#"CREATE TABLE t AS SELECT n, E'a,"é\n\\' AS text, 1.50 AS exact, 0.1::float8, ARRAY[[n], [NULL::int]] AS grid,
                '{"a": [1]}'::jsonb, '2020-02-29 01:02+03'::timestamptz, '1 mon -2 days'::interval, '\x00ff'::bytea,
                '10.0.0.1/8'::inet, '2020-01-01'::date, '01:02'::time, NULL::bool,
                'a:1A,2 b'::tsvector, 'a:* <2> !b | c'::tsquery FROM generate_series(1, 2) n;
               CREATE TABLE u (LIKE t)"#,
        )
        .await;
        for options in ["FORMAT text", "FORMAT csv, HEADER match", "FORMAT text, ON_ERROR ignore", "FORMAT binary"] {
            let written = options.replace(" match", "").replace(", ON_ERROR ignore", "");
            raw.send(b'Q', format!("COPY t TO STDOUT ({written})\0").as_bytes()).await;
            let mut data = Vec::new();
            while let Some((kind, body)) = raw.message().await.filter(|(kind, _)| *kind != b'Z') {
                data.extend(body.into_iter().filter(|_| kind == b'd'));
            }
            assert!(data.len() > 100);
            for _ in 0..150 {
                raw.send(b'Q', format!("COPY u FROM STDIN ({options}); TABLE u; TRUNCATE u\0").as_bytes()).await;
                for piece in damage_bytes(&mut random, &data).chunks(random.usize(20..400)) {
                    raw.send(b'd', piece).await;
                }
                raw.send(b'c', &[]).await;
                let replies = raw.replies().await;
                assert_eq!(replies.last().unwrap(), "Z I", "seed {seed}: {replies:?}");
            }
        }
        target.finish(seed).await;
    }
}

/// The text and the binary form of each type that an extension adds, with a use of whatever is accepted.
#[tokio::test]
async fn the_types_of_extensions() {
    const SAMPLES: [(&str, &str, &str); 8] = [
        ("ltree", "Top.a-b.c_1", "subpath(a, -1) || a"),
        ("lquery", "a*@%|b.!c{2}.*{0,3}", "'a.b.b'::ltree ~ a"),
        ("ltxtquery", "a & !(b* | c@) | !d%", "'a.b'::ltree @ a"),
        ("query_int", "1 & !(-2 | 3) | 04", "'{1}'::int[] @@ a"),
        ("hstore", r#"a=>1, "é\"" => NULL, c=>"d e""#, "hstore_to_jsonb_loose(a || a)"),
        ("cube", "[(1, -2.5e1),(inf, .4)]", "cube_enlarge(a, 1, 3) <-> a"),
        ("vector", "[1, -2.5e1, .4]", "l2_normalize(a) <=> a"),
        ("halfvec", "[1, -2.5e1, .4]", "a * a"),
    ];
    for seed in seeds() {
        let (target, mut random) = (Target::new().await, Rng::with_seed(seed));
        let mut raw = Raw::connect(&target.stage).await;
        raw.0.set_nodelay(true).unwrap();
        for extension in ["ltree", "intarray", "hstore", "cube", "vector"] {
            raw.query(&format!("CREATE EXTENSION {extension}")).await;
        }
        for (ty, sample, usage) in SAMPLES {
            raw.query(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT $${sample}$$::{ty} a")).await;
            let shown = raw.query("TABLE t").await;
            raw.send(b'Q', b"COPY t TO STDOUT (FORMAT binary)\0").await;
            let mut binary = Vec::new();
            while let Some((kind, body)) = raw.message().await.filter(|(kind, _)| *kind != b'Z') {
                binary.extend(body.into_iter().filter(|_| kind == b'd'));
            }
            // The value lies between the header with its length and the trailer.
            let value = &binary[25..binary.len() - 2];
            for round in 0..60 {
                let damaged = if round == 0 { value.to_vec() } else { damage_bytes(&mut random, value) };
                raw.query("TRUNCATE t").await;
                raw.send(b'Q', b"COPY t FROM STDIN (FORMAT binary)\0").await;
                raw.send(b'd', &[&binary[..21], &(damaged.len() as u32).to_be_bytes(), &damaged].concat()).await;
                raw.send(b'c', &[]).await;
                let mut replies = raw.replies().await;
                assert!(round > 0 || raw.query("TABLE t").await == shown, "{ty}");
                let text =
                    String::from_utf8_lossy(&damage_bytes(&mut random, sample.as_bytes())).replace(['\0', '$'], "");
                replies.extend(run(&mut raw, &format!("INSERT INTO t VALUES ($${text}$$)")).await);
                replies.extend(run(&mut raw, &format!("SELECT a::text::{ty}, {usage} FROM t")).await);
                assert!(!replies.iter().any(|it| is_finding(it)), "seed {seed}, {text}: {replies:?}");
            }
        }
        target.finish(seed).await;
    }
}

#[test]
fn the_readers_of_specs_and_scripts() {
    let spec = "setup { é }\nteardown {}\n# note\nsession a\nsetup { BEGIN }\nstep a1 { x }\nstep \"a 2\" { y }\n\
                session b\nstep b1 {}\npermutation b1(*, \"a 2\" notices 2) a1\n";
    let script = "\\set a 'é' :b\n\\if :{?a}\nSELECT :'a', $x$;$x$, E'\\'' /* ; */ \\gset p\n\\else\n\\c \"d\"\n\\endif\n\
                  COPY t FROM stdin; -- c\n1\n\\.\nCREATE FUNCTION f() BEGIN ATOMIC SELECT 1; END;";
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        for _ in 0..2000 {
            let [spec, script] = [spec, script]
                .map(|it| String::from_utf8_lossy(&damage_bytes(&mut random, it.as_bytes())).into_owned());
            match Spec::parse(Path::new("fuzz.spec"), &spec) {
                Ok(read) => assert!(read.permutations().next().is_some(), "{spec}"),
                Err(error) => assert!(error.to_string().contains("fuzz.spec"), "{spec}"),
            }
            if let Err(error) = Script::parse(ScriptPlace { file: "fuzz.sql".into(), line: 1 }, &script) {
                // An error in an included file names that file.
                assert!(error.to_string().starts_with("fuzz.sql:") || script.contains("\\i"), "{script}");
            }
        }
    }
}
