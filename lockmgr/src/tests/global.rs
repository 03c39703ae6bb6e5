//! The reduction of the global graph, against the rules applied one edge at a time.

use crate::{GlobalEdge, Reduction, reduce};

/// Removes any one edge that a rule names, until there is none.
fn settle(edges: &[GlobalEdge], left: &mut Vec<usize>, random: &mut fastrand::Rng) {
    loop {
        random.shuffle(left);
        let any = |test: &dyn Fn(&GlobalEdge) -> bool| left.iter().any(|it| test(&edges[*it]));
        let is_free = |vertex| !any(&|it| it.waiter == vertex) || !any(&|it| it.holder == vertex);
        let goes = |edge: GlobalEdge| {
            is_free(edge.waiter)
                || is_free(edge.holder)
                || !edge.solid && !any(&|it| it.waiter == edge.holder && it.node == edge.node)
        };
        match left.iter().position(|it| goes(edges[*it])) {
            Some(position) => _ = left.remove(position),
            None => return left.sort_unstable(),
        }
    }
}

#[test]
fn the_reduction_agrees_with_the_rules_in_any_order() {
    let mut deadlocks = 0;
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (transactions, count) = (random.u64(2..8), random.usize(..12));
        let edge = |_| {
            let waiter = random.u64(..transactions);
            let holder = (waiter + random.u64(1..transactions)) % transactions;
            GlobalEdge { node: random.i32(-1..2), waiter, holder, solid: random.bool() }
        };
        let edges: Vec<_> = (0..count).map(edge).collect();
        let mut left = (0..count).collect();
        settle(&edges, &mut left, &mut random);
        let mut expected = Reduction { stuck: left.clone(), victims: Vec::new() };
        while let Some(youngest) = left.iter().map(|it| edges[*it].waiter.max(edges[*it].holder)).max() {
            expected.victims.push(youngest);
            left.retain(|it| edges[*it].waiter != youngest && edges[*it].holder != youngest);
            settle(&edges, &mut left, &mut random);
        }
        deadlocks += usize::from(!expected.victims.is_empty());
        assert_eq!(reduce(&edges), expected, "seed {seed}");
    }
    assert!((500..2500).contains(&deadlocks), "{deadlocks}");
}
