//! Prints `CREATE RULE`.

use tuplock_base::Result;
use tuplock_catalog::{NameScope, Rule, RuleAction};
use tuplock_syntax::quote_identifier;

use super::expr::quoted;
use super::{Printer, Style};

pub fn rule(context: &dyn NameScope, rule: &Rule, style: Style) -> Result<String> {
    let catalog = context.catalog();
    let table = catalog.open(rule.table)?;
    let on =
        if style == Style::Pretty { context.relation_name(&catalog, table) } else { catalog.qualified_name(table) };
    let mut printer = Printer::new(context, style);
    for (source, name) in [(Rule::OLD, "old"), (Rule::NEW, "new")] {
        let name = printer.claim_name(name);
        printer.define_relation(source, &name, table);
    }
    printer.capture(|it| {
        let (name, event) = (quote_identifier(&rule.name), rule.event.as_str());
        it.push(format_args!("CREATE RULE {name} AS\n    ON {event} TO {on}"));
        if let Some(condition) = &rule.condition {
            it.push("\n   WHERE ");
            it.indented(super::query::NESTED, |it| it.implied(condition))?;
        }
        it.push(if rule.is_instead { " DO INSTEAD " } else { " DO " });
        match &rule.actions[..] {
            [] => it.push("NOTHING"),
            [only] => it.action(only)?,
            all => it.enclosed(|it| all.iter().try_for_each(|action| it.action(action).map(|()| it.push(";\n"))))?,
        }
        it.push(";");
        Ok(())
    })
}

impl<'a> Printer<'a> {
    fn action(&mut self, action: &'a RuleAction) -> Result<()> {
        match action {
            RuleAction::Query(query) => return self.derived_table(query),
            RuleAction::Notify { channel, payload } => {
                self.line(1, &format!("NOTIFY {}", quote_identifier(channel)));
                if !payload.is_empty() {
                    self.push(format_args!(", {}", quoted(payload)));
                }
            }
        }
        Ok(())
    }
}
