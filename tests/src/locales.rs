//! Databases whose locale is not C. The expected orders are those of PostgreSQL 18 with glibc.

use crate::client::{Session, Stage};

const WORDS: &str = "unnest('{b,B,a b,ab,a-c,Ab,_z,é,e,f,Ö,z,10,9}'::text[]) word";

#[tokio::test]
async fn a_server_with_a_locale_orders_its_text_and_indexes_by_it() {
    let stage = Stage::with(tuplock::Server::builder().locale("en_US.UTF-8"));
    let session = stage.session().await;
    session.run(&format!("CREATE TABLE t AS SELECT word FROM {WORDS}; CREATE INDEX ON t (word)")).await;
    let expected = "10,9,a b,ab,Ab,a-c,b,B,e,é,f,Ö,_z,z";
    assert_eq!(session.rows("SELECT string_agg(word, ',' ORDER BY word) FROM t").await, expected);
    session.run("SET enable_seqscan = off; SET enable_bitmapscan = off").await;
    assert_eq!(session.rows("SELECT word FROM t WHERE word > ''").await.replace('\n', ","), expected);
    assert_eq!(session.rows("SELECT upper('é'), 'É' ILIKE 'é', 'a' < 'B', 'a'::name < 'B'").await, "É | t | t | f");
}

#[tokio::test]
async fn a_database_has_a_locale_of_its_own() {
    let stage = Stage::new();
    let admin = stage.session().await;
    let refused = admin.transcript("CREATE DATABASE swedish LOCALE 'sv_SE.UTF-8'").await;
    assert!(refused.starts_with("ERROR 22023: new collation (sv_SE.UTF-8) is incompatible"), "{refused}");
    for (name, options, expected) in [
        ("swedish", "LOCALE 'sv_SE.UTF-8'", "10,9,a b,ab,Ab,a-c,b,B,e,é,f,_z,z,Ö"),
        ("german", "LOCALE_PROVIDER icu ICU_LOCALE 'de-DE'", "_z,10,9,a b,a-c,ab,Ab,b,B,e,é,f,Ö,z"),
    ] {
        admin.run(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}")).await;
        let session = Session::connect(stage.config().dbname(name)).await;
        assert_eq!(session.rows(&format!("SELECT string_agg(word, ',' ORDER BY word) FROM {WORDS}")).await, expected);
    }
}

#[tokio::test]
async fn text_search_knows_the_letters_of_the_locale() {
    let stage = Stage::with(tuplock::Server::builder().locale("en_US.UTF-8"));
    let found = stage.session().await.rows("SELECT to_tsvector('simple', '“ÉTÉ”—Ünd 5€')").await;
    assert_eq!(found, "'5':3 'été':1 'ünd':2");
}
