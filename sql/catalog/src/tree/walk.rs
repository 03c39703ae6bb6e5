//! Visiting every part of a tree, to read it or to change it.

use smallvec::SmallVec;
use tuplock_base::Oid;
use tuplock_types::Type;

use super::*;
use crate::data_type::definer;

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Expr(&'a Expr),
    Query(&'a Query),
    From(&'a From),
}

pub enum NodeMut<'a> {
    Expr(&'a mut Expr),
    Query(&'a mut Query),
    From(&'a mut From),
}

/// A constant of one of these types is the oid of an object.
const NAMING_TYPES: [Type; 7] = [
    Type::REGCLASS,
    Type::REGPROC,
    Type::REGPROCEDURE,
    Type::REGTYPE,
    Type::REGNAMESPACE,
    Type::REGCONFIG,
    Type::REGDICTIONARY,
];

type Nodes<T> = SmallVec<[T; 8]>;

/// One list of each node's children serves both kinds of visit.
macro_rules! children {
    ($node:ident, $iter:ident $(, $mut:tt)?) => {
        impl<'a> $node<'a> {
            pub fn children(self) -> Nodes<$node<'a>> {
                let mut nodes = Nodes::new();
                match self {
                    $node::Expr(expr) => Self::of_expr(expr, &mut nodes),
                    $node::Query(query) => Self::of_query(query, &mut nodes),
                    $node::From(from) => Self::of_from(from, &mut nodes),
                }
                nodes
            }

            fn exprs(exprs: impl IntoIterator<Item = &'a $($mut)? Expr>, nodes: &mut impl Extend<Self>) {
                nodes.extend(exprs.into_iter().map($node::Expr));
            }

            fn of_expr(expr: &'a $($mut)? Expr, nodes: &mut impl Extend<Self>) {
                match & $($mut)? expr.kind {
                    ExprKind::Const(_) | ExprKind::Var(_) | ExprKind::Param(_) | ExprKind::Default => {}
                    ExprKind::Apply(_, args) => Self::exprs(args, nodes),
                    ExprKind::Subquery(subquery) => {
                        let Subquery { query, test, .. } = & $($mut)? **subquery;
                        Self::exprs(test, nodes);
                        nodes.extend([$node::Query(query)]);
                    }
                }
            }

            fn of_query(query: &'a $($mut)? Query, nodes: &mut impl Extend<Self>) {
                nodes.extend(query.ctes.$iter().map(|cte| $node::Query(& $($mut)? cte.query)));
                nodes.extend([$node::From(& $($mut)? query.from)]);
                Self::exprs(query.targets.$iter().map(|target| & $($mut)? target.expr), nodes);
                Self::exprs(& $($mut)? query.filter, nodes);
                if let Some(grouping) = & $($mut)? query.grouping {
                    Self::exprs(& $($mut)? grouping.keys, nodes);
                    Self::of_calls(& $($mut)? grouping.aggregates, nodes);
                    Self::exprs(& $($mut)? grouping.having, nodes);
                }
                query.windows.$iter().for_each(|window| Self::of_window(window, nodes));
                Self::exprs(query.set_calls.$iter().flatten().flat_map(|call| & $($mut)? call.args), nodes);
                Self::exprs(query.offset.$iter().chain(& $($mut)? query.limit), nodes);
            }

            fn of_calls(calls: &'a $($mut)? [AggregateCall], nodes: &mut impl Extend<Self>) {
                for call in calls {
                    Self::exprs(& $($mut)? call.args, nodes);
                    Self::exprs(call.order_by.$iter().map(|(expr, _)| expr), nodes);
                    Self::exprs(& $($mut)? call.filter, nodes);
                }
            }

            pub fn of_window(window: &'a $($mut)? Window, nodes: &mut impl Extend<Self>) {
                Self::of_calls(& $($mut)? window.calls, nodes);
                Self::exprs(window.order_by.$iter().map(|(expr, _)| expr).chain(& $($mut)? window.partition_by), nodes);
                if let Some(Frame { start, end, .. }) = & $($mut)? window.frame {
                    Self::exprs(start.offset.$iter().chain(& $($mut)? end.offset), nodes);
                }
            }

            fn of_from(from: &'a $($mut)? From, nodes: &mut impl Extend<Self>) {
                match from {
                    From::Nothing | From::Cte { .. } => {}
                    From::Table(table) => {
                        if let Some(sample) = & $($mut)? table.sample {
                            let Sample { percent, seed, .. } = & $($mut)? **sample;
                            Self::exprs([percent].into_iter().chain(seed), nodes);
                        }
                    }
                    From::Query { query, .. } => nodes.extend([$node::Query(query)]),
                    From::Functions { calls, .. } => {
                        Self::exprs(calls.$iter().flat_map(|call| & $($mut)? call.args), nodes);
                    }
                    From::Values { rows, .. } => Self::exprs(rows.$iter().flatten(), nodes),
                    From::SetOperation(operation) => {
                        let SetOperation { left, right, .. } = & $($mut)? **operation;
                        nodes.extend([$node::Query(left), $node::Query(right)]);
                    }
                    From::Join(join) => {
                        let Join { left, right, on, .. } = & $($mut)? **join;
                        nodes.extend([$node::From(left), $node::From(right)]);
                        Self::exprs(on, nodes);
                    }
                    From::Modify(modify) => {
                        let Modify { input, filter, action, checks, policy_checks, view_row, .. } = & $($mut)? **modify;
                        nodes.extend([$node::From(input)]);
                        Self::exprs(filter.$iter().chain(view_row), nodes);
                        Self::of_action(action, nodes);
                        Self::exprs(policy_checks.$iter().map(|check| & $($mut)? check.condition), nodes);
                        Self::exprs(checks.$iter().flat_map(|check| & $($mut)? check.condition), nodes);
                    }
                }
            }

            fn of_action(action: &'a $($mut)? Action, nodes: &mut impl Extend<Self>) {
                match action {
                    Action::Insert(insert, on_conflict) => {
                        Self::of_assignments(& $($mut)? insert.values, nodes);
                        let Some(OnConflict { arbiter, update, .. }) = on_conflict else { return };
                        if let Arbiter::Keys { keys, predicate, .. } = arbiter {
                            Self::exprs(keys.$iter().chain(predicate), nodes);
                        }
                        if let Some((assignments, filter)) = update {
                            Self::of_assignments(assignments, nodes);
                            Self::exprs(filter, nodes);
                        }
                    }
                    Action::Update(assignments) => Self::of_assignments(assignments, nodes),
                    Action::Delete => {}
                    Action::Merge(Merge { matches, clauses }) => {
                        nodes.extend([$node::Expr(matches)]);
                        for MergeClause { condition, action, .. } in clauses {
                            Self::exprs(condition, nodes);
                            if let MergeAction::Insert(Insert { values, .. }) | MergeAction::Update(values) = action {
                                Self::of_assignments(values, nodes);
                            }
                        }
                    }
                }
            }

            fn of_assignments(assignments: &'a $($mut)? Assignments, nodes: &mut impl Extend<Self>) {
                Self::exprs(assignments.shared.$iter().map(|(_, expr)| expr), nodes);
                Self::exprs(assignments.columns.$iter().map(|(_, expr)| expr), nodes);
            }
        }
    };
}

children!(Node, iter);
children!(NodeMut, iter_mut, mut);

impl<'a> Node<'a> {
    /// Visits this node, then all below it.
    pub fn walk(self, visit: &mut impl FnMut(&Node<'a>)) {
        visit(&self);
        match self {
            // The common cases need no list of children.
            Node::Expr(Expr { kind: ExprKind::Const(_) | ExprKind::Var(_), .. }) => {}
            Node::Expr(Expr { kind: ExprKind::Apply(_, args), .. }) => {
                args.iter().for_each(|arg| Node::Expr(arg).walk(visit));
            }
            _ => self.children().into_iter().for_each(|child| child.walk(visit)),
        }
    }

    pub fn any(self, mut test: impl FnMut(&Node<'a>) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found = found || test(node));
        found
    }

    /// Every column that it reads, at any depth, repeats included.
    pub fn vars(self) -> Vec<Var> {
        let mut vars = Vec::new();
        self.walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Var(var), .. }) = node {
                vars.push(*var);
            }
        });
        vars
    }

    /// Every relation that it reads or changes, at any depth.
    pub fn tables(self) -> Vec<&'a Table> {
        let mut tables = Vec::new();
        self.walk(&mut |node| match node {
            Node::From(From::Table(table)) => tables.push(table),
            Node::From(From::Modify(modify)) => tables.push(&modify.target),
            _ => {}
        });
        tables
    }

    /// The functions and types of users that it uses, and the objects that it names as `nextval('s')` does.
    pub fn named_objects(self) -> Vec<Oid> {
        let mut oids = Vec::new();
        self.walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Apply(form, _), .. }) if let Some(it) = form.routine() => {
                oids.extend(it.object())
            }
            Node::Expr(Expr { kind: ExprKind::Var(_), .. }) => {}
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Collate(oid), _), .. }) => {
                oids.extend((*oid >= Oid::FIRST_USER).then_some(*oid))
            }
            Node::Expr(Expr { kind: ExprKind::Const(value), ty, .. }) if NAMING_TYPES.contains(ty) => {
                oids.extend(value.non_null().map(|it| it.as_oid()))
            }
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Field(_), args), ty, .. }) => {
                oids.extend([args[0].ty.base(), *ty].into_iter().filter_map(definer))
            }
            Node::Expr(expr) => oids.extend(definer(expr.ty)),
            Node::Query(query) => {
                let of_windows = query.windows.iter().flat_map(|it| &it.calls);
                let aggregates = query.grouping.iter().flat_map(|it| &it.aggregates).chain(of_windows);
                let routines =
                    aggregates.map(|it| it.routine).chain(query.set_calls.iter().flatten().map(|it| it.routine));
                oids.extend(routines.filter_map(Routine::oid))
            }
            Node::From(From::Functions { calls, .. }) => {
                oids.extend(calls.iter().filter_map(|it| it.routine.oid()));
                for Spread { ty, fields } in calls.iter().flat_map(|it| &it.spread) {
                    let listed = fields.iter().map(|it| it.ty).filter(|_| *ty == Type::RECORD);
                    oids.extend(listed.chain([ty.base()]).filter_map(definer));
                }
            }
            Node::From(From::Modify(modify)) => {
                if let Action::Insert(_, Some(OnConflict { arbiter: Arbiter::Constraint(oid), .. })) = modify.action {
                    oids.push(oid);
                }
            }
            Node::From(_) => {}
        });
        oids
    }

    /// The relations that it reads or changes, and the objects that it names.
    pub fn objects(self) -> Vec<Oid> {
        self.tables().into_iter().map(|table| table.oid).chain(self.named_objects()).collect()
    }

    /// Visits each source that it reads or produces.
    pub fn each_source(self, visit: &mut impl FnMut(Source)) {
        self.walk(&mut |node| match node {
            Node::Expr(expr) => {
                if let ExprKind::Var(var) | ExprKind::Apply(Form::Let(var), _) = &expr.kind {
                    visit(var.source);
                }
            }
            Node::Query(query) => {
                let grouping =
                    query.grouping.iter().flat_map(|it| it.sets.iter().map(|it| it.source).chain([it.source]));
                let calls = query.set_calls.iter().flatten().map(|it| it.source);
                let others = query.windows.iter().map(|it| it.source).chain(query.last_round()).chain([query.output]);
                grouping.chain(calls).chain(others).for_each(&mut *visit);
            }
            Node::From(From::Join(_)) => {}
            Node::From(From::Modify(modify)) => {
                let excluded = if let Action::Insert(_, Some(it)) = &modify.action { Some(it.excluded) } else { None };
                modify.results.all().into_iter().chain([modify.target.source]).chain(excluded).for_each(&mut *visit);
            }
            Node::From(from) => from.sources().into_iter().for_each(&mut *visit),
        });
    }

    pub fn last_source(self) -> Source {
        let mut last = Source::ROW;
        self.each_source(&mut |source| last = last.max(source));
        last
    }

    /// The sources that it reads and does not itself produce, in ascending order.
    pub fn outer_sources(self) -> Vec<Source> {
        let (mut read, mut produced) = (Vec::new(), Vec::new());
        self.walk(&mut |node| match node {
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Var(var) => read.push(var.source),
                ExprKind::Apply(Form::Let(var), _) => produced.push(var.source),
                _ => {}
            },
            Node::Query(query) => {
                produced.push(query.output);
                produced.extend(query.grouping.as_ref().map(|grouping| grouping.source));
                produced.extend(query.grouping.iter().flat_map(|it| &it.sets).map(|sets| sets.source));
                produced.extend(query.windows.iter().map(|window| window.source));
                produced.extend(query.set_calls.iter().flatten().map(|call| call.source));
            }
            Node::From(From::Join(_)) => {}
            Node::From(from) => {
                produced.extend(from.sources());
                match from {
                    From::Cte { cte, .. } => read.push(*cte),
                    From::SetOperation(operation) => {
                        if let SetOperator::RecursiveUnion { cte } = operation.operator {
                            produced.push(cte);
                        }
                    }
                    _ => {}
                }
            }
        });
        read.sort_unstable();
        read.dedup();
        read.retain(|source| !produced.contains(source));
        read
    }
}

impl NodeMut<'_> {
    pub fn as_node(&self) -> Node<'_> {
        match self {
            NodeMut::Expr(expr) => Node::Expr(expr),
            NodeMut::Query(query) => Node::Query(query),
            NodeMut::From(from) => Node::From(from),
        }
    }

    /// Lends the node to one visit of several.
    pub fn again(&mut self) -> NodeMut<'_> {
        match self {
            NodeMut::Expr(expr) => NodeMut::Expr(expr),
            NodeMut::Query(query) => NodeMut::Query(query),
            NodeMut::From(from) => NodeMut::From(from),
        }
    }

    /// Visits this node, then the nodes that are below it after that visit.
    pub fn walk(mut self, visit: &mut impl FnMut(&mut NodeMut<'_>)) {
        visit(&mut self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Puts an expression in the place of each column for which `replacement` has one.
    pub fn substitute(self, replacement: &mut impl FnMut(Var) -> Option<Expr>) {
        match self {
            NodeMut::Expr(expr @ Expr { kind: ExprKind::Var(_), .. }) => {
                if let Some(new) = expr.as_var().and_then(replacement) {
                    *expr = new;
                }
            }
            node => node.children().into_iter().for_each(|child| child.substitute(replacement)),
        }
    }

    /// Renumbers every source.
    pub fn renumber(self, new: &impl Fn(Source) -> Source) {
        let set = |source: &mut Source| *source = new(*source);
        self.walk(&mut |node| match node {
            NodeMut::Expr(expr) => {
                if let ExprKind::Var(var) | ExprKind::Apply(Form::Let(var), _) = &mut expr.kind {
                    set(&mut var.source);
                }
            }
            NodeMut::Query(query) => {
                set(&mut query.output);
                query.grouping.iter_mut().for_each(|grouping| set(&mut grouping.source));
                query.grouping.iter_mut().flat_map(|it| &mut it.sets).for_each(|sets| set(&mut sets.source));
                query.windows.iter_mut().for_each(|window| set(&mut window.source));
                query.set_calls.iter_mut().flatten().for_each(|call| set(&mut call.source));
            }
            NodeMut::From(from) => match from {
                From::Table(Table { source, .. }) | From::Values { source, .. } => set(source),
                From::Cte { source, cte, .. } => [source, cte].into_iter().for_each(set),
                From::Functions { calls, ordinality, .. } => {
                    calls.iter_mut().map(|call| &mut call.source).chain(ordinality).for_each(set);
                }
                From::SetOperation(operation) => {
                    set(&mut operation.source);
                    if let SetOperator::RecursiveUnion { cte } = &mut operation.operator {
                        set(cte);
                    }
                }
                From::Modify(modify) => {
                    let Modify { target, results: Results { row, old, new, action: verb }, action, .. } = &mut **modify;
                    [&mut target.source, row, old, new, verb].into_iter().for_each(set);
                    if let Action::Insert(_, Some(on_conflict)) = action {
                        set(&mut on_conflict.excluded);
                    }
                    let shared = action.assignments_mut().into_iter().flat_map(|(_, it)| &mut it.shared);
                    shared.for_each(|(var, _)| set(&mut var.source));
                }
                From::Nothing | From::Query { .. } | From::Join(_) => {}
            },
        });
    }
}

impl StoredQuery {
    pub fn node(&self) -> Node<'_> {
        Node::Query(&self.query)
    }

    pub fn objects(&self) -> Vec<Oid> {
        self.node().objects()
    }
}
