//! CREATE, ALTER and DROP of functions and procedures, DO and CALL.

use super::name::*;
use super::*;

pub const KINDS: &[(&[Keyword], ObjectKind)] = &[
    (&[FUNCTION], ObjectKind::Function),
    (&[PROCEDURE], ObjectKind::Procedure),
    (&[ROUTINE], ObjectKind::Routine),
    (&[AGGREGATE], ObjectKind::Aggregate),
];

pub fn create(p: &mut Parser, or_replace: bool) -> Result<Statement> {
    let kind = p.expect_choice(&KINDS[..2])?;
    let mut create = CreateFunction {
        kind,
        or_replace,
        name: function_name(p)?,
        parameters: parameters(p, parameter_with_default)?,
        result: None,
        returns_set: false,
        language: None,
        body: None,
        options: Vec::new(),
    };
    if kind == ObjectKind::Function && !p.at_ahead(1, NULL) && p.eat(RETURNS) {
        result(p, &mut create)?;
    }
    loop {
        let at = p.position();
        if kind == ObjectKind::Procedure && p.at(WINDOW) {
            return Err(not_for_procedures(at));
        }
        p.refuse(&[(&[TRANSFORM], "TRANSFORM"), (&[WINDOW], "defining window functions")])?;
        let repeated = if p.eat(LANGUAGE) {
            create.language.replace(word_or_string(p)?).is_some()
        } else if p.eat(AS) {
            create.body.replace(FunctionBody::Text(source(p)?)).is_some()
        } else if option(p, kind, &mut create.options)? {
            false
        } else {
            break;
        };
        if repeated {
            return Err(option::redundant_option(at));
        }
        if p.at(b',') && create.body.is_some() {
            return match create.language.as_deref() {
                Some(name @ ("sql" | "plpgsql")) => {
                    Err(error!(INVALID_FUNCTION_DEFINITION, "only one AS item needed for language \"{name}\""))
                }
                _ => p.unsupported("functions in C"),
            };
        }
    }
    if let Some(body) = p.nested(Cost::Clause, standard_body)?
        && create.body.replace(body).is_some()
    {
        return Err(error!(INVALID_FUNCTION_DEFINITION, "duplicate function body specified"));
    }
    Ok(Statement::CreateFunction(Box::new(create)))
}

/// Parses what follows RETURNS.
fn result(p: &mut Parser, create: &mut CreateFunction) -> Result<()> {
    if !p.eat(TABLE) {
        create.returns_set = p.eat(SETOF);
        create.result = Some(declared_type(p)?);
        return Ok(());
    }
    if let Some(output) = create.parameters.iter().find(|it| it.mode.is_output()) {
        return Err(error!(SYNTAX_ERROR, "OUT and INOUT arguments aren't allowed in TABLE functions").at(output.at));
    }
    create.returns_set = true;
    create.parameters.extend(p.parenthesized_list(|p| {
        let (at, name) = (p.position(), Some(text_if(p, is_function_name)?));
        Ok(Parameter {
            name,
            mode: ParameterMode::Table,
            has_written_mode: true,
            ty: declared_type(p)?,
            default: None,
            at,
        })
    })?);
    Ok(())
}

fn standard_body(p: &mut Parser) -> Result<Option<FunctionBody>> {
    if p.eat(RETURN) {
        return expr(p).map(FunctionBody::Return).map(Some);
    }
    p.after(&[BEGIN, ATOMIC], |p| {
        let (mut statements, mut returns) = (Vec::new(), Vec::new());
        loop {
            while p.eat(b';') {}
            if p.eat(END) {
                return Ok(FunctionBody::Atomic { statements, returns });
            }
            returns.push(p.at(RETURN));
            statements.push(if p.eat(RETURN) { select_of(expr(p)?) } else { statement(p)? });
            p.expect(b';')?;
        }
    })
}

/// Builds the statement `SELECT expr`.
pub fn select_of(expr: Expr) -> Statement {
    let select = Select { targets: vec![Target { expr, alias: None }], ..Select::default() };
    Statement::Query(Box::new(QueryBody::Select(Box::new(select)).into()))
}

fn source(p: &mut Parser) -> Result<Source> {
    let (at, written, text) = (p.position(), p.lexeme(), string(p)?);
    let quote = written.len().saturating_sub(text.len()) / 2;
    let is_unchanged = written.get(quote..quote + text.len()) == Some(&text);
    Ok(Source { text, at: is_unchanged.then_some(at + quote as u32) })
}

pub fn function_name(p: &mut Parser) -> Result<QualifiedName> {
    qualified_name_if(p, if p.at_ahead(1, b'.') { is_name } else { is_function_name })
}

fn parameters(p: &mut Parser, parameter: fn(&mut Parser) -> Result<Parameter>) -> Result<Vec<Parameter>> {
    p.parenthesized(|p| if p.at(b')') { Ok(Vec::new()) } else { p.list(parameter) })
}

fn parameter_with_default(p: &mut Parser) -> Result<Parameter> {
    let parameter = parameter(p)?;
    Ok(Parameter { default: (p.eat(DEFAULT) || p.eat(b'=')).then(|| expr(p)).transpose()?, ..parameter })
}

pub fn parameter(p: &mut Parser) -> Result<Parameter> {
    fn mode(p: &mut Parser) -> Option<ParameterMode> {
        match p.keyword()? {
            IN if p.at_ahead(1, OUT) && p.eat_all(&[IN, OUT]) => Some(ParameterMode::InOut),
            word @ (IN | OUT | INOUT | VARIADIC) if p.eat(word) => Some(match word {
                IN => ParameterMode::In,
                OUT => ParameterMode::Out,
                INOUT => ParameterMode::InOut,
                _ => ParameterMode::Variadic,
            }),
            _ => None,
        }
    }
    let (at, first_mode) = (p.position(), mode(p));
    let type_follows = match p.peek_ahead(1) {
        Kind::Keyword(PRECISION) => !p.at(DOUBLE),
        Kind::Keyword(IN | VARIADIC) => true,
        next => is_non_reserved(next),
    };
    let name = (is_function_name(p.peek()) && type_follows).then(|| p.take_text());
    let written = first_mode.or_else(|| mode(p));
    let (mode, has_written_mode) = (written.unwrap_or(ParameterMode::In), written.is_some());
    Ok(Parameter { name, mode, has_written_mode, ty: declared_type(p)?, default: None, at })
}

fn declared_type(p: &mut Parser) -> Result<DeclaredType> {
    let length = (1..).step_by(2).find(|ahead| !p.at_ahead(*ahead, b'.')).unwrap_or(1);
    if length == 1 || !p.at_ahead(length, b'%') {
        return type_name(p).map(DeclaredType::Named);
    }
    let (at, first) = (p.position(), text_if(p, is_function_name)?);
    let mut parts = dotted_names_after(p, first)?;
    p.expect(b'%')?;
    p.expect(TYPE)?;
    let column = parts.pop().unwrap_or_default();
    Ok(DeclaredType::OfColumn { table: qualify(parts, at)?, column })
}

/// Adds the option that comes next, if one does.
fn option(p: &mut Parser, kind: ObjectKind, options: &mut Vec<FunctionOption>) -> Result<bool> {
    use FunctionOption as Option;
    const PHRASES: &[(&[Keyword], &Option)] = &[
        (&[IMMUTABLE], &Option::Volatility(Volatility::Immutable)),
        (&[STABLE], &Option::Volatility(Volatility::Stable)),
        (&[VOLATILE], &Option::Volatility(Volatility::Volatile)),
        (&[STRICT], &Option::Strict(true)),
        (&[RETURNS, NULL, ON, NULL, INPUT], &Option::Strict(true)),
        (&[CALLED, ON, NULL, INPUT], &Option::Strict(false)),
        (&[SECURITY, DEFINER], &Option::SecurityDefiner(true)),
        (&[SECURITY, INVOKER], &Option::SecurityDefiner(false)),
        (&[EXTERNAL, SECURITY, DEFINER], &Option::SecurityDefiner(true)),
        (&[EXTERNAL, SECURITY, INVOKER], &Option::SecurityDefiner(false)),
        (&[LEAKPROOF], &Option::Leakproof(true)),
        (&[NOT, LEAKPROOF], &Option::Leakproof(false)),
    ];
    p.refuse(&[(&[SUPPORT], "SUPPORT")])?;
    let at = p.position();
    let option = if let Some(option) = p.eat_choice(PHRASES) {
        option.clone()
    } else if let Some(set) = setting::set_or_reset(p)? {
        options.push(Option::Set(set));
        return Ok(true);
    } else if p.eat(COST) {
        Option::Cost(positive(p, "COST")?)
    } else if p.eat(ROWS) {
        Option::Rows(positive(p, "ROWS")?)
    } else if p.eat(PARALLEL) {
        Option::Parallel(match name(p)?.as_str() {
            "safe" => Parallel::Safe,
            "restricted" => Parallel::Restricted,
            "unsafe" => Parallel::Unsafe,
            _ => return Err(error!(SYNTAX_ERROR, "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE")),
        })
    } else {
        return Ok(false);
    };
    if kind == ObjectKind::Procedure && !matches!(option, Option::SecurityDefiner(_)) {
        return Err(not_for_procedures(at));
    }
    option::push_once(options, option, at).map(|()| true)
}

fn not_for_procedures(at: u32) -> Error {
    error!(INVALID_FUNCTION_DEFINITION, "invalid attribute in procedure definition").at(at)
}

fn positive(p: &mut Parser, option: &str) -> Result<f32> {
    let value = option::signed_number(p)?.to_string().parse().ok().filter(|it: &f32| *it > 0.0 && it.is_finite());
    value.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "{option} must be positive"))
}

/// Parses a name, and perhaps the parameters that tell its overloads apart.
pub fn existing(p: &mut Parser, kind: ObjectKind) -> Result<FunctionName> {
    let name = qualified_name_if(p, is_non_reserved)?;
    if kind == ObjectKind::Aggregate {
        return Ok(FunctionName { kind, name, parameters: Some(aggregate::parameters(p)?.0) });
    }
    Ok(FunctionName { kind, name, parameters: p.at(b'(').then(|| parameters(p, parameter)).transpose()? })
}

/// Parses what follows ALTER and the kind.
pub fn alter(p: &mut Parser, kind: ObjectKind) -> Result<Statement> {
    let function = existing(p, kind)?;
    p.refuse(&[(&[DEPENDS, ON], "DEPENDS ON EXTENSION"), (&[NO, DEPENDS, ON], "NO DEPENDS ON EXTENSION")])?;
    let change = if p.eat_all(&[RENAME, TO]) {
        FunctionChange::Rename(name(p)?)
    } else if p.eat_all(&[OWNER, TO]) {
        FunctionChange::Owner(role::role_spec(p)?)
    } else if is_name(p.peek_ahead(2)) && p.eat_all(&[SET, SCHEMA]) {
        FunctionChange::SetSchema(name(p)?)
    } else {
        let mut options = Vec::new();
        // What a procedure cannot have is an error only once it has been found.
        while kind != ObjectKind::Aggregate && option(p, ObjectKind::Routine, &mut options)? {}
        if options.is_empty() {
            return p.fail();
        }
        p.eat(RESTRICT);
        FunctionChange::Options(options)
    };
    Ok(Statement::AlterFunction(Box::new(AlterFunction { function, change })))
}

/// Parses what follows DROP and the kind.
pub fn drop(p: &mut Parser, kind: ObjectKind) -> Result<Statement> {
    let (if_exists, functions) = (if_exists(p), p.list(|p| existing(p, kind))?);
    Ok(Statement::DropFunctions(DropFunctions { kind, functions, if_exists, behavior: drop_behavior(p) }))
}

/// Parses what follows DO.
pub fn anonymous_block(p: &mut Parser) -> Result<Statement> {
    let (mut language, mut code) = (None, None);
    while p.at(LANGUAGE) || is_string(p.peek()) || (language.is_none() && code.is_none()) {
        let at = p.position();
        if if p.eat(LANGUAGE) {
            language.replace(word_or_string(p)?).is_some()
        } else {
            code.replace(source(p)?).is_some()
        } {
            return Err(option::redundant_option(at));
        }
    }
    Ok(Statement::Do { language, code: code.ok_or_else(|| error!(SYNTAX_ERROR, "no inline code specified"))? })
}

/// Parses what follows CALL.
pub fn call(p: &mut Parser) -> Result<Statement> {
    let at = p.position();
    match p.nested(Cost::Clause, call::function)?.kind {
        ExprKind::Call(call) => Ok(Statement::Call(call)),
        _ => Err(error!(SYNTAX_ERROR, "only a procedure can be called").at(at)),
    }
}
