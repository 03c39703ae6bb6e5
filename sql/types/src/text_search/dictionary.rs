//! Dictionaries of the templates `simple` and `snowball`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tuplock_base::{Error, Oid, Result, bail, error};

use super::options;
use super::stemmer::Stemmer;

pub const SIMPLE: Oid = Oid(3727);
pub const SNOWBALL: Oid = Oid(13_269);

/// PostgreSQL's templates, each with its name and the oids of its two functions.
pub const TEMPLATES: [(Oid, &str, [u32; 2]); 5] = [
    (SIMPLE, "simple", [3725, 3726]),
    (Oid(3730), "synonym", [3728, 3729]),
    (Oid(3733), "ispell", [3731, 3732]),
    (Oid(3742), "thesaurus", [3740, 3741]),
    (SNOWBALL, "snowball", [13_267, 13_268]),
];

/// The languages that have a dictionary and a configuration, in the order of their oids.
pub const LANGUAGES: &str = "arabic armenian basque catalan danish dutch english estonian finnish french german greek \
    hindi hungarian indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian spanish \
    swedish tamil turkish yiddish";

/// A longer word is not stemmed.
const MAX_STEMMED: usize = 1000;

type StopWords = FxHashSet<&'static str>;

/// Each line has a language, and the words for which PostgreSQL's dictionary of that language gives no lexeme.
static STOP_WORDS: LazyLock<Vec<(&str, StopWords)>> = LazyLock::new(|| {
    let lines = include_str!("stop_words.txt").lines().filter_map(|line| line.split_once(": "));
    lines.map(|(language, words)| (language, words.split(' ').collect())).collect()
});

pub fn stop_words(language: &str) -> Option<&'static StopWords> {
    STOP_WORDS.iter().find(|it| it.0 == language).map(|it| &it.1)
}

#[derive(Clone, Copy)]
pub struct Dictionary {
    stemmer: Option<Stemmer>,
    stop_words: Option<&'static StopWords>,
    /// Otherwise it knows only its stop words, and leaves the others to the next dictionary.
    accepts: bool,
}

impl Dictionary {
    /// `options` is the text that `pg_ts_dict` shows.
    pub fn new(template: Oid, options: &str) -> Result<Dictionary> {
        let kind = match template {
            SIMPLE => "simple dictionary",
            SNOWBALL => "Snowball",
            _ => return Err(Error::unsupported("text search templates that read files")),
        };
        let (mut dictionary, mut seen) = (Dictionary { stemmer: None, stop_words: None, accepts: true }, Vec::new());
        for (name, value) in options::parse(options)? {
            let label = match (&*name, template) {
                ("stopwords", _) => "StopWords",
                ("accept", SIMPLE) => "Accept",
                ("language", SNOWBALL) => "Language",
                _ => bail!(INVALID_PARAMETER_VALUE, "unrecognized {kind} parameter: \"{name}\""),
            };
            if seen.contains(&label) {
                bail!(INVALID_PARAMETER_VALUE, "multiple {label} parameters");
            }
            seen.push(label);
            match (label, &*value.to_ascii_lowercase()) {
                ("StopWords", _) => dictionary.stop_words = Some(stop_word_file(&value)?),
                ("Language", _) => dictionary.stemmer = Some(stemmer(&value)?),
                (_, "true" | "on" | "1") => dictionary.accepts = true,
                (_, "false" | "off" | "0") => dictionary.accepts = false,
                _ => bail!(SYNTAX_ERROR, "{name} requires a Boolean value"),
            }
        }
        if template == SNOWBALL && dictionary.stemmer.is_none() {
            bail!(INVALID_PARAMETER_VALUE, "missing Language parameter");
        }
        Ok(dictionary)
    }

    /// Returns `None` for a word that it does not know, and `Some(None)` for a stop word.
    pub fn lexize(&self, word: &str, letters: &crate::Letters) -> Option<Option<SmolStr>> {
        let word = letters.lower(word);
        if word.is_empty() || self.stop_words.is_some_and(|it| it.contains(&*word)) {
            return Some(None);
        }
        match self.stemmer.filter(|_| word.len() <= MAX_STEMMED) {
            // A word that is nothing but a suffix stays as it is.
            Some(stemmer) => {
                Some(stemmer.stem(&word)).map(|stem| Some(if stem.is_empty() { &*word } else { &*stem }.into()))
            }
            None => self.accepts.then(|| Some(word.into())),
        }
    }
}

fn stop_word_file(name: &str) -> Result<&'static StopWords> {
    if !name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        bail!(INVALID_PARAMETER_VALUE, "invalid text search configuration file name \"{name}\"");
    }
    stop_words(name).ok_or_else(|| {
        error!(CONFIG_FILE_ERROR, "could not open stop-word file \"{name}.stop\": No such file or directory")
    })
}

fn stemmer(language: &str) -> Result<Stemmer> {
    let known = LANGUAGES.split(' ').chain(["porter"]).find(|it| it.eq_ignore_ascii_case(language));
    known.and_then(Stemmer::of).ok_or_else(|| {
        error!(UNDEFINED_OBJECT, "no Snowball stemmer available for language \"{language}\" and encoding \"UTF8\"")
    })
}
