//! Transactions, snapshots, heap pages, row locks and B-trees.
