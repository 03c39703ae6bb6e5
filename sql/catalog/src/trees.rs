//! The expressions and queries that objects keep, and what those need of other objects.

use tuplock_base::{Oid, Result, bail};
use tuplock_types::{Datum, Type};

use crate::data_type::definer;
use crate::reshape::{Reshape, Reshapes};
use crate::tree::{Expr, ExprKind, Form, From, Node, NodeMut, Query, SetCall, Source, Var};
use crate::{Catalog, ColumnDefault, ConstraintKind, Object, Relation, RelationKind};

impl Object {
    pub fn trees(&self) -> Vec<Node<'_>> {
        match self {
            Object::Relation(it) => {
                let defaults = it.columns.iter().filter_map(|column| column.default.as_ref()?.expression());
                defaults.map(Node::Expr).chain(it.defining_trees()).collect()
            }
            Object::RowPolicy(it) => it.conditions().map(|it| it.node()).collect(),
            Object::Constraint(it) if let ConstraintKind::Check(test) = &it.kind => vec![Node::Expr(test)],
            Object::DataType(it) => it.as_domain().into_iter().flat_map(|it| &it.default).map(Node::Expr).collect(),
            Object::Function(it) => {
                let defaults = it.parameters.iter().flat_map(|it| &it.default).map(Node::Expr);
                defaults.chain(it.body.queries().iter().map(|it| Node::Query(&it.query))).collect()
            }
            Object::Auxiliary(it) if let Some(it) = it.as_member() => it.filter.iter().map(Node::Expr).collect(),
            Object::Auxiliary(it) => it.as_statistics().into_iter().flat_map(|it| &it.keys).map(Node::Expr).collect(),
            Object::Rule(it) => it.trees(),
            Object::Trigger(it) => it.condition.iter().map(Node::Expr).collect(),
            _ => Vec::new(),
        }
    }

    /// Refuses a constant that names a role, unless `before` had one. Nothing would keep the role from being dropped.
    pub fn require_no_role_constant(&self, before: Option<&Object>) -> Result<()> {
        let is_role = |node: &Node<'_>| matches!(node, Node::Expr(it) if it.ty == Type::REGROLE && it.as_const().is_some_and(|it| !it.is_null()));
        let names_role = |object: &Object| object.trees().into_iter().any(|tree| tree.any(is_role));
        if names_role(self) && !before.is_some_and(names_role) {
            bail!(FEATURE_NOT_SUPPORTED, "constant of the type regrole cannot be used here");
        }
        Ok(())
    }
}

impl Catalog {
    /// Gives the rows that a stored query builds the fields that their types have now. The whole row of a table gets its
    /// present columns, and any other row gets nulls for new fields.
    pub fn update_rows(&self, query: &mut Query) {
        self.update_rows_in(NodeMut::Query(query), &[]);
    }

    /// Like [`Catalog::update_rows`], for a tree that also reads the tables of `outer`.
    pub fn update_rows_in(&self, tree: NodeMut<'_>, outer: &[(Source, Oid)]) {
        let is_typed_row = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Apply(Form::Row(_), _) | ExprKind::Const(Datum::Record(_) | Datum::Array(_)))
                && !expr.ty.is_registered()
        };
        if !tree.as_node().any(|node| matches!(node, Node::Expr(it) if is_typed_row(it))) {
            return;
        }
        let tables = [&tree.as_node().table_sources()[..], outer].concat();
        tree.walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind: ExprKind::Const(value), ty, .. }) = node {
                *value = self.updated_value(*ty, value);
            }
            let NodeMut::Expr(row) = node else { return };
            let whole = row.whole_row_of().filter(|it| tables.contains(it));
            let ExprKind::Apply(Form::Row(fields), values) = &mut row.kind else { return };
            let Some(relation) = definer(row.ty).and_then(|oid| self.relation(oid)) else { return };
            if whole.is_some() {
                values.clear();
            }
            for (column, added) in relation.live_columns().skip(values.len()) {
                values.push(match whole {
                    Some((source, _)) => Expr::var(Var { source, column }, added.ty, added.typmod),
                    None => Expr::null(added.ty),
                });
            }
            if values.len() == relation.live_columns().count() {
                *fields = relation.fields();
            }
        });
    }

    /// Gives the rows in a constant the fields that their types have now.
    pub fn updated_value(&self, ty: Type, value: &Datum) -> Datum {
        Reshapes(self.row_types_in([ty]).into_iter().flat_map(|it| it.reshapes.0.clone()).collect()).apply(ty, value)
    }

    /// The relations whose row types are among these, or in them through arrays, domains and other rows.
    pub fn row_types_in(&self, types: impl IntoIterator<Item = Type>) -> Vec<&Relation> {
        let (mut pending, mut found) = (Vec::from_iter(types), Vec::<&Relation>::new());
        while let Some(ty) = pending.pop() {
            match definer(ty).and_then(|oid| self.get(oid)) {
                Some(Object::Relation(it)) if found.iter().all(|known| known.oid != it.oid) => {
                    pending.extend(it.live_columns().map(|(_, it)| it.ty));
                    found.push(it);
                }
                Some(Object::DataType(it)) => pending.extend(it.as_domain().map(|it| it.over)),
                _ => {}
            }
        }
        found
    }
}

impl Reshape {
    /// Takes one item for each of some leading fields, and leaves out those of the fields that have gone.
    fn kept<T: Clone>(&self, items: &[T]) -> Vec<T> {
        self.places.iter().filter_map(|old| items.get((*old)?).cloned()).collect()
    }

    /// Moves the fields that a view's query reads to their new places. Returns false if it needs one that has gone or
    /// has another type now.
    pub fn follow_in(&self, query: &mut Query) -> bool {
        let place = |old: usize| {
            self.places.iter().position(|it| *it == Some(old)).filter(|new| self.to[*new].ty == self.from[old].ty)
        };
        let (tables, mut calls, mut follows) = (Node::Query(query).table_sources(), Vec::new(), true);
        NodeMut::Query(query).walk(&mut |node| {
            let NodeMut::From(From::Functions { calls: all, alias, .. }) = node else { return };
            let mut names = std::mem::take(&mut alias.columns).into_iter();
            for call in all {
                let mut own: Vec<String> = names.by_ref().take(call.columns.len()).collect();
                if let Some(spread) = call.spread.as_mut().filter(|it| it.ty.base() == self.ty) {
                    own = self.kept(&own);
                    spread.fields = self.to[..own.len()].into();
                    call.columns = spread.fields.iter().map(|it| it.ty).collect();
                    calls.push(call.source);
                }
                alias.columns.extend(own);
            }
            alias.columns.extend(names);
        });
        NodeMut::Query(query).walk(&mut |node| {
            let NodeMut::Expr(expr) = node else { return };
            let is_built = expr.ty == self.ty && expr.whole_row_of().is_none_or(|it| !tables.contains(&it));
            let position = match &mut expr.kind {
                ExprKind::Var(var) if calls.contains(&var.source) => &mut var.column,
                ExprKind::Apply(Form::Field(field), args) if args[0].ty.base() == self.ty => field,
                ExprKind::Apply(Form::Row(fields), values) if is_built => {
                    *values = self.kept(values);
                    *fields = self.to[..values.len()].into();
                    follows &= values.iter().zip(&*self.to).all(|(value, field)| value.ty == field.ty);
                    return;
                }
                _ => return,
            };
            follows &= place(*position).map(|new| *position = new).is_some();
        });
        follows
    }
}

impl Expr {
    /// If this is a row of a relation's type that has the columns of one source in order, returns the two. It is that
    /// relation's whole row if the source reads it.
    fn whole_row_of(&self) -> Option<(Source, Oid)> {
        let ExprKind::Apply(Form::Row(_), values) = &self.kind else { return None };
        let vars: Vec<Var> = values.iter().map(Expr::as_var).collect::<Option<_>>()?;
        let is_whole = vars.is_sorted_by(|a, b| a.source == b.source && a.column < b.column);
        Some((vars.first().filter(|_| is_whole)?.source, definer(self.ty)?))
    }
}

impl ColumnDefault {
    pub fn expression(&self) -> Option<&Expr> {
        match self {
            ColumnDefault::Expression(expr) | ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr) => Some(expr),
            ColumnDefault::Identity { .. } => None,
        }
    }
}

impl Relation {
    /// Whether a composite type in one of its columns has changed, which leaves its defaults and checks behind.
    pub fn holds_changed_rows(&self) -> bool {
        self.columns.iter().any(|it| !it.reshapes.0.is_empty())
    }

    /// Whether a column decides in which partition a row is.
    pub fn is_partitioned_by(&self, column: usize) -> bool {
        self.partition_key().is_some_and(|it| it.keys.iter().any(|key| key.row_columns().contains(&column)))
    }

    /// The trees that the object cannot exist without. A default is not one of them.
    pub fn defining_trees(&self) -> Vec<Node<'_>> {
        match &self.kind {
            RelationKind::Index(it) => {
                it.keys.iter().map(|key| &key.expr).chain(&it.predicate).map(Node::Expr).collect()
            }
            RelationKind::View(it) | RelationKind::MaterializedView { query: it, .. } => vec![Node::Query(&it.query)],
            _ => self.partition_key().into_iter().flat_map(|it| &it.keys).map(Node::Expr).collect(),
        }
    }
}

impl<'a> Node<'a> {
    /// Whether it reads or sets a column of a table, or selects it as a field of that table's row type.
    pub fn needs_column(self, relation: &Relation, column: usize) -> bool {
        let field = relation.live_columns().position(|(position, _)| position == column);
        self.uses_column(relation.oid, column)
            || field.is_some_and(|it| self.fields_selected(relation.oid).contains(&it))
    }

    /// Whether it reads or sets a column of a table that it names.
    pub fn uses_column(self, relation: Oid, column: usize) -> bool {
        let sets = |node: &Node<'_>| matches!(node, Node::From(From::Modify(it)) if it.target.oid == relation && it.action.columns_set().any(|it| it.1 == column));
        self.table_sources().into_iter().any(|it| it.1 == relation && self.reads_column(it, column)) || self.any(sets)
    }

    /// Whether it reads a column from this source of a table's rows. A whole row needs no column in particular, since
    /// [`Catalog::update_rows`] keeps it in step with the table.
    pub(crate) fn reads_column(self, table: (Source, Oid), column: usize) -> bool {
        let (var, mut alone) = (Some(Var { source: table.0, column }), 0);
        self.walk(&mut |node| match node {
            Node::Expr(it) if it.as_var() == var => alone += 1,
            Node::Expr(row) if row.whole_row_of() == Some(table) => {
                alone -= i32::from(row.args().iter().any(|it| it.as_var() == var))
            }
            _ => {}
        });
        alone > 0
    }

    /// The sources that yield rows of relations, each with its relation.
    fn table_sources(self) -> Vec<(Source, Oid)> {
        let mut all = Vec::new();
        self.walk(&mut |node| match node {
            Node::From(From::Table(table)) => all.push((table.source, table.oid)),
            Node::From(From::Modify(it)) => {
                let rows = [it.target.source, it.results.row, it.results.old, it.results.new];
                all.extend(rows.map(|source| (source, it.target.oid)))
            }
            _ => {}
        });
        all
    }

    /// The positions of the fields that it takes from values of a relation's row type.
    pub fn fields_selected(self, relation: Oid) -> Vec<usize> {
        let (vars, mut fields) = (self.vars(), Vec::new());
        for call in self.calls_spreading(relation) {
            fields.extend(vars.iter().filter(|var| var.source == call.source).map(|var| var.column));
        }
        self.walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Apply(Form::Field(field), args), .. }) = node {
                fields.extend((definer(args[0].ty.base()) == Some(relation)).then_some(*field));
            }
        });
        fields
    }

    /// How many leading fields of a relation's row type must keep their positions and types for this tree, which also
    /// reads the tables of `outer`.
    pub fn fields_assumed(self, relation: Oid, outer: &[(Source, Oid)]) -> usize {
        let mut counts: Vec<usize> = self.fields_selected(relation).into_iter().map(|field| field + 1).collect();
        counts.extend(self.calls_spreading(relation).into_iter().map(|call| call.columns.len()));
        let tables = [&self.table_sources()[..], outer].concat();
        self.walk(&mut |node| {
            if let Node::Expr(row @ Expr { kind: ExprKind::Apply(Form::Row(fields), _), ty, .. }) = node {
                let is_whole = row.whole_row_of().is_some_and(|it| tables.contains(&it));
                counts.extend((definer(*ty) == Some(relation) && !is_whole).then_some(fields.len()));
            }
        });
        counts.into_iter().max().unwrap_or(0)
    }

    /// The functions in `FROM` that return rows of a relation's type.
    fn calls_spreading(self, relation: Oid) -> Vec<&'a SetCall> {
        let mut all = Vec::new();
        self.walk(&mut |node| {
            if let Node::From(From::Functions { calls, .. }) = node {
                all.extend(calls);
            }
        });
        all.retain(|call| call.spread.as_ref().is_some_and(|it| definer(it.ty.base()) == Some(relation)));
        all
    }
}
