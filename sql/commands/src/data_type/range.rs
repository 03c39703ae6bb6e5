//! `CREATE TYPE ... AS RANGE`, which also makes a multirange type and the constructors of both.

use std::rc::Rc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::bootstrap::SUPERUSER;
use tuplock_catalog::data_type::RangeType;
use tuplock_catalog::{Function, FunctionBody, NameScope, Namespace, Parameter, TypeKind, built_in_functions};
use tuplock_syntax::ast::{self, Parallel, ParameterMode, QualifiedName, RangeOptions, Volatility};
use tuplock_types::{IndexMethod, Type};

use crate::create;
use crate::index::operator_class;
use crate::type_lookup::require_free_type_name;

const MAX_NAME_BYTES: usize = 63;

pub async fn create(backend: &Rc<Backend>, schema: Oid, name: &str, options: &RangeOptions) -> Result<()> {
    let Some(subtype) = &options.subtype else { bail!(SYNTAX_ERROR, "type attribute \"subtype\" is required") };
    let subtype = bind::type_name(backend.as_ref(), subtype).map_err(Error::without_position)?.0;
    let definition = definition(backend, subtype, options)?;
    let (multirange_schema, multirange_name) = place_multirange(backend, schema, name, options).await?;

    // Each of the two types has its array type before it.
    let range = Type::range(Oid(backend.engine.new_oids(4).0 + 3), subtype);
    let is_natural = backend.catalog().collator(subtype, definition.collation).is_natural();
    let range = if is_natural { range } else { range.map(Type::with_own_order) };
    let Some((range, multirange)) = range.zip(range.and_then(Type::multirange_type)) else {
        return Err(Error::unsupported(format!("a range over {subtype}")));
    };
    super::add(backend, schema, name, range, TypeKind::Range(definition)).await?;
    require_free_type_name(backend, multirange_schema, &multirange_name)?;
    super::add(backend, multirange_schema, &multirange_name, multirange, TypeKind::Multirange).await?;

    let ranges = range.require_array()?;
    add_constructor(backend, schema, name, range, &[subtype, subtype]).await?;
    add_constructor(backend, schema, name, range, &[subtype, subtype, Type::TEXT]).await?;
    add_constructor(backend, multirange_schema, &multirange_name, multirange, &[]).await?;
    let cast = add_constructor(backend, multirange_schema, &multirange_name, multirange, &[range]).await?;
    add_constructor(backend, multirange_schema, &multirange_name, multirange, &[ranges]).await?;
    backend.depend_on_type(ranges).await?;
    backend.editor().depend_on([cast]).await
}

fn definition(backend: &Backend, subtype: Type, options: &RangeOptions) -> Result<RangeType> {
    if subtype.is_pseudo() {
        bail!(DATATYPE_MISMATCH, "range subtype cannot be {subtype}");
    }
    let hint =
        "You must specify an operator class for the range type or define a default operator class for the subtype.";
    let class = operator_class(backend, IndexMethod::BTREE, options.operator_class.as_ref(), subtype)
        .map_err(|error| if error.hint.is_some() { error.hint(hint) } else { error })?;
    class.require_accepts(subtype)?;
    let collation = match &options.collation {
        Some(_) if subtype.collation() == Oid::INVALID => {
            bail!(WRONG_OBJECT_TYPE, "range collation specified but subtype does not support collation")
        }
        Some(name) => bind::collation(backend, subtype, name)?,
        None => subtype.collation(),
    };
    if options.canonical.is_some() {
        let hint =
            "Create the type as a shell type, then create its canonicalization function, then do a full CREATE TYPE.";
        let message = "cannot specify a canonical function without a pre-created shell type";
        return Err(error!(INVALID_OBJECT_DEFINITION, "{message}").hint(hint));
    }
    let difference = options.difference.as_ref().map(|name| difference(backend, name, subtype)).transpose()?;
    Ok(RangeType { operator_class: class.oid, collation, difference })
}

/// Finds the function for `subtype_diff`.
fn difference(backend: &Backend, name: &QualifiedName, subtype: Type) -> Result<Oid> {
    let catalog = backend.catalog();
    let built_in = built_in_functions::names(&catalog).filter(|(oid, own)| backend.is_name_of(name, *oid, own));
    let built_in = built_in.filter_map(|(oid, _)| built_in_functions::function(backend, &catalog, oid));
    let found = built_in.chain(backend.find_functions(&catalog, name)?).find(|it| it.input_types() == [subtype; 2]);
    let signature = format!("{name}({subtype}, {subtype})");
    let Some(function) = found else { bail!(UNDEFINED_FUNCTION, "function {signature} does not exist") };
    if function.result != Type::FLOAT8 {
        bail!(INVALID_OBJECT_DEFINITION, "range subtype diff function {signature} must return type double precision");
    }
    if function.volatility != Volatility::Immutable {
        bail!(INVALID_OBJECT_DEFINITION, "range subtype diff function {signature} must be immutable");
    }
    catalog.require_execute(backend.current_user(), &function).map(|()| function.oid)
}

/// Returns the schema and the name of the multirange type.
async fn place_multirange(
    backend: &Rc<Backend>,
    schema: Oid,
    range: &str,
    options: &RangeOptions,
) -> Result<(Oid, String)> {
    const SUFFIX: &str = "_multirange";
    if let Some(name) = &options.multirange {
        if name.schema.as_deref() == Some("pg_catalog") && Type::from_name(&name.name).is_some() {
            bail!(DUPLICATE_OBJECT, "type \"{}\" already exists", name.name);
        }
        let placement = create::place(backend, name, ast::Persistence::Permanent).await;
        return Ok((placement.map_err(Error::without_position)?.schema, name.name.clone()));
    }
    let mut name = match range.contains("range") {
        true => range.replacen("range", "multirange", 1),
        false => format!("{}{SUFFIX}", &range[..range.floor_char_boundary(MAX_NAME_BYTES - SUFFIX.len())]),
    };
    name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
    require_free_type_name(backend, schema, &name).map_err(|error| {
        error
            .detail(format!("Failed while creating a multirange type for type \"{range}\"."))
            .hint("You can manually specify a multirange type name using the \"multirange_type_name\" attribute.")
    })?;
    Ok((schema, name))
}

async fn add_constructor(backend: &Backend, schema: Oid, name: &str, result: Type, inputs: &[Type]) -> Result<Oid> {
    let parameter = |&ty: &Type| {
        let is_variadic = result.is_multirange() && ty.element().is_some();
        Parameter {
            name: None,
            mode: if is_variadic { ParameterMode::Variadic } else { ParameterMode::In },
            ty,
            default: None,
        }
    };
    let oid = backend.engine.new_oid();
    let function = Function {
        parameters: inputs.iter().map(parameter).collect(),
        result,
        volatility: Volatility::Immutable,
        strict: result.is_multirange(),
        parallel: Parallel::Safe,
        cost: 1.0,
        ..Function::new(oid, name, schema, SUPERUSER, FunctionBody::Constructor)
    };
    if backend.catalog().find(Namespace::Functions(schema), &function.key()).is_some() {
        bail!(DUPLICATE_FUNCTION, "function \"{name}\" already exists with same argument types");
    }
    backend.editor().create(function).await?;
    Ok(oid)
}
