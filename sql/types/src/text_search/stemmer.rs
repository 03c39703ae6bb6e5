//! The Snowball stemmers, in the versions that PostgreSQL 18 has.
//!
//! It took them between Snowball's releases 2.2 and 3.0. So those that changed only after that come from a crate with
//! the earlier versions, and the others from one with the later. German changed both before and after, and is here.

use std::borrow::Cow;

use tantivy_stemmers::algorithms as earlier;
use waken_snowball::Algorithm;

#[derive(Clone, Copy)]
pub enum Stemmer {
    Function(earlier::Algorithm),
    Later(Algorithm),
}

impl Stemmer {
    pub fn of(language: &str) -> Option<Stemmer> {
        Some(match language {
            "english" => Stemmer::Function(earlier::english_porter_2),
            "french" => Stemmer::Function(earlier::french),
            "norwegian" => Stemmer::Function(earlier::norwegian_bokmal),
            "spanish" => Stemmer::Function(earlier::spanish),
            "swedish" => Stemmer::Function(earlier::swedish),
            "german" => Stemmer::Function(german),
            "dutch" => Stemmer::Later(Algorithm::DutchPorter),
            other => Stemmer::Later(Algorithm::from_str(other)?),
        })
    }

    pub fn stem(self, word: &str) -> Cow<'_, str> {
        match self {
            Stemmer::Function(stem) => stem(word),
            Stemmer::Later(algorithm) => algorithm.stemmer().stem(word),
        }
    }
}

const VOWELS: [char; 9] = ['a', 'e', 'i', 'o', 'u', 'y', 'ä', 'ö', 'ü'];

/// Takes off inflections in two steps, and then a derivational suffix. Each step looks only at the longest of its
/// suffixes that the word has, and only if enough of the word comes before that.
fn german(word: &str) -> Cow<'_, str> {
    // A `u` or a `y` between vowels is a consonant, which a capital stands for.
    let mut letters: Vec<char> = word.chars().collect();
    for at in 1..letters.len().saturating_sub(1) {
        if matches!(letters[at], 'u' | 'y') && VOWELS.contains(&letters[at - 1]) && VOWELS.contains(&letters[at + 1]) {
            letters[at].make_ascii_uppercase();
        }
    }
    let spellings = [("ß", "ss"), ("qu", "Q"), ("ae", "ä"), ("oe", "ö"), ("ue", "ü"), ("Q", "qu")];
    let mut word = spellings.iter().fold(String::from_iter(letters), |word, (old, new)| word.replace(old, new));
    let after_syllable = |from: usize| {
        let rest = word[from..].trim_start_matches(|it| !VOWELS.contains(&it)).trim_start_matches(VOWELS);
        word.len() - rest.len() + rest.chars().next().map_or(0, char::len_utf8)
    };
    let after_three = word.char_indices().nth(3).map_or(word.len(), |it| it.0);
    let (first, second) = (after_syllable(0).max(after_three), after_syllable(after_syllable(0)));

    let suffixes = ["erinnen", "erin", "ern", "lns", "em", "en", "er", "es", "ln", "e", "s"];
    let removed = cut(&mut word, &suffixes, first, |stem, suffix| match suffix {
        "em" => !stem.ends_with("syst"),
        "s" => stem.ends_with(|it| "bdfghklmnrt".contains(it)),
        _ => true,
    });
    match removed {
        "ln" | "lns" => word.push('l'),
        "e" | "en" | "es" if word.ends_with("niss") => drop(word.pop()),
        _ => {}
    }
    cut(&mut word, &["est", "en", "er", "st"], first, |stem, suffix| {
        suffix != "st" || stem.ends_with(|it| "bdfghklmnt".contains(it)) && stem.chars().count() > 3
    });
    let is_free = |stem: &str, suffix: &str| !(suffix.starts_with('i') && stem.ends_with('e'));
    match cut(&mut word, &["isch", "lich", "heit", "keit", "end", "ung", "ig", "ik"], second, is_free) {
        "end" | "ung" => cut(&mut word, &["ig"], second, is_free),
        "lich" | "heit" => cut(&mut word, &["er", "en"], first, |_, _| true),
        "keit" => cut(&mut word, &["lich", "ig"], second, |_, _| true),
        _ => "",
    };
    word.to_ascii_lowercase().replace('ä', "a").replace('ö', "o").replace('ü', "u").into()
}

/// Removes and returns the first of the suffixes that the word has, unless it starts before `limit` or is not allowed.
fn cut<'s>(word: &mut String, suffixes: &[&'s str], limit: usize, is_allowed: impl Fn(&str, &str) -> bool) -> &'s str {
    let found = suffixes.iter().find_map(|suffix| Some((word.strip_suffix(suffix)?, *suffix)));
    let suffix = found.filter(|(stem, suffix)| stem.len() >= limit && is_allowed(stem, suffix)).map_or("", |it| it.1);
    word.truncate(word.len() - suffix.len());
    suffix
}
