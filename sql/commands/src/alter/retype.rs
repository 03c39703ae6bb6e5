//! `ALTER COLUMN TYPE`.

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, SystemColumn, Var};
use tuplock_catalog::{Column, ColumnDefault, NameScope, Object, Relation, RelationKind};
use tuplock_executor::RowExpressions;
use tuplock_syntax::ast::{self, SequenceOption};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Cast, Coercion, Datum, Env, Type, Typmod};

use super::plan::Work;
use super::{Alteration, column, generated};
use crate::event_trigger::RewriteReason;
use crate::{sequence, table};

pub struct Retype {
    name: String,
    ty: Type,
    typmod: Typmod,
    collation: Option<tuplock_base::Oid>,
    /// The new value, from the old row. A virtual column has none.
    value: Option<Expr>,
}

impl Alteration<'_> {
    /// `USING` reads the columns as they were before the statement, even those that it drops or retypes.
    pub(super) async fn prepare_retype(
        &mut self,
        name: &ast::Ident,
        type_name: &ast::TypeName,
        collation: Option<&ast::QualifiedName>,
        using: Option<&ast::Expr>,
    ) -> Result<Retype> {
        let (backend, table) = (self.backend, self.before.clone());
        let at = using.map_or(name.at, ast::Expr::start);
        let using =
            using.map(|it| bind::standalone(backend.as_ref(), it, Some(&table), Clause::Transform)).transpose()?;
        let position = column::find(&table, &name.name, "alter");
        let position =
            position.map_err(|error| if column::is_system(&table, &name.name) { error.at(name.at) } else { error })?;
        crate::table::partition::key::require_outside(&table, position, "alter").map_err(|error| error.at(name.at))?;
        crate::table::distribution::require_no_key(&table, position)?;
        if table.is_foreign() && using.is_some() {
            bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", table.name);
        }
        let old = &table.columns[position];
        if old.is_generated() && using.is_some() {
            let error =
                error!(INVALID_COLUMN_DEFINITION, "cannot specify USING when altering type of generated column");
            return Err(error.detail(format!("Column \"{}\" is a generated column.", old.name)).at(name.at));
        }
        let (ty, typmod) = bind::type_name(backend.as_ref(), type_name)?;
        backend.catalog().require_types(backend.current_user(), [ty])?;
        if let Ok(sequence) = generated::identity_sequence(&table, position) {
            sequence::require_identity_type(ty)?;
            sequence::alter(backend, sequence, &[SequenceOption::As(type_name.clone())]).await?;
        }
        let collation = table::column::collation(backend, ty, collation)?;
        table::column::check_all(&[Column::new(&old.name, ty, typmod)])?;
        crate::data_type::require_no_member_of_itself(&backend.catalog(), &table, [ty])?;
        if matches!(old.default, Some(ColumnDefault::Virtual(_))) || table.is_composite_type() {
            return Ok(Retype { name: old.name.clone(), ty, typmod, collation, value: None });
        }
        let source = using
            .clone()
            .unwrap_or_else(|| Expr::var(Var { source: Source::ROW, column: position }, old.ty, old.typmod));
        let Some(value) =
            bind::cast(backend.as_ref(), source, ty, typmod, Coercion::Assignment).map_err(|error| error.at(at))?
        else {
            return Err(no_cast(old, using.as_ref(), ty, typmod));
        };
        if value.row_columns().into_iter().any(|it| SystemColumn::at(it).is_some()) {
            return Err(Error::unsupported("system columns in USING"));
        }
        if !keeps_rows(backend, &value, position) {
            self.plan.rewrite_for(RewriteReason::ColumnType);
        }
        self.plan.converted.push((position, value.clone()));
        Ok(Retype { name: old.name.clone(), ty, typmod, collation, value: Some(value) })
    }

    pub(super) async fn retype(&mut self, Retype { name, ty, typmod, collation, value }: Retype) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        let position = table.require_column(&name)?;
        let (old, original) = (&table.columns[position], &self.before.columns[position]);
        if (old.ty, old.typmod) != (original.ty, original.typmod) {
            bail!(FEATURE_NOT_SUPPORTED, "cannot alter type of column \"{name}\" twice");
        }
        let default = old.default.as_ref().map(|it| converted_default(backend, &name, it, ty, typmod)).transpose()?;
        require_unused(backend, &table, position)?;
        let missing = match value.filter(|_| self.plan.work != Work::Rewrite) {
            Some(value) => {
                let row: Vec<Datum> = self.before.columns.iter().map(|it| it.missing.clone()).collect();
                RowExpressions::new(backend, vec![value])?.eval(backend, 0, &row).await?
            }
            None => Datum::Null,
        };
        if let Some(ColumnDefault::Expression(expr)) = &default {
            backend.editor().depend_on(expr.named_objects()).await?;
        }
        self.changed_columns.push(position);
        let has_older_type = old.has_older_type || old.ty != ty;
        let mut new = Column { ty, typmod, collation, default, missing, has_older_type, storage: None, ..old.clone() };
        new.forget_statistics();
        table::column::edit(backend, table.oid, position, move |it| it.clone_from(&new)).await
    }
}

fn no_cast(old: &Column, using: Option<&Expr>, ty: Type, typmod: Typmod) -> Error {
    let fault = format!("column \"{}\" cannot be cast automatically to type {ty}", old.name);
    match using {
        Some(_) => error!(DATATYPE_MISMATCH, "result of USING clause for {fault}")
            .hint("You might need to add an explicit cast."),
        None if old.is_generated() => error!(DATATYPE_MISMATCH, "{fault}"),
        None => error!(DATATYPE_MISMATCH, "{fault}").hint(format!(
            "You might need to specify \"USING {}::{}\".",
            quote_identifier(&old.name),
            ty.format(typmod)
        )),
    }
}

/// Whether PostgreSQL would store the new value just as it stores the column now.
fn keeps_rows(backend: &Backend, value: &Expr, position: usize) -> bool {
    let value = value.without_spelling();
    let (ExprKind::Apply(Form::Cast(_), _), [inner]) = (&value.kind, value.args()) else {
        return value.as_row_column() == Some(position);
    };
    let is_stored_alike = match (inner.ty, value.ty) {
        (from, to) if from == to => true,
        (Type::TIMESTAMP, Type::TIMESTAMPTZ) | (Type::TIMESTAMPTZ, Type::TIMESTAMP) => {
            backend.formats().time_zone.is_always_utc()
        }
        (from, to) => Cast::find(from, to, Coercion::Explicit).is_some_and(|cast| cast.is_binary_coercible()),
    };
    let catalog = backend.catalog();
    let old_typmod = if inner.ty == value.ty { inner.typmod } else { Typmod::NONE };
    is_stored_alike
        && !catalog.is_constrained(value.ty)
        && value.ty.typmod_change_is_free(old_typmod, value.typmod)
        && keeps_rows(backend, inner, position)
}

/// A default is cast from what was written, and not by `USING`.
fn converted_default(
    backend: &Backend,
    name: &str,
    old: &ColumnDefault,
    ty: Type,
    typmod: Typmod,
) -> Result<ColumnDefault> {
    let convert = |mut expr: &Expr, what: &str| {
        while let (ExprKind::Apply(Form::Cast(Coercion::Implicit | Coercion::Assignment), _), [inner]) =
            (&expr.kind, expr.args())
        {
            expr = inner;
        }
        bind::cast(backend, expr.clone(), ty, typmod, Coercion::Assignment)?.ok_or_else(|| {
            error!(DATATYPE_MISMATCH, "{what} for column \"{name}\" cannot be cast automatically to type {ty}")
        })
    };
    Ok(match old {
        ColumnDefault::Expression(expr) => ColumnDefault::Expression(convert(expr, "default")?),
        ColumnDefault::Stored(expr) => ColumnDefault::Stored(convert(expr, "generation expression")?),
        ColumnDefault::Virtual(expr) => ColumnDefault::Virtual(convert(expr, "generation expression")?),
        ColumnDefault::Identity { .. } => old.clone(),
    })
}

/// Fails if a view or a generated column uses the column, since those are not rebuilt.
fn require_unused(backend: &Backend, table: &Relation, position: usize) -> Result<()> {
    let (catalog, name) = (backend.catalog(), &table.columns[position].name);
    for (_, user) in table.live_columns() {
        if let Some(ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr)) = &user.default
            && expr.row_columns().contains(&position)
        {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a generated column")
                .detail(format!("Column \"{name}\" is used by generated column \"{}\".", user.name)));
        }
    }
    for user in catalog.referrers(table.oid).filter_map(Object::as_relation) {
        if let RelationKind::View(query) | RelationKind::MaterializedView { query, .. } = &user.kind
            && query.node().uses_column(table.oid, position)
        {
            let view = format!("{} {}", user.noun(), backend.relation_name(&catalog, user));
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a view or rule")
                .detail(format!("rule _RETURN on {view} depends on column \"{name}\"")));
        }
    }
    for user in catalog.referrers(table.oid) {
        let place = match user {
            Object::Rule(it) if it.uses_column(table.oid, position) => "by a view or rule",
            Object::RowPolicy(it) if it.conditions().any(|it| it.node().uses_column(table.oid, position)) => {
                "in a policy definition"
            }
            Object::Auxiliary(it) if it.as_member().is_some_and(|it| it.columns_read().contains(&position)) => {
                "by a publication WHERE clause"
            }
            Object::Trigger(it) if it.table == table.oid && it.uses_column(position) => "in a trigger definition",
            Object::Function(it) if it.body.queries().iter().any(|it| it.node().uses_column(table.oid, position)) => {
                "by a function or procedure"
            }
            _ => continue,
        };
        let user = crate::drop::describe(backend, crate::drop::Target::Object(user.oid()));
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot alter type of a column used {place}")
            .detail(format!("{user} depends on column \"{name}\"")));
    }
    Ok(())
}
