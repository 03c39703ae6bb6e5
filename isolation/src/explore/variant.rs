//! What a search holds fixed besides the scripts: the plans of statements, and the random values.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tuplock_base::Oid;
use tuplock_lockmgr::{Draw, Steering};

use super::schedule::Schedule;

/// A way to do one part of a plan, and the planner's choices that must be off for it.
type Way = (&'static str, &'static [&'static str]);

/// The ways to scan, to join and to group. The first of each leaves the choice to the planner.
const WAYS: [&[Way]; 3] = [
    &[("", &[]), ("in the order of an index", &["seqscan", "bitmapscan"]), ("in the order of storage", &["indexscan"])],
    &[
        ("", &[]),
        ("by a nested loop", &["hashjoin", "mergejoin"]),
        ("by a hash join", &["nestloop", "mergejoin"]),
        ("by a merge join", &["nestloop", "hashjoin"]),
    ],
    &[("", &[]), ("with sorted groups", &["hashagg"]), ("with hashed groups", &["sort"])],
];

/// Statements that differ only in their constants have one shape, and so one plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape(u32);

/// How the planner is steered for one statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Profile {
    ways: [usize; 3],
    pub large_table: Option<Oid>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub luck: Luck,
    pub plans: BTreeMap<Shape, Profile>,
}

/// Chooses the random values. Zero leaves them as the server's seed gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Luck(pub u32);

pub fn mix(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Shape {
    pub fn of(sql: &str) -> Shape {
        Shape(mix(tuplock_syntax::shape_of(sql)) as u32)
    }
}

impl Profile {
    /// Lists the profiles that could change a plan on these tables, the plainest first.
    pub fn all(combines_rows: bool, tables: &[Oid]) -> Vec<Profile> {
        let mut all: Vec<Profile> =
            (0..WAYS[0].len()).map(|scan| Profile { ways: [scan, 0, 0], large_table: None }).collect();
        for part in (1..WAYS.len()).filter(|_| combines_rows) {
            let with = |mut it: Profile, way| (it.ways[part] = way, it).1;
            all = (0..WAYS[part].len()).flat_map(|way| all.iter().map(move |it| with(*it, way))).collect();
        }
        let sizes = [None].into_iter().chain(tables.iter().copied().filter(|_| combines_rows).map(Some));
        all = sizes.flat_map(|large_table| all.iter().map(move |it| Profile { large_table, ..*it })).collect();
        all.sort_by_key(|it| (it.large_table.is_some(), it.chosen().count()));
        all
    }

    fn chosen(self) -> impl Iterator<Item = Way> {
        WAYS.into_iter().zip(self.ways).filter(|(_, way)| *way > 0).map(|(ways, way)| ways[way])
    }

    pub fn steering(self) -> Steering {
        Steering { avoids: std::array::from_fn(|part| WAYS[part][self.ways[part]].1), large_table: self.large_table }
    }

    /// The settings that must be off to bring the plan about.
    pub fn settings(self) -> impl Iterator<Item = String> {
        self.chosen().flat_map(|way| way.1).map(|name| format!("enable_{name}"))
    }

    pub fn describe(self, tables: &BTreeMap<Oid, String>) -> String {
        let large = self.large_table.and_then(|it| tables.get(&it)).map(|name| format!("as if {name} were large"));
        self.chosen().map(|way| way.0.to_owned()).chain(large).collect::<Vec<_>>().join(", ")
    }
}

impl Luck {
    /// The first few are those most likely to make a difference: the order of all values turned round, and then very
    /// low and very high numbers.
    pub const TELLING: u32 = 5;

    pub fn apply(self, source: Draw, fresh: i64) -> i64 {
        let mixed = mix((self.0, fresh));
        match (self.0, source) {
            (1, Draw::Random | Draw::Entropy) => !fresh,
            (2, Draw::Random) => (mixed >> 24) as i64,
            (3, Draw::Random) => !(mixed >> 24) as i64,
            (2.., Draw::Random | Draw::Entropy) => mixed as i64,
            _ => fresh,
        }
    }
}

impl Variant {
    /// Names a run: `r7.` for the luck, `p1f3a-100-16385.` for each steered statement, and then the schedule.
    pub fn token(&self, schedule: &Schedule) -> String {
        let plan = |(shape, Profile { ways: [scan, join, group], large_table }): (&Shape, &Profile)| {
            format!("p{:x}-{scan}{join}{group}-{}", shape.0, large_table.unwrap_or_default())
        };
        let luck = (self.luck.0 > 0).then(|| format!("r{}", self.luck.0));
        luck.into_iter().chain(self.plans.iter().map(plan)).chain([schedule.to_string()]).collect::<Vec<_>>().join(".")
    }

    pub fn parse(token: &str) -> Option<(Variant, Schedule)> {
        let (mut variant, mut parts) = (Variant::default(), token.trim().split('.'));
        let schedule = Schedule::parse(parts.next_back()?)?;
        for part in parts {
            if let Some(luck) = part.strip_prefix('r') {
                variant.luck = Luck(luck.parse().ok()?);
                continue;
            }
            let [shape, ways, table] = part.strip_prefix('p')?.split('-').collect::<Vec<_>>()[..] else { return None };
            let way = |(digit, ways): (char, &[Way])| Some(digit.to_digit(10)? as usize).filter(|it| *it < ways.len());
            let ways = ways.chars().zip(WAYS).map(way).collect::<Option<Vec<_>>>()?.try_into().ok()?;
            let large_table = Some(Oid(table.parse().ok()?)).filter(|it| *it != Oid::INVALID);
            variant.plans.insert(Shape(u32::from_str_radix(shape, 16).ok()?), Profile { ways, large_table });
        }
        Some((variant, schedule))
    }
}
