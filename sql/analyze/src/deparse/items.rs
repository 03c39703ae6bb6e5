//! Names the entries of `FROM` and their columns, so that the printed query reads what the stored one does.
//!
//! Columns may have been renamed or added since the query was bound. Yet both sides of a `USING` must have one column
//! of each name in its list, and a column that the join computes can be read only by a name that nothing else has. So
//! the names for `USING` are chosen first, from the top down. Every other column then gets its own name if that is
//! free, and an alias such as `id_1` if it is not.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Alias, Expr, From, Join, JoinKind, Node, Var};

use super::from::{columns_of, function_columns};
use super::{Printer, unused_name};

/// An entry of `FROM`, or a side of a join.
pub(super) struct Item<'a> {
    pub from: &'a From,
    /// A join without an alias has no name.
    pub name: Option<Rc<str>>,
    pub columns: Vec<Column>,
    /// Only a join has sides.
    pub sides: Vec<Item<'a>>,
    pub using: Vec<Rc<str>>,
    /// The names that a `USING` above it demands of its columns.
    demanded: Vec<(Var, Rc<str>)>,
}

#[derive(Clone)]
pub(super) struct Column {
    /// The columns that this one is made from. There are several if `USING` has merged them.
    vars: Vec<Var>,
    pub name: Rc<str>,
    /// What it is called without a list of aliases.
    own_name: Rc<str>,
}

impl Column {
    fn new(var: Var, name: &str) -> Column {
        Column { vars: vec![var], name: name.into(), own_name: name.into() }
    }
}

impl<'a> Item<'a> {
    /// `unique` has the names for `USING` in the whole query, if they must differ from all others there.
    fn new(from: &'a From, demanded: Vec<(Var, Rc<str>)>, unique: &mut Option<Vec<Rc<str>>>) -> Item<'a> {
        let (mut sides, mut using) = (Vec::new(), Vec::new());
        if let From::Join(join) = from {
            let mut below = if join.spelling.alias.is_some() { Vec::new() } else { demanded.clone() };
            for (wanted, pair) in join.spelling.using.iter().zip(compared_columns(join)) {
                let inherited = below.iter().find(|(var, _)| pair.contains(var)).map(|(_, name)| name.clone());
                let name = inherited.unwrap_or_else(|| unused_name(wanted, &taken_names(&below, unique)));
                unique.iter_mut().for_each(|all| all.push(name.clone()));
                below.extend(pair.map(|var| (var, name.clone())));
                using.push(name);
            }
            sides.extend([&join.left, &join.right].map(|side| Item::new(side, below.clone(), unique)));
        }
        Item { from, name: None, columns: Vec::new(), sides, using, demanded }
    }

    /// Returns the entries in it that are no joins, from left to right.
    pub fn leaves(&self) -> Vec<&Item<'a>> {
        if self.sides.is_empty() { vec![self] } else { self.sides.iter().flat_map(Item::leaves).collect() }
    }

    pub fn renames_columns(&self) -> bool {
        self.columns.iter().any(|column| column.name != column.own_name)
    }

    /// Returns the columns of a join whose sides are named: those of `USING`, and then the others.
    fn joined_columns(&self, join: &Join) -> Vec<Column> {
        let mut others: Vec<Column> = self.sides.iter().flat_map(|side| side.columns.iter().cloned()).collect();
        let mut columns = Vec::new();
        for (name, pair) in self.using.iter().zip(compared_columns(join)) {
            let merged = others.extract_if(.., |column| pair.iter().any(|var| column.vars.contains(var)));
            columns.push(Column {
                vars: merged.flat_map(|it| it.vars).collect(),
                name: name.clone(),
                own_name: name.clone(),
            });
        }
        columns.extend(others.into_iter().map(|column| Column { own_name: column.name.clone(), ..column }));
        columns
    }

    /// A name that is demanded comes before an alias that was written, and that before a column's own name.
    fn name_columns(&mut self, aliases: &[(Var, String)], unique: &Option<Vec<Rc<str>>>) {
        let (mut taken, mut rest) = (taken_names(&self.demanded, unique), Vec::new());
        for column in &mut self.columns {
            let alias = aliases.iter().find(|(var, _)| column.vars.contains(var)).map(|(_, name)| name);
            match (self.demanded.iter().find(|(var, _)| column.vars.contains(var)), alias) {
                (Some((_, name)), _) => column.name = name.clone(),
                (None, None) if self.using.contains(&column.name) && !taken.contains(&column.name) => {
                    taken.push(column.name.clone());
                }
                (None, alias) => rest.push((alias, column)),
            }
        }
        rest.sort_by_key(|(alias, _)| alias.is_none());
        for (alias, column) in rest {
            column.name = unused_name(alias.map_or(&*column.own_name, String::as_str), &taken);
            taken.push(column.name.clone());
        }
    }
}

impl<'a> Printer<'a> {
    /// Returns the entries between the commas, whose columns it also defines.
    pub(super) fn name_items(&mut self, mut from: &'a From) -> Result<Vec<Item<'a>>> {
        let mut unique = has_computed_column(from).then(Vec::new);
        let mut entries = Vec::new();
        while let From::Join(join) = from
            && (join.kind, join.on.is_some(), join.spelling.has_keyword) == (JoinKind::Inner, false, false)
        {
            entries.push(&join.right);
            from = &join.left;
        }
        entries.extend((*from != From::Nothing).then_some(from));
        let mut items: Vec<_> = entries.into_iter().rev().map(|it| Item::new(it, Vec::new(), &mut unique)).collect();
        for item in &mut items {
            self.name_item(item, &unique)?;
            self.define_item(item);
        }
        Ok(items)
    }

    fn name_item(&mut self, item: &mut Item<'a>, unique: &Option<Vec<Rc<str>>>) -> Result<()> {
        let listed = |alias: &Alias, vars: &mut dyn Iterator<Item = Var>| -> Vec<Column> {
            alias.columns.iter().zip(vars).map(|(name, var)| Column::new(var, name)).collect()
        };
        let name;
        let mut aliases = Vec::new();
        (name, item.columns) = match item.from {
            From::Join(join) => {
                item.sides.iter_mut().try_for_each(|side| self.name_item(side, unique))?;
                item.columns = item.joined_columns(join);
                let Some(alias) = &join.spelling.alias else { return Ok(()) };
                aliases.clone_from(&join.spelling.column_aliases);
                (self.claim_name(alias), std::mem::take(&mut item.columns))
            }
            From::Table(table) => {
                let (relation, var) =
                    (self.catalog.open(table.oid)?.clone(), |column| Var { source: table.source, column });
                let name = self.claim_name(table.alias.as_ref().unwrap_or(&relation.name));
                self.define_relation(table.source, &name, &relation);
                aliases.extend(table.column_aliases.iter().map(|(column, name)| (var(*column), name.clone())));
                (name, relation.live_columns().map(|(position, it)| Column::new(var(position), &it.name)).collect())
            }
            From::Query { query, alias } => {
                (self.claim_name(&alias.name), listed(alias, &mut columns_of(query.output)))
            }
            From::Cte { source, alias, .. } => (self.claim_name(&alias.name), listed(alias, &mut columns_of(*source))),
            From::Functions { calls, ordinality, alias } => {
                calls.iter().for_each(|call| self.define_row_type(call));
                (self.claim_name(&alias.name), listed(alias, &mut function_columns(calls, *ordinality)))
            }
            From::Nothing | From::Values { .. } | From::SetOperation(_) | From::Modify(_) => return Ok(()),
        };
        item.name = Some(name);
        item.name_columns(&aliases, unique);
        Ok(())
    }

    /// Makes the item's columns print under the names that they have outside it.
    pub(super) fn define_item(&mut self, item: &Item<'a>) {
        let Some(table) = &item.name else { return item.sides.iter().for_each(|side| self.define_item(side)) };
        for column in &item.columns {
            column.vars.iter().for_each(|var| self.define_column(*var, table, &column.name));
        }
    }
}

fn taken_names(demanded: &[(Var, Rc<str>)], unique: &Option<Vec<Rc<str>>>) -> Vec<Rc<str>> {
    demanded.iter().map(|(_, name)| name).chain(unique.iter().flatten()).cloned().collect()
}

/// Yields two columns for each name in `USING`: one that the left side is made from, and one for the right.
fn compared_columns(join: &Join) -> impl Iterator<Item = [Var; 2]> {
    let terms =
        if join.spelling.using.len() > 1 { join.on.as_ref().map_or(&[][..], Expr::args) } else { join.on.as_slice() };
    let first = |side: Option<&Expr>| Node::Expr(side?).vars().first().copied();
    terms.iter().filter_map(move |term| Some([first(term.args().first())?, first(term.args().get(1))?]))
}

fn has_computed_column(from: &From) -> bool {
    matches!(from, From::Join(join) if join.spelling.alias.is_none()
        && (join.spelling.has_computed_column || has_computed_column(&join.left) || has_computed_column(&join.right)))
}
