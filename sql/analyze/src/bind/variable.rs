//! The names that a routine adds to its statements: variables, arguments and transition tables.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Result, SqlState, error};
use tuplock_catalog::system;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, SetCall, Target, Var};
use tuplock_syntax::ast;
use tuplock_syntax::plpgsql::Conflict;
use tuplock_types::{Datum, Field, Type, Typmod};

use super::Binder;
use crate::BinderContext;

/// Each name stands for the statement's parameter at its own position.
#[derive(Clone)]
pub struct Variables {
    /// The innermost names come first.
    pub names: Rc<[Name]>,
    pub shapes: Vec<Shape>,
    pub on_conflict: Conflict,
    /// These values take the place of parameters in a statement that can have none.
    pub constants: Option<Vec<Datum>>,
}

#[derive(Clone)]
pub enum Name {
    /// `name` or `label.name`. The name may be `$1`.
    Value { label: Option<String>, name: String },
    /// The value of a transition table is an array of rows. The planner expects as many as it had at first.
    Table(String, usize),
}

/// A type, and for rows their fields as far as they are known.
#[derive(Clone, PartialEq)]
pub struct Shape {
    pub ty: Type,
    pub typmod: Typmod,
    pub fields: Option<Arc<[Field]>>,
    /// This is set unless the type's own applies.
    pub collation: Option<tuplock_base::Oid>,
}

impl Variables {
    /// Returns the variable that the first one or two of some dotted names mean, and the names that are left.
    pub fn find<'n>(&self, names: &'n [String]) -> Option<(usize, &'n [String])> {
        self.names.iter().enumerate().find_map(|(position, known)| {
            let Name::Value { label, name } = known else { return None };
            let is_row = self.shapes[position].ty == Type::RECORD || self.shapes[position].fields.is_some();
            let rest = match names {
                [first, rest @ ..] if first == name && (rest.is_empty() || is_row) => rest,
                [first, second, rest @ ..] if Some(first) == label.as_ref() && second == name => rest,
                _ => return None,
            };
            (rest.len() <= usize::from(is_row)).then_some((position, rest))
        })
    }

    fn value(&self, position: usize) -> Expr {
        let Shape { ty, typmod, collation, .. } = self.shapes[position];
        let constant = self.constants.as_ref().map(|values| ExprKind::Const(values[position].clone()));
        let value = Expr { kind: constant.unwrap_or(ExprKind::Param(position)), ty, typmod };
        collation.into_iter().fold(value, crate::collations::with_implicit)
    }

    fn fields(&self, position: usize) -> Result<Vec<Target>> {
        let fields = self.shapes[position].fields.as_ref().ok_or_else(|| unassigned_record(self.name(position)))?;
        let field = |(number, it): (usize, &Field)| {
            Target::new(&*it.name, Expr::apply(Form::Field(number), vec![self.value(position)], it.ty))
        };
        Ok(fields.iter().enumerate().map(field).collect())
    }

    fn name(&self, position: usize) -> &str {
        let (Name::Value { name, .. } | Name::Table(name, _)) = &self.names[position];
        name
    }

    fn reference(&self, (position, rest): (usize, &[String])) -> Result<Target> {
        let name = self.name(position);
        let [field] = rest else { return Ok(Target::new(name, self.value(position))) };
        self.fields(position)?.into_iter().find(|it| it.name == *field).ok_or_else(|| missing_field(name, field))
    }
}

pub fn unassigned_record(name: &str) -> tuplock_base::Error {
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "record \"{name}\" is not assigned yet")
        .detail("The tuple structure of a not-yet-assigned record is indeterminate.")
}

pub fn missing_field(record: &str, field: &str) -> tuplock_base::Error {
    error!(UNDEFINED_COLUMN, "record \"{record}\" has no field \"{field}\"")
}

impl Binder<'_, '_> {
    /// Returns the variable that a column reference means, unless it means a column.
    pub(super) fn variable(&self, names: &[String], at: u32) -> Result<Option<Target>> {
        let Some(variables) = self.variables else { return Ok(None) };
        let Some(found) = variables.find(names) else { return Ok(None) };
        let is_missing = |code| [SqlState::UNDEFINED_COLUMN, SqlState::UNDEFINED_TABLE].contains(&code);
        let is_column = self.find_column(names).err().is_none_or(|error| !is_missing(error.code));
        match (variables.reference(found), variables.on_conflict) {
            (variable, _) if !is_column => variable.map(Some).map_err(|error| error.at(at)),
            (Ok(variable), Conflict::UseVariable) => Ok(Some(variable)),
            (Ok(_), Conflict::Error) => {
                Err(error!(AMBIGUOUS_COLUMN, "column reference \"{}\" is ambiguous", names.join("."))
                    .detail("It could refer to either a PL/pgSQL variable or a table column.")
                    .at(at))
            }
            _ => Ok(None),
        }
    }

    /// Binds `$number` in a statement of a routine.
    pub(super) fn numbered_variable(&self, number: u32) -> Option<Result<Expr>> {
        let (variables, name) = (self.variables?, [format!("${number}")]);
        let found = variables.find(&name).map(|(position, _)| variables.value(position));
        Some(found.ok_or_else(|| error!(UNDEFINED_PARAMETER, "there is no parameter ${number}")))
    }

    /// Expands `record.*`.
    pub(super) fn variable_fields(&self, names: &[String]) -> Option<Result<Vec<Target>>> {
        let variables = self.variables?;
        let (position, _) = variables.find(names).filter(|(_, rest)| rest.is_empty())?;
        let shape = &variables.shapes[position];
        (shape.ty == Type::RECORD || shape.fields.is_some()).then(|| variables.fields(position))
    }

    pub(super) fn transition_table(
        &mut self,
        name: &ast::QualifiedName,
        alias: Option<&ast::Alias>,
    ) -> Result<Option<From>> {
        let Some(variables) = self.variables.filter(|_| name.schema.is_none()) else { return Ok(None) };
        let found = variables.names.iter().zip(&variables.shapes).enumerate().find_map(|(position, it)| match it {
            (Name::Table(known, rows), shape) if *known == name.name => Some((position, *rows, shape.fields.as_ref()?)),
            _ => None,
        });
        let Some((position, rows, fields)) = found else {
            return Ok(None);
        };
        let source = self.analysis.new_source();
        let column = |(column, it): (usize, &Field)| {
            Target::new(&*it.name, Expr::var(Var { source, column }, it.ty, Typmod::NONE))
        };
        let alias = self.add_columns(Some(&name.name), fields.iter().enumerate().map(column).collect(), alias)?;
        let (args, columns) = (
            vec![variables.value(position), Expr::constant((rows as i64).into(), Type::INT8)],
            fields.iter().map(|it| it.ty).collect(),
        );
        let call = SetCall {
            source,
            routine: system::internal("transition table"),
            args,
            columns,
            spread: None,
            spelling: None,
        };
        Ok(Some(From::Functions { calls: vec![call], ordinality: None, alias }))
    }
}

pub fn shape_of(context: &dyn BinderContext, ty: Type, typmod: Typmod) -> Result<Shape> {
    Ok(Shape {
        ty,
        typmod,
        collation: None,
        fields: ty.base().is_composite().then(|| context.fields(ty.base())).transpose()?,
    })
}
