//! Makes random expressions from sample values, and from PostgreSQL's own list of functions and operators.

use fastrand::Rng;
use tuplock_types::{builtins, operators};

use crate::client::Session;

/// These routines' results depend on the moment, on the sizes of things in memory, on the oids of users' types, or on
/// the C library's last digit.
const UNSTEADY: &[&str] = &[
    "cbrt",
    "dcbrt",
    "gamma",
    "lgamma",
    "||/",
    "now",
    "transaction_timestamp",
    "statement_timestamp",
    "pg_column_size",
    "array_send",
    "record_send",
    "regtypesend",
];

/// These routines get only sample values as arguments, since a computed one may ask for gigabytes.
const HUNGRY: [&str; 5] = ["repeat", "lpad", "rpad", "array_fill", "factorial"];

const MODIFIED: [&str; 16] = [
    "varchar(2)",
    "char(3)",
    "numeric(5,2)",
    "numeric(3,-1)",
    "time(0)",
    "timetz(1)",
    "timestamp(0)",
    "timestamptz(2)",
    "interval(0)",
    "interval year",
    "interval day to minute",
    "bit(8)",
    "bit(33)",
    "varbit(3)",
    "varchar(1)[]",
    "numeric(3,1)[]",
];

/// Each `_` is an operand. They are mostly of one type.
const CONSTRUCTS: [&str; 20] = [
    "coalesce(_, _)",
    "nullif(_, _)",
    "greatest(_, _, _)",
    "least(_, _)",
    "CASE WHEN _ IS NULL THEN _ ELSE _ END",
    "CASE _ WHEN _ THEN 1 END",
    "ARRAY[_, _]",
    "ROW(_, _)",
    "ROW(_, _)::pair",
    "(_, _) < (_, _)",
    "_ IN (_, _)",
    "_ = ANY (ARRAY[_, _])",
    "_ BETWEEN _ AND _",
    "_ IS DISTINCT FROM _",
    "(_)[1]",
    "(_)[1:2]",
    "(_).a",
    "_ UNION SELECT _ ORDER BY 1",
    "x FROM (VALUES (_), (_), (_)) t (x) ORDER BY x DESC",
    "count(DISTINCT x) FROM (VALUES (_), (_), (_)) t (x)",
];

const ROUTINES: &str = "
    WITH routine (name, kind, args, result, is_variadic) AS (
        SELECT proname, CASE WHEN proretset THEN 's' ELSE prokind END, proargtypes::oid[], prorettype, provariadic <> 0
        FROM pg_proc WHERE provolatile <> 'v' AND prokind IN ('f', 'a')
        UNION ALL
        SELECT oprname, 'o', array_remove(ARRAY[oprleft, oprright], 0), oprresult, false FROM pg_operator
    ), named (oid, name) AS (
        SELECT oid, regexp_replace(regexp_replace(typname, '^_(.*)', '\\1[]'), '^char$', '\"char\"') FROM pg_type
    )
    SELECT name, kind, is_variadic, (SELECT name FROM named WHERE oid = result),
        (SELECT string_agg(name, ' ' ORDER BY n) FROM unnest(args) WITH ORDINALITY a (oid, n) JOIN named USING (oid))
    FROM routine ORDER BY 1, 5";

#[derive(Clone)]
struct Routine {
    name: String,
    /// The first letter of the kind: function, set-returning function, aggregate or operator.
    kind: char,
    args: Vec<String>,
    result: String,
}

pub struct Generator {
    rng: Rng,
    samples: Vec<(&'static str, Vec<&'static str>)>,
    routines: Vec<Routine>,
}

impl Generator {
    /// The generator takes every overload of each name that tuplock has.
    pub async fn new(postgresql: &Session, seed: u64) -> Generator {
        let lines = include_str!("samples.txt").lines().filter_map(|line| line.split_once(": "));
        let samples: Vec<_> = lines.map(|(ty, values)| (ty, values.split(" ; ").collect::<Vec<_>>())).collect();
        let is_known = |ty: &String| {
            ty.starts_with("any") && !ty.contains("multi") || ty == "record" || samples.iter().any(|it| it.0 == ty)
        };
        let mut routines = Vec::new();
        for line in postgresql.rows(ROUTINES).await.lines() {
            let [args, result, is_variadic, kind, name] = line.rsplitn(5, " | ").collect::<Vec<_>>()[..] else {
                continue;
            };
            let mut args: Vec<String> = args.split(' ').filter(|it| *it != "NULL").map(String::from).collect();
            if let Some(last) = args.pop_if(|_| is_variadic == "t") {
                args.extend(std::iter::repeat_n(last.replace("[]", ""), 2));
            }
            let exists = builtins(name).next().is_some() || !operators(name).is_empty();
            let is_sampled = args.iter().all(is_known) && is_known(&result.into());
            if exists && is_sampled && !UNSTEADY.contains(&name) && (name != "age" || args != ["xid"]) {
                routines.push(Routine { name: name.into(), kind: kind.parse().unwrap(), args, result: result.into() });
            }
        }
        Generator { rng: Rng::with_seed(seed), samples, routines }
    }

    /// A query with one column.
    pub fn case(&mut self) -> String {
        let ty = self.any_type();
        let body = match self.rng.u8(..100) {
            0..10 => format!("{}::{ty}", self.damaged(ty)),
            10..20 => format!("({})::{}", self.expr(ty, 1), self.any_type()),
            20..25 => format!("({})::{}", self.expr(ty, 1), self.rng.choice(MODIFIED).unwrap()),
            25..28 => format!("regexp_matches('{}', '{}', 'g')", self.letters(), self.pattern(2)),
            28..38 => {
                let parts: Vec<&str> = self.rng.choice(CONSTRUCTS).unwrap().split('_').collect();
                parts[1..].iter().fold(parts[0].into(), |text: String, part| text + &self.operand(ty, 1) + part)
            }
            kind => {
                let routine = self.routine(|it| (it.kind == 'o') == (kind < 58)).unwrap();
                self.call(&routine, 2)
            }
        };
        format!("SELECT {body}")
    }

    fn type_where(&mut self, test: impl Fn(&str) -> bool) -> &'static str {
        self.rng.choice(self.samples.iter().map(|it| it.0).filter(|ty| test(ty)).collect::<Vec<_>>()).unwrap()
    }

    fn any_type(&mut self) -> &'static str {
        self.type_where(|_| true)
    }

    fn routine(&mut self, test: impl Fn(&Routine) -> bool) -> Option<Routine> {
        self.rng.choice(self.routines.iter().filter(|it| test(it)).collect::<Vec<_>>()).cloned()
    }

    fn sample(&mut self, ty: &str) -> &'static str {
        self.rng.choice(&self.samples.iter().find(|it| it.0 == ty).unwrap().1).unwrap()
    }

    fn letters(&mut self) -> String {
        (0..self.rng.u8(..7)).map(|_| self.rng.choice("aaabbc ".chars().collect::<Vec<_>>()).unwrap()).collect()
    }

    /// A regular expression.
    fn pattern(&mut self, depth: u8) -> String {
        let mut piece = || {
            let atom = match self.rng.u8(..if depth == 0 { 12 } else { 20 }) {
                0 => return self.rng.choice(["^", "$", "\\y", "\\m", "(?=a)", "(?<!b)", "(?!b|c)"]).unwrap().into(),
                1..12 => self.rng.choice(["a", "a", "b", "b", "c", ".", "[ab]", "[^a]", "\\w"]).unwrap().into(),
                12..16 => format!("({})", self.pattern(depth - 1)),
                16..19 => format!("({}|{})", self.pattern(depth - 1), self.pattern(0)),
                _ => format!("(?:{}|{})", self.pattern(0), self.pattern(0)),
            };
            atom + self
                .rng
                .choice(["", "", "", "", "*", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?"])
                .unwrap()
        };
        let pieces = [piece(), piece(), piece()];
        pieces[..self.rng.usize(1..=3)].concat()
    }

    /// A sample with one character dropped, doubled or added.
    fn damaged(&mut self, ty: &str) -> String {
        let mut chars: Vec<char> = self.sample(ty).chars().collect();
        let at = self.rng.usize(..=chars.len());
        match (self.rng.u8(..3), chars.get(at)) {
            (0, Some(_)) => _ = chars.remove(at),
            (1, Some(&same)) => chars.insert(at, same),
            _ => chars.insert(at, self.rng.choice(b" -+.,:0 9e\"").map(|it| char::from(*it)).unwrap()),
        }
        quoted(&String::from_iter(chars))
    }

    fn expr(&mut self, ty: &str, depth: u8) -> String {
        let is_nested = depth > 0 && self.rng.u8(..5) == 0;
        let fits = |it: &Routine| it.result == ty && matches!(it.kind, 'f' | 'o');
        match is_nested.then(|| self.routine(fits)).flatten() {
            Some(routine) => self.call(&routine, depth - 1),
            None if self.rng.u8(..30) == 0 => format!("NULL::{ty}"),
            None => format!("{}::{ty}", quoted(self.sample(ty))),
        }
    }

    /// Now and then an operand has no type, or another type, which tests the rules of resolution.
    fn operand(&mut self, ty: &str, depth: u8) -> String {
        match self.rng.u8(..30) {
            // PostgreSQL finds an untyped range ambiguous, since it may be a multirange.
            0 | 1 if !ty.ends_with("range") => quoted(self.sample(ty)),
            2 => {
                let other = self.any_type();
                self.expr(other, 0)
            }
            _ => self.expr(ty, depth),
        }
    }

    fn call(&mut self, Routine { name, kind, args, .. }: &Routine, depth: u8) -> String {
        let array = self.type_where(|ty| ty.ends_with("[]"));
        let (range, element) = match args.iter().any(|ty| ty.ends_with("range")) {
            true => self.rng.choice(RANGES).unwrap(),
            false if args.iter().any(|ty| ty.ends_with("array") && !ty.contains("non")) => {
                ("", array.trim_end_matches("[]"))
            }
            false => ("", self.any_type()),
        };
        let mut concrete = |ty: &String| match ty.as_str() {
            "any" => self.any_type().into(),
            "anyenum" => "mood".into(),
            "record" => "pair".into(),
            "bit" => "bit(4)".into(),
            "anyarray" | "anycompatiblearray" => array.into(),
            "anyrange" => range.into(),
            _ if ty.starts_with("any") => element.into(),
            _ => ty.clone(),
        };
        let types: Vec<String> = args.iter().map(&mut concrete).collect();
        let depth = if HUNGRY.contains(&name.as_str()) { 0 } else { depth };
        let mut row = || types.iter().map(|ty| self.operand(ty, depth)).collect::<Vec<_>>();
        match (kind, &row()[..]) {
            ('o', [operand]) => format!("({name} {operand})"),
            ('o', [left, right]) => format!("({left} {name} {right})"),
            ('a', []) => format!("{name}(*)"),
            ('a', first) => {
                let (columns, first) = (["x", "y"][..first.len()].join(", "), first.join(", "));
                format!(
                    "{name}({columns}) FROM (VALUES ({first}), ({}), ({})) t ({columns})",
                    row().join(", "),
                    row().join(", ")
                )
            }
            (_, args) => format!("\"{name}\"({})", args.join(", ")),
        }
    }
}

const RANGES: [(&str, &str); 6] = [
    ("int4range", "int4"),
    ("int8range", "int8"),
    ("numrange", "numeric"),
    ("daterange", "date"),
    ("tsrange", "timestamp"),
    ("tstzrange", "timestamptz"),
];

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
