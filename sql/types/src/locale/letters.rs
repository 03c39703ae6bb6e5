//! Case, and the classes of characters.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use icu_casemap::options::{LeadingAdjustment, TitlecaseOptions};
use icu_casemap::{CaseMapper, CaseMapperBorrowed};
use icu_locale_core::LanguageIdentifier;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::names::libc_parts;
use super::{IcuName, LocaleDefinition, LocaleProvider};

const CASE: CaseMapperBorrowed<'static> = CaseMapper::new();

/// Whose idea of a letter applies.
#[derive(PartialEq)]
pub enum Letters {
    Ascii,
    /// Each character changes its case by itself, into one character.
    Libc {
        is_turkic: bool,
    },
    /// The builtin `C.UTF-8`, which does likewise.
    Posix,
    /// The builtin `PG_UNICODE_FAST`.
    Unicode,
    Icu(LanguageIdentifier),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CharacterClass {
    Alnum,
    Alpha,
    Digit,
    Graph,
    Lower,
    Print,
    Punct,
    Space,
    Upper,
    Word,
}

fn is_turkic(language: &str) -> bool {
    matches!(language, "tr" | "az")
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

impl Letters {
    pub(super) fn of(definition: &LocaleDefinition) -> Letters {
        match (definition.provider, definition.ctype.as_deref(), definition.locale.as_deref()) {
            (LocaleProvider::Libc, Some(name), _) if !matches!(name, "" | "C" | "POSIX") => {
                Letters::Libc { is_turkic: libc_parts(name).0.split('_').next().is_some_and(is_turkic) }
            }
            (LocaleProvider::Icu, _, Some(name)) => Letters::Icu(IcuName::new(name).language()),
            (LocaleProvider::Builtin, _, Some("C.UTF-8")) => Letters::Posix,
            (LocaleProvider::Builtin, _, Some("PG_UNICODE_FAST")) => Letters::Unicode,
            _ => Letters::Ascii,
        }
    }

    pub fn is_ascii(&self) -> bool {
        matches!(self, Letters::Ascii)
    }

    /// This is set if the case of a character can depend on its neighbours, or change the length.
    fn language(&self) -> Option<&LanguageIdentifier> {
        static ROOT: LanguageIdentifier = LanguageIdentifier::UNKNOWN;
        match self {
            Letters::Unicode => Some(&ROOT),
            Letters::Icu(language) => Some(language),
            _ => None,
        }
    }

    pub fn lower_character(&self, c: char) -> char {
        match (self, c) {
            (Letters::Libc { is_turkic: true }, 'I') => 'ı',
            (Letters::Ascii, _) | (_, '\0'..='\x7f') => c.to_ascii_lowercase(),
            _ => CASE.simple_lowercase(c),
        }
    }

    pub fn upper_character(&self, c: char) -> char {
        match (self, c) {
            (Letters::Libc { is_turkic: true }, 'i') => 'İ',
            (Letters::Ascii, _) | (_, '\0'..='\x7f') => c.to_ascii_uppercase(),
            _ => CASE.simple_uppercase(c),
        }
    }

    pub fn lower(&self, text: &str) -> String {
        match self.language() {
            Some(language) => CASE.lowercase_to_string(text, language).into_owned(),
            None if self.is_ascii() => text.to_ascii_lowercase(),
            None => text.chars().map(|c| self.lower_character(c)).collect(),
        }
    }

    pub fn upper(&self, text: &str) -> String {
        match self.language() {
            Some(language) => CASE.uppercase_to_string(text, language).into_owned(),
            None if self.is_ascii() => text.to_ascii_uppercase(),
            None => text.chars().map(|c| self.upper_character(c)).collect(),
        }
    }

    pub fn fold(&self, text: &str) -> String {
        match self {
            Letters::Ascii | Letters::Libc { .. } => self.lower(text),
            Letters::Posix => text.chars().map(|c| CASE.simple_fold(c)).collect(),
            Letters::Icu(it) if is_turkic(it.language.as_str()) => CASE.fold_turkic_string(text).into_owned(),
            Letters::Unicode | Letters::Icu(_) => CASE.fold_string(text).into_owned(),
        }
    }

    /// Begins each word with a capital.
    pub fn title(&self, text: &str) -> String {
        let Some(language) = self.language() else {
            let mut in_word = false;
            let change = |c: char| match std::mem::replace(&mut in_word, self.is(CharacterClass::Alnum, c)) {
                true => self.lower_character(c),
                false => self.upper_character(c),
            };
            return text.chars().map(change).collect();
        };
        let mut options = TitlecaseOptions::default();
        options.leading_adjustment = Some(LeadingAdjustment::None);
        let edges: Vec<usize> = [0].into_iter().chain(self.word_starts(text)).chain([text.len()]).collect();
        let words = edges.windows(2).map(|it| &text[it[0]..it[1]]);
        words.map(|it| CASE.titlecase_segment_with_only_case_data_to_string(it, language, options)).collect()
    }

    /// For ICU a word goes on past a mark or an underscore, and past an apostrophe or a dot between letters.
    fn word_starts(&self, text: &str) -> Vec<usize> {
        let (mut starts, mut in_word, mut previous) = (Vec::new(), false, ' ');
        for (at, c) in text.char_indices() {
            let is_alnum = self.is(CharacterClass::Alnum, c);
            starts.extend((is_alnum && !in_word).then_some(at));
            let joins = || match c {
                '\'' | '.' | '’' | '·' => {
                    previous.is_alphabetic() && text[at + c.len_utf8()..].starts_with(char::is_alphabetic)
                }
                _ => c == '_' || GeneralCategoryGroup::Mark.contains(category(c)),
            };
            in_word = is_alnum || in_word && matches!(self, Letters::Icu(_)) && joins();
            previous = c;
        }
        starts
    }

    pub fn is(&self, class: CharacterClass, c: char) -> bool {
        use CharacterClass::*;
        let is_in = |group: GeneralCategoryGroup| group.contains(category(c));
        match (class, self) {
            (_, Letters::Ascii) if !c.is_ascii() => false,
            (Alnum, _) => self.is(Alpha, c) || self.is(Digit, c),
            (Word, _) => c == '_' || self.is(Alnum, c),
            (Alpha, _) if c.is_ascii() => c.is_ascii_alphabetic(),
            (Alpha, Letters::Libc { .. }) => c.is_alphabetic() || is_in(GeneralCategoryGroup::DecimalNumber),
            (Alpha, Letters::Icu(_)) => is_in(GeneralCategoryGroup::Letter),
            (Alpha, _) => c.is_alphabetic(),
            (Digit, Letters::Unicode | Letters::Icu(_)) => is_in(GeneralCategoryGroup::DecimalNumber),
            (Digit, _) => c.is_ascii_digit(),
            (Lower, Letters::Icu(_)) => is_in(GeneralCategoryGroup::LowercaseLetter),
            (Lower, _) => c.is_lowercase(),
            (Upper, Letters::Icu(_)) => is_in(GeneralCategoryGroup::UppercaseLetter),
            (Upper, _) => c.is_uppercase(),
            (Space, Letters::Libc { .. }) => c.is_whitespace() && !"\u{85}\u{a0}\u{2007}\u{202f}".contains(c),
            (Space, _) => c.is_whitespace(),
            (Print, _) => !c.is_control() && is_assigned(c),
            (Graph, _) => self.is(Print, c) && !self.is(Space, c),
            (Punct, Letters::Ascii | Letters::Libc { .. }) => self.is(Graph, c) && !self.is(Alnum, c),
            (Punct, Letters::Posix) if is_in(GeneralCategoryGroup::Symbol) => !c.is_alphabetic(),
            (Punct, _) => is_in(GeneralCategoryGroup::Punctuation),
        }
    }

    /// The members of a class, in order.
    pub fn members(&self, class: CharacterClass) -> &'static [RangeInclusive<char>] {
        type Classes = [OnceLock<Vec<RangeInclusive<char>>>; CharacterClass::Word as usize + 1];
        static KNOWN: LazyLock<[Classes; 5]> = LazyLock::new(Default::default);
        let (kind, last) = match self {
            Letters::Ascii => (0, '\x7f'),
            Letters::Libc { .. } => (1, char::MAX),
            Letters::Posix => (2, char::MAX),
            Letters::Unicode => (3, char::MAX),
            Letters::Icu(_) => (4, char::MAX),
        };
        KNOWN[kind][class as usize].get_or_init(|| {
            let mut ranges: Vec<RangeInclusive<char>> = Vec::new();
            for c in ('\0'..=last).filter(|c| self.is(class, *c)) {
                match ranges.last_mut() {
                    Some(range) if *range.end() as u32 + 1 == c as u32 => *range = *range.start()..=c,
                    _ => ranges.push(c..=c),
                }
            }
            ranges
        })
    }

    /// The characters outside a range that are another case of one inside it.
    pub fn other_cases(&self, range: &RangeInclusive<char>) -> Vec<char> {
        fn cased(letters: &Letters, last: char) -> Vec<char> {
            ('A'..=last).filter(|c| letters.lower_character(*c) != letters.upper_character(*c)).collect()
        }
        static OF_ASCII: LazyLock<Vec<char>> = LazyLock::new(|| cased(&Letters::Ascii, 'z'));
        static OF_UNICODE: LazyLock<Vec<char>> = LazyLock::new(|| cased(&Letters::Posix, '\u{1ffff}'));
        let all: &[char] = if self.is_ascii() { &OF_ASCII } else { &OF_UNICODE };
        let inside = &all[all.partition_point(|c| c < range.start())..all.partition_point(|c| c <= range.end())];
        let cases = inside.iter().flat_map(|c| [self.lower_character(*c), self.upper_character(*c)]);
        cases.filter(|c| !range.contains(c)).collect()
    }
}

fn is_assigned(c: char) -> bool {
    category(c) != GeneralCategory::Unassigned
}
