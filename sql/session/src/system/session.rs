//! What a session can ask about itself and its server: names, and settings.

use tuplock_backend::set::set_setting;
use tuplock_backend::system::Body;
use tuplock_backend::{Backend, Notifications, SystemFunction, notify};
use tuplock_base::{Result, SqlState, bail};
use tuplock_catalog::NameScope;
use tuplock_executor::{NamedStatements, Portals};
use tuplock_settings::Scope;
use tuplock_types::{Array, Datum, Signature, Type};

use super::timestamp;
use crate::routine::RoutineState;

relation!(PG_SETTINGS = view pg_settings 12104, |backend, _| for it in backend.session.examine_settings() => {
    name: TEXT = it.name,
    setting: TEXT = it.setting,
    unit: TEXT = it.unit,
    category: TEXT = it.category,
    short_desc: TEXT = it.short_desc,
    extra_desc: TEXT,
    context: TEXT = it.context,
    vartype: TEXT = it.vartype,
    source: TEXT = it.source,
    min_val: TEXT = it.min_val,
    max_val: TEXT = it.max_val,
    enumvals: TEXT_ARRAY = it.enumvals.map(|words| Array::new(Type::TEXT, words.iter().copied())),
    boot_val: TEXT = it.boot_val,
    reset_val: TEXT = it.reset_val,
    sourcefile: TEXT,
    sourceline: INT4,
    pending_restart: BOOL = it.pending_restart,
});

relation!(PG_PREPARED_STATEMENTS = view pg_prepared_statements 12095, |backend, _|
for (name, it) in NamedStatements::of(backend).all().iter().filter(|(name, _)| !name.is_empty()) => {
    name: TEXT = name.as_str(),
    statement: TEXT = &*it.text,
    prepare_time: TIMESTAMPTZ = timestamp(it.prepared_at),
    parameter_types: REGTYPE_ARRAY = Array::new(Type::REGTYPE, it.parameters.iter().map(|ty| ty.oid())),
    result_types: REGTYPE_ARRAY = it.fields.as_ref().map(|all| Array::new(Type::REGTYPE, all.iter().map(|it| it.ty.oid()))),
    from_sql: BOOL = it.from_sql,
    generic_plans: INT8 = it.history.get().generic_plans as i64,
    custom_plans: INT8 = it.history.get().custom_plans as i64,
});

relation!(PG_CURSORS = view pg_cursors 12077, |backend, _| for it in Portals::of(backend).all() => {
    name: TEXT = it.name.as_str(),
    statement: TEXT = &*it.text,
    is_holdable: BOOL = it.options.hold,
    is_binary: BOOL = it.options.binary,
    is_scrollable: BOOL = it.options.scroll == Some(true),
    creation_time: TIMESTAMPTZ = timestamp(it.created),
});

pub const SET_FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_listening_channels", &[], Type::TEXT).stable(),
    body: Body::Rows(&[], |backend, _| {
        Box::pin(async { Ok(Notifications::of(backend).channels().into_iter().map(|it| vec![it.into()]).collect()) })
    }),
}];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_notify"(TEXT, TEXT) -> VOID .called_on_null() = |backend, args| {
        let text = |position: usize| args[position].non_null().map_or("", Datum::as_str);
        notify::notify(backend, text(0), text(1)).map(|()| Datum::Void)?
    };
    "pg_trigger_depth"() -> INT4 .stable() = |backend, _| RoutineState::of(backend).trigger_depth.get();
    "pg_notification_queue_usage"() -> FLOAT8 = |backend, _| backend.engine.listeners.usage();
    "pg_backend_pid"() -> INT4 .stable() = |backend, _| backend.proc.pid();
    "current_user"() -> NAME .stable() = |backend, _| backend.catalog().name_of(backend.current_user());
    "session_user"() -> NAME .stable() = |backend, _| backend.catalog().name_of(backend.session.session_user());
    "current_database"() -> NAME .stable() = |backend, _| backend.catalog().name_of(backend.database);
    "current_schema"() -> NAME .stable() = |backend, _| schemas(backend, Backend::explicit_search_path).into_iter().next();
    "current_schemas"(BOOL) -> NAME_ARRAY .stable() = |backend, args| {
        Array::new(Type::NAME, schemas(backend, if args[0].is_true() { Backend::search_path } else { Backend::explicit_search_path }))
    };
    "current_query"() -> TEXT = |backend, _| backend.proc.query().as_deref();
    "version"() -> TEXT .stable() = |backend, _| {
        format!("PostgreSQL {} on {}, 64-bit", backend.session.settings.show("server_version")?.1, std::env::consts::ARCH)
    };
    "pg_postmaster_start_time"() -> TIMESTAMPTZ .stable() = |backend, _| timestamp(backend.engine.started);
    "pg_is_in_recovery"() -> BOOL = |_, _| false;
    "current_setting"(TEXT) -> TEXT .stable() = |backend, args| backend.session.examine_setting(args[0].as_str())?.1;
    "current_setting"(TEXT, BOOL) -> TEXT .stable() = |backend, args| {
        match backend.session.examine_setting(args[0].as_str()) {
            Err(error) if args[1].is_true() && error.code != SqlState::INSUFFICIENT_PRIVILEGE => None,
            shown => Some(shown?.1),
        }
    };
    "set_config"(TEXT, TEXT, BOOL) -> TEXT .called_on_null() = |backend, args| set_config(backend, args)?;
    "pg_reload_conf"() -> BOOL = |backend, _| {
        if !backend.is_superuser() {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function pg_reload_conf");
        }
        backend.engine.reload();
        true
    };
    "setseed"(FLOAT8) -> VOID = |backend, args| {
        let seed = args[0].as_float();
        if !(-1.0..=1.0).contains(&seed) {
            let seed = Type::FLOAT8.to_text(&args[0], backend)?;
            bail!(INVALID_PARAMETER_VALUE, "setseed parameter {seed} is out of allowed range [-1,1]");
        }
        backend.session.random.set_seed(seed.to_bits());
        Datum::Void
    };
    "to_regclass"(TEXT) -> REGCLASS .stable() = |backend, args| find(backend, Type::REGCLASS, &args[0])?;
    "to_regtype"(TEXT) -> REGTYPE .stable() = |backend, args| find(backend, Type::REGTYPE, &args[0])?;
    "to_regnamespace"(TEXT) -> REGNAMESPACE .stable() = |backend, args| find(backend, Type::REGNAMESPACE, &args[0])?;
    "to_regrole"(TEXT) -> REGROLE .stable() = |backend, args| find(backend, Type::REGROLE, &args[0])?;
};

fn schemas(backend: &Backend, path: fn(&Backend, &tuplock_catalog::Catalog) -> Vec<tuplock_base::Oid>) -> Vec<Datum> {
    let catalog = backend.catalog();
    let mut names: Vec<Datum> = path(backend, &catalog).into_iter().map(|it| catalog.name_of(it).into()).collect();
    // New objects go to the temporary schema if the setting begins with it, even though it has yet to be made.
    let is_first = backend.session.settings.values().search_path.first().is_some_and(|it| it == "pg_temp");
    if is_first && backend.find_schema(&catalog, "pg_temp").is_none() {
        let implicit = names.len() - backend.explicit_search_path(&catalog).len();
        names.insert(implicit, backend.temp_schema_name().into());
    }
    names
}

fn set_config(backend: &Backend, args: &[Datum]) -> Result<String> {
    let Some(name) = args[0].non_null().map(Datum::as_str) else {
        bail!(NULL_VALUE_NOT_ALLOWED, "SET requires parameter name")
    };
    set_setting(
        backend,
        name,
        args[1].non_null().map(Datum::as_str),
        if args[2].is_true() { Scope::Local } else { Scope::Session },
    )?;
    Ok(backend.session.settings.show(name)?.1)
}

/// Looks up an object by name, and returns null if there is none.
fn find(backend: &Backend, ty: Type, name: &Datum) -> Result<Datum> {
    const MISSING: [SqlState; 4] =
        [SqlState::UNDEFINED_TABLE, SqlState::UNDEFINED_OBJECT, SqlState::INVALID_SCHEMA_NAME, SqlState::INVALID_NAME];
    match ty.input(name.as_str(), backend) {
        Err(error) if MISSING.contains(&error.code) => Ok(Datum::Null),
        found => found,
    }
}
