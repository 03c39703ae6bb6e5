use tuplock_catalog::bootstrap::PG_CATALOG;
use tuplock_catalog::system::{Home, installed};
use tuplock_catalog::tree::Routine;
use tuplock_types::{all_builtins, all_operators, oids};

/// These stand for syntax, which is no function on PostgreSQL, and so are not in `pg_proc`.
const OF_SYNTAX: [&str; 8] =
    ["xmlattributes", "xmlconcat", "xmlelement", "xmlforest", "xmlisdocument", "xmlparse", "xmlpi", "xmlserialize"];

#[test]
fn every_built_in_function_and_operator_has_an_oid_of_postgresql() {
    super::install();
    let of_server = installed().functions_in(Home::Schema(PG_CATALOG)).map(Routine::System);
    let routines = all_builtins().map(Routine::Builtin).chain(of_server);
    let functions =
        routines.map(Routine::signature).filter(|it| oids::function(it).is_none() && !OF_SYNTAX.contains(&it.name));
    let operators = all_operators().map(|it| &it.signature).filter(|it| oids::operator(it).is_none());
    let without: Vec<_> = functions.chain(operators).map(|it| (it.name, it.args)).collect();
    assert_eq!(without, []);
}
