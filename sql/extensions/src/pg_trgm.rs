//! pg_trgm, with the oids from 8020 to 8079: the similarity of texts, by the runs of three characters that they share.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_base::Result;
use tuplock_types::{
    Array, Call, Datum, ExtensionDefinition, ExtensionSetting, IndexMethod, OperatorClass, OptionValues, Type,
    functions,
};

use crate::members::{Paired, SIGLEN};

const THRESHOLD: &str = "pg_trgm.similarity_threshold";
const WORD_THRESHOLD: &str = "pg_trgm.word_similarity_threshold";
const STRICT_THRESHOLD: &str = "pg_trgm.strict_word_similarity_threshold";

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    settings: &[threshold(THRESHOLD, "0.3"), threshold(WORD_THRESHOLD, "0.6"), threshold(STRICT_THRESHOLD, "0.5")],
    functions: &[
        PAIRED.functions,
        functions! {
            "similarity"(TEXT, TEXT) -> FLOAT4 .oid(8020) = |a, _| Ok(similarity(a).into());
            "word_similarity"(TEXT, TEXT) -> FLOAT4 .oid(8021) = |a, call| Ok(Any.best(&a[0], &a[1], call)?.into());
            "strict_word_similarity"(TEXT, TEXT) -> FLOAT4 .oid(8022) =
                |a, call| Ok(WholeWords.best(&a[0], &a[1], call)?.into());
            "show_trgm"(TEXT) -> TEXT_ARRAY .oid(8023) = |a, _| {
                Ok(Array::new(Type::TEXT, set(&a[0]).iter().map(|it| Datum::text(String::from_utf8_lossy(it)))).into())
            };
            "show_limit"() -> FLOAT4 .oid(8024).stable() = |_, call| Type::FLOAT4.input(&call.env.setting(THRESHOLD)?, call.env);
            "set_limit"(FLOAT4) -> FLOAT4 .oid(8025).volatile() =
                |a, call| call.env.set_setting(THRESHOLD, &Type::FLOAT4.to_text(&a[0], call.env)?).map(|()| a[0].clone());
        },
    ],
    operators: &[PAIRED.operators],
    operator_classes: &[
        OperatorClass {
            is_default: false,
            options: SIGLEN,
            ..OperatorClass::new(8026, IndexMethod::GIST, "gist_trgm_ops", Type::TEXT)
        },
        OperatorClass {
            is_default: false,
            storage: Some(Type::INT4),
            ..OperatorClass::new(8028, IndexMethod::GIN, "gin_trgm_ops", Type::TEXT)
        },
    ],
    ..ExtensionDefinition::new("pg_trgm", "1.6", "text similarity measurement and index searching based on trigrams")
};

const PAIRED: Paired = paired! {
    "%" "similarity_op"(TEXT, TEXT) -> BOOL [8030].stable() = |a, call| reaches(similarity(a), THRESHOLD, call);
    "<%" "word_similarity_op"(TEXT, TEXT) -> BOOL [8032].stable() =
        |a, call| reaches(Any.best(&a[0], &a[1], call)?, WORD_THRESHOLD, call);
    "%>" "word_similarity_commutator_op"(TEXT, TEXT) -> BOOL [8034].stable() =
        |a, call| reaches(Any.best(&a[1], &a[0], call)?, WORD_THRESHOLD, call);
    "<<%" "strict_word_similarity_op"(TEXT, TEXT) -> BOOL [8036].stable() =
        |a, call| reaches(WholeWords.best(&a[0], &a[1], call)?, STRICT_THRESHOLD, call);
    "%>>" "strict_word_similarity_commutator_op"(TEXT, TEXT) -> BOOL [8038].stable() =
        |a, call| reaches(WholeWords.best(&a[1], &a[0], call)?, STRICT_THRESHOLD, call);
    "<->" "similarity_dist"(TEXT, TEXT) -> FLOAT4 [8040] = |a, _| Ok((1.0 - similarity(a)).into());
    "<<->" "word_similarity_dist_op"(TEXT, TEXT) -> FLOAT4 [8042] = |a, call| Ok((1.0 - Any.best(&a[0], &a[1], call)?).into());
    "<->>" "word_similarity_dist_commutator_op"(TEXT, TEXT) -> FLOAT4 [8044] =
        |a, call| Ok((1.0 - Any.best(&a[1], &a[0], call)?).into());
    "<<<->" "strict_word_similarity_dist_op"(TEXT, TEXT) -> FLOAT4 [8046] =
        |a, call| Ok((1.0 - WholeWords.best(&a[0], &a[1], call)?).into());
    "<->>>" "strict_word_similarity_dist_commutator_op"(TEXT, TEXT) -> FLOAT4 [8048] =
        |a, call| Ok((1.0 - WholeWords.best(&a[1], &a[0], call)?).into());
};

const fn threshold(name: &'static str, default: &'static str) -> ExtensionSetting {
    ExtensionSetting { name, values: OptionValues::Real(0.0, 1.0), default }
}

fn reaches(similarity: f32, setting: &str, call: &Call) -> Result<Datum> {
    Ok((f64::from(similarity) >= Type::FLOAT8.input(&call.env.setting(setting)?, call.env)?.as_float()).into())
}

type Trigram = [u8; 3];

/// Each word has two spaces before it and one after it.
fn trigrams(text: &Datum) -> impl Iterator<Item = Trigram> {
    let words = text.as_str().as_bytes().split(|it| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.flat_map(|word| {
        word.iter().chain(b" ").scan(*b"   ", |last, next| {
            *last = [last[1], last[2], next.to_ascii_lowercase()];
            Some(*last)
        })
    })
}

/// There are few trigrams, so inserting them one by one bounds the memory.
fn set(text: &Datum) -> BTreeSet<Trigram> {
    let mut set = BTreeSet::new();
    set.extend(trigrams(text));
    set
}

fn share(common: usize, a: usize, b: usize) -> f32 {
    if common == 0 { 0.0 } else { common as f32 / (a + b - common) as f32 }
}

fn similarity(args: &[Datum]) -> f32 {
    let (a, b) = (set(&args[0]), set(&args[1]));
    share(a.intersection(&b).count(), a.len(), b.len())
}

/// Where the part of a text that is compared may start and end.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Any,
    WholeWords,
}

use Extent::{Any, WholeWords};

impl Extent {
    /// Returns the similarity of `sought` to the part of `text` that is most like it. The search is greedy, as
    /// PostgreSQL's is: as the end of the part advances, its start moves to the best place and never back.
    fn best(self, sought: &Datum, text: &Datum, call: &Call) -> Result<f32> {
        tuplock_types::check_size(3 * text.as_str().len())?;
        let (sought, text): (_, Vec<_>) = (set(sought), trigrams(text).collect());
        let may_start = |it: &Trigram| self == Any || it.starts_with(b"  ");
        let may_end = |it: &Trigram| if self == Any { sought.contains(it) } else { it[2] == b' ' };
        let mut start = if self == Any { text.iter().position(may_end).unwrap_or(text.len()) } else { 0 };
        let (mut last_places, mut best) = (BTreeMap::new(), 0f32);
        for (end, trigram) in text.iter().enumerate().skip(start) {
            last_places.insert(trigram, end);
            if !may_end(trigram) {
                continue;
            }
            call.env.check_interrupts()?;
            // Going backwards, the part gains a trigram at the last place where that occurs.
            let (mut distinct, mut common, mut chosen) = (0, 0, (0.0, start));
            for (place, trigram) in text.iter().enumerate().take(end + 1).skip(start).rev() {
                if last_places.get(trigram) == Some(&place) {
                    distinct += 1;
                    common += usize::from(sought.contains(trigram));
                }
                let similarity = share(common, sought.len(), distinct);
                if may_start(trigram) && similarity >= chosen.0 {
                    chosen = (similarity, place);
                }
            }
            (best, start) = (best.max(chosen.0), chosen.1);
        }
        Ok(best)
    }
}
