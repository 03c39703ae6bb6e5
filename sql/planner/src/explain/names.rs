//! Gives each relation of a plan a name of its own, in the order of PostgreSQL's range table: query by query from the
//! top, the subplans last, and within a query the partitions and children after all else.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_catalog::tree::Source;
use tuplock_catalog::{Catalog, Relation};

use super::shape::rank;
use super::step::{Step, first_child};
use crate::{ActionPlan, ModifyPlan, OperatorKind, Scan, Shared};

/// A source, with the address of a scan or a change if that has a name of its own.
type Key = (Source, Option<*const ()>);

pub struct Names {
    given: BTreeMap<Key, Rc<str>>,
    /// The statement has several relations, so its columns are qualified.
    pub are_several: bool,
}

/// The relations of each query, with the names that they would like.
struct Wishes<'a> {
    catalog: &'a Catalog,
    queries: Vec<Vec<(Key, &'a str)>>,
}

impl Names {
    pub fn new<'s>(
        catalog: &'s Catalog,
        shared: &Shared,
        roots: impl IntoIterator<Item = &'s Step<'s>>,
        printer: &mut Printer<'_>,
    ) -> Names {
        let (mut wishes, mut given) = (Wishes { catalog, queries: Vec::new() }, BTreeMap::new());
        roots.into_iter().for_each(|root| wishes.add_query(root));
        let queries = wishes.queries.len();
        for mut query in wishes.queries {
            query.sort_by_key(|((source, scan), _)| (scan.is_some(), rank(shared, *source)));
            for (key, wish) in query {
                given.entry(key).or_insert_with(|| printer.claim_name(wish));
            }
        }
        // If a plan reads no relation at all, PostgreSQL names every one.
        if given.is_empty() {
            given.extend(
                shared.names.iter().filter(|it| !it.1.is_empty()).map(|it| ((it.0, None), printer.claim_name(&it.1))),
            );
        }
        let are_several = given.len().max(queries) > 1 || given.keys().any(|it| it.1.is_some());
        Names { given, are_several }
    }

    /// A relation that the plan does not read has the empty name.
    pub fn of(&self, source: Source) -> Rc<str> {
        self.given.get(&(source, None)).cloned().unwrap_or_default()
    }

    pub fn of_target(&self, modify: &ModifyPlan) -> Rc<str> {
        self.given.get(&target_key(modify)).cloned().unwrap_or_default()
    }

    pub fn of_scan(&self, scan: &Scan) -> Rc<str> {
        self.given.get(&key(scan)).cloned().unwrap_or_default()
    }
}

fn key(scan: &Scan) -> Key {
    (scan.source, scan.root.as_ref().map(|_| std::ptr::from_ref(scan).cast()))
}

/// A view that is changed by its triggers is read as a subquery, which has the first claim to the name.
fn target_key(modify: &ModifyPlan) -> Key {
    (modify.target, (!modify.relation.is_table()).then(|| std::ptr::from_ref(modify).cast()))
}

/// Returns where a partition comes among all those of its topmost table.
fn place(catalog: &Catalog, partition: &Relation) -> Vec<Option<usize>> {
    let (mut place, mut child) = (Vec::new(), partition.oid);
    for parent in catalog.ancestors(partition) {
        place.insert(0, catalog.bounds(parent.oid).0.values().position(|it| it.oid == child));
        child = parent.oid;
    }
    place
}

fn alias(scan: &Scan) -> &str {
    scan.alias.as_ref().unwrap_or(&scan.named().name)
}

impl<'a> Wishes<'a> {
    fn add_query(&mut self, top: &Step<'a>) {
        self.queries.push(Vec::new());
        self.add(top, self.queries.len() - 1);
    }

    fn add(&mut self, step: &Step<'a>, query: usize) {
        use OperatorKind::*;
        let mut wish = |source: Option<&Source>, name| self.queries[query].extend(source.map(|it| ((*it, None), name)));
        match step.operator.map(|it| (it, &it.kind)) {
            Some((_, Scan(scan))) => self.queries[query].push((key(scan), alias(scan))),
            Some((operator, Append(_))) => {
                first_child(operator).into_iter().for_each(|it| wish(Some(&it.source), alias(it)))
            }
            Some((_, Values { source, rows })) if rows.len() > 1 => wish(Some(source), "*VALUES*"),
            // A set operation that is filtered goes by the name of the subquery that it is.
            Some((operator, Subquery { alias, .. })) if alias.name.is_empty() => {
                wish(operator.sources.first(), step.subqueries.first().map_or("unnamed_subquery", |it| it.1))
            }
            Some((operator, CteScan { alias, .. } | Functions { alias, .. } | Subquery { alias, .. })) => {
                wish(operator.sources.first(), &alias.name)
            }
            Some((_, Modify(modify))) => {
                if let ActionPlan::Upsert(_, plan) = &modify.action {
                    wish(plan.update.as_ref().map(|_| &plan.excluded), "excluded");
                }
                self.queries[query].push((target_key(modify), modify.alias.as_ref().unwrap_or(&modify.relation.name)));
            }
            _ => {}
        }
        let mut inputs: Vec<_> = step.inputs.iter().collect();
        // Partitions are numbered in their own order, even if they are read in the opposite one.
        if let (Some(Append(_)), Some(child)) = (step.kind(), step.operator.and_then(first_child))
            && let [first, .., last] = step.children_of(child.source)[..]
            && child.named().is_partitioned()
            && place(self.catalog, &first.relation) > place(self.catalog, &last.relation)
        {
            inputs.reverse();
        }
        for input in inputs {
            if input.queries.is_empty() { self.add(input, query) } else { self.add_query(input) }
        }
    }
}
