//! One of PostgreSQL's plan nodes, and the operators that it stands for.

use tuplock_catalog::tree::{Expr, Source};

use super::targets::first_columns;
use crate::{Operator, OperatorKind, Scan};

pub struct Step<'a> {
    /// The operator that does the work. A `Result` that only computes columns has none.
    pub operator: Option<&'a Operator>,
    /// That operator, then those above it that have no node of their own.
    pub parts: Vec<&'a Operator>,
    /// The operator whose rows it yields.
    pub top: &'a Operator,
    /// What each of its rows would hold on PostgreSQL.
    pub targets: Vec<Expr>,
    /// The expressions that it sorts or groups by. A join has what a hash table would keep, an index scan
    /// its conditions, and the scan of a function that yields one row its call.
    pub keys: Vec<Expr>,
    /// What an index-only scan finds in its index.
    pub stored: Vec<Expr>,
    pub inputs: Vec<Step<'a>>,
    /// The outputs of the queries that it is the top of, innermost first.
    pub queries: Vec<Source>,
    /// The subqueries whose scan is left out above it, with their names. Their columns are its targets.
    pub subqueries: Vec<(Source, &'a str)>,
}

impl<'a> Step<'a> {
    pub fn new(operator: &'a Operator, targets: Vec<Expr>, inputs: Vec<Step<'a>>) -> Step<'a> {
        let (keys, stored, queries, subqueries) = Default::default();
        Step {
            operator: Some(operator),
            parts: vec![operator],
            top: operator,
            targets,
            keys,
            stored,
            inputs,
            queries,
            subqueries,
        }
    }

    /// Puts a `Result` on top, unless the step yields these targets already.
    pub fn projected(self, targets: Vec<Expr>) -> Step<'a> {
        if self.targets == targets {
            return self;
        }
        Step { operator: None, parts: Vec::new(), ..Step::new(self.top, targets, vec![self]) }
    }

    /// Lets the step stand for one more operator above it.
    pub fn with(mut self, operator: &'a Operator) -> Step<'a> {
        self.parts.push(operator);
        Step { top: operator, ..self }
    }

    /// Returns its targets as the step above knows them.
    pub fn yielded(&self) -> Vec<Expr> {
        self.subqueries.last().map_or_else(|| self.targets.clone(), |it| first_columns(it.0, self.targets.len()))
    }

    /// Replaces a target, here and in the steps that pass it up.
    pub fn replace(&mut self, old: &Expr, new: &Expr) {
        if self.targets.contains(old) {
            self.targets.iter_mut().chain(&mut self.keys).filter(|it| *it == old).for_each(|it| *it = new.clone());
            self.inputs.iter_mut().for_each(|input| input.replace(old, new));
        }
    }

    pub fn kind(&self) -> Option<&'a OperatorKind> {
        self.operator.map(|it| &it.kind)
    }

    /// Returns the scans below it of the partitions or children of `source`, from left to right.
    pub fn children_of(&self, source: Source) -> Vec<&'a Scan> {
        match self.kind() {
            Some(OperatorKind::Scan(scan)) if scan.source == source && scan.root.is_some() => vec![scan],
            _ => self.inputs.iter().flat_map(|it| it.children_of(source)).collect(),
        }
    }
}

/// Returns a scan of one of the partitions or children that an `Append` reads, unless it is a union.
pub fn first_child(append: &Operator) -> Option<&Scan> {
    let mut member = append;
    loop {
        match &member.kind {
            OperatorKind::Scan(scan) => return append.sources.contains(&scan.source).then_some(scan),
            _ => member = member.inputs().first()?,
        }
    }
}
