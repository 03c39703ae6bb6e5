//! Typed expressions.

use std::borrow::Cow;
use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_syntax::ast::{JsonForm, ValueFunction};
use tuplock_types::{Cast, Coercion, Collator, Comparison, Datum, Field, Type, Typmod, Volatility};

use super::{From, Node, NodeMut, Query, Routine, Spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source(pub u32);

impl Source {
    /// In an expression that the catalog keeps: the row of the table that it belongs to.
    pub const ROW: Source = Source(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var {
    pub source: Source,
    /// The column's position, counted from 0, or the position of a [`SystemColumn`].
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemColumn {
    Ctid,
    Xmin,
    Cmin,
    Xmax,
    Cmax,
    TableOid,
    Segment,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub typmod: Typmod,
}

#[derive(Clone, PartialEq)]
pub enum ExprKind {
    Const(Datum),
    Var(Var),
    /// `$1` is 0.
    Param(usize),
    /// The rewriter replaces it with the column's default.
    Default,
    Apply(Form, Vec<Expr>),
    Subquery(Box<Subquery>),
}

/// What is done with the arguments.
#[derive(Clone, PartialEq)]
pub enum Form {
    Call(Routine),
    /// Casts the argument to the expression's type and typmod.
    Cast(Coercion),
    And,
    Or,
    Not,
    IsNull,
    IsNotNull,
    /// `IS TRUE`, `IS FALSE` or `IS UNKNOWN`.
    Is(Option<bool>),
    /// `IS DISTINCT FROM`, which compares with this equality operator.
    IsDistinct(Routine),
    NullIf(Routine),
    /// The arguments are an operand and an array.
    Any(Routine),
    All(Routine),
    /// The arguments are pairs of a condition and a result, then the `ELSE`.
    Case,
    Coalesce,
    Greatest,
    Least,
    Array,
    Row(Arc<[Field]>),
    /// Selects a field of a row.
    Field(usize),
    /// The arguments are an array, then subscripts.
    Element,
    /// The arguments are an array, then pairs of bounds. A bit is set for each bound that was left out.
    Slice {
        omitted: u16,
    },
    /// The arguments are an array or a `jsonb` value, subscripts, and the new element.
    WithElement,
    /// The arguments are those of a slice, and then its new elements.
    WithSlice {
        omitted: u16,
    },
    /// Calls a built-in function with the elements of the last argument, which was written as `VARIADIC array`.
    VariadicCall(Routine),
    Json(JsonForm),
    /// Computes the first argument once, for the second to read as this column.
    Let(Var),
    /// Yields its argument, which was written as `CURRENT_DATE` or the like.
    Keyword(ValueFunction),
    /// Yields its argument, which was written in an unusual way.
    Spelled(Spelling),
    /// Yields its argument, which is to be compared under this collation.
    Collate(Oid),
    /// The sort key of its argument, which is only fit to be compared. It is added when a statement is planned.
    SortKey(Collator),
    /// Yields its argument, and tells the function that takes it which collator to use. It is added with the sort keys.
    Localized(Collator),
    /// `(a, b) < (c, d)`, with the arguments of a `Case` in which the first pair that differs decides.
    RowComparison,
    /// A whole row that may be missing, with the arguments of a `Case`: whether it is there, the row, and null.
    OptionalRow,
}

impl Form {
    /// The function or operator that it calls.
    pub fn routine(&self) -> Option<Routine> {
        match self {
            Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) | Form::NullIf(it) => Some(*it),
            _ => None,
        }
    }

    pub fn routine_mut(&mut self) -> Option<&mut Routine> {
        match self {
            Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) | Form::NullIf(it) => Some(it),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Subquery {
    pub kind: SubqueryKind,
    pub query: Query,
    /// For `ANY`: the comparison, which reads the query's output.
    pub test: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SubqueryKind {
    Exists,
    Scalar,
    /// Yields the query's one row as a record.
    Row,
    Array,
    /// `ALL` is `NOT ANY` of the negated test.
    Any,
}

impl SystemColumn {
    const ALL: [(SystemColumn, &str, Type); 7] = [
        (SystemColumn::Ctid, "ctid", Type::TID),
        (SystemColumn::Xmin, "xmin", Type::XID),
        (SystemColumn::Cmin, "cmin", Type::CID),
        (SystemColumn::Xmax, "xmax", Type::XID),
        (SystemColumn::Cmax, "cmax", Type::CID),
        (SystemColumn::TableOid, "tableoid", Type::OID),
        (SystemColumn::Segment, "gp_segment_id", Type::INT4),
    ];
    /// System columns start at this position, past every ordinary column.
    const FIRST: usize = 1 << 16;

    /// The system columns that PostgreSQL has.
    pub fn all() -> impl DoubleEndedIterator<Item = SystemColumn> {
        Self::ALL[..SystemColumn::Segment as usize].iter().map(|it| it.0)
    }

    pub fn named(name: &str) -> Option<SystemColumn> {
        Self::all().find(|it| it.name() == name)
    }

    pub fn at(position: usize) -> Option<SystemColumn> {
        Some(Self::ALL.get(position.checked_sub(Self::FIRST)?)?.0)
    }

    pub fn position(self) -> usize {
        Self::FIRST + self as usize
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn ty(self) -> Type {
        Self::ALL[self as usize].2
    }
}

impl Expr {
    pub fn constant(value: Datum, ty: Type) -> Expr {
        Expr { kind: ExprKind::Const(value), ty, typmod: Typmod::NONE }
    }

    pub fn null(ty: Type) -> Expr {
        Expr::constant(Datum::Null, ty)
    }

    pub fn var(var: Var, ty: Type, typmod: Typmod) -> Expr {
        Expr { kind: ExprKind::Var(var), ty, typmod }
    }

    pub fn system_column(source: Source, column: SystemColumn) -> Expr {
        Expr::var(Var { source, column: column.position() }, column.ty(), Typmod::NONE)
    }

    pub fn apply(form: Form, args: Vec<Expr>, ty: Type) -> Expr {
        Expr { kind: ExprKind::Apply(form, args), ty, typmod: Typmod::NONE }
    }

    pub fn test(form: Form, operand: Expr) -> Expr {
        Expr::apply(form, vec![operand], Type::BOOL)
    }

    pub fn negated(self) -> Expr {
        Expr::test(Form::Not, self)
    }

    /// Joins the terms with `AND`. Returns `None` if there are none.
    pub fn all(mut terms: Vec<Expr>) -> Option<Expr> {
        if terms.len() > 1 { Some(Expr::apply(Form::And, terms, Type::BOOL)) } else { terms.pop() }
    }

    pub fn into_conjuncts(self) -> Vec<Expr> {
        match self.kind {
            ExprKind::Apply(Form::And, terms) => terms.into_iter().flat_map(Expr::into_conjuncts).collect(),
            ExprKind::Const(Datum::Bool(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn args(&self) -> &[Expr] {
        if let ExprKind::Apply(_, args) = &self.kind { args } else { &[] }
    }

    pub fn as_const(&self) -> Option<&Datum> {
        if let ExprKind::Const(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_var(&self) -> Option<Var> {
        if let ExprKind::Var(var) = self.kind { Some(var) } else { None }
    }

    pub fn is_sort_key(&self) -> bool {
        matches!(self.kind, ExprKind::Apply(Form::SortKey(_), _))
    }

    /// The value whose sort key this is, or else the expression itself.
    pub fn without_sort_key(&self) -> &Expr {
        if self.is_sort_key() { &self.args()[0] } else { self }
    }

    pub fn without_locale(&self) -> &Expr {
        if self.collator().is_some() { &self.args()[0] } else { self }
    }

    /// The collator of a [`Form::Localized`].
    pub fn collator(&self) -> Option<Collator> {
        if let ExprKind::Apply(Form::Localized(it), _) = self.kind { Some(it) } else { None }
    }

    /// The value of a constant, or of the sort key of one.
    pub fn as_compared_const(&self) -> Option<Cow<'_, Datum>> {
        match &self.kind {
            ExprKind::Apply(Form::SortKey(collator), args) => Some(collator.key(args[0].as_const()?)),
            _ => self.as_const().map(Cow::Borrowed),
        }
    }

    /// If this tests sort keys for equality, and the values themselves would do, returns the test of those.
    pub fn as_plain_equality(&self) -> Option<Expr> {
        let ExprKind::Apply(form @ (Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it)), args) =
            &self.kind
        else {
            return None;
        };
        let is_needless = |arg: &Expr| matches!(arg.kind, ExprKind::Apply(Form::SortKey(it), _) if it.keeps_equality());
        (matches!(it.comparison()?, Comparison::Eq | Comparison::Ne) && args.iter().all(is_needless))
            .then(|| Expr::apply(form.clone(), args.iter().map(|it| it.without_sort_key().clone()).collect(), self.ty))
    }

    pub fn as_comparison(&self) -> Option<(Comparison, &Expr, &Expr)> {
        match (&self.kind, self.args()) {
            (ExprKind::Apply(Form::Call(routine), _), [left, right]) => Some((routine.comparison()?, left, right)),
            _ => None,
        }
    }

    /// Skips the casts that leave the value as it is, such as that from `varchar` to `text`.
    pub fn without_relabeling(&self) -> &Expr {
        match (&self.kind, self.args()) {
            (ExprKind::Apply(Form::Cast(_), _), [inner])
                if self.typmod.is_none()
                    && Cast::find(inner.ty, self.ty, Coercion::Explicit).is_some_and(|it| it.keeps_datum()) =>
            {
                inner.without_relabeling()
            }
            (ExprKind::Apply(Form::Spelled(_), _), [inner]) => inner.without_relabeling(),
            _ => self,
        }
    }

    /// The volatility of this node alone, ignoring its arguments.
    pub fn own_volatility(&self) -> Volatility {
        let of_cast =
            |from, to| Cast::find(from, to, Coercion::Explicit).map_or(Volatility::Stable, |it| it.volatility());
        match &self.kind {
            ExprKind::Apply(Form::Call(it), args) if it.signature().through_text => {
                args.iter().map(|arg| of_cast(arg.ty, Type::TEXT)).fold(Volatility::Immutable, Ord::max)
            }
            ExprKind::Apply(
                Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) | Form::NullIf(it),
                _,
            ) => it.signature().volatility,
            ExprKind::Apply(Form::VariadicCall(it), _) => it.signature().volatility,
            ExprKind::Apply(Form::Json(_), args) => {
                args.iter().map(|arg| of_cast(arg.ty, Type::TEXT)).fold(of_cast(Type::TEXT, self.ty), Ord::max)
            }
            ExprKind::Apply(Form::Cast(_), args) => of_cast(args[0].ty, self.ty),
            _ => Volatility::Immutable,
        }
    }

    pub fn is_volatile(&self) -> bool {
        Node::Expr(self).any(Node::is_volatile)
    }

    pub fn is_immutable(&self) -> bool {
        !Node::Expr(self).any(|node| matches!(node, Node::Expr(it) if it.own_volatility() != Volatility::Immutable))
    }

    pub fn has_subquery(&self) -> bool {
        matches!(self.kind, ExprKind::Subquery(_)) || self.args().iter().any(Expr::has_subquery)
    }
}

/// These methods are for expressions that the catalog keeps.
impl Expr {
    /// The column's position, if the expression is only a column of its row.
    pub fn as_row_column(&self) -> Option<usize> {
        self.as_var().filter(|var| var.source == Source::ROW).map(|var| var.column)
    }

    pub fn row_columns(&self) -> Vec<usize> {
        Node::Expr(self).vars().into_iter().filter(|var| var.source == Source::ROW).map(|var| var.column).collect()
    }

    /// Replaces `tableoid`, for the rows of a table that have no place in it yet.
    pub fn in_table(mut self, table: Oid) -> Expr {
        let tableoid = Var { source: Source::ROW, column: SystemColumn::TableOid.position() };
        NodeMut::Expr(&mut self)
            .substitute(&mut |var| (var == tableoid).then(|| Expr::constant(table.into(), Type::OID)));
        self
    }

    /// Like [`Self::row_columns`], without the system columns.
    pub fn user_columns(&self) -> Vec<usize> {
        self.row_columns().into_iter().filter(|it| SystemColumn::at(*it).is_none()).collect()
    }

    /// Makes the expression read its row from `source`.
    pub fn on_source(mut self, source: Source) -> Expr {
        NodeMut::Expr(&mut self).renumber(&|it| if it == Source::ROW { source } else { it });
        self
    }

    pub fn named_objects(&self) -> Vec<Oid> {
        Node::Expr(self).named_objects()
    }
}

impl Node<'_> {
    /// Whether this node itself is volatile, ignoring what is below it.
    pub fn is_volatile(&self) -> bool {
        match self {
            Node::Expr(expr) => expr.own_volatility() == Volatility::Volatile,
            Node::Query(query) => query.set_calls.iter().flatten().any(super::SetCall::is_volatile),
            Node::From(From::Functions { calls, .. }) => calls.iter().any(super::SetCall::is_volatile),
            Node::From(_) => false,
        }
    }
}

impl Expr {
    /// Whether two expressions were written alike, though each binding numbered its own inner sources.
    pub fn is_same(&self, other: &Expr) -> bool {
        let inner = |expr: &Expr| {
            let outer = Node::Expr(expr).outer_sources();
            let mut sources: Vec<Source> = Node::Expr(expr).vars().into_iter().map(|var| var.source).collect();
            Node::Expr(expr).walk(&mut |node| {
                if let Node::Query(query) = node {
                    sources.push(query.output)
                }
            });
            sources.into_iter().filter(|source| !outer.contains(source)).min().map(|first| (first.0, outer))
        };
        if self == other || self.ty != other.ty || self.args().len() != other.args().len() || self.as_var().is_some() {
            return self == other;
        }
        let (Some((ours, outer)), Some((theirs, _))) = (inner(self), inner(other)) else { return false };
        let mut shifted = self.clone();
        super::NodeMut::Expr(&mut shifted).renumber(&|it| {
            if outer.contains(&it) { it } else { Source(it.0.wrapping_sub(ours).wrapping_add(theirs)) }
        });
        shifted == *other
    }
}
