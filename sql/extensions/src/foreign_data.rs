//! postgres_fdw and file_fdw, with the oids from 9800 to 9819. They check options, and never reach a server or a file.

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_types::{Call, Datum, ExtensionDefinition, functions, parse_bool};

pub const POSTGRES_FDW: ExtensionDefinition = ExtensionDefinition {
    functions: &[functions! {
        "postgres_fdw_handler"() -> FDW_HANDLER .oid(9800).volatile() = handle;
        "postgres_fdw_validator"(TEXT_ARRAY, OID) -> VOID .oid(9801).volatile() = |args, _| validate(OF_POSTGRES, args);
    }],
    wrapper: Some((Oid(9800), Oid(9801))),
    lacks: "postgres_fdw_disconnect postgres_fdw_disconnect_all postgres_fdw_get_connections",
    ..ExtensionDefinition::new("postgres_fdw", "1.2", "foreign-data wrapper for remote PostgreSQL servers")
};

pub const FILE_FDW: ExtensionDefinition = ExtensionDefinition {
    functions: &[functions! {
        "file_fdw_handler"() -> FDW_HANDLER .oid(9810).volatile() = handle;
        "file_fdw_validator"(TEXT_ARRAY, OID) -> VOID .oid(9811).volatile() = validate_file;
    }],
    wrapper: Some((Oid(9810), Oid(9811))),
    ..ExtensionDefinition::new("file_fdw", "1.0", "foreign-data wrapper for flat file access")
};

/// A validator is told the catalog in which the options will be.
const SERVER: Oid = Oid(1417);
const MAPPING: Oid = Oid(1418);
const TABLE: Oid = Oid(3118);
const COLUMN: Oid = Oid(1249);

#[derive(Clone, Copy)]
enum Value {
    Text,
    Bool,
    Count,
    Cost,
    Word(&'static [&'static str]),
}

/// Where some options are valid, what they take, and their names.
type Options = &'static [(&'static [Oid], Value, &'static str)];

const OF_POSTGRES: Options = &[
    (
        &[SERVER],
        Value::Text,
        "application_name channel_binding connect_timeout dbname extensions gssencmode gsslib host hostaddr keepalives \
         keepalives_count keepalives_idle keepalives_interval krbsrvname load_balance_hosts max_protocol_version \
         min_protocol_version options passfile port require_auth requirepeer service ssl_max_protocol_version \
         ssl_min_protocol_version sslcertmode sslcompression sslcrl sslcrldir sslmode sslnegotiation sslrootcert sslsni \
         target_session_attrs tcp_user_timeout",
    ),
    (&[SERVER], Value::Bool, "keep_connections parallel_abort parallel_commit"),
    (&[SERVER], Value::Cost, "fdw_startup_cost fdw_tuple_cost"),
    (&[SERVER, MAPPING], Value::Text, "gssdelegation sslcert sslkey"),
    (&[SERVER, MAPPING], Value::Bool, "use_scram_passthrough"),
    (&[MAPPING], Value::Text, "password sslpassword user"),
    (&[MAPPING], Value::Bool, "password_required"),
    (&[SERVER, TABLE], Value::Bool, "async_capable truncatable updatable use_remote_estimate"),
    (&[SERVER, TABLE], Value::Count, "batch_size fetch_size"),
    (&[SERVER, TABLE], Value::Word(&["off", "auto", "random", "system", "bernoulli"]), "analyze_sampling"),
    (&[TABLE], Value::Text, "schema_name table_name"),
    (&[COLUMN], Value::Text, "column_name"),
];

const OF_FILE: Options = &[
    (
        &[TABLE],
        Value::Text,
        "default delimiter encoding escape filename format header log_verbosity null on_error program quote reject_limit",
    ),
    (&[COLUMN], Value::Bool, "force_not_null force_null"),
];

fn handle(_: &[Datum], _: &Call) -> Result<Datum> {
    Err(Error::unsupported("calling the handler of a foreign-data wrapper"))
}

fn given(args: &[Datum]) -> impl Iterator<Item = (&str, &str)> {
    let texts = args[0].as_array().values().iter().filter_map(Datum::non_null).map(|it| it.as_str());
    texts.map(|it| it.split_once('=').unwrap_or((it, "")))
}

fn validate(options: Options, args: &[Datum]) -> Result<Datum> {
    let valid: Vec<_> = options.iter().filter(|it| it.0.contains(&args[1].as_oid())).collect();
    for (name, text) in given(args) {
        let Some((_, value, _)) = valid.iter().find(|it| it.2.split(' ').any(|it| it == name)) else {
            let error = error!(FDW_INVALID_OPTION_NAME, "invalid option \"{name}\"");
            return Err(if valid.is_empty() {
                error.hint("There are no valid options in this context.")
            } else {
                error
            });
        };
        check(*value, name, text)?;
    }
    Ok(Datum::Void)
}

fn check(value: Value, name: &str, text: &str) -> Result<()> {
    let invalid = |kind: &str| error!(INVALID_PARAMETER_VALUE, "invalid value for {kind} option \"{name}\": {text}");
    match value {
        Value::Bool if parse_bool(text).is_none() => bail!(SYNTAX_ERROR, "{name} requires a Boolean value"),
        Value::Count if text.trim().parse::<i32>().map_err(|_| invalid("integer"))? <= 0 => {
            bail!(INVALID_PARAMETER_VALUE, "\"{name}\" must be an integer value greater than zero")
        }
        Value::Cost if text.trim().parse::<f64>().map_err(|_| invalid("floating point"))? < 0.0 => {
            bail!(INVALID_PARAMETER_VALUE, "\"{name}\" must be a floating point value greater than or equal to zero")
        }
        Value::Word(words) if !words.contains(&text) => Err(invalid("string")),
        _ => Ok(()),
    }
}

fn validate_file(args: &[Datum], _: &Call) -> Result<Datum> {
    validate(OF_FILE, args)?;
    match given(args).filter(|it| matches!(it.0, "filename" | "program")).count() {
        0 if args[1].as_oid() == TABLE => bail!(
            FDW_DYNAMIC_PARAMETER_VALUE_NEEDED,
            "either filename or program is required for file_fdw foreign tables"
        ),
        2.. => bail!(SYNTAX_ERROR, "conflicting or redundant options"),
        _ => Ok(Datum::Void),
    }
}
