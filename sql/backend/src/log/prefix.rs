//! Expands `log_line_prefix`.

use tuplock_base::{Pid, SqlState};
use tuplock_lockmgr::{Instant, ProcKind};
use tuplock_types::TimeZone;

use super::{Peer, ProcessLog, State};

/// No field is padded beyond this, whatever the setting asks for.
const MAX_WIDTH: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct LineFacts {
    pub pid: Pid,
    pub now: Instant,
    pub code: SqlState,
}

/// The prefix of the process's next line.
pub(super) fn expand(process: &ProcessLog, state: &mut State, entry: LineFacts) -> String {
    state.lines += 1;
    let (mut prefix, mut rest) = (String::new(), &*state.settings.prefix);
    while let Some((plain, escape)) = rest.split_once('%') {
        prefix += plain;
        let (pads_right, escape) = escape.strip_prefix('-').map_or((false, escape), |digits| (true, digits));
        let mut after = escape.trim_start_matches(|it: char| it.is_ascii_digit()).chars();
        let width = escape[..escape.len() - after.as_str().len()].parse().unwrap_or(0).min(MAX_WIDTH);
        let letter = match after.next() {
            Some('q') if process.kind != Some(ProcKind::Client) => return prefix,
            Some(letter) => letter,
            None => return prefix,
        };
        if let Some(text) = field(letter, process, state, entry) {
            prefix += &if pads_right { format!("{text:<width$}") } else { format!("{text:>width$}") };
        }
        rest = after.as_str();
    }
    prefix + rest
}

/// An unknown escape has no value.
fn field(letter: char, process: &ProcessLog, state: &State, LineFacts { pid, now, code }: LineFacts) -> Option<String> {
    let name = |name: &str| match name {
        _ if process.kind != Some(ProcKind::Client) => String::new(),
        "" => "[unknown]".into(),
        name => name.into(),
    };
    let (zone, node) = (&state.settings.time_zone, || state.node.upgrade());
    Some(match (letter, process.peer) {
        ('a', _) => name(&state.application),
        ('u', _) => name(&state.user),
        ('d', _) => name(&state.database),
        ('r', Peer::Tcp { client, .. }) => format!("{}({})", client.ip(), client.port()),
        ('h', Peer::Tcp { client, .. }) => client.ip().to_string(),
        ('L', Peer::Tcp { server, .. }) => server.ip().to_string(),
        ('r' | 'h' | 'L', Peer::UnixSocket) => "[local]".into(),
        ('L', Peer::None) => "[none]".into(),
        // No process has a parallel leader.
        ('r' | 'h' | 'P', _) => String::new(),
        ('b', _) => process.kind.map_or("postmaster", ProcKind::backend_type).into(),
        ('p', _) => pid.to_string(),
        ('t', _) => timestamp(now, zone, "%F %T"),
        ('m', _) => timestamp(now, zone, "%F %T%.3f"),
        ('n', _) => format!("{}.{:03}", now.unix_micros() / 1_000_000, now.unix_micros() / 1000 % 1000),
        ('s', _) => timestamp(process.started, zone, "%F %T"),
        ('c', _) => format!("{:x}.{:x}", process.started.unix_micros() / 1_000_000, process.pid.0),
        ('i', _) => state.command.into(),
        ('e', _) => code.to_string(),
        ('l', _) => state.lines.to_string(),
        ('v', _) => {
            let virtual_xid = node().and_then(|node| node.locks().virtual_xid_of(process.pid));
            virtual_xid.map(|it| it.to_string()).unwrap_or_default()
        }
        ('x', _) => node().and_then(|node| node.backend_xids(process.pid).xid).map_or("0".into(), |it| it.to_string()),
        // No query has an identifier.
        ('Q', _) => "0".into(),
        ('%', _) => "%".into(),
        _ => return None,
    })
}

fn timestamp(instant: Instant, zone: &TimeZone, format: &str) -> String {
    let (abbreviation, offset, _) = zone.state_at(instant.unix_micros());
    let local = jiff::Timestamp::from_microsecond(instant.unix_micros() + i64::from(offset) * 1_000_000);
    format!("{} {abbreviation}", local.unwrap_or_default().strftime(format))
}
