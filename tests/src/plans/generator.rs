//! Random schemas, and random statements on them.

use fastrand::Rng;

const TABLES: [&str; 4] = ["t0", "t1", "t2", "t3"];
const INDEXES: [&str; 12] = [
    "(a)",
    "(b)",
    "(a, b)",
    "(b DESC, a)",
    "(a, id) INCLUDE (b)",
    "(b NULLS FIRST)",
    "(a) WHERE b IS NULL",
    "(b) WHERE flag",
    "((a + 1))",
    "(word)",
    "(word, a)",
    "(stamp)",
];

pub struct Generator {
    rng: Rng,
    /// No table has more rows.
    rows: u32,
    aliases: usize,
    /// Whether a statement may leave it to the plan which rows it yields.
    is_loose: bool,
}

/// A relation in `FROM`. Each has the integer columns `id`, `a` and `b`, and a table has more.
#[derive(Clone)]
struct Item {
    alias: String,
    is_table: bool,
}

impl Generator {
    pub fn new(seed: u64, rows: u32, is_loose: bool) -> Generator {
        Generator { rng: Rng::with_seed(seed), rows, aliases: 0, is_loose }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// Returns statements that must each run in a transaction of their own.
    pub fn schema(&mut self) -> Vec<String> {
        let (mut statements, wide) = (Vec::new(), self.pick(&["int", "int", "bigint"]));
        for (position, table) in TABLES.iter().enumerate() {
            let rows =
                if position == 0 { self.rows } else { self.rng.u32(2..=self.rows) / self.pick(&[1, 1, 2, 8]) + 1 };
            let is_partitioned = position == 3 && self.one_in(2);
            let reference = if position == 1 && self.one_in(2) { "REFERENCES t0" } else { "" };
            statements.push(format!(
                "CREATE TABLE {table} (id int PRIMARY KEY, a int NOT NULL {reference}, b {wide}, word text, flag bool, \
                 stamp timestamp) {}",
                if is_partitioned { "PARTITION BY RANGE (id)" } else { "" }
            ));
            let bounds = ["(MINVALUE) TO (4)", "(4) TO (11)", "(11) TO (MAXVALUE)"];
            for (number, bound) in bounds.iter().enumerate().filter(|_| is_partitioned) {
                statements.push(format!("CREATE TABLE {table}_{number} PARTITION OF {table} FOR VALUES FROM {bound}"));
            }
            for _ in 0..self.rng.u32(..4) {
                statements.push(format!("CREATE INDEX ON {table} {}", self.pick(&INDEXES)));
            }
            let (a, b) = (self.rng.u32(2..=self.rows), self.rng.u32(3..=self.rows));
            statements.push(format!(
                "INSERT INTO {table} SELECT i, 1 + i * i % {a}, nullif(i * 7 % {b}, i % 5), 'w' || i * 3 % {a}, i % 3 = 0, \
                 timestamp '2024-01-01' + i * interval '1 hour' FROM generate_series(1, {rows}) i ORDER BY {}",
                self.pick(&["i", "md5(i::text)", "i / 10, md5(i::text)"])
            ));
        }
        statements.extend(self.pick(&[None, Some("ANALYZE"), Some("VACUUM ANALYZE")]).map(String::from));
        statements
    }

    pub fn query(&mut self) -> String {
        self.aliases = 0;
        match self.rng.u32(..10) {
            0 => format!("WITH c AS MATERIALIZED ({}) SELECT * FROM c x JOIN c y ON x.a = y.id", self.select(&[], 1)),
            _ => self.select(&[], 2),
        }
    }

    /// Returns a statement that yields its rows as it locks or changes them.
    pub fn change(&mut self) -> String {
        self.aliases = 0;
        let (table, own) = self.table();
        let (mut items, alias) = (vec![own.clone()], own.alias);
        let other = self.one_in(2).then(|| self.item(&[], 1));
        items.extend(other.as_ref().map(|it| it.1.clone()));
        let link = other.as_ref().map(|_| self.link(&items[..1], &items[1..]) + " AND ").unwrap_or_default();
        let condition = link + &self.condition(&items, &[], 1);
        let with = |word: &str| other.as_ref().map(|it| format!("{word} {}", it.0)).unwrap_or_default();
        match self.rng.u32(..4) {
            0 => format!("UPDATE {table} SET flag = true {} WHERE {condition} RETURNING {alias}.id", with("FROM")),
            1 if !table.starts_with("t0") => {
                format!("DELETE FROM {table} {} WHERE {condition} RETURNING {alias}.id", with("USING"))
            }
            _ => {
                let order =
                    if self.one_in(2) { format!("ORDER BY {} LIMIT 5", self.column(&items)) } else { String::new() };
                format!("SELECT {alias}.id FROM {table} {} WHERE {condition} {order} FOR UPDATE OF {alias}", with(","))
            }
        }
    }

    fn constant(&mut self) -> u32 {
        (self.rng.f64().powi(3) * f64::from(self.rows)) as u32 + 1
    }

    fn column(&mut self, items: &[Item]) -> String {
        format!("{}.{}", self.pick(items).alias, self.pick(&["id", "a", "a", "b"]))
    }

    fn value(&mut self, items: &[Item]) -> String {
        match self.rng.u32(..14) {
            0 => format!("{} + 1", self.column(items)),
            1 => format!("coalesce({}, {})", self.column(items), self.constant()),
            _ => self.column(items),
        }
    }

    fn link(&mut self, left: &[Item], right: &[Item]) -> String {
        let equality = format!("{} = {}", self.value(left), self.value(right));
        match self.rng.u32(..8) {
            0 => format!("{equality} AND {} = {}", self.value(left), self.value(right)),
            1 => format!("{equality} AND {} < {}", self.value(left), self.value(right)),
            _ => equality,
        }
    }

    /// `outer` are the relations of the queries around it.
    fn condition(&mut self, items: &[Item], outer: &[Item], depth: u32) -> String {
        let (value, constant, item) = (self.value(items), self.constant(), self.pick(items));
        let (alias, all) = (&item.alias, [items, outer].concat());
        match self.rng.u32(..if depth > 0 { 24 } else { 14 }) {
            0..3 => format!("{value} = {constant}"),
            3..5 => format!("{value} {} {constant}", self.pick(&["<", "<=", ">", "<>"])),
            5 => format!("{value} BETWEEN {constant} AND {}", constant + self.constant()),
            6 => format!("{value} IN ({constant}, {}, {})", self.constant(), self.constant()),
            7 => format!("{value} IS {}NULL", self.pick(&["", "", "NOT "])),
            8 => format!("({alias}.a, {alias}.b) {} ({constant}, {})", self.pick(&["<", ">="]), self.constant()),
            9 if item.is_table => format!("{alias}.word LIKE 'w{constant}%'"),
            10 if item.is_table => format!("{alias}.flag"),
            11 if item.is_table => {
                format!("{alias}.stamp < timestamptz '2024-01-01 UTC' + interval '{constant} hours'")
            }
            9..14 => format!("{value} = {}", self.value(&all)),
            14..17 => {
                format!("{} AND {}", self.condition(items, outer, depth), self.condition(items, outer, depth - 1))
            }
            17..19 => {
                format!("({} OR {})", self.condition(items, outer, depth - 1), self.condition(items, outer, depth - 1))
            }
            19..21 => {
                let (not, column) = (self.pick(&["", "", "NOT"]), self.pick(&["id", "a", "b"]));
                format!("{value} {not} IN (SELECT {column} FROM ({}) q)", self.select(&[], depth - 1))
            }
            21..23 => {
                let (from, inner) = self.from(&[], depth - 1);
                let (link, more) = (self.link(&inner, items), self.condition(&inner, &all, depth - 1));
                format!("{} EXISTS (SELECT FROM {from} WHERE {link} AND {more})", self.pick(&["", "NOT"]))
            }
            _ => {
                let (table, inner) = self.table();
                let link = self.link(std::slice::from_ref(&inner), items);
                format!(
                    "{value} >= (SELECT {}({}.a) FROM {table} WHERE {link})",
                    self.pick(&["min", "max", "count"]),
                    inner.alias
                )
            }
        }
    }

    fn alias(&mut self, is_table: bool) -> Item {
        self.aliases += 1;
        Item { alias: format!("r{}", self.aliases), is_table }
    }

    fn table(&mut self) -> (String, Item) {
        let item = self.alias(true);
        (format!("{} {}", self.pick(&TABLES), item.alias), item)
    }

    /// It may read the relations in `earlier`.
    fn item(&mut self, earlier: &[Item], depth: u32) -> (String, Item) {
        if depth == 0 || !self.one_in(3) {
            return self.table();
        }
        let item = self.alias(false);
        let text = match self.rng.u32(..8) {
            0 => format!("(VALUES (1, 2, NULL), ({}, 1, 3))", self.constant()),
            1 => format!("(SELECT {}, 1, NULL::int)", self.constant()),
            2 | 3 if !earlier.is_empty() => format!("LATERAL ({})", self.select(earlier, depth - 1)),
            _ => format!("({})", self.select(&[], depth - 1)),
        };
        (format!("{text} {} (id, a, b)", item.alias), item)
    }

    fn from(&mut self, outer: &[Item], depth: u32) -> (String, Vec<Item>) {
        let (mut text, first) = self.item(outer, depth);
        let mut items = vec![first];
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]).min(depth + 1) {
            let kind =
                self.pick(&["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
            let earlier = if matches!(kind, "JOIN" | "LEFT JOIN") { &items[..] } else { &[] };
            let (right, added) = match self.one_in(6) && depth > 0 {
                true => self.pair(),
                false => Some(self.item(earlier, depth)).map(|(text, item)| (text, vec![item])).unwrap(),
            };
            let link = self.link(&items, &added);
            items.extend(added);
            let more = if self.one_in(4) { format!(" AND {}", self.condition(&items, &[], 0)) } else { String::new() };
            text = format!("{text} {kind} {right} ON {link}{more}");
        }
        (text, items)
    }

    fn pair(&mut self) -> (String, Vec<Item>) {
        let ((left, a), (right, b)) = (self.table(), self.table());
        let items = vec![a, b];
        (
            format!(
                "({left} {} {right} ON {})",
                self.pick(&["JOIN", "LEFT JOIN"]),
                self.link(&items[..1], &items[1..])
            ),
            items,
        )
    }

    /// Returns a query with the three columns of an [`Item`].
    fn select(&mut self, outer: &[Item], depth: u32) -> String {
        if depth > 0 && self.one_in(8) {
            let operator = self.pick(&["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL"]);
            return format!("({}) {operator} ({})", self.select(outer, depth - 1), self.select(outer, depth - 1));
        }
        let (mut from, items) = self.from(outer, depth);
        let mut terms: Vec<String> = (!outer.is_empty()).then(|| self.link(&items, outer)).into_iter().collect();
        terms.extend((!self.one_in(4)).then(|| self.condition(&items, outer, depth)));
        if !terms.is_empty() {
            from = format!("{from} WHERE {}", terms.join(" AND "));
        }
        let [id, a] = [(); 2].map(|()| self.value(&items));
        let b = if self.one_in(6) { self.constant().to_string() } else { self.value(&[&items, outer].concat()) };
        let columns = format!("{id} AS id, {a} AS a, {b} AS b FROM {from}");
        match self.rng.u32(..16) {
            0 => format!("SELECT {id} AS id, count(*) AS a, max({a}) AS b FROM {from} GROUP BY 1"),
            1 => format!(
                "SELECT {id} AS id, {a} AS a, count(DISTINCT {}) AS b FROM {from} GROUP BY 1, 2",
                self.column(&items)
            ),
            2 => format!(
                "SELECT {id} AS id, {a} AS a, count(*) AS b FROM {from} GROUP BY {}(1, 2)",
                self.pick(&["ROLLUP", "CUBE"])
            ),
            3 => format!("SELECT min({id}) AS id, max({a}) AS a, 0 AS b FROM {from}"),
            4 => format!("SELECT DISTINCT {columns}"),
            5 => format!("SELECT {id} AS id, {a} AS a, rank() OVER (PARTITION BY {id} ORDER BY {a}) AS b FROM {from}"),
            6 | 7 if self.is_loose => {
                format!("SELECT {columns} ORDER BY {} LIMIT 7", self.pick(&["1", "2 DESC", "2, 1"]))
            }
            6 | 7 => format!("SELECT {columns} ORDER BY {}, 3 LIMIT 7", self.pick(&["1, 2", "2 DESC, 1"])),
            8 => format!("SELECT DISTINCT ON (1) {columns} ORDER BY 1, 2, 3"),
            _ => format!("SELECT {columns}"),
        }
    }
}
