//! Which collation an expression has.
//!
//! `COLLATE` gives an explicit one, and a column or a type an implicit one. An operation has the strongest among its
//! operands: explicit before implicit, and any other before the default. Two explicit ones that differ are an error. Two
//! implicit ones that differ are an error only where a collation is needed, so `x || y` works and `x < y` does not.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::collation::{C, DEFAULT};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Column, Object, Relation};
use tuplock_types::{Collator, ExtensionDefinition, Locale, Type};

/// Columns are read before they are defined only in a few places, so a few passes over a tree settle them all.
const MAX_PASSES: usize = 100;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Derivation {
    #[default]
    None,
    Implicit(Oid),
    Conflict(Oid, Oid),
    Explicit(Oid),
    ExplicitConflict(Oid, Oid),
    /// It is a row, and this is the order of its fields.
    Fields(Collator),
}

pub struct Collations<'a> {
    pub catalog: &'a Catalog,
    pub default: Locale,
    /// The table whose rows a stored expression reads.
    row: Option<&'a Relation>,
    tables: BTreeMap<Source, &'a Relation>,
    columns: BTreeMap<(Source, usize), Derivation>,
    composites: RefCell<BTreeMap<Oid, Derivation>>,
}

/// The error of an operation that needs a collation and has none.
pub fn indeterminate(purpose: &str) -> Error {
    error!(INDETERMINATE_COLLATION, "could not determine which collation to use for {purpose}")
        .hint("Use the COLLATE clause to set the collation explicitly.")
}

/// Gives a value a collation that counts no more than a column's.
pub fn with_implicit(value: Expr, collation: Oid) -> Expr {
    let (ty, typmod) = (value.ty, value.typmod);
    let collated = Expr { typmod, ..Expr::apply(Form::Collate(collation), vec![value], ty) };
    Expr { typmod, ..Expr::apply(Form::Spelled(Spelling::ImplicitCollation), vec![collated], ty) }
}

/// The collation of each column of a query's result. One that has none has [`Oid::INVALID`].
pub fn of_result(catalog: &Catalog, query: &Query) -> Vec<Oid> {
    let collations = Collations::new(catalog, None, Node::Query(query));
    query.columns().iter().map(|it| collations.derive(&it.expr).collation()).collect()
}

/// The collation of an expression on the rows of a table, or [`Oid::INVALID`].
pub fn of_expression(catalog: &Catalog, table: &Relation, expr: &Expr) -> Oid {
    Collations::new(catalog, Some(table), Node::Expr(expr)).derive(expr).collation()
}

/// Whether anything in a tree may have another order or other letters than those of the C locale. Mostly nothing has.
pub fn may_matter(catalog: &Catalog, row: Option<&Relation>, tree: Node<'_>) -> bool {
    let has_keyed_types = catalog.has_extensions()
        && ExtensionDefinition::with_sort_keys().iter().any(|it| catalog.schema_of_extension(it.name).is_some());
    has_keyed_types || catalog.default_locale() != Locale::C || are_written(catalog, row, tree)
}

/// Whether a `COLLATE` in the tree, or in the definition of something that it uses, may have a part in it.
pub fn are_written(catalog: &Catalog, row: Option<&Relation>, tree: Node<'_>) -> bool {
    let is_special = |node: &Node<'_>| match node {
        Node::Expr(Expr { kind: ExprKind::Apply(Form::Collate(_), _), .. }) => true,
        Node::Expr(Expr { kind: ExprKind::Apply(Form::Call(it), _), .. })
            if it.signature().name == "pg_collation_for" =>
        {
            true
        }
        Node::Expr(expr) => is_collated_type(catalog, expr.ty),
        Node::From(From::Table(table)) => catalog.relation(table.oid).is_some_and(|it| is_collated(catalog, it)),
        Node::From(From::Modify(it)) => catalog.relation(it.target.oid).is_some_and(|it| is_collated(catalog, it)),
        _ => false,
    };
    row.is_some_and(|it| is_collated(catalog, it)) || tree.any(is_special)
}

fn is_collated(catalog: &Catalog, table: &Relation) -> bool {
    table.live_columns().any(|(_, it)| it.collation.is_some() || is_collated_type(catalog, it.ty))
}

/// Each composite type is visited once, since one can contain itself until `ALTER TYPE` has refused that.
fn is_collated_type(catalog: &Catalog, ty: Type) -> bool {
    if ty.is_registered() {
        return false;
    }
    let (mut pending, mut seen) = (vec![ty], BTreeSet::new());
    while let Some(ty) = pending.pop() {
        let table = composite(catalog, ty).filter(|it| seen.insert(it.oid));
        let columns = || table.into_iter().flat_map(Relation::live_columns).map(|it| it.1);
        if catalog.collation_of_type(ty) != ty.collation() || columns().any(|it| it.collation.is_some()) {
            return true;
        }
        pending.extend(columns().map(|it| it.ty).filter(|it| !it.is_registered()));
    }
    false
}

fn composite(catalog: &Catalog, ty: Type) -> Option<&Relation> {
    let definition = ty.innermost().is_composite().then(|| catalog.definition_of(ty.innermost()).ok())?;
    definition.and_then(Object::as_relation).map(|it| &**it)
}

impl Derivation {
    pub fn collation(self) -> Oid {
        if let Derivation::Implicit(it) | Derivation::Explicit(it) = self { it } else { Oid::INVALID }
    }

    /// What is left of it in a column of a subquery.
    fn of_column(self) -> Derivation {
        match self {
            Derivation::Explicit(it) => Derivation::Implicit(it),
            Derivation::Conflict(..) | Derivation::ExplicitConflict(..) => Derivation::None,
            other => other,
        }
    }
}

impl<'a> Collations<'a> {
    pub fn new(catalog: &'a Catalog, row: Option<&'a Relation>, tree: Node<'_>) -> Collations<'a> {
        let (tables, columns, composites) = Default::default();
        let mut collations =
            Collations { catalog, default: catalog.default_locale(), row, tables, columns, composites };
        for _ in 0..MAX_PASSES {
            let known = (collations.tables.len(), collations.columns.clone());
            collations.note_below(tree);
            if known.0 == collations.tables.len() && known.1 == collations.columns {
                break;
            }
        }
        collations
    }

    pub fn merge(&self, first: Derivation, second: Derivation) -> Derivation {
        use Derivation::*;
        match (first, second) {
            (None, it) | (it, None) | (it @ ExplicitConflict(..), _) | (_, it @ ExplicitConflict(..)) => it,
            (Fields(a), Fields(b)) if !b.is_natural() && (a.is_natural() || a.locale == self.default) => second,
            (it @ Fields(_), Fields(_)) | (Fields(_), it) | (it, Fields(_)) => it,
            (Explicit(a), Explicit(b)) if a != b => ExplicitConflict(a, b),
            (it @ Explicit(_), _) | (_, it @ Explicit(_)) | (it @ Conflict(..), _) | (_, it @ Conflict(..)) => it,
            (Implicit(DEFAULT), it) | (it, Implicit(DEFAULT)) => it,
            (Implicit(a), Implicit(b)) if a != b => Conflict(a, b),
            (it, _) => it,
        }
    }

    /// The collation that an operation on these values has.
    pub fn common<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Derivation {
        exprs.into_iter().fold(Derivation::None, |all, it| self.merge(all, self.derive(it)))
    }

    pub fn derive(&self, expr: &Expr) -> Derivation {
        if !expr.ty.innermost().is_row() && expr.ty.collation() == Oid::INVALID {
            return Derivation::None;
        }
        let own = self.of_type(expr.ty);
        match &expr.kind {
            ExprKind::Apply(Form::Collate(collation), _) => Derivation::Explicit(*collation),
            ExprKind::Apply(Form::Spelled(Spelling::ImplicitCollation), args) => self.derive(&args[0]).of_column(),
            _ if expr.ty.innermost().is_composite() => own,
            ExprKind::Var(var) => self.column(*var).unwrap_or(own),
            ExprKind::Subquery(subquery) if subquery.kind == SubqueryKind::Row => {
                self.of_fields(subquery.query.columns().iter().map(|it| (it.expr.ty, self.derive(&it.expr))))
            }
            ExprKind::Subquery(subquery) => {
                self.column(Var { source: subquery.query.output, column: 0 }).unwrap_or(own)
            }
            ExprKind::Apply(Form::Row(_), fields) => self.of_fields(fields.iter().map(|it| (it.ty, self.derive(it)))),
            ExprKind::Apply(Form::Field(field), args) => {
                let table = composite(self.catalog, args[0].ty);
                table.and_then(|it| Some(self.of_column(it, it.live_columns().nth(*field)?.1))).unwrap_or(own)
            }
            ExprKind::Apply(Form::Let(_), args) => self.derive(&args[1]),
            ExprKind::Apply(Form::Cast(_), _) if expr.ty.is_domain() && own != Derivation::Implicit(DEFAULT) => own,
            ExprKind::Apply(_, args) => self.of_call(expr.ty, args),
            _ => own,
        }
    }

    fn of_call<'e>(&self, result: Type, args: impl IntoIterator<Item = &'e Expr>) -> Derivation {
        let is_row = result.innermost().is_row();
        match self.common(args.into_iter().filter(|it| it.ty.innermost().is_row() == is_row)) {
            found if found != Derivation::None && (is_row || result.collation() != Oid::INVALID) => found,
            _ => self.of_type(result),
        }
    }

    fn of_type(&self, ty: Type) -> Derivation {
        match composite(self.catalog, ty) {
            Some(table) => self.of_composite(table),
            None if ty.innermost().is_row() && self.default.is_bytewise() => Derivation::Fields(Collator::default()),
            None if ty.innermost().is_row() => Derivation::Fields(Collator::of_rows(self.default)),
            None if ty.collation() == Oid::INVALID => Derivation::None,
            None => Derivation::Implicit(self.catalog.collation_of_type(ty)),
        }
    }

    fn of_composite(&self, table: &Relation) -> Derivation {
        if let Some(known) = self.composites.borrow().get(&table.oid) {
            return *known;
        }
        self.composites.borrow_mut().insert(table.oid, Derivation::None);
        let found = self.of_fields(table.live_columns().map(|(_, it)| (it.ty, self.of_column(table, it))));
        self.composites.borrow_mut().insert(table.oid, found);
        found
    }

    fn of_column(&self, table: &Relation, column: &Column) -> Derivation {
        match table.collation_of_column(column) {
            Oid::INVALID => self.of_type(column.ty),
            collation => Derivation::Implicit(collation),
        }
    }

    fn of_fields(&self, fields: impl Iterator<Item = (Type, Derivation)>) -> Derivation {
        let fields: Vec<_> = fields.map(|(ty, it)| (ty, self.collator(ty, it))).collect();
        let is_usual = |(ty, it): &(Type, Collator)| match ty.collation() {
            Oid::INVALID if !ty.innermost().is_row() => true,
            C => it.locale == Locale::C,
            _ => it.locale == self.default,
        };
        Derivation::Fields(match () {
            () if fields.iter().all(|it| it.1.is_natural()) => Collator::default(),
            () if fields.iter().all(is_usual) => Collator::of_rows(self.default),
            () => Collator::of_rows(Locale::of_fields(fields.iter().map(|it| it.1.locale).collect())),
        })
    }

    /// Values that have no collation are in the order of their type.
    pub fn collator(&self, ty: Type, derivation: Derivation) -> Collator {
        match derivation {
            Derivation::Fields(collator) => collator,
            Derivation::Implicit(DEFAULT) => Collator::new(ty, DEFAULT, self.default),
            _ => self.catalog.collator(ty, derivation.collation()),
        }
    }

    /// Fails if it is a conflict.
    pub fn require_agreement(&self, derivation: Derivation) -> Result<()> {
        let name = |oid| self.catalog.collation(oid).map(|it| it.name.clone()).unwrap_or_default();
        let mismatch = |kind, a, b| {
            error!(
                COLLATION_MISMATCH,
                "collation mismatch between {kind} collations \"{}\" and \"{}\"",
                name(a),
                name(b)
            )
        };
        match derivation {
            Derivation::ExplicitConflict(a, b) => Err(mismatch("explicit", a, b)),
            Derivation::Conflict(a, b) => Err(mismatch("implicit", a, b)
                .hint("You can choose the collation by applying the COLLATE clause to one or both expressions.")),
            _ => Ok(()),
        }
    }

    fn column(&self, Var { source, column }: Var) -> Option<Derivation> {
        self.columns.get(&(source, column)).copied().or_else(|| {
            let table = self.tables.get(&source).copied().or(self.row)?;
            Some(self.of_column(table, table.columns.get(column)?))
        })
    }

    /// The collations of the columns of a set operation.
    pub fn of_sides(&self, operation: &SetOperation) -> Vec<Derivation> {
        let sides = operation.left.columns().iter().zip(operation.right.columns());
        sides.map(|(left, right)| self.common([&left.expr, &right.expr])).collect()
    }

    fn note_below(&mut self, node: Node<'_>) {
        node.children().into_iter().for_each(|child| self.note_below(child));
        match node {
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Let(var), args), .. }) => {
                self.columns.insert((var.source, var.column), self.derive(&args[0]));
            }
            Node::Query(query) => self.note_query(query),
            Node::From(From::Table(table)) => self.note_table(table.source, table),
            Node::From(From::Cte { source, cte, .. }) => {
                let columns = self.columns.range((*cte, 0)..=(*cte, usize::MAX));
                let copies: Vec<_> = columns.map(|(key, it)| ((*source, key.1), *it)).collect();
                self.columns.extend(copies);
            }
            Node::From(From::Values { source, rows }) => {
                let of_column = |column: usize| self.common(rows.iter().map(|row| &row[column]));
                self.note(*source, (0..rows.first().map_or(0, Vec::len)).map(of_column).collect());
            }
            Node::From(From::Functions { calls, .. }) => calls.iter().for_each(|call| self.note_set_call(call)),
            Node::From(From::SetOperation(operation)) => {
                self.note(operation.source, self.of_sides(operation));
                if let SetOperator::RecursiveUnion { cte } = operation.operator {
                    self.note(cte, operation.left.columns().iter().map(|it| self.derive(&it.expr)).collect());
                }
            }
            Node::From(From::Modify(modify)) => {
                let Results { row, old, new, .. } = modify.results;
                let excluded = if let Action::Insert(_, Some(it)) = &modify.action { Some(it.excluded) } else { None };
                for source in [modify.target.source, row, old, new].into_iter().chain(excluded) {
                    self.note_table(source, &modify.target);
                }
            }
            _ => {}
        }
    }

    fn note_query(&mut self, query: &Query) {
        if let Some(Grouping { keys, sets: Some(sets), .. }) = &query.grouping {
            let calls = sets.calls.iter().map(|_| Derivation::None);
            self.note(sets.source, calls.chain(keys.iter().map(|it| self.derive(it))).collect());
        }
        let of_windows = query.windows.iter().map(|it| (it.source, &it.calls));
        for (source, calls) in query.grouping.iter().map(|it| (it.source, &it.aggregates)).chain(of_windows) {
            let of_call = |call: &AggregateCall| {
                let sorted = call.order_by.iter().map(|it| &it.0).filter(|_| call.routine.is_ordered_set());
                self.of_call(call.ty, call.args.iter().chain(sorted))
            };
            self.note(source, calls.iter().map(of_call).collect());
        }
        query.set_calls.iter().flatten().for_each(|call| self.note_set_call(call));
        self.note(query.output, query.targets.iter().map(|it| self.derive(&it.expr)).collect());
    }

    fn note_set_call(&mut self, call: &SetCall) {
        let columns = match (call.spread.as_ref().and_then(|it| composite(self.catalog, it.ty)), &call.columns[..]) {
            (Some(table), _) => table.live_columns().map(|(_, it)| self.of_column(table, it)).collect(),
            (None, [only]) => vec![self.of_call(*only, &call.args)],
            (None, columns) => columns.iter().map(|it| self.of_type(*it)).collect(),
        };
        self.note(call.source, columns);
    }

    fn note_table(&mut self, source: Source, table: &Table) {
        let catalog = self.catalog;
        self.tables.extend(catalog.relation(table.oid).map(|it| (source, &**it)));
    }

    fn note(&mut self, source: Source, columns: Vec<Derivation>) {
        self.columns.extend(columns.into_iter().enumerate().map(|(column, it)| ((source, column), it.of_column())));
    }
}
