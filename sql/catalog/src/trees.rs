//! The expressions and queries that objects keep, and what those need of other objects.

use tuplock_base::{Oid, Result, bail};
use tuplock_types::Type;

use crate::data_type::definer;
use crate::tree::{Action, Expr, ExprKind, Form, From, MergeAction, Node, NodeMut, OnConflict, Query, SetCall, Var};
use crate::{Catalog, ColumnDefault, ConstraintKind, Object, Relation, RelationKind};

impl Object {
    pub fn trees(&self) -> Vec<Node<'_>> {
        match self {
            Object::Relation(it) => {
                let defaults = it.columns.iter().filter_map(|column| column.default.as_ref()?.expression());
                defaults.map(Node::Expr).chain(it.defining_trees()).collect()
            }
            Object::Constraint(it) if let ConstraintKind::Check(test) = &it.kind => vec![Node::Expr(test)],
            Object::DataType(it) => it.as_domain().into_iter().flat_map(|it| &it.default).map(Node::Expr).collect(),
            Object::Function(it) => {
                let defaults = it.parameters.iter().flat_map(|it| &it.default).map(Node::Expr);
                defaults.chain(it.body.queries().iter().map(|it| Node::Query(&it.query))).collect()
            }
            Object::Auxiliary(it) => it.as_statistics().into_iter().flat_map(|it| &it.keys).map(Node::Expr).collect(),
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
    /// new columns, and any other row gets nulls.
    pub fn update_rows(&self, query: &mut Query) {
        let is_typed_row =
            |expr: &Expr| matches!(expr.kind, ExprKind::Apply(Form::Row(_), _)) && expr.ty.is_composite();
        if !Node::Query(query).any(|node| matches!(node, Node::Expr(it) if is_typed_row(it))) {
            return;
        }
        let tables: Vec<_> = Node::Query(query).tables().into_iter().map(|it| (it.source, it.oid)).collect();
        NodeMut::Query(query).walk(&mut |node| {
            let NodeMut::Expr(Expr { kind: ExprKind::Apply(Form::Row(fields), values), ty, .. }) = node else { return };
            let Some(relation) = definer(*ty).and_then(|oid| self.relation(oid)) else { return };
            let is_whole = |source| {
                let mut pairs = relation.live_columns().zip(values.iter());
                pairs.all(|((column, _), value)| value.as_var() == Some(Var { source, column }))
            };
            let whole = tables.iter().find(|(source, oid)| *oid == relation.oid && is_whole(*source));
            for (column, added) in relation.live_columns().skip(values.len()) {
                values.push(match whole {
                    Some(&(source, _)) => Expr::var(Var { source, column }, added.ty, added.typmod),
                    None => Expr::null(added.ty),
                });
            }
            if values.len() == relation.live_columns().count() {
                *fields = relation.fields();
            }
        });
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
        let vars = self.vars();
        let is_read = |source| vars.contains(&Var { source, column });
        self.any(|node| match node {
            Node::From(From::Table(table)) => table.oid == relation && is_read(table.source),
            Node::From(From::Modify(modify)) if modify.target.oid == relation => {
                let rows = [modify.target.source, modify.results.row, modify.results.old, modify.results.new];
                rows.into_iter().any(is_read) || columns_set(&modify.action).contains(&column)
            }
            _ => false,
        })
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

    /// How many leading fields of a relation's row type must keep their positions and types for this tree.
    pub fn fields_assumed(self, relation: Oid) -> usize {
        let mut counts: Vec<usize> = self.fields_selected(relation).into_iter().map(|field| field + 1).collect();
        counts.extend(self.calls_spreading(relation).into_iter().map(|call| call.columns.len()));
        self.walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Apply(Form::Row(fields), _), ty, .. }) = node {
                counts.extend((definer(*ty) == Some(relation)).then_some(fields.len()));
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

fn columns_set(action: &Action) -> Vec<usize> {
    let assignments = match action {
        Action::Insert(insert, Some(OnConflict { update: Some((update, _)), .. })) => vec![&insert.values, update],
        Action::Insert(insert, _) => vec![&insert.values],
        Action::Update(values) => vec![values],
        Action::Delete => Vec::new(),
        Action::Merge(merge) => {
            let each = merge.clauses.iter().filter_map(|clause| match &clause.action {
                MergeAction::Insert(insert) => Some(&insert.values),
                MergeAction::Update(values) => Some(values),
                MergeAction::Delete | MergeAction::Nothing => None,
            });
            each.collect()
        }
    };
    assignments.into_iter().flat_map(|it| &it.columns).map(|(column, _)| *column).collect()
}
