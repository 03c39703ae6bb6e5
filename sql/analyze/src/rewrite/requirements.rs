//! The privileges that a statement needs, on its relations or else on the columns that it uses.

use std::rc::Rc;

use tuplock_base::Oid;
use tuplock_catalog::tree::{Action, From, Node, Table};
use tuplock_catalog::{ColumnUse, Privileges};

use super::Rewriter;

/// Privileges that are checked each time the statement runs.
#[derive(Clone)]
pub struct Requirement {
    /// With `EXECUTE`, this is the function of an extension.
    pub relation: Oid,
    pub privileges: Privileges,
    /// The role that needs the privileges, if it is not the current user.
    pub role: Option<Oid>,
    /// Without this, privileges on columns do not count.
    pub columns: Option<Rc<ColumnUse>>,
}

impl Rewriter<'_, '_> {
    /// Notes what a tree reads of the relations that have grants on columns. This must come before the tree is
    /// rewritten, since a user needs no privilege for what a policy or a generated column reads.
    pub(super) fn note_columns_read(&mut self, tree: Node<'_>) {
        let (catalog, noted) = (&self.analysis.catalog, &mut self.columns_read);
        let has_grants = |table: &Table| catalog.relation(table.oid).is_some_and(|it| !it.facet_grants.is_empty());
        tree.walk(&mut |node| match node {
            Node::Query(query) => {
                let changed = query.modify().filter(|it| has_grants(&it.target));
                noted.extend(changed.map(|it| (it.target.source, it.target.oid, query.target_columns_read(catalog))));
            }
            Node::From(From::Table(table)) if has_grants(table) => {
                let own = tree.vars().into_iter().filter(|var| var.source == table.source);
                noted.push((table.source, table.oid, own.map(|var| var.column).collect()));
            }
            _ => {}
        });
    }

    /// Users' functions check their callers themselves, but those of extensions cannot.
    pub(super) fn require_calls(&mut self, tree: Node<'_>) {
        let require = |relation| Requirement { relation, privileges: Privileges::EXECUTE, role: None, columns: None };
        self.requirements.extend(self.analysis.catalog.guarded_calls(tree).into_iter().map(require));
    }

    /// `action` is what the statement does to the table, if that is its target.
    pub(super) fn require(&mut self, table: &Table, action: Option<&Action>) {
        let read = self.columns_read.iter().find(|it| (it.0, it.1) == (table.source, table.oid));
        // The scan of a target has been judged with its statement. What a rule's action reads there needs no privilege.
        let is_judged = action.is_none()
            && table.row_lock.is_none()
            && table.privileges.intersects(Privileges::UPDATE | Privileges::DELETE);
        let columns = read.map(|(.., read)| {
            let read = read.iter().filter(|_| !is_judged).map(|column| (Privileges::SELECT, *column));
            Rc::new(ColumnUse(read.chain(action.into_iter().flat_map(Action::columns_set)).collect()))
        });
        let (relation, privileges, role) = (table.oid, table.privileges, table.read_by);
        self.requirements.push(Requirement { relation, privileges, role, columns });
    }
}
