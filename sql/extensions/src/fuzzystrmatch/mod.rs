//! fuzzystrmatch, with the oids from 8760 to 8779: how far apart two strings are, and how they sound.

mod double_metaphone;
mod metaphone;

use tuplock_base::{Result, bail};
use tuplock_types::{Call, Datum, ExtensionDefinition, functions};

/// The longest arguments of `levenshtein` and `metaphone`.
const MAX_LENGTH: usize = 255;

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    lacks: "daitch_mokotoff",
    functions: &[functions! {
        "levenshtein"(TEXT, TEXT) -> INT4 .oid(8760) = |a, _| Ok(levenshtein(a)?.into());
        "levenshtein"(TEXT, TEXT, INT4, INT4, INT4) -> INT4 .oid(8761) = |a, _| Ok(levenshtein(a)?.into());
        "levenshtein_less_equal"(TEXT, TEXT, INT4) -> INT4 .oid(8762) = bounded_levenshtein;
        "levenshtein_less_equal"(TEXT, TEXT, INT4, INT4, INT4, INT4) -> INT4 .oid(8763) = bounded_levenshtein;
        "soundex"(TEXT) -> TEXT .oid(8764) = |a, _| Ok(soundex(&a[0]).into());
        "text_soundex"(TEXT) -> TEXT .oid(8765) = |a, _| Ok(soundex(&a[0]).into());
        "difference"(TEXT, TEXT) -> INT4 .oid(8766) = |a, _| {
            let (a, b) = (soundex(&a[0]), soundex(&a[1]));
            Ok(((0..4).filter(|&it| a.as_bytes().get(it) == b.as_bytes().get(it)).count() as i64).into())
        };
        "metaphone"(TEXT, INT4) -> TEXT .oid(8767) = |a, _| Ok(metaphone::code(a[0].as_str(), a[1].as_int())?.into());
        "dmetaphone"(TEXT) -> TEXT .oid(8768) = |a, _| Ok(double_metaphone::codes(a[0].as_str())[0].as_str().into());
        "dmetaphone_alt"(TEXT) -> TEXT .oid(8769) = |a, _| Ok(double_metaphone::codes(a[0].as_str())[1].as_str().into());
    }],
    ..ExtensionDefinition::new("fuzzystrmatch", "1.2", "determine similarities and distance between strings")
};

/// The costs of an insertion, a deletion and a substitution may follow the two strings.
fn levenshtein(args: &[Datum]) -> Result<i32> {
    let [insertion, deletion, substitution] = [2, 3, 4].map(|it| args.get(it).map_or(1, Datum::as_int));
    let (source, target) = (args[0].as_str().chars(), args[1].as_str().chars());
    let (from, to) = (source.clone().count(), target.clone().count());
    if from == 0 || to == 0 {
        return Ok((from as i64 * deletion + to as i64 * insertion) as i32);
    }
    if from.max(to) > MAX_LENGTH {
        bail!(INVALID_PARAMETER_VALUE, "levenshtein argument exceeds maximum length of {MAX_LENGTH} characters");
    }
    // The row has the cost of turning each prefix of the source into the target so far.
    let mut row: Vec<i64> = (0..=from as i64).map(|it| it * deletion).collect();
    for wanted in target {
        let mut diagonal = row[0];
        row[0] += insertion;
        for (index, found) in source.clone().enumerate() {
            let replaced = diagonal + if found == wanted { 0 } else { substitution };
            diagonal = row[index + 1];
            row[index + 1] = replaced.min(diagonal + insertion).min(row[index] + deletion);
        }
    }
    Ok(row[from] as i32)
}

/// Any number above the bound will do for a distance that exceeds it.
fn bounded_levenshtein(args: &[Datum], _: &Call) -> Result<Datum> {
    let (args, bound) = (&args[..args.len() - 1], args[args.len() - 1].as_int());
    let is_exact = bound < 0 || args[..2].iter().any(|it| it.as_str().is_empty());
    Ok(i64::from(levenshtein(args)?).min(if is_exact { i64::MAX } else { bound + 1 }).into())
}

fn soundex(text: &Datum) -> String {
    const CODES: &[u8] = b"01230120022455012623010202";
    let code = |c: u8| c.is_ascii_alphabetic().then(|| CODES[usize::from(c.to_ascii_uppercase() - b'A')]);
    let word = text.as_str().trim_start_matches(|c: char| !c.is_ascii_alphabetic()).as_bytes();
    let Some(first) = word.first() else { return String::new() };
    // A sign that is no letter stands for itself, so a digit hides the letter after it that has its code.
    let changes = word.windows(2).filter_map(|it| code(it[1]).filter(|now| *now != code(it[0]).unwrap_or(it[0])));
    let digits = changes.filter(|it| *it != b'0').chain(*b"000").take(3);
    [first.to_ascii_uppercase()].into_iter().chain(digits).map(char::from).collect()
}
