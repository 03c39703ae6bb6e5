//! The options of `EXPLAIN`.

use tuplock_base::{Result, bail, error};
use tuplock_syntax::ast::{NamedOption, OptionValue};

use super::Format;

/// The form in which `SERIALIZE` converts the rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Serialization {
    Text,
    Binary,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub analyze: bool,
    pub verbose: bool,
    pub costs: bool,
    pub settings: bool,
    pub generic_plan: bool,
    pub buffers: bool,
    pub wal: bool,
    pub serialize: Option<Serialization>,
    pub timing: bool,
    pub summary: bool,
    pub memory: bool,
    pub format: Format,
}

impl Options {
    pub fn parse(options: &[NamedOption]) -> Result<Options> {
        let [mut analyze, mut verbose, mut settings, mut generic_plan, mut wal, mut memory] = [false; 6];
        let [mut buffers, mut timing, mut summary] = [None; 3];
        let (mut costs, mut serialize, mut format) = (true, None, Format::Text);
        for option in options {
            let name = option.name.as_str();
            let is_on = || option.as_bool().ok_or_else(|| error!(SYNTAX_ERROR, "{name} requires a Boolean value"));
            match name {
                "analyze" => analyze = is_on()?,
                "verbose" => verbose = is_on()?,
                "costs" => costs = is_on()?,
                "settings" => settings = is_on()?,
                "generic_plan" => generic_plan = is_on()?,
                "wal" => wal = is_on()?,
                "memory" => memory = is_on()?,
                "buffers" => buffers = Some(is_on()?),
                "timing" => timing = Some(is_on()?),
                "summary" => summary = Some(is_on()?),
                "serialize" if option.value.is_none() => serialize = Some(Serialization::Text),
                "serialize" => serialize = choose(option, &SERIALIZATIONS)?,
                "format" => format = choose(option, &FORMATS)?,
                _ => return Err(error!(SYNTAX_ERROR, "unrecognized EXPLAIN option \"{name}\"").at(option.at)),
            }
        }
        for (is_on, name) in [(wal, "WAL"), (timing == Some(true), "TIMING"), (serialize.is_some(), "SERIALIZE")] {
            if is_on && !analyze {
                bail!(INVALID_PARAMETER_VALUE, "EXPLAIN option {name} requires ANALYZE");
            }
        }
        if generic_plan && analyze {
            bail!(INVALID_PARAMETER_VALUE, "EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together");
        }
        let [buffers, timing, summary] = [buffers, timing, summary].map(|it| it.unwrap_or(analyze));
        Ok(Options {
            analyze,
            verbose,
            costs,
            settings,
            generic_plan,
            buffers,
            wal,
            serialize,
            timing,
            summary,
            memory,
            format,
        })
    }
}

const FORMATS: [(&str, Format); 4] =
    [("text", Format::Text), ("xml", Format::Xml), ("json", Format::Json), ("yaml", Format::Yaml)];

const SERIALIZATIONS: [(&str, Option<Serialization>); 4] =
    [("off", None), ("none", None), ("text", Some(Serialization::Text)), ("binary", Some(Serialization::Binary))];

fn choose<T: Copy>(option: &NamedOption, choices: &[(&str, T)]) -> Result<T> {
    let name = &option.name;
    let value = match &option.value {
        Some(OptionValue::Text(value) | OptionValue::Number(value)) => value.clone(),
        Some(OptionValue::Integer(value)) => value.to_string(),
        _ => bail!(SYNTAX_ERROR, "{name} requires a parameter"),
    };
    choices.iter().find(|it| it.0 == value).map(|it| it.1).ok_or_else(|| {
        error!(INVALID_PARAMETER_VALUE, "unrecognized value for EXPLAIN option \"{name}\": \"{value}\"").at(option.at)
    })
}
