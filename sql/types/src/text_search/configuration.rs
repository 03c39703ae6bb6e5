//! Configurations, which turn a text into lexemes, and the configurations and dictionaries that every database has.

use std::sync::{Arc, LazyLock};

use smol_str::SmolStr;
use tuplock_base::{Oid, Result, Severity, bail, error, memory};

use super::MAX_LEXEME;
use super::dictionary::{self, Dictionary, LANGUAGES};
use super::parser::{self, TOKEN_TYPES, TokenType};
use super::vector::{Lexeme, MAX_POSITIONS, Position, Vector};
use crate::{Datum, Env};

/// A configuration or a dictionary, as the catalog has it.
#[derive(Clone)]
pub enum Definition {
    Configuration(Vec<Mapping>),
    Dictionary { template: Oid, options: Option<String> },
}

/// The first of the dictionaries that knows a token of this type decides its lexeme.
#[derive(Clone)]
pub struct Mapping {
    pub token_type: u32,
    pub dictionaries: Vec<Oid>,
}

pub struct BuiltIn {
    pub oid: Oid,
    pub name: String,
    pub comment: String,
    pub definition: Arc<Definition>,
}

/// They are in the order of their oids.
pub fn built_in() -> &'static [BuiltIn] {
    const SIMPLE: u32 = 3765;
    const FIRST_STEMMER: u32 = 13_270;
    const ENGLISH_STEMMER: u32 = 13_282;
    static ALL: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
        let mut all = Vec::new();
        let mut add = |oid, name: &str, comment: &str, definition| {
            all.push(BuiltIn {
                oid: Oid(oid),
                name: name.into(),
                comment: comment.into(),
                definition: Arc::new(definition),
            })
        };
        add(3748, "simple", "simple configuration", mappings(SIMPLE, SIMPLE));
        let simple = Definition::Dictionary { template: dictionary::SIMPLE, options: None };
        add(SIMPLE, "simple", "simple dictionary: just lower case and check for stopword", simple);
        for (language, oid) in LANGUAGES.split(' ').zip((FIRST_STEMMER..).step_by(2)) {
            let stop_words = dictionary::stop_words(language).map(|_| format!(", stopwords = '{language}'"));
            let options = Some(format!("language = '{language}'{}", stop_words.unwrap_or_default()));
            let stemmer = Definition::Dictionary { template: dictionary::SNOWBALL, options };
            add(oid, &format!("{language}_stem"), &format!("snowball stemmer for {language} language"), stemmer);
            let of_ascii = if matches!(language, "hindi" | "russian") { ENGLISH_STEMMER } else { oid };
            add(oid + 1, language, &format!("configuration for {language} language"), mappings(of_ascii, oid));
        }
        all
    });
    fn mappings(of_ascii_words: u32, of_other_words: u32) -> Definition {
        use TokenType::*;
        let mapping = |&(ty, ..): &(TokenType, &str, &str)| {
            let dictionary = match ty {
                Blank | Tag | Protocol | Entity => return None,
                AsciiWord | AsciiHyphenated | AsciiPart => of_ascii_words,
                Word | Hyphenated | Part => of_other_words,
                _ => SIMPLE,
            };
            Some(Mapping { token_type: ty as u32, dictionaries: vec![Oid(dictionary)] })
        };
        Definition::Configuration(TOKEN_TYPES.iter().filter_map(mapping).collect())
    }
    &ALL
}

impl Dictionary {
    /// Only the extension's own functions can use a dictionary that it brings.
    pub fn of_extension() -> tuplock_base::Error {
        tuplock_base::Error::unsupported("an extension's dictionary in text search")
    }

    pub fn open(oid: Oid, env: &dyn Env) -> Result<Dictionary> {
        match env.text_search_definition(oid).as_deref() {
            Some(Definition::Dictionary { template, options }) => {
                Dictionary::new(*template, options.as_deref().unwrap_or(""))
            }
            _ if crate::ExtensionDefinition::owning(oid).is_some() => Err(Dictionary::of_extension()),
            _ => bail!(INTERNAL_ERROR, "cache lookup failed for text search dictionary {oid}"),
        }
    }
}

pub struct Configuration<'a> {
    definition: Arc<Definition>,
    dictionaries: Vec<(Oid, Dictionary)>,
    pub(crate) letters: &'static crate::Letters,
    pub(crate) env: &'a dyn Env,
}

/// What a dictionary made of a token: `None` if none knew it, and `Some(None)` if it is a stop word.
type Outcome = Option<Option<SmolStr>>;

impl<'a> Configuration<'a> {
    pub fn open(oid: Oid, env: &'a dyn Env) -> Result<Configuration<'a>> {
        let definition = env.text_search_definition(oid).filter(|it| matches!(**it, Definition::Configuration(_)));
        let Some(definition) = definition else {
            bail!(INTERNAL_ERROR, "cache lookup failed for text search configuration {oid}");
        };
        let mut dictionaries: Vec<(Oid, Dictionary)> = Vec::new();
        for &oid in definition.mappings().iter().flat_map(|it| &it.dictionaries) {
            if dictionaries.iter().all(|it| it.0 != oid) {
                dictionaries.push((oid, Dictionary::open(oid, env)?));
            }
        }
        Ok(Configuration { definition, dictionaries, letters: env.default_locale().letters(), env })
    }

    pub fn dictionaries(&self, ty: TokenType) -> &[Oid] {
        self.definition.mappings().iter().find(|it| it.token_type == ty as u32).map_or(&[], |it| &it.dictionaries)
    }

    /// Returns the first dictionary that knows a token, and its lexeme unless it is a stop word.
    pub fn lexize(&self, ty: TokenType, token: &str) -> Option<(Oid, Option<SmolStr>)> {
        let mut chain = self.dictionaries(ty).iter().filter_map(|oid| self.dictionaries.iter().find(|it| it.0 == *oid));
        chain.find_map(|(oid, dictionary)| Some((*oid, dictionary.lexize(token, self.letters)?)))
    }

    pub(super) fn scan<'t>(&self, text: &'t str, mut visit: impl FnMut(TokenType, &'t str, Outcome)) -> Result<()> {
        for (ty, token) in parser::tokens(text, self.letters) {
            self.env.check_interrupts()?;
            memory::check()?;
            if token.len() > MAX_LEXEME {
                let notice =
                    error!(PROGRAM_LIMIT_EXCEEDED, "word is too long to be indexed").severity(Severity::Notice);
                self.env.notice(notice.detail(format!("Words longer than {} characters are ignored.", MAX_LEXEME + 1)));
            } else {
                visit(ty, token, self.lexize(ty, token).map(|it| it.1));
            }
        }
        Ok(())
    }

    /// Returns what is at each place of a text. A stop word has a place but no lexeme.
    pub(super) fn lexemes(&self, text: &str) -> Result<Vec<Option<SmolStr>>> {
        let mut lexemes = Vec::new();
        self.scan(text, |_, _, outcome| lexemes.extend(outcome))?;
        Ok(lexemes)
    }
}

impl Definition {
    pub fn mappings(&self) -> &[Mapping] {
        if let Definition::Configuration(mappings) = self { mappings } else { &[] }
    }
}

/// Builds a `tsvector` from one text or several.
#[derive(Default)]
pub struct Document {
    vector: Vector,
    last_place: u32,
}

impl Document {
    pub fn add(&mut self, configuration: &Configuration, text: &str) -> Result<()> {
        configuration.scan(text, |_, _, outcome| {
            self.last_place += u32::from(outcome.is_some());
            let positions = [Position { place: self.last_place, weight: 0 }].into_iter().collect();
            self.vector.0.extend(outcome.flatten().map(|text| Lexeme { text, positions }));
        })
    }

    /// Leaves a place free after the text, so that no phrase runs on into the next.
    pub fn add_apart(&mut self, configuration: &Configuration, text: &str) -> Result<()> {
        let before = self.vector.0.len();
        self.add(configuration, text)?;
        self.last_place += u32::from(self.vector.0.len() > before);
        Ok(())
    }

    pub fn finish(self) -> Result<Datum> {
        self.vector.merged(MAX_POSITIONS - 1).encode()
    }
}
