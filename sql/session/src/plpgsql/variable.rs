//! Variables: their types, and putting values in them.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_analyze::bind::{self, Shape, missing_field, shape_of, unassigned_record};
use tuplock_backend::{Backend, client};
use tuplock_base::{Result, bail, error};
use tuplock_catalog::NameScope;
use tuplock_executor::routine::value::{Value, convert, record};
use tuplock_syntax::plpgsql::{Step, Target, Variable, VariableType};
use tuplock_types::{Array, Datum, Field, Record, Slice, Type, Typmod, null_subscript};

use super::Frame;

#[derive(Clone)]
pub struct Slot {
    pub value: Datum,
    pub shape: Shape,
    /// The variable is declared `record`, so it has the shape of its last value.
    is_record: bool,
}

impl Default for Slot {
    fn default() -> Slot {
        Slot::new(Shape { ty: Type::TEXT, typmod: Typmod::NONE, fields: None, collation: None })
    }
}

impl Slot {
    pub fn new(shape: Shape) -> Slot {
        Slot { value: Datum::Null, is_record: shape.ty == Type::RECORD, shape }
    }

    /// Stores a value that needs no conversion.
    pub fn put(&mut self, value: Value) {
        match &value.datum {
            Datum::Record(row) if self.is_record => {
                self.shape.ty = value.ty;
                if self.shape.fields.as_deref() != Some(row.fields()) {
                    self.shape.fields = Some(row.fields().into());
                }
            }
            _ if self.is_record => (self.shape.ty, self.shape.fields) = (Type::RECORD, None),
            _ => {}
        }
        self.value = value.datum;
    }

    pub fn get(&self) -> Value {
        Value::new(self.value.clone(), self.shape.ty)
    }

    pub fn is_row(&self) -> bool {
        self.is_record || self.shape.fields.is_some()
    }
}

/// Returns `None` if the variable's shape depends on the call.
pub fn declared_shape(backend: &Backend, variable: &Variable) -> Result<Option<Shape>> {
    let relation = |name| backend.find_relation(&backend.catalog(), name)?.ok_or_else(|| backend.not_found(name));
    let mut of_column = None;
    let (ty, typmod) = match &variable.ty {
        VariableType::Given | VariableType::OfVariable(..) => return Ok(None),
        VariableType::Named(name) => bind::type_name(backend, name)?,
        VariableType::OfColumn(table, column) => {
            let table = relation(table)?;
            let column = &table.columns[table.require_column(column)?];
            of_column = column.collation;
            (column.ty, column.typmod)
        }
        VariableType::RowOf(name) => match relation(name)?.row_type() {
            Some(ty) => (ty, Typmod::NONE),
            // A system relation has no type, so the variable takes its fields from its first value.
            None if relation(name)?.oid < tuplock_base::Oid::FIRST_USER => (Type::RECORD, Typmod::NONE),
            None => bail!(WRONG_OBJECT_TYPE, "relation \"{name}\" does not have a composite type"),
        },
    };
    if ty.is_pseudo() && ty != Type::RECORD {
        bail!(FEATURE_NOT_SUPPORTED, "variable \"{}\" has pseudo-type {ty}", variable.name);
    }
    shape_for(backend, variable, ty, typmod).map(|it| Some(Shape { collation: it.collation.or(of_column), ..it }))
}

fn shape_for(backend: &Backend, variable: &Variable, ty: Type, typmod: Typmod) -> Result<Shape> {
    let ty = if variable.is_array && ty.element().is_none() { ty.require_array()? } else { ty };
    let collation = variable.collation.as_ref().map(|name| bind::collation(backend, ty, name)).transpose()?;
    Ok(Shape { collation, ..shape_of(backend, ty, typmod)? })
}

pub fn fields_of(columns: &[client::ResultColumn]) -> Arc<[Field]> {
    columns.iter().map(|it| Field::new(&it.name, it.ty)).collect()
}

impl Frame<'_> {
    pub(super) fn variable(&self, variable: usize) -> &Variable {
        &self.compiled.program.variables[variable]
    }

    /// Gives a variable its type, and no value.
    pub(super) fn reset(&mut self, variable: usize) -> Result<()> {
        let declared = self.variable(variable);
        let shape = match (&self.compiled.shapes[variable], &declared.ty) {
            (Some(shape), _) => shape.clone(),
            (None, VariableType::OfVariable(other, field)) => {
                let (ty, typmod) = match (&self.slots[*other], field) {
                    (Slot { is_record: true, .. }, None) => (Type::RECORD, Typmod::NONE),
                    (slot, None) => (slot.shape.ty, slot.shape.typmod),
                    (slot, Some(name)) => self.field(*other, &slot.shape, name).map(|(_, it)| (it.ty, it.typmod))?,
                };
                shape_for(self.backend, declared, ty, typmod)?
            }
            (None, _) => Shape { ty: Type::RECORD, typmod: Typmod::NONE, fields: None, collation: None },
        };
        self.slots[variable] = Slot::new(shape);
        Ok(())
    }

    /// Sets a variable that takes its type from its value.
    pub(super) fn define(&mut self, variable: usize, value: Value) -> Result<()> {
        self.slots[variable] = Slot::new(shape_of(self.backend.as_ref(), value.ty, Typmod::NONE)?);
        self.slots[variable].put(value);
        Ok(())
    }

    pub(super) async fn set(&mut self, variable: usize, value: Value) -> Result<()> {
        let (slot, declared) = (&self.slots[variable], self.variable(variable));
        if value.datum.is_null() && declared.not_null {
            bail!(
                NULL_VALUE_NOT_ALLOWED,
                "null value cannot be assigned to variable \"{}\" declared NOT NULL",
                declared.name
            );
        }
        let value = match slot.is_record {
            true if value.datum.is_null() || value.ty.is_row() => value,
            true => bail!(DATATYPE_MISMATCH, "cannot assign non-composite value to a record variable"),
            false => Value::new(convert(self.backend, value, slot.shape.ty, slot.shape.typmod).await?, slot.shape.ty),
        };
        self.slots[variable].put(value);
        Ok(())
    }

    pub(super) async fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        if target.path.is_empty() {
            return self.set(target.variable, value).await;
        }
        let Slot { value: whole, shape, .. } = self.slots[target.variable].clone();
        self.slots[target.variable].value =
            self.replace_part(target.variable, whole, shape, &target.path, value).await?;
        Ok(())
    }

    /// Returns `whole` with the part at the end of `path` replaced by `value`.
    fn replace_part<'s>(
        &'s self,
        variable: usize,
        whole: Datum,
        shape: Shape,
        path: &'s [Step],
        value: Value,
    ) -> LocalBoxFuture<'s, Result<Datum>> {
        Box::pin(async move {
            let (backend, Shape { ty, typmod, .. }) = (self.backend, &shape);
            let changed: Datum = match path {
                [] => return convert(backend, value, *ty, *typmod).await,
                [Step::Field(name), rest @ ..] => {
                    let ((position, field), fields) =
                        (self.field(variable, &shape, name)?, shape.fields.clone().unwrap_or_default());
                    let mut values = if let Datum::Record(row) = &whole { row.values().to_vec() } else { Vec::new() };
                    values.resize(fields.len(), Datum::Null);
                    let (part, shape) =
                        (std::mem::take(&mut values[position]), shape_of(backend.as_ref(), field.ty, field.typmod)?);
                    values[position] = self.replace_part(variable, part, shape, rest, value).await?;
                    Record::new(fields, values)?.into()
                }
                [Step::Element(subscripts)] if let Some(with_keys) = ty.base().with_keys() => {
                    let (is_json, mut keys) = (ty.base() == Type::JSONB, Vec::new());
                    if !is_json && subscripts.len() > 1 {
                        return Err(error!(FEATURE_NOT_SUPPORTED, "{} allows only one subscript", ty.base().name()));
                    }
                    for subscript in subscripts {
                        let key = self.eval(subscript).await?;
                        let is_index = is_json && matches!(key.ty, Type::INT2 | Type::INT4);
                        keys.push(if is_index { key.datum } else { key.text(backend)?.into() });
                    }
                    let part = if is_json { Type::JSONB } else { Type::TEXT };
                    with_keys(&whole, &keys, &convert(backend, value, part, Typmod::NONE).await?)?
                }
                [Step::Element(subscripts)] if let (Some(part), [index]) = (ty.base().part_type(), &subscripts[..]) => {
                    let index = self.integer(index).await?.ok_or_else(null_subscript)?;
                    whole.with_part(&[index], &convert(backend, value, part, Typmod::NONE).await?)?
                }
                [Step::Slice(bounds), ..] => {
                    let element = ty.base().element().ok_or_else(|| has_no_subscripts(*ty))?;
                    let mut known = [None, None];
                    for (known, bound) in known.iter_mut().zip(&**bounds) {
                        if let Some(bound) = bound {
                            *known = Some(self.integer(bound).await?.ok_or_else(null_subscript)?);
                        }
                    }
                    let empty = Array::new(element, Vec::<Datum>::new());
                    let array = if let Datum::Array(array) = &whole { array } else { &empty };
                    match convert(backend, value, ty.base(), *typmod).await? {
                        Datum::Array(part) => {
                            array.with_slice(&[Slice { lower: known[0], upper: known[1] }], &part)?.into()
                        }
                        _ => array.clone().into(),
                    }
                }
                [Step::Element(subscripts), rest @ ..] => {
                    let Some(element) = ty.base().element() else {
                        return Err(has_no_subscripts(*ty));
                    };
                    let mut indexes = Vec::new();
                    for subscript in subscripts {
                        indexes.push(self.integer(subscript).await?.ok_or_else(null_subscript)?);
                    }
                    let empty = Array::new(element, Vec::<Datum>::new());
                    let array = if let Datum::Array(array) = &whole { array } else { &empty };
                    let part = self.replace_part(
                        variable,
                        array.get(&indexes),
                        shape_of(backend.as_ref(), element, *typmod)?,
                        rest,
                        value,
                    );
                    array.with_element(&indexes, part.await?)?.into()
                }
            };
            convert(backend, Value::new(changed, ty.base()), *ty, Typmod::NONE).await
        })
    }

    fn field<'s>(&self, variable: usize, shape: &'s Shape, name: &str) -> Result<(usize, &'s Field)> {
        let record = &self.variable(variable).name;
        let Some(fields) = &shape.fields else {
            return Err(match shape.ty {
                Type::RECORD => unassigned_record(record),
                _ => error!(SYNTAX_ERROR, "\"{record}.{name}\" is not a known variable"),
            });
        };
        fields.iter().enumerate().find(|(_, it)| it.name == name).ok_or_else(|| missing_field(record, name))
    }

    /// Puts a row in one variable that holds rows, or each of its values in a variable. With no row, all are null.
    pub(super) async fn assign_row(
        &mut self,
        targets: &[Target],
        fields: &Arc<[Field]>,
        row: Option<Vec<Datum>>,
    ) -> Result<()> {
        let row = row.unwrap_or_else(|| vec![Datum::Null; fields.len()]);
        let values =
            |row: Vec<Datum>| row.into_iter().zip(fields.iter()).map(|(datum, field)| Value::new(datum, field.ty));
        if let [Target { variable, path }] = targets
            && let (true, slot) = (path.is_empty(), &self.slots[*variable])
            && slot.is_row()
        {
            let value = match slot.shape.fields.as_ref().filter(|_| !slot.is_record) {
                Some(own) => Value::new(record(self.backend, values(row).collect(), own).await?, slot.shape.ty.base()),
                None => Value::new(Record::new(fields.clone(), row)?, Type::RECORD),
            };
            return self.set(*variable, value).await;
        }
        for (target, value) in targets.iter().zip(values(row).chain(std::iter::repeat(Value::NULL))) {
            self.assign(target, value).await?;
        }
        Ok(())
    }
}

fn has_no_subscripts(ty: Type) -> tuplock_base::Error {
    error!(DATATYPE_MISMATCH, "cannot subscript type {ty} because it does not support subscripting")
}
