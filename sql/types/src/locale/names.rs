//! The names of locales, as ICU and libc write them.

use icu_collator::CollatorPreferences;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, MaxVariable, Strength};
use icu_locale_core::LanguageIdentifier;
use icu_locale_core::extensions::unicode::Key;
use tuplock_base::{Error, Result, bail};

/// ICU's older names for keywords and their values.
const OLDER_KEYWORDS: [(&str, &str); 10] = [
    ("collation", "co"),
    ("colalternate", "ka"),
    ("colbackwards", "kb"),
    ("colcaselevel", "kc"),
    ("colcasefirst", "kf"),
    ("colnormalization", "kk"),
    ("colnumeric", "kn"),
    ("colreorder", "kr"),
    ("colstrength", "ks"),
    ("maxvariable", "kv"),
];
const OLDER_VALUES: [(&str, &str); 11] = [
    ("primary", "level1"),
    ("secondary", "level2"),
    ("tertiary", "level3"),
    ("quaternary", "level4"),
    ("identical", "identic"),
    ("yes", "true"),
    ("no", "false"),
    ("non-ignorable", "noignore"),
    ("phonebook", "phonebk"),
    ("traditional", "trad"),
    ("dictionary", "dict"),
];

/// The locales for which PostgreSQL predefines a collation. Their positions give those their oids, so a new one goes last.
pub fn icu_locales() -> impl Iterator<Item = &'static str> {
    include_str!("icu_locales.txt").split_ascii_whitespace()
}

/// Splits a name such as `de_DE.UTF-8@euro` into its language with its country, and its character set.
pub(super) fn libc_parts(name: &str) -> (&str, Option<&str>) {
    let name = name.split_once('@').map_or(name, |it| it.0);
    name.split_once('.').map_or((name, None), |(place, charset)| (place, Some(charset)))
}

/// Whether a libc with all its locales installed would have this one, for UTF-8.
pub fn is_libc_locale(name: &str) -> bool {
    let (place, charset) = libc_parts(name);
    let is_known = |(language, country): (&str, &str)| {
        country.len() == 2
            && country.bytes().all(|it| it.is_ascii_uppercase())
            && icu_locales().any(|it| it == language)
    };
    name.len() <= IcuName::LONGEST
        && charset.is_none_or(|it| it.eq_ignore_ascii_case("UTF-8") || it.eq_ignore_ascii_case("utf8"))
        && (matches!(place, "" | "C" | "POSIX") || place.split_once('_').is_some_and(is_known))
}

/// An ICU locale. One that cannot be read stands for the root locale.
pub struct IcuName(Option<icu_locale_core::Locale>);

impl IcuName {
    pub const LONGEST: usize = 156;

    /// Reads a language tag such as `de-u-ks-level1`, or the older `de_DE@colStrength=primary`.
    pub fn new(written: &str) -> IcuName {
        let written = written.to_ascii_lowercase();
        let mut tag = match libc_parts(&written).0 {
            "" | "root" => "und".to_owned(),
            place => place.replace('_', "-"),
        };
        let newer = |names: &[(&str, &'static str)], old: &str| {
            names.iter().find(|it| it.0 == old).map_or(old.to_owned(), |it| it.1.to_owned())
        };
        let keywords = written.split_once('@').into_iter().flat_map(|it| it.1.split(';'));
        for (keyword, value) in keywords.filter_map(|it| it.split_once('=')) {
            let start = if tag.contains("-u-") { "" } else { "-u" };
            tag += &format!("{start}-{}-{}", newer(&OLDER_KEYWORDS, keyword), newer(&OLDER_VALUES, value));
        }
        IcuName(tag.parse().ok())
    }

    /// The name in its standard form.
    pub fn tag(&self) -> Option<String> {
        self.0.as_ref().map(ToString::to_string)
    }

    pub(super) fn language(&self) -> LanguageIdentifier {
        self.0.as_ref().map_or(LanguageIdentifier::UNKNOWN, |it| it.id.clone())
    }

    pub(super) fn keyword(&self, key: &str) -> Option<String> {
        let value = self.0.as_ref()?.extensions.unicode.keywords.get(&key.parse::<Key>().ok()?)?.to_string();
        Some(if value.is_empty() { "true".into() } else { value })
    }

    /// Fails unless all its keywords can be carried out.
    pub fn check(&self) -> Result<()> {
        let is_used = |key: &&str| self.keyword(key).is_some_and(|it| it != "false");
        match ["kb", "kh", "kr", "vt"].into_iter().find(is_used) {
            Some(key) => Err(Error::unsupported(format!("the collation setting \"{key}\""))),
            None => self.settings().map(drop),
        }
    }

    pub(super) fn settings(&self) -> Result<(CollatorPreferences, CollatorOptions)> {
        let mut options = CollatorOptions::default();
        let strengths =
            [Strength::Primary, Strength::Secondary, Strength::Tertiary, Strength::Quaternary, Strength::Identical];
        options.strength = self.choice("ks", "level1 level2 level3 level4 identic", &strengths)?;
        options.alternate_handling =
            self.choice("ka", "noignore shifted", &[AlternateHandling::NonIgnorable, AlternateHandling::Shifted])?;
        let variables = [MaxVariable::Space, MaxVariable::Punctuation, MaxVariable::Symbol, MaxVariable::Currency];
        options.max_variable = self.choice("kv", "space punct symbol currency", &variables)?;
        options.case_level = self.choice("kc", "false true", &[CaseLevel::Off, CaseLevel::On])?;
        self.choice("kf", "false lower upper", &[(); 3])?;
        self.choice("kn", "false true", &[(); 2])?;
        Ok((self.0.as_ref().map(CollatorPreferences::from).unwrap_or_default(), options))
    }

    fn choice<T: Copy>(&self, key: &str, names: &str, values: &[T]) -> Result<Option<T>> {
        let Some(written) = self.keyword(key) else { return Ok(None) };
        let Some(position) = names.split(' ').position(|it| it == written) else {
            let tag = self.tag().unwrap_or_default();
            bail!(INVALID_PARAMETER_VALUE, "could not open collator for locale \"{tag}\": U_ILLEGAL_ARGUMENT_ERROR");
        };
        Ok(Some(values[position]))
    }
}
