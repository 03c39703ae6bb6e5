//! Which parts of a plan keep their rows when they are run again, and until when.
//!
//! Three things repeat a part of a plan: a nested loop for each outer row, a subplan at each call, and a recursive
//! union in each round. Each of these *loops* sets some sources anew. A part that has gathered rows keeps them until
//! the innermost loop whose sources it reads moves on, even if that brings the same values.
//!
//! In `FROM a, LATERAL (SELECT (SELECT f(a.x)) FROM b) s`, the loop over `a` makes the innermost query out of date. So
//! `f` is called once for each row of `a`, however many `b` has. That shows when `f` takes a lock, or the part is a
//! subquery with `FOR UPDATE SKIP LOCKED`.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_catalog::tree::{Routine, SetOperator, Source};

use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Operator(*const Operator),
    Subplan(Source),
}

#[derive(Default)]
pub struct Rescans {
    keepers: BTreeSet<Part>,
    outdated: BTreeMap<Part, Vec<Part>>,
}

impl Rescans {
    pub(super) fn of(root: &Operator, shared: &Shared) -> Rescans {
        if shared.subplans.is_empty() && !has_join(root) {
            return Rescans::default();
        }
        let (loops, visited, ctes, found) = Default::default();
        let mut pass = Pass { shared, sources: shared.layout.sources(), loops, visited, ctes, found };
        pass.operator(root, Place::default());
        pass.found
    }

    /// Returns whether the operator may be run again for the same rows, and then yields those that it has kept.
    pub fn keeps(&self, operator: &Operator) -> bool {
        self.keepers.contains(&Part::Operator(operator))
    }

    /// Returns the parts whose rows are out of date each time that a loop moves on.
    pub fn outdated_by(&self, part: Part) -> &[Part] {
        self.outdated.get(&part).map_or(&[], Vec::as_slice)
    }
}

fn has_join(operator: &Operator) -> bool {
    matches!(operator.kind, OperatorKind::Join(_)) || operator.inputs().into_iter().any(has_join)
}

struct Pass<'a> {
    shared: &'a Shared,
    /// The source of each slot.
    sources: Vec<Option<Source>>,
    /// The loops around the current operator, outermost first.
    loops: Vec<Loop>,
    visited: BTreeSet<Source>,
    ctes: BTreeMap<Source, Reads>,
    found: Rescans,
}

struct Loop {
    part: Part,
    sets: Vec<Source>,
    /// Operators that keep their rows only if nothing inside the loop turns out to read what it sets.
    rewound: Vec<Part>,
}

/// The depths of the loops whose sources something reads.
type Reads = BTreeSet<usize>;

#[derive(Clone, Copy, Default)]
struct Place {
    /// How many of the loops are outside the current query.
    level: usize,
    /// The depth of the loop that may tell a `Sort` or a `Materialize` here to expect rescans.
    rewinder: Option<usize>,
    /// A merge join may step back in these rows, so a `Sort` has them at hand anyway.
    is_marked: bool,
}

impl Pass<'_> {
    fn operator(&mut self, operator: &Operator, place: Place) -> Reads {
        use OperatorKind::*;
        let (part, below) = (Part::Operator(operator), Place { is_marked: false, ..place });
        let (once, apart) = (Place { rewinder: None, ..below }, Place { level: self.loops.len(), ..below });
        let mut reads = self.programs(operator.programs(), place);
        match &operator.kind {
            CteScan { cte, .. } => self.read(*cte, &mut reads),
            Functions { calls, .. } if !calls.iter().all(is_repeatable) => _ = self.keep(part, &reads),
            // This is a call in `FROM` of a function that yields one value.
            Subquery { input, .. } if let Materialize(call) = &input.kind => {
                reads.extend(self.operator(call, apart));
                self.keep(Part::Operator(&**input), &reads);
            }
            Subquery { input, .. } => reads.extend(self.operator(input, apart)),
            Project { input, .. } => reads.extend(self.operator(input, place)),
            Materialize(input) | Sort { input, presorted: 0, .. } => {
                reads.extend(self.operator(input, once));
                if place.is_marked && matches!(operator.kind, Sort { .. }) {
                    self.keep(part, &reads);
                } else if let Some(depth) = place.rewinder
                    && self.keep(part, &reads)
                {
                    self.loops[depth].rewound.push(part);
                }
            }
            Memoize { input, .. } => {
                reads.extend(self.operator(input, below));
                // Its keys stand for what it reads of its own nested loop.
                self.keep(part, &reads.iter().copied().filter(|depth| depth + 1 < self.loops.len()).collect());
            }
            Aggregate(plan) if plan.is_hashed() => {
                reads.extend(self.operator(&plan.input, once));
                self.keep(part, &reads);
            }
            Join(join) => reads.extend(self.join(part, join, below)),
            SetOperation(plan) => reads.extend(self.set_operation(part, plan, apart)),
            With { input, ctes } => {
                ctes.iter().for_each(|cte| reads.extend(self.subplan(*cte, place)));
                reads.extend(self.operator(input, place));
            }
            _ => operator.inputs().into_iter().for_each(|input| reads.extend(self.operator(input, below))),
        }
        reads.extend(self.programs(&operator.filter, place));
        reads
    }

    fn join(&mut self, part: Part, join: &Join, place: Place) -> Reads {
        let mut reads = match join.method {
            JoinMethod::NestedLoop => {
                let place = Place { rewinder: Some(self.loops.len()), ..place };
                self.within(part, join.outer.sources.clone(), |pass| pass.operator(&join.inner, place))
            }
            JoinMethod::Hash => {
                let mut reads = self.operator(&join.inner, place);
                reads.extend(self.programs(join.keys.iter().map(|key| &key.inner), place));
                self.keep(part, &reads);
                reads
            }
            JoinMethod::Merge(_) => self
                .operator(&join.inner, Place { is_marked: !join.stops_at_a_match() || !join.on.is_empty(), ..place }),
        };
        reads.extend(self.operator(&join.outer, place));
        reads
    }

    fn set_operation(&mut self, part: Part, plan: &SetOperationPlan, mut place: Place) -> Reads {
        if let SetOperator::RecursiveUnion { cte } = plan.operator {
            let (mut reads, level) = (self.operator(&plan.left.root, place), place.level + 1);
            reads
                .extend(self.within(part, vec![cte], |pass| pass.operator(&plan.right.root, Place { level, ..place })));
            return reads;
        }
        let is_hashed = matches!(plan.method, SetMethod::Hashed { .. });
        place.rewinder.take_if(|_| is_hashed);
        let reads = [&plan.left, &plan.right].into_iter().flat_map(|side| self.operator(&side.root, place)).collect();
        if is_hashed {
            self.keep(part, &reads);
        }
        reads
    }

    fn programs<'p>(&mut self, programs: impl IntoIterator<Item = &'p Program>, place: Place) -> Reads {
        let mut reads = Reads::new();
        for op in programs.into_iter().flat_map(|it| &it.ops) {
            match op {
                Op::Load(slot) => self.sources[slot.0].into_iter().for_each(|source| self.read(source, &mut reads)),
                Op::Subplan(source) => reads.extend(self.subplan(*source, place)),
                _ => {}
            }
        }
        reads
    }

    fn subplan(&mut self, source: Source, place: Place) -> Reads {
        let (part, mut reads) = (Part::Subplan(source), Reads::new());
        let Some(subplan) = self.shared.subplans.get(&source) else { return reads };
        subplan.parameters.iter().for_each(|it| self.read(*it, &mut reads));
        if let SubplanUse::Any { test, hashed, .. } = &subplan.role {
            reads.extend(self.programs(hashed.iter().flatten().chain([test]), place));
        }
        if !self.visited.insert(source) {
            return reads;
        }
        // A call sets only what the subplan reads of the query that it stands in.
        let is_outer = |it: &Source| self.loops[..place.level].iter().any(|outer| outer.sets.contains(it));
        let own: Vec<_> =
            subplan.parameters.iter().copied().filter(|it| !is_outer(it) && self.cte(*it).is_none()).collect();
        let depth = self.loops.len();
        let visit = |pass: &mut Self, rewinder| {
            let inner = pass.operator(&subplan.root, Place { level: pass.loops.len(), rewinder, is_marked: false });
            pass.outdate(part, &inner);
            inner
        };
        if subplan.is_kept() || self.cte(source).is_some() {
            visit(self, None);
        } else {
            let rewinder = own.is_empty().then_some(depth);
            self.within(part, own, |pass| visit(pass, rewinder));
        }
        reads
    }

    fn within(&mut self, part: Part, sets: Vec<Source>, visit: impl FnOnce(&mut Self) -> Reads) -> Reads {
        self.loops.push(Loop { part, sets, rewound: Vec::new() });
        let mut reads = visit(self);
        if let Some(ended) = self.loops.pop()
            && reads.remove(&self.loops.len())
        {
            ended.rewound.iter().for_each(|it| _ = self.found.keepers.remove(it));
        }
        reads
    }

    fn cte(&self, source: Source) -> Option<&Subplan> {
        self.shared.subplans.get(&source).filter(|it| matches!(it.role, SubplanUse::Cte { .. }))
    }

    /// To read a CTE is to read what that reads.
    fn read(&mut self, source: Source, reads: &mut Reads) {
        if let Some(depth) = self.loops.iter().rposition(|it| it.sets.contains(&source)) {
            reads.insert(depth);
        } else if let Some(known) = self.ctes.get(&source) {
            reads.extend(known);
        } else if let Some(parameters) = self.cte(source).map(|it| it.parameters.clone()) {
            let mut own = Reads::new();
            self.ctes.insert(source, Reads::new());
            parameters.into_iter().for_each(|it| self.read(it, &mut own));
            reads.extend(&own);
            self.ctes.insert(source, own);
        }
    }

    /// Returns false if no run of the part could use the rows of the one before.
    fn keep(&mut self, part: Part, reads: &Reads) -> bool {
        let is_repeated = self.loops.len() > reads.last().map_or(0, |depth| depth + 1);
        if is_repeated {
            self.found.keepers.insert(part);
            self.outdate(part, reads);
        }
        is_repeated
    }

    /// The innermost loop is enough, since it starts over whenever one around it moves on.
    fn outdate(&mut self, part: Part, reads: &Reads) {
        if let Some(depth) = reads.last() {
            self.found.outdated.entry(self.loops[*depth].part).or_default().push(part);
        }
    }
}

/// Returns whether to call it again cannot show, as with `generate_series(1, 1000000)`. That saves the memory.
fn is_repeatable(plan: &SetCallPlan) -> bool {
    matches!(plan.call.routine, Routine::Builtin(_))
        && !plan.call.is_volatile()
        && plan.args.iter().all(|it| it.expr.as_const().is_some())
}
