//! Names the subplans, and shows each once: an init plan at the top of its query, any other below the first node that
//! runs it.

use tuplock_analyze::deparse::{Referent, SubplanName};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Source};

use super::describe::{Describer, Node};
use crate::{Subplan, SubplanUse};

fn is_initial(subplan: &Subplan) -> bool {
    subplan.is_initial || matches!(subplan.role, SubplanUse::Cte { .. })
}

fn label(subplan: &Subplan) -> String {
    match &subplan.role {
        SubplanUse::Cte { name, .. } => format!("CTE {name}"),
        _ => format!("{}Plan {}", if subplan.is_initial { "Init" } else { "Sub" }, subplan.number),
    }
}

impl<'a> Describer<'a> {
    pub fn define_subplans(&mut self) {
        for (source, subplan) in &self.shared.subplans {
            let hashed = if matches!(subplan.role, SubplanUse::Any { hashed: Some(_), .. }) { "hashed " } else { "" };
            let name = SubplanName { text: format!("{hashed}{}", label(subplan)), is_initial: subplan.is_initial };
            self.printer.define_subplan(*source, subplan.output.len(), name);
            if let SubplanUse::Any { test, is_never_null: true, .. } = &subplan.role {
                self.printer.define_test(*source, &test.expr);
            }
        }
    }

    /// Describes a subplan, unless it has been shown already.
    fn subplan(&mut self, source: Source) -> Result<Option<(String, Node<'a>)>> {
        let Some(step) = self.subplans.remove(&source) else { return Ok(None) };
        Ok(Some((label(&self.shared.subplans[&source]), self.step(step)?)))
    }

    pub fn add_initial(&mut self, node: &mut Node<'a>, belongs: impl Fn(&Subplan) -> bool) -> Result<()> {
        let mut own: Vec<_> = self.shared.subplans.iter().filter(|(_, it)| is_initial(it) && belongs(it)).collect();
        own.sort_by_key(|(_, it)| it.number);
        own.into_iter().try_for_each(|(source, _)| self.subplan(*source).map(|it| node.initial.extend(it)))
    }

    pub fn add_subplans(&mut self, expr: &'a Expr, node: &mut Node<'a>) -> Result<()> {
        match &expr.kind {
            ExprKind::Subquery(subquery) => {
                subquery.test.iter().try_for_each(|test| self.add_subplans(test, node))?;
                let source = subquery.query.output;
                if self.shared.subplans.get(&source).is_some_and(|it| !it.is_initial) {
                    node.subplans.extend(self.subplan(source)?);
                }
                Ok(())
            }
            ExprKind::Var(var) => match self.printer.referent(*var) {
                Some(&(Referent::Placeholder(inner) | Referent::Expr(inner))) => self.add_subplans(inner, node),
                _ => Ok(()),
            },
            _ => expr.args().iter().try_for_each(|arg| self.add_subplans(arg, node)),
        }
    }
}
