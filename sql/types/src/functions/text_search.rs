//! The operators and functions of [text search](crate::text_search).

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_base::{Result, bail, error};

use super::json::{kind, parts, present};
use super::{count, rows};
use crate::text_search::headline::{self, Options};
use crate::text_search::parser::{self, TOKEN_TYPES};
use crate::text_search::query::{Node, Operator::*};
use crate::text_search::rank::{self, Ranking};
use crate::text_search::syntax::{self, Notation};
use crate::text_search::vector::{self, Lexeme};
use crate::text_search::{Configuration, Dictionary, Document, Query, Rules, Vector, query, rewrite};
use crate::{Array, Builtin, Call, Datum, Field, Json, Operator, Record, Rows, Type, json};

pub const OPERATORS: &[Operator] = operators! {
    "@@"(TSVECTOR, TSQUERY) -> BOOL = |a, call| matches(&a[0], &a[1], call);
    "@@"(TSQUERY, TSVECTOR) -> BOOL = |a, call| matches(&a[1], &a[0], call);
    "@@@"(TSVECTOR, TSQUERY) -> BOOL = |a, call| matches(&a[0], &a[1], call);
    "@@@"(TSQUERY, TSVECTOR) -> BOOL = |a, call| matches(&a[1], &a[0], call);
    "@@"(TEXT, TSQUERY) -> BOOL .stable() = |a, call| matches(&to_tsvector(a, call)?, &a[1], call);
    "@@"(TEXT, TEXT) -> BOOL .stable() = |a, call| matches(&to_tsvector(a, call)?, &plainto_tsquery(&a[1..], call)?, call);
    "||"(TSVECTOR, TSVECTOR) -> TSVECTOR = concatenate;
    "&&"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, And);
    "||"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, Or);
    "<->"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, Phrase(1));
    "!!"(TSQUERY) -> TSQUERY = negate;
    "@>"(TSQUERY, TSQUERY) -> BOOL = |a, _| contains(&a[0], &a[1]);
    "<@"(TSQUERY, TSQUERY) -> BOOL = |a, _| contains(&a[1], &a[0]);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(TSVECTOR) -> INT4 = |a, _| count(Vector::of(&a[0])?.0.len());
    "strip"(TSVECTOR) -> TSVECTOR = |a, _| edit(&a[0], |it| Some(Lexeme::bare(&it.text)));
    "setweight"(TSVECTOR, CHAR) -> TSVECTOR = set_weight;
    "setweight"(TSVECTOR, CHAR, TEXT_ARRAY) -> TSVECTOR = set_weight;
    "ts_delete"(TSVECTOR, TEXT) -> TSVECTOR = delete;
    "ts_delete"(TSVECTOR, TEXT_ARRAY) -> TSVECTOR = delete;
    "ts_filter"(TSVECTOR, CHAR_ARRAY) -> TSVECTOR = filter;
    "tsvector_concat"(TSVECTOR, TSVECTOR) -> TSVECTOR = concatenate;
    "tsvector_to_array"(TSVECTOR) -> TEXT_ARRAY = |a, _| {
        Ok(Array::new(Type::TEXT, Vector::of(&a[0])?.0.into_iter().map(|it| Datum::Text(it.text))).into())
    };
    "array_to_tsvector"(TEXT_ARRAY) -> TSVECTOR = array_to_tsvector;
    "numnode"(TSQUERY) -> INT4 = |a, _| count(Query::of(&a[0])?.nodes().count());
    "querytree"(TSQUERY) -> TEXT = |a, _| {
        Ok(Query::of(&a[0])?.0.map(|it| it.indexable().map_or("T".into(), |it| it.to_text())).unwrap_or_default().into())
    };
    "tsquery_and"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, And);
    "tsquery_or"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, Or);
    "tsquery_not"(TSQUERY) -> TSQUERY = negate;
    "tsquery_phrase"(TSQUERY, TSQUERY) -> TSQUERY = |a, _| join(a, Phrase(1));
    "tsquery_phrase"(TSQUERY, TSQUERY, INT4) -> TSQUERY = |a, _| join(a, query::Operator::phrase(a[2].as_int())?);
    "ts_match_vq"(TSVECTOR, TSQUERY) -> BOOL = |a, call| matches(&a[0], &a[1], call);
    "ts_match_qv"(TSQUERY, TSVECTOR) -> BOOL = |a, call| matches(&a[1], &a[0], call);
    "ts_rewrite"(TSQUERY, TSQUERY, TSQUERY) -> TSQUERY = |a, call| {
        rewrite(Query::of(&a[0])?, vec![(Query::of(&a[1])?, Query::of(&a[2])?)], Rules::Given, call.env)?.to_datum()
    };
    "ts_lexize"(REGDICTIONARY, TEXT) -> TEXT_ARRAY = |a, call| {
        Ok(Dictionary::open(a[0].as_oid(), call.env)?.lexize(a[1].as_str(), call.env.default_locale().letters()).map(lexeme_array).into())
    };
    "get_current_ts_config"() -> REGCONFIG .stable() = |_, call| Ok(call.env.default_text_search_config()?.into());
    "to_tsvector"(REGCONFIG, TEXT) -> TSVECTOR = to_tsvector;
    "to_tsvector"(TEXT) -> TSVECTOR .stable() = to_tsvector;
    "to_tsvector"(REGCONFIG, JSON) -> TSVECTOR = json_to_tsvector;
    "to_tsvector"(JSON) -> TSVECTOR .stable() = json_to_tsvector;
    "to_tsvector"(REGCONFIG, JSONB) -> TSVECTOR = json_to_tsvector;
    "to_tsvector"(JSONB) -> TSVECTOR .stable() = json_to_tsvector;
    "json_to_tsvector"(REGCONFIG, JSON, JSONB) -> TSVECTOR = json_to_tsvector;
    "json_to_tsvector"(JSON, JSONB) -> TSVECTOR .stable() = json_to_tsvector;
    "jsonb_to_tsvector"(REGCONFIG, JSONB, JSONB) -> TSVECTOR = json_to_tsvector;
    "jsonb_to_tsvector"(JSONB, JSONB) -> TSVECTOR .stable() = json_to_tsvector;
    "to_tsquery"(REGCONFIG, TEXT) -> TSQUERY = |a, call| to_tsquery(a, call, Notation::Operators);
    "to_tsquery"(TEXT) -> TSQUERY .stable() = |a, call| to_tsquery(a, call, Notation::Operators);
    "plainto_tsquery"(REGCONFIG, TEXT) -> TSQUERY = plainto_tsquery;
    "plainto_tsquery"(TEXT) -> TSQUERY .stable() = plainto_tsquery;
    "phraseto_tsquery"(REGCONFIG, TEXT) -> TSQUERY = |a, call| to_tsquery(a, call, Notation::Words(Phrase(1)));
    "phraseto_tsquery"(TEXT) -> TSQUERY .stable() = |a, call| to_tsquery(a, call, Notation::Words(Phrase(1)));
    "websearch_to_tsquery"(REGCONFIG, TEXT) -> TSQUERY = |a, call| to_tsquery(a, call, Notation::Web);
    "websearch_to_tsquery"(TEXT) -> TSQUERY .stable() = |a, call| to_tsquery(a, call, Notation::Web);
    "ts_headline"(REGCONFIG, TEXT, TSQUERY) -> TEXT = ts_headline;
    "ts_headline"(TEXT, TSQUERY) -> TEXT .stable() = ts_headline;
    "ts_headline"(REGCONFIG, TEXT, TSQUERY, TEXT) -> TEXT = ts_headline;
    "ts_headline"(TEXT, TSQUERY, TEXT) -> TEXT .stable() = ts_headline;
    "ts_headline"(REGCONFIG, JSON, TSQUERY) -> JSON = ts_headline;
    "ts_headline"(JSON, TSQUERY) -> JSON .stable() = ts_headline;
    "ts_headline"(REGCONFIG, JSON, TSQUERY, TEXT) -> JSON = ts_headline;
    "ts_headline"(JSON, TSQUERY, TEXT) -> JSON .stable() = ts_headline;
    "ts_headline"(REGCONFIG, JSONB, TSQUERY) -> JSONB = ts_headline;
    "ts_headline"(JSONB, TSQUERY) -> JSONB .stable() = ts_headline;
    "ts_headline"(REGCONFIG, JSONB, TSQUERY, TEXT) -> JSONB = ts_headline;
    "ts_headline"(JSONB, TSQUERY, TEXT) -> JSONB .stable() = ts_headline;
    "ts_rank"(TSVECTOR, TSQUERY) -> FLOAT4 = ts_rank;
    "ts_rank"(TSVECTOR, TSQUERY, INT4) -> FLOAT4 = ts_rank;
    "ts_rank"(FLOAT4_ARRAY, TSVECTOR, TSQUERY) -> FLOAT4 = ts_rank;
    "ts_rank"(FLOAT4_ARRAY, TSVECTOR, TSQUERY, INT4) -> FLOAT4 = ts_rank;
    "ts_rank_cd"(TSVECTOR, TSQUERY) -> FLOAT4 = ts_rank_cd;
    "ts_rank_cd"(TSVECTOR, TSQUERY, INT4) -> FLOAT4 = ts_rank_cd;
    "ts_rank_cd"(FLOAT4_ARRAY, TSVECTOR, TSQUERY) -> FLOAT4 = ts_rank_cd;
    "ts_rank_cd"(FLOAT4_ARRAY, TSVECTOR, TSQUERY, INT4) -> FLOAT4 = ts_rank_cd;
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "unnest"(TSVECTOR) -> RECORD ["lexeme" TEXT, "positions" INT2_ARRAY, "weights" TEXT_ARRAY] = unnest;
    "ts_token_type"(OID) -> RECORD ["tokid" INT4, "alias" TEXT, "description" TEXT] = token_types;
    "ts_token_type"(TEXT) -> RECORD ["tokid" INT4, "alias" TEXT, "description" TEXT] .stable() = token_types;
    "ts_parse"(OID, TEXT) -> RECORD ["tokid" INT4, "token" TEXT] = parse;
    "ts_parse"(TEXT, TEXT) -> RECORD ["tokid" INT4, "token" TEXT] .stable() = parse;
    "ts_debug"(REGCONFIG, TEXT) -> RECORD ["alias" TEXT, "description" TEXT, "token" TEXT,
        "dictionaries" REGDICTIONARY_ARRAY, "dictionary" REGDICTIONARY, "lexemes" TEXT_ARRAY] .stable() = debug;
    "ts_debug"(TEXT) -> RECORD ["alias" TEXT, "description" TEXT, "token" TEXT,
        "dictionaries" REGDICTIONARY_ARRAY, "dictionary" REGDICTIONARY, "lexemes" TEXT_ARRAY] .stable() = debug;
};

fn matches(vector: &Datum, query: &Datum, call: &Call) -> Result<Datum> {
    Ok(Query::of(query)?.matches(&Vector::of(vector)?, call.env)?.into())
}

fn concatenate(args: &[Datum], _: &Call) -> Result<Datum> {
    Vector::of(&args[0])?.followed_by(Vector::of(&args[1])?).to_datum()
}

fn join(args: &[Datum], operator: query::Operator) -> Result<Datum> {
    Query::of(&args[0])?.joined(operator, Query::of(&args[1])?).to_datum()
}

fn negate(args: &[Datum], _: &Call) -> Result<Datum> {
    Query(Query::of(&args[0])?.0.map(|it| Node::Not(it.into()))).to_datum()
}

fn contains(whole: &Datum, part: &Datum) -> Result<Datum> {
    let lexemes = |query| Query::of(query).map(|it| BTreeSet::from_iter(it.terms().map(|it| it.text.clone())));
    Ok(lexemes(whole)?.is_superset(&lexemes(part)?).into())
}

fn edit(vector: &Datum, change: impl FnMut(Lexeme) -> Option<Lexeme>) -> Result<Datum> {
    Vector(Vector::of(vector)?.0.into_iter().filter_map(change).collect()).to_datum()
}

/// Reads one text, or an array of them.
fn texts(value: &Datum) -> BTreeSet<&str> {
    let values = if let Datum::Array(array) = value { array.values() } else { std::slice::from_ref(value) };
    values.iter().filter_map(Datum::non_null).map(Datum::as_str).collect()
}

fn weight(value: &Datum) -> Result<u8> {
    let Some(letter) = value.non_null().map(|it| it.as_int() as u8) else {
        bail!(NULL_VALUE_NOT_ALLOWED, "weight array may not contain nulls");
    };
    let shown =
        || if matches!(letter, b' '..=b'~') { char::from(letter).to_string() } else { format!("\\{letter:03o}") };
    vector::weight(letter).ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "unrecognized weight: \"{}\"", shown()))
}

fn set_weight(args: &[Datum], _: &Call) -> Result<Datum> {
    let (weight, chosen) = (weight(&args[1])?, args.get(2).map(texts));
    edit(&args[0], |mut lexeme| {
        if chosen.as_ref().is_none_or(|it| it.contains(&*lexeme.text)) {
            lexeme.positions.iter_mut().for_each(|it| it.weight = weight);
        }
        Some(lexeme)
    })
}

fn delete(args: &[Datum], _: &Call) -> Result<Datum> {
    let unwanted = texts(&args[1]);
    edit(&args[0], |it| (!unwanted.contains(&*it.text)).then_some(it))
}

fn filter(args: &[Datum], _: &Call) -> Result<Datum> {
    let weights = args[1].as_array().values().iter().map(weight).collect::<Result<BTreeSet<_>>>()?;
    edit(&args[0], |mut lexeme| {
        lexeme.positions.retain(|it| weights.contains(&it.weight));
        (!lexeme.positions.is_empty()).then_some(lexeme)
    })
}

fn array_to_tsvector(args: &[Datum], _: &Call) -> Result<Datum> {
    let lexeme = |value: &Datum| match value.non_null().map(Datum::as_str) {
        None => bail!(NULL_VALUE_NOT_ALLOWED, "lexeme array may not contain nulls"),
        Some("") => bail!(ZERO_LENGTH_CHARACTER_STRING, "lexeme array may not contain empty strings"),
        Some(text) => Ok(Lexeme::bare(text)),
    };
    Vector(args[0].as_array().values().iter().map(lexeme).collect::<Result<_>>()?).to_datum()
}

fn lexeme_array(lexeme: Option<smol_str::SmolStr>) -> Array {
    Array::new(Type::TEXT, lexeme.map(Datum::Text))
}

/// Returns the configuration that the first argument names, or else the default one, and the other arguments.
fn configured<'a>(args: &'a [Datum], call: &Call<'a>) -> Result<(Configuration<'a>, &'a [Datum])> {
    let (oid, rest) = match args {
        [oid @ Datum::Int(_), rest @ ..] => (oid.as_oid(), rest),
        _ => (call.env.default_text_search_config()?, args),
    };
    Ok((Configuration::open(oid, call.env)?, rest))
}

fn to_tsvector(args: &[Datum], call: &Call) -> Result<Datum> {
    let ((configuration, args), mut document) = (configured(args, call)?, Document::default());
    document.add(&configuration, args[0].as_str())?;
    document.finish()
}

fn json_to_tsvector(args: &[Datum], call: &Call) -> Result<Datum> {
    fn walk(json: Datum, visit: &mut dyn FnMut(&str, &str) -> Result<()>) -> Result<()> {
        match kind(&json) {
            "null" => Ok(()),
            own @ ("array" | "object") => parts(&json)?.into_iter().try_for_each(|(key, part)| {
                (own == "object").then(|| visit("key", &key)).transpose()?;
                walk(part, visit)
            }),
            own => visit(if own == "number" { "numeric" } else { own }, present(json, Type::TEXT)?.as_str()),
        }
    }
    let ((configuration, args), mut document) = (configured(args, call)?, Document::default());
    let wanted = args.get(1).map_or(Ok(vec!["string"]), |flags| wanted_kinds(flags.as_jsonb()))?;
    walk(args[0].clone(), &mut |kind, text| {
        if wanted.iter().any(|it| [kind, "all"].contains(it)) {
            document.add_apart(&configuration, text)
        } else {
            Ok(())
        }
    })?;
    document.finish()
}

fn wanted_kinds(flags: &Json) -> Result<Vec<&'static str>> {
    const HINT: &str = r#"Possible values are: "string", "numeric", "boolean", "key", and "all"."#;
    let read = |flag: &Json| {
        let Json::String(flag) = flag else {
            return Err(error!(INVALID_PARAMETER_VALUE, "flag array element is not a string").hint(HINT));
        };
        let known = ["string", "numeric", "boolean", "key", "all"].into_iter().find(|it| it.eq_ignore_ascii_case(flag));
        known.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "wrong flag in flag array: \"{flag}\"").hint(HINT))
    };
    match flags {
        Json::Object(_) => bail!(INVALID_PARAMETER_VALUE, "wrong flag type, only arrays and scalars are allowed"),
        Json::Array(flags) => flags.iter().map(read).collect(),
        flag => Ok(vec![read(flag)?]),
    }
}

fn to_tsquery(args: &[Datum], call: &Call, notation: Notation) -> Result<Datum> {
    let (configuration, args) = configured(args, call)?;
    syntax::read(args[0].as_str(), notation, Some(&configuration), call.env)?.to_datum()
}

fn plainto_tsquery(args: &[Datum], call: &Call) -> Result<Datum> {
    to_tsquery(args, call, Notation::Words(And))
}

fn ts_headline(args: &[Datum], call: &Call) -> Result<Datum> {
    fn in_strings(json: Datum, mark: &dyn Fn(&str) -> Result<String>) -> Result<String> {
        let mut text = String::new();
        match kind(&json) {
            "array" | "object" => {
                return super::json::join_parts(&json, ",", &|part| Ok(Some(in_strings(part, mark)?.into())));
            }
            "string" => json::write::string(&mark(present(json, Type::TEXT)?.as_str())?, &mut text),
            _ => text.push_str(present(json, Type::TEXT)?.non_null().map_or("null", Datum::as_str)),
        }
        Ok(text)
    }
    let (configuration, args) = configured(args, call)?;
    let (query, options) = (Query::of(&args[1])?, Options::parse(args.get(2).map_or("", Datum::as_str), call.env)?);
    let mark = |text: &str| headline::headline(&configuration, text, &query, &options);
    match call.result {
        Type::TEXT => Ok(mark(args[0].as_str())?.into()),
        _ => json::write::finish(in_strings(args[0].clone(), &mark)?, call),
    }
}

fn ranking<'a>(args: &[Datum], call: &Call<'a>) -> Result<Ranking<'a>> {
    let (weights, args) = if let Datum::Array(array) = &args[0] { (Some(&**array), &args[1..]) } else { (None, args) };
    let (weights, normalization) = (rank::weights(weights)?, args.get(2).map_or(0, Datum::as_int));
    Ok(Ranking { vector: Vector::of(&args[0])?, query: Query::of(&args[1])?, weights, normalization, env: call.env })
}

fn ts_rank(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(ranking(args, call)?.by_frequency()?.into())
}

fn ts_rank_cd(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(ranking(args, call)?.by_cover_density()?.into())
}

fn records<const N: usize>(
    columns: [(&str, Type); N],
    all: impl Iterator<Item = [Datum; N]>,
    call: &Call,
) -> Result<Rows> {
    let fields: Arc<[Field]> = columns.map(|(name, ty)| Field::new(name, ty)).into();
    let record = |values: [Datum; N]| {
        call.env.check_interrupts().and_then(|()| tuplock_base::memory::check())?;
        Ok(Record::new(fields.clone(), values.into())?.into())
    };
    rows(all.map(record).collect::<Result<Vec<Datum>>>()?)
}

fn unnest(args: &[Datum], call: &Call) -> Result<Rows> {
    let row = |Lexeme { text, positions }| {
        let places = Array::new(Type::INT2, positions.iter().map(|it| it.place));
        let weights = Array::new(Type::TEXT, positions.iter().map(|it| it.letter().to_string()));
        let [places, weights] = [places, weights].map(|it| (!positions.is_empty()).then_some(it).into());
        [Datum::Text(text), places, weights]
    };
    let columns = [("lexeme", Type::TEXT), ("positions", Type::INT2_ARRAY), ("weights", Type::TEXT_ARRAY)];
    records(columns, Vector::of(&args[0])?.0.into_iter().map(row), call)
}

fn require_parser(parser: &Datum, call: &Call) -> Result<()> {
    match parser {
        Datum::Text(name) => {
            let name = tuplock_syntax::parse_qualified_name(name)?;
            if let Some(schema) = &name.schema {
                call.env.object_oid(Type::REGNAMESPACE, &tuplock_syntax::quote_identifier(schema))?;
            }
            parser::require(&name)
        }
        oid if oid.as_oid() == parser::OID => Ok(()),
        oid => bail!(INTERNAL_ERROR, "cache lookup failed for text search parser {}", oid.as_oid()),
    }
}

fn token_types(args: &[Datum], call: &Call) -> Result<Rows> {
    require_parser(&args[0], call)?;
    let all =
        TOKEN_TYPES.iter().map(|&(ty, alias, description)| [(ty as i32).into(), alias.into(), description.into()]);
    records([("tokid", Type::INT4), ("alias", Type::TEXT), ("description", Type::TEXT)], all, call)
}

fn parse(args: &[Datum], call: &Call) -> Result<Rows> {
    require_parser(&args[0], call)?;
    let all = parser::tokens(args[1].as_str(), call.env.default_locale().letters())
        .map(|(ty, token)| [(ty as i32).into(), token.into()]);
    records([("tokid", Type::INT4), ("token", Type::TEXT)], all, call)
}

fn debug(args: &[Datum], call: &Call) -> Result<Rows> {
    let (configuration, args) = configured(args, call)?;
    let all = parser::tokens(args[0].as_str(), configuration.letters).map(|(ty, token)| {
        let (_, alias, description) = TOKEN_TYPES[ty as usize - 1];
        let dictionaries = Array::new(Type::REGDICTIONARY, configuration.dictionaries(ty).iter().copied());
        let (dictionary, lexeme) = configuration.lexize(ty, token).unzip();
        let lexemes = lexeme.map(lexeme_array);
        [alias.into(), description.into(), token.into(), dictionaries.into(), dictionary.into(), lexemes.into()]
    });
    let columns = [
        ("alias", Type::TEXT),
        ("description", Type::TEXT),
        ("token", Type::TEXT),
        ("dictionaries", Type::REGDICTIONARY_ARRAY),
        ("dictionary", Type::REGDICTIONARY),
        ("lexemes", Type::TEXT_ARRAY),
    ];
    records(columns, all, call)
}
