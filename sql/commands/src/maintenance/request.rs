//! The options of `VACUUM` and `ANALYZE`.
//!
//! Those about parallel workers, buffers and skipped pages have nothing to act on here, and are only checked.

use tuplock_backend::OnBusy;
use tuplock_base::{Result, bail, error};
use tuplock_settings::{Unit, parse_integer};
use tuplock_storage::IndexCleanup;
use tuplock_syntax::ast::{NamedOption, OptionValue, VacuumTable};

use crate::options::{flag, unrecognized};

const MAX_WORKERS: i64 = 1024;
const MIN_BUFFER_KB: i32 = 128;
const MAX_BUFFER_KB: i32 = 16 << 20;

/// What is to be done to each table.
pub struct Request {
    pub vacuum: Option<Vacuum>,
    pub analyze: bool,
    pub verbose: bool,
    /// `Fail` stands for `SKIP_LOCKED`.
    pub on_busy: OnBusy,
    pub skips_database_stats: bool,
}

/// Where an option is `None`, the table's own decides.
#[derive(Default)]
pub struct Vacuum {
    pub full: bool,
    pub freeze: bool,
    /// No waiter cancels such a background vacuum.
    pub prevents_wraparound: bool,
    /// `PROCESS_MAIN false`: the table is only locked.
    pub skips_table: bool,
    pub skips_toast: bool,
    pub index_cleanup: Option<IndexCleanup>,
    pub truncate: Option<bool>,
}

/// The options that matter only because they rule out others.
#[derive(Default)]
struct Inert {
    parallel: bool,
    buffer_limit: bool,
    disable_page_skipping: bool,
    only_database_stats: bool,
}

impl Request {
    pub fn of_analyze(options: &[NamedOption]) -> Result<Request> {
        let mut request =
            Request { vacuum: None, analyze: true, verbose: false, on_busy: OnBusy::Wait, skips_database_stats: false };
        options.iter().try_for_each(|option| request.set_common("ANALYZE", option))?;
        Ok(request)
    }

    /// With `ONLY_DATABASE_STATS`, the request's `vacuum` is `None`.
    pub fn of_vacuum(options: &[NamedOption], tables: &[VacuumTable]) -> Result<Request> {
        let mut request = Request {
            vacuum: None,
            analyze: false,
            verbose: false,
            on_busy: OnBusy::Wait,
            skips_database_stats: false,
        };
        let (mut vacuum, mut inert) = (Vacuum::default(), Inert::default());
        for option in options {
            inert.buffer_limit |= option.name == "buffer_usage_limit";
            match option.name.as_str() {
                "analyze" => request.analyze = flag(option)?,
                "full" => vacuum.full = flag(option)?,
                "freeze" => vacuum.freeze = flag(option)?,
                "process_main" => vacuum.skips_table = !flag(option)?,
                "truncate" => vacuum.truncate = Some(flag(option)?),
                "index_cleanup" => vacuum.index_cleanup = Some(index_cleanup(option)?),
                "parallel" => inert.parallel = workers(option)? > 0,
                "disable_page_skipping" => inert.disable_page_skipping = flag(option)?,
                "process_toast" => vacuum.skips_toast = !flag(option)?,
                "skip_database_stats" => request.skips_database_stats = flag(option)?,
                "only_database_stats" => inert.only_database_stats = flag(option)?,
                _ => request.set_common("VACUUM", option)?,
            }
        }
        request.check(&vacuum, &inert, tables)?;
        Ok(Request { vacuum: (!inert.only_database_stats).then_some(vacuum), ..request })
    }

    fn set_common(&mut self, command: &str, option: &NamedOption) -> Result<()> {
        match option.name.as_str() {
            "verbose" => self.verbose = flag(option)?,
            "skip_locked" => self.on_busy = if flag(option)? { OnBusy::Fail } else { OnBusy::Wait },
            "buffer_usage_limit" => check_buffer_limit(option)?,
            _ => return Err(unrecognized(command, option)),
        }
        Ok(())
    }

    fn check(&self, vacuum: &Vacuum, inert: &Inert, tables: &[VacuumTable]) -> Result<()> {
        let (full, only_stats) = (vacuum.full, inert.only_database_stats);
        let has_columns = tables.iter().any(|table| !table.columns.is_empty());
        let has_others = full
            || vacuum.freeze
            || self.analyze
            || self.on_busy == OnBusy::Fail
            || inert.disable_page_skipping
            || self.skips_database_stats;
        let conflicts = [
            (full && inert.parallel, "VACUUM FULL cannot be performed in parallel"),
            (full && inert.buffer_limit && !self.analyze, "BUFFER_USAGE_LIMIT cannot be specified for VACUUM FULL"),
            (has_columns && !self.analyze, "ANALYZE option must be specified when a column list is provided"),
            (full && inert.disable_page_skipping, "VACUUM option DISABLE_PAGE_SKIPPING cannot be used with FULL"),
            (full && vacuum.skips_toast, "PROCESS_TOAST required with VACUUM FULL"),
            (only_stats && !tables.is_empty(), "ONLY_DATABASE_STATS cannot be specified with a list of tables"),
            (only_stats && has_others, "ONLY_DATABASE_STATS cannot be specified with other VACUUM options"),
        ];
        match conflicts.into_iter().find(|(applies, _)| *applies) {
            Some((_, message)) => bail!(FEATURE_NOT_SUPPORTED, "{message}"),
            None => Ok(()),
        }
    }
}

fn index_cleanup(option: &NamedOption) -> Result<IndexCleanup> {
    Ok(match &option.value {
        None => IndexCleanup::Auto,
        Some(OptionValue::Text(text)) if text.eq_ignore_ascii_case("auto") => IndexCleanup::Auto,
        Some(_) if flag(option)? => IndexCleanup::On,
        Some(_) => IndexCleanup::Off,
    })
}

fn workers(option: &NamedOption) -> Result<i64> {
    let refusal = match option.value {
        Some(OptionValue::Integer(workers @ 0..=MAX_WORKERS)) => return Ok(workers),
        Some(OptionValue::Integer(_)) => "parallel workers for vacuum must be",
        Some(_) => bail!(SYNTAX_ERROR, "parallel requires an integer value"),
        None => "parallel option requires a value",
    };
    Err(error!(SYNTAX_ERROR, "{refusal} between 0 and {MAX_WORKERS}").at(option.at))
}

fn check_buffer_limit(option: &NamedOption) -> Result<()> {
    let Some(value) = &option.value else { bail!(SYNTAX_ERROR, "buffer_usage_limit requires a parameter") };
    let size = parse_integer(&value.to_string(), Some(Unit::Kilobytes));
    if matches!(size, Ok(0 | MIN_BUFFER_KB..=MAX_BUFFER_KB)) {
        return Ok(());
    }
    let mut error = error!(
        INVALID_PARAMETER_VALUE,
        "BUFFER_USAGE_LIMIT option must be 0 or between {MIN_BUFFER_KB} kB and {MAX_BUFFER_KB} kB"
    );
    error.hint = size.err().flatten().map(String::from);
    Err(error)
}
