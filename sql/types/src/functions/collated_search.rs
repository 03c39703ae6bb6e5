//! Searches in text under a nondeterministic collation, where a match need not be as long as what is sought.

use std::collections::BTreeSet;

use tuplock_base::{Result, bail};

use crate::{Call, Datum, Locale};

fn nondeterministic(call: &Call) -> Option<Locale> {
    call.collator.map(|it| it.locale).filter(|it| !it.is_deterministic())
}

fn boundaries(text: &str, from: usize) -> impl DoubleEndedIterator<Item = usize> {
    (from..=text.len()).filter(|at| text.is_char_boundary(*at))
}

/// Splits the first argument at each match of the second, taking the longest. Returns `None` if bytes can be compared.
pub fn split<'a>(args: &'a [Datum], call: &Call) -> Result<Option<Vec<&'a str>>> {
    let (Some(locale), Some(sought)) = (nondeterministic(call), args[1].non_null()) else { return Ok(None) };
    let (text, sought, mut parts, mut last) = (args[0].as_str(), sought.as_str(), Vec::new(), 0);
    if sought.is_empty() {
        return Ok(None);
    }
    for start in boundaries(text, 0) {
        call.env.check_interrupts()?;
        let is_match = |end: &usize| locale.equates(&text[start..*end], sought);
        if let Some(end) = boundaries(text, start + 1).rev().take_while(|_| start >= last).find(is_match) {
            parts.push(&text[last..start]);
            last = end;
        }
    }
    parts.push(&text[last..]);
    Ok(Some(parts))
}

/// `LIKE`, where each run of characters between wildcards is compared as a whole. Returns `None` if bytes can be compared.
pub fn like(args: &[Datum], call: &Call) -> Result<Option<bool>> {
    let Some(locale) = nondeterministic(call) else { return Ok(None) };
    let (text, mut pattern) = (args[0].as_str(), args[1].as_str().chars().peekable());
    let mut reached = BTreeSet::from([0]);
    while let Some(&first) = reached.first() {
        let mut run = String::new();
        while let Some(c) = pattern.next_if(|c| !matches!(c, '%' | '_')) {
            let Some(c) = (if c == '\\' { pattern.next() } else { Some(c) }) else {
                bail!(INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character");
            };
            run.push(c);
        }
        if !run.is_empty() {
            for start in std::mem::take(&mut reached) {
                call.env.check_interrupts()?;
                reached.extend(boundaries(text, start).filter(|end| locale.equates(&text[start..*end], &run)));
            }
            continue;
        }
        reached = match pattern.next() {
            Some('%') => boundaries(text, first).collect(),
            Some(_) => reached.iter().filter_map(|at| boundaries(text, at + 1).next()).collect(),
            None => break,
        };
    }
    Ok(Some(reached.contains(&text.len())))
}
