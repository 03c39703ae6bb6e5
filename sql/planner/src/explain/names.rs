//! Gives each relation of a plan a name of its own, in the order of PostgreSQL's range table: query by query from the
//! top, the subplans last, and within a query the partitions and children after all else.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_catalog::tree::Source;

use super::shape::rank;
use super::step::{Step, first_child};
use crate::{ActionPlan, OperatorKind, Scan, Shared};

/// A source, with the scan if it is one of several that read it.
type Key = (Source, Option<*const Scan>);

pub struct Names {
    given: BTreeMap<Key, Rc<str>>,
    /// The statement has several relations, so its columns are qualified.
    pub are_several: bool,
}

/// The relations of each query, with the names that they would like.
#[derive(Default)]
struct Wishes<'a>(Vec<Vec<(Key, &'a str)>>);

impl Names {
    pub fn new<'s>(shared: &Shared, roots: impl IntoIterator<Item = &'s Step<'s>>, printer: &mut Printer<'_>) -> Names {
        let (mut wishes, mut given) = (Wishes::default(), BTreeMap::new());
        roots.into_iter().for_each(|root| wishes.add_query(root));
        let queries = wishes.0.len();
        for mut query in wishes.0 {
            query.sort_by_key(|((source, scan), _)| (scan.is_some(), rank(shared, *source)));
            for (key, wish) in query {
                given.entry(key).or_insert_with(|| printer.claim_name(wish));
            }
        }
        let are_several = shared.names.len().max(given.len()).max(queries) > 1 || given.keys().any(|it| it.1.is_some());
        Names { given, are_several }
    }

    /// A relation that the plan does not read has the empty name.
    pub fn of(&self, source: Source) -> Rc<str> {
        self.given.get(&(source, None)).cloned().unwrap_or_default()
    }

    pub fn of_scan(&self, scan: &Scan) -> Rc<str> {
        self.given.get(&key(scan)).cloned().unwrap_or_default()
    }
}

fn key(scan: &Scan) -> Key {
    (scan.source, scan.root.as_ref().map(|_| std::ptr::from_ref(scan)))
}

fn alias(scan: &Scan) -> &str {
    scan.alias.as_ref().unwrap_or(&scan.named().name)
}

impl<'a> Wishes<'a> {
    fn add_query(&mut self, top: &Step<'a>) {
        self.0.push(Vec::new());
        self.add(top, self.0.len() - 1);
    }

    fn add(&mut self, step: &Step<'a>, query: usize) {
        use OperatorKind::*;
        let mut wish = |source: Option<&Source>, name| self.0[query].extend(source.map(|it| ((*it, None), name)));
        match step.operator.map(|it| (it, &it.kind)) {
            Some((_, Scan(scan))) => self.0[query].push((key(scan), alias(scan))),
            Some((operator, Append(_))) => {
                first_child(operator).into_iter().for_each(|it| wish(Some(&it.source), alias(it)))
            }
            Some((_, Values { source, rows })) if rows.len() > 1 => wish(Some(source), "*VALUES*"),
            Some((operator, CteScan { alias, .. } | Functions { alias, .. } | Subquery { alias, .. })) => {
                wish(operator.sources.first(), &alias.name)
            }
            Some((_, Modify(modify))) => {
                wish(Some(&modify.target), modify.alias.as_ref().unwrap_or(&modify.relation.name));
                if let ActionPlan::Upsert(_, plan) = &modify.action {
                    wish(plan.update.as_ref().map(|_| &plan.excluded), "excluded");
                }
            }
            _ => {}
        }
        for input in &step.inputs {
            if input.queries.is_empty() { self.add(input, query) } else { self.add_query(input) }
        }
    }
}
