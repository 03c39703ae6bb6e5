//! The options of `EXPLAIN`.

use tuplock_base::{Error, Result, bail, error};
use tuplock_syntax::ast::{NamedOption, OptionValue};

/// PostgreSQL's options that are accepted only when they are turned off.
const MISSING: [&str; 5] = ["buffers", "wal", "settings", "memory", "generic_plan"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub analyze: bool,
    pub verbose: bool,
    pub costs: bool,
    pub timing: bool,
    pub summary: bool,
    pub format: Format,
}

impl Options {
    pub fn parse(options: &[NamedOption]) -> Result<Options> {
        let (mut analyze, mut costs, mut timing, mut summary, mut format) = (false, true, None, None, Format::Text);
        let mut verbose = false;
        for option in options {
            let name = option.name.as_str();
            let is_on = || option.as_bool().ok_or_else(|| error!(SYNTAX_ERROR, "{name} requires a Boolean value"));
            let missing = || Error::unsupported(format!("EXPLAIN option {}", name.to_ascii_uppercase()));
            match name {
                "analyze" => analyze = is_on()?,
                "verbose" => verbose = is_on()?,
                "costs" => costs = is_on()?,
                "timing" => timing = Some(is_on()?),
                "summary" => summary = Some(is_on()?),
                "format" => format = parse_format(option)?,
                "serialize" => return Err(missing()),
                _ if !MISSING.contains(&name) => {
                    return Err(error!(SYNTAX_ERROR, "unrecognized EXPLAIN option \"{name}\"").at(option.at));
                }
                _ if is_on()? => return Err(missing()),
                _ => {}
            }
        }
        if timing == Some(true) && !analyze {
            bail!(INVALID_PARAMETER_VALUE, "EXPLAIN option TIMING requires ANALYZE");
        }
        Ok(Options {
            analyze,
            verbose,
            costs,
            timing: timing.unwrap_or(analyze),
            summary: summary.unwrap_or(analyze),
            format,
        })
    }
}

fn parse_format(option: &NamedOption) -> Result<Format> {
    let Some(OptionValue::Text(value)) = &option.value else { bail!(SYNTAX_ERROR, "format requires a parameter") };
    match value.as_str() {
        "text" => Ok(Format::Text),
        "json" => Ok(Format::Json),
        "xml" | "yaml" => Err(Error::unsupported(format!("EXPLAIN in {}", value.to_ascii_uppercase()))),
        _ => Err(error!(INVALID_PARAMETER_VALUE, "unrecognized value for EXPLAIN option \"format\": \"{value}\"")
            .at(option.at)),
    }
}
