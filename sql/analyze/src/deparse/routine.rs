//! Prints functions, procedures and triggers.

use tuplock_base::{Result, error};
use tuplock_catalog::aggregate::AggregateKind;
use tuplock_catalog::tree::{Expr, Spelling, Var};
use tuplock_catalog::{Function, FunctionBody, NameScope, Parameter, Timing, Trigger, built_in_functions};
use tuplock_settings::list_items;
use tuplock_syntax::ast::{Parallel, ParameterMode, TriggerEvent, Volatility};
use tuplock_syntax::quote_identifier;
use tuplock_types::spell_types;

use super::expr::quoted;
use super::{Printer, Referent, Style};

#[derive(Clone, Copy, PartialEq)]
pub enum Defaults {
    Shown,
    Hidden,
}

/// Prints the `CREATE` that would make the function.
pub fn function(context: &dyn NameScope, function: &Function, language: &str) -> Result<String> {
    let (catalog, noun) = (context.catalog(), function.noun());
    let name = [catalog.name_of(function.schema), &function.name].map(quote_identifier).join(".");
    let parameters = parameters(context, function, Defaults::Shown)?;
    let mut lines = vec![format!("CREATE OR REPLACE {} {name}({parameters})", noun.to_uppercase())];
    lines.extend(result(context, function)?.map(|it| format!(" RETURNS {it}")));
    lines.push(format!(" LANGUAGE {language}"));
    lines.extend(Some(attributes(function)).filter(|it| !it.is_empty()));
    for (name, value) in &function.settings {
        let values: Vec<_> = list_items(name, value).iter().map(|it| quoted(it)).collect();
        lines.push(format!(" SET {} TO {}", quote_identifier(name), values.join(", ")));
    }
    lines.extend(bound_body(context, function)?);
    if let FunctionBody::Sql(text) | FunctionBody::Plpgsql(text) = &function.body {
        let mut tag = format!("${noun}");
        while text.contains(&tag) {
            tag.push('x');
        }
        lines.push(format!("AS {tag}${text}{tag}$"));
    }
    Ok(lines.join("\n") + "\n")
}

/// Prints the attributes that are not the defaults.
fn attributes(function: &Function) -> String {
    let is_builtin = function.oid < tuplock_base::Oid::FIRST_USER;
    let (cost, rows) = (format!(" COST {}", function.cost), format!(" ROWS {}", function.rows));
    let all = [
        (function.volatility == Volatility::Immutable, " IMMUTABLE"),
        (function.volatility == Volatility::Stable, " STABLE"),
        (function.parallel == Parallel::Safe, " PARALLEL SAFE"),
        (function.parallel == Parallel::Restricted, " PARALLEL RESTRICTED"),
        (function.strict, " STRICT"),
        (function.security_definer, " SECURITY DEFINER"),
        (function.leakproof, " LEAKPROOF"),
        (function.cost != 100.0 && !is_builtin, &cost),
        (function.rows > 0.0 && function.rows != 1000.0, &rows),
    ];
    all.iter().filter(|it| it.0).map(|it| it.1).collect()
}

pub fn parameters(context: &dyn NameScope, function: &Function, defaults: Defaults) -> Result<String> {
    let mut texts = Vec::new();
    for it in function.parameters.iter().filter(|it| it.mode != ParameterMode::Table) {
        let mode = match it.mode {
            ParameterMode::In if function.is_procedure => "IN ",
            ParameterMode::In | ParameterMode::Table => "",
            ParameterMode::Out => "OUT ",
            ParameterMode::InOut => "INOUT ",
            ParameterMode::Variadic => "VARIADIC ",
        };
        let default = it.default.as_ref().filter(|_| defaults == Defaults::Shown).map(|it| standalone(context, it));
        let default = default.transpose()?.map(|it| format!(" DEFAULT {it}")).unwrap_or_default();
        texts.push(format!("{mode}{}{default}", declaration(context, it)));
    }
    let Some(aggregate) = function.as_aggregate().filter(|it| it.kind != AggregateKind::Normal) else {
        return Ok(texts.join(", "));
    };
    // A variadic direct argument is also the aggregated one.
    let (direct, sorted) = (&texts[..aggregate.direct], &texts[aggregate.direct.min(texts.len() - 1)..]);
    Ok(format!("{} ORDER BY {}", direct.join(", "), sorted.join(", ")).trim_start().into())
}

fn declaration(context: &dyn NameScope, parameter: &Parameter) -> String {
    let name = parameter.name.as_ref().map(|it| format!("{} ", quote_identifier(it))).unwrap_or_default();
    format!("{name}{}", spell_types(parameter.ty.to_string(), context))
}

/// Prints what follows `RETURNS`.
pub fn result(context: &dyn NameScope, function: &Function) -> Result<Option<String>> {
    let columns = function.parameters.iter().filter(|it| it.mode == ParameterMode::Table);
    let columns: Vec<_> = columns.map(|it| declaration(context, it)).collect();
    let ty = spell_types(function.result.to_string(), context);
    Ok(match () {
        () if function.is_procedure => None,
        () if !columns.is_empty() => Some(format!("TABLE({})", columns.join(", "))),
        () => Some(format!("{}{ty}", if function.returns_set { "SETOF " } else { "" })),
    })
}

/// Prints an expression that reads no row.
pub fn standalone(context: &dyn NameScope, expr: &Expr) -> Result<String> {
    Printer::new(context, Style::Line).capture(|it| it.implied(expr))
}

/// Returns `None` for a body that is a string.
pub fn bound_body(context: &dyn NameScope, function: &Function) -> Result<Option<String>> {
    let printer = || {
        let mut printer = Printer::new(context, Style::Plain);
        printer.parameter_names = function.inputs().map(|it| it.name.as_deref()).collect();
        printer.function = &function.name;
        printer
    };
    match &function.body {
        FunctionBody::Sql(_) | FunctionBody::Plpgsql(_) | FunctionBody::Constructor | FunctionBody::Aggregate(_) => {
            Ok(None)
        }
        FunctionBody::Return(stored) => {
            let value = stored.query.columns().first().ok_or_else(|| error!(INTERNAL_ERROR, "RETURN has no value"))?;
            Ok(Some(format!("RETURN {}", printer().capture(|it| it.implied(&value.expr))?)))
        }
        FunctionBody::Atomic(statements) => {
            let mut text = "BEGIN ATOMIC\n".to_owned();
            for stored in statements.iter() {
                let mut printer = printer();
                printer.margin = 1;
                text += &match stored.query.columns() {
                    [value] if value.expr.spelling() == Some(&Spelling::Return) => {
                        printer.margin += 8;
                        format!(" RETURN {}", printer.capture(|it| it.implied(&value.expr.args()[0]))?)
                    }
                    _ => printer.capture(|it| it.sublink(&stored.query))?,
                };
                text += ";\n";
            }
            Ok(Some(text + "END"))
        }
    }
}

/// Prints the `CREATE TRIGGER` that would make the trigger.
pub fn trigger(context: &dyn NameScope, trigger: &Trigger, style: Style) -> Result<String> {
    use TriggerEvent::*;
    let catalog = context.catalog();
    let table = catalog.open(trigger.table)?;
    let columns: Vec<_> = trigger.columns.iter().map(|it| quote_identifier(&table.columns[*it].name)).collect();
    let event = |event: TriggerEvent| match event {
        Update if !columns.is_empty() => format!("UPDATE OF {}", columns.join(", ")),
        other => other.as_str().into(),
    };
    let events = [Insert, Delete, Update, Truncate].into_iter().filter(|it| trigger.events.contains(it)).map(event);
    let mut words = vec![
        format!(
            "CREATE {}TRIGGER {}",
            trigger.constraint.map_or("", |_| "CONSTRAINT "),
            quote_identifier(&trigger.name)
        ),
        format!("{} {} ON", trigger.timing.as_str(), events.collect::<Vec<_>>().join(" OR ")),
        if style == Style::Pretty { context.relation_name(&catalog, table) } else { catalog.qualified_name(table) },
    ];
    if let Some(constraint) = trigger.constraint {
        let referenced = constraint.referenced.and_then(|oid| catalog.relation(oid));
        words.extend(referenced.map(|it| format!("FROM {}", context.relation_name(&catalog, it))));
        words.push(String::from(match constraint.timing {
            Timing::NotDeferrable => "NOT DEFERRABLE INITIALLY IMMEDIATE",
            Timing::InitiallyImmediate => "DEFERRABLE INITIALLY IMMEDIATE",
            Timing::InitiallyDeferred => "DEFERRABLE INITIALLY DEFERRED",
        }));
    }
    words.extend(trigger.old_table.as_ref().or(trigger.new_table.as_ref()).map(|_| "REFERENCING".into()));
    for (which, name) in [("OLD", &trigger.old_table), ("NEW", &trigger.new_table)] {
        words.extend(name.as_ref().map(|name| format!("{which} TABLE AS {}", quote_identifier(name))));
    }
    words.push(format!("FOR EACH {}", if trigger.for_each_row { "ROW" } else { "STATEMENT" }));
    words.extend(trigger_condition(context, trigger, style)?.map(|it| format!("WHEN ({it})")));
    words.push(trigger_action(context, trigger));
    Ok(words.join(" "))
}

pub fn trigger_condition(context: &dyn NameScope, trigger: &Trigger, style: Style) -> Result<Option<String>> {
    let Some(condition) = &trigger.condition else { return Ok(None) };
    let (catalog, mut printer) = (context.catalog(), Printer::new(context, style));
    for (source, name) in [(Trigger::OLD, "old"), (Trigger::NEW, "new")] {
        printer.define_relation(source, &name.into(), catalog.open(trigger.table)?);
        printer.define(Var { source, column: Trigger::WHOLE_ROW }, Referent::Text(format!("{name}.*").into()));
    }
    printer.text(condition).map(Some)
}

pub fn trigger_action(context: &dyn NameScope, trigger: &Trigger) -> String {
    let catalog = context.catalog();
    let prefix = context.entry_prefix(&catalog, trigger.function);
    let built_in = || {
        built_in_functions::function(context, &catalog, trigger.function).map(|it| prefix + &quote_identifier(&it.name))
    };
    let name = catalog.function(trigger.function).map(|it| context.function_name(&catalog, it)).or_else(built_in);
    let name = name.unwrap_or_default();
    format!("EXECUTE FUNCTION {name}({})", trigger.arguments.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", "))
}
