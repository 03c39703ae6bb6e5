//! Describes the steps that combine the rows of several others.

use tuplock_analyze::deparse::Referent;
use tuplock_base::Result;
use tuplock_catalog::tree::SetOperator;

use super::describe::{Describer, Node};
use super::step::{Step, first_child};
use super::{Counter, Value, actual};
use crate::{Append, Estimate, Join, JoinMethod, JoinType, Program, SetMethod, SetOperationPlan};

impl<'a> Describer<'a> {
    pub fn join(&mut self, step: &'a Step<'a>, join: &'a Join, node: &mut Node<'a>) -> Result<()> {
        let (node_type, method) = match join.method {
            JoinMethod::NestedLoop => ("Nested Loop", "Nested Loop"),
            JoinMethod::Hash => ("Hash Join", "Hash"),
            JoinMethod::Merge(_) => ("Merge Join", "Merge"),
        };
        let kind = match join.kind {
            JoinType::RightSemi => "Right Semi".into(),
            JoinType::RightAnti => "Right Anti".into(),
            kind => format!("{kind:?}"),
        };
        node.set_type(node_type);
        if join.kind != JoinType::Inner {
            node.title = format!("{method} {kind} Join");
        }
        node.object.put("Join Type", Value::Text(kind));
        let is_unique = join.is_inner_unique;
        node.details.show_if(is_unique && self.options.verbose, "Inner Unique", Value::plain(is_unique));
        self.conditions(&format!("{method} Cond"), join.keys.iter().map(|it| &it.condition), &[], node)?;
        if self.conditions("Join Filter", &join.on, &[], node)? {
            self.removed("Join Filter", node.work.get(Counter::RemovedByJoinFilter), node);
        }
        let nulls = [
            matches!(join.kind, JoinType::Right | JoinType::Full),
            matches!(join.kind, JoinType::Left | JoinType::Full),
        ];
        node.inputs.iter().zip(nulls).filter(|it| it.1).for_each(|(input, _)| self.printer.disregard_input(input.id));
        if let (JoinMethod::Hash, Some(inner)) = (&join.method, node.inputs.get(1)) {
            let mut hash = self.hash(join, node, inner.estimate);
            hash.output = self.output(&step.keys)?;
            hash.inputs.extend(node.inputs.pop());
            node.inputs.push(hash);
        }
        Ok(())
    }

    /// Returns the node for the table that a hash join builds.
    fn hash(&mut self, join: &'a Join, parent: &Node<'a>, estimate: Estimate) -> Node<'a> {
        let mut node = Node {
            estimate: Estimate { startup: estimate.cost, ..estimate },
            rows: self.meters.of(&join.inner),
            work: parent.work.clone(),
            is_hash: true,
            ..Node::default()
        };
        node.set_type("Hash");
        if node.rows.get(Counter::Loops) > 0 {
            let [buckets, first, batches, first_batches] =
                [Counter::Buckets, Counter::OriginalBuckets, Counter::Batches, Counter::OriginalBatches]
                    .map(|it| node.work.get(it));
            let sizes = match (buckets, batches) == (first, first_batches) {
                true => format!("Buckets: {buckets}  Batches: {batches}"),
                false => {
                    format!("Buckets: {buckets} (originally {first})  Batches: {batches} (originally {first_batches})")
                }
            };
            let kilobytes = node.kilobytes();
            node.details.line(format!("{sizes}  Memory Usage: {kilobytes}kB"));
            let names =
                ["Hash Buckets", "Original Hash Buckets", "Hash Batches", "Original Hash Batches", "Peak Memory Usage"];
            names
                .into_iter()
                .zip([buckets, first, batches, first_batches, kilobytes])
                .for_each(|(name, it)| node.details.put(name, Value::plain(it)));
        }
        node
    }

    pub fn memoize(&mut self, keys: &'a [Program], is_binary: bool, node: &mut Node<'a>) -> Result<()> {
        node.set_type("Memoize");
        // The keys come from the outer row, even if the input yields them too.
        self.printer.add_node(&[], Vec::new());
        node.details.show("Cache Key", Value::Text(self.texts(keys.iter().map(|it| &it.expr), &[])?.join(", ")));
        self.printer.enter(node.id);
        node.details.show("Cache Mode", Value::text(if is_binary { "binary" } else { "logical" }));
        if node.work.get(Counter::CacheMisses) > 0 {
            let counts =
                [Counter::CacheHits, Counter::CacheMisses, Counter::CacheEvictions].map(|it| node.work.get(it));
            let mut line = String::new();
            for (name, count) in
                ["Hits", "Misses", "Evictions", "Overflows"].into_iter().zip(counts.into_iter().chain([0]))
            {
                line += &format!("{name}: {count}  ");
                node.details.put(&format!("Cache {name}"), Value::plain(count));
            }
            node.details.line(format!("{line}Memory Usage: {}kB", node.kilobytes()));
            node.details.put("Peak Memory Usage", Value::plain(node.kilobytes()));
        }
        Ok(())
    }

    pub fn append(&mut self, step: &'a Step<'a>, append: &'a Append, node: &mut Node<'a>) -> Result<()> {
        node.set_type(if append.merge_keys.is_empty() { "Append" } else { "Merge Append" });
        node.relationship = Some("Member");
        match step.operator.and_then(first_child) {
            Some(scan) => self.define_table(scan.source, &self.names.of(scan.source), scan.named()),
            None => self.define_by_first_input(step, node),
        }
        if !append.merge_keys.is_empty() {
            let keys = self.sort_keys(&step.keys, append.merge_keys.iter().map(|it| it.1))?;
            node.details.show("Sort Key", Value::List(keys));
        }
        let removed = append.members.len() - step.inputs.len();
        node.details.show_if(removed > 0, "Subplans Removed", Value::plain(removed));
        Ok(())
    }

    /// The columns of a set operation go by the names of its first member.
    fn define_by_first_input(&mut self, step: &'a Step<'a>, node: &Node<'a>) {
        let (Some(first), Some(described)) = (step.inputs.first(), node.inputs.first()) else { return };
        // Later members may have read other children of the same table.
        let mut leaf = first;
        while let [input] = &leaf.inputs[..] {
            leaf = input;
        }
        if let Some(crate::OperatorKind::Scan(scan)) = leaf.kind() {
            self.define_table(scan.source, &self.names.of_scan(scan), scan.named());
        }
        self.printer.enter(described.id);
        for (own, theirs) in step.targets.iter().zip(&first.targets).filter(|(own, theirs)| own != theirs) {
            own.as_var().into_iter().for_each(|var| self.printer.define(var, Referent::Expr(theirs)));
        }
        self.printer.enter(node.id);
        self.printer.mark_union();
    }

    pub fn set_operation(&mut self, step: &'a Step<'a>, plan: &'a SetOperationPlan, node: &mut Node<'a>) {
        self.define_by_first_input(step, node);
        if !matches!(plan.operator, SetOperator::Intersect | SetOperator::Except) {
            node.set_type("Recursive Union");
            return actual::add_storage(node);
        }
        let command = format!("{:?}{}", plan.operator, if plan.all { " All" } else { "" });
        let is_hashed = matches!(plan.method, SetMethod::Hashed { .. });
        node.set_type("SetOp");
        node.title = format!("{}SetOp {command}", if is_hashed { "Hash" } else { "" });
        node.kind.put("Strategy", Value::text(if is_hashed { "Hashed" } else { "Sorted" }));
        node.object.put("Command", Value::Text(command));
    }
}
