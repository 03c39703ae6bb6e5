//! Tests of the binder, the rewriter and the deparser that need no engine.

mod context;

use tuplock_analyze::{Analysis, RelationLock, Stop, bind, deparse};
use tuplock_base::SqlState;
use tuplock_catalog::bootstrap::SUPERUSER;
use tuplock_catalog::{Relation, RelationKind, Schema};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::Statement;

use context::Context;

fn locks_of(context: &Context, sql: &str) -> Vec<String> {
    context.analyze(sql).unwrap();
    context.release_locks()
}

/// Adds a view with the columns `id` and `n`, and returns its definition as the deparser prints it.
fn create_view(context: &mut Context, name: &str, sql: &str) -> String {
    let Statement::Query(query) = &tuplock_syntax::parse(sql).unwrap().statements[0].statement else { panic!() };
    let stored = bind::stored_query(&mut Analysis::new(context), query).unwrap();
    let view = Relation { kind: RelationKind::View(stored.clone().into()), ..context.table(name) };
    context.add(view.clone());
    context.release_locks();
    deparse::view(context, &view, &stored, deparse::Style::Plain).unwrap()
}

#[test]
fn tables_are_locked_in_postgresqls_order_and_modes() {
    let context = Context::with_tables(&["a", "b", "c"]);
    let select = "SELECT (SELECT 1 FROM a) FROM c, b FOR UPDATE OF b";
    assert_eq!(locks_of(&context, select), ["c AccessShare", "b RowShare", "a AccessShare"]);
    let update = "WITH w AS (TABLE c) UPDATE b SET n = a.n FROM a";
    assert_eq!(locks_of(&context, update), ["c AccessShare", "b RowExclusive", "a AccessShare"]);
}

#[test]
fn a_busy_table_stops_the_binder_and_earlier_locks_stay() {
    let mut context = Context::with_tables(&["a", "b", "c"]);
    context.busy = "b";
    let sql = "SELECT FROM a, (SELECT abs((SELECT n FROM b))) s, c";
    let Err(Stop::MustWait(lock)) = context.analyze(sql) else { panic!("the binder did not stop") };
    let at = sql.find("b)").map(|at| at as u32);
    assert_eq!(lock, RelationLock { oid: context.oid("b"), mode: LockMode::AccessShare, at });
    assert_eq!(context.release_locks(), ["a AccessShare"]);
}

#[test]
fn a_name_means_the_first_table_on_the_search_path() {
    let mut context = Context::with_tables(&["t"]);
    let schema = context.next_oid();
    context.add(Schema {
        oid: schema,
        name: "app".into(),
        owner: SUPERUSER,
        acl: None,
        facet_grants: Vec::new(),
        comment: None,
    });
    context.add(Relation { schema, ..context.table("t") });
    assert_eq!(locks_of(&context, "TABLE t"), ["t AccessShare"]);
    context.set("search_path", "app, public");
    assert_eq!(locks_of(&context, "SELECT FROM t, public.t"), ["app.t AccessShare", "t AccessShare"]);
    context.set("search_path", "nowhere");
    assert!(matches!(context.analyze("TABLE t"), Err(Stop::Failed(it)) if it.code == SqlState::UNDEFINED_TABLE));
}

#[test]
fn the_tables_under_a_view_are_locked_last_and_in_its_mode() {
    let mut context = Context::with_tables(&["a", "b"]);
    create_view(&mut context, "v", "TABLE a");
    assert_eq!(locks_of(&context, "SELECT FROM v, b FOR SHARE OF v"), ["v RowShare", "b AccessShare", "a RowShare"]);
    context.busy = "a";
    let Err(Stop::MustWait(lock)) = context.analyze("DELETE FROM v") else { panic!("the rewriter did not stop") };
    assert_eq!(lock, RelationLock { oid: context.oid("a"), mode: LockMode::RowExclusive, at: None });
}

#[test]
fn a_view_is_printed_as_text_that_binds_to_the_same_view() {
    let mut context = Context::with_tables(&["a"]);
    let printed = create_view(&mut context, "v", "select * from a where n between 1 and '2'");
    assert_eq!(printed, " SELECT id,\n    n\n   FROM a\n  WHERE ((n >= 1) AND (n <= 2));");
    assert_eq!(create_view(&mut context, "w", &printed), printed);
}
