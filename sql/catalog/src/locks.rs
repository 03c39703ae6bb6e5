//! Which table lock each statement takes. Commands ask here, and `docs/locks.md` is tested against this table.

use tuplock_base::{Oid, Result};
use tuplock_lockmgr::LockMode::{self, *};

macro_rules! statement_locks {
    ($($name:ident: $mode:ident, $statements:literal;)*) => {
        $(#[doc = $statements] pub const $name: LockMode = $mode;)*

        #[cfg(test)]
        const ALL: &[(LockMode, &str)] = &[$(($mode, $statements)),*];
    };
}

statement_locks! {
    SELECT: AccessShare, "`SELECT`, `COPY TO`, and any table that a statement only reads";
    LIKE: AccessShare, "`CREATE TABLE (LIKE t)`, on `t`";
    GRANT: AccessShare, "`GRANT` and `REVOKE` on a named relation";
    SELECT_FOR: RowShare, "`SELECT FOR UPDATE` and the other row locks, and so a foreign key's check";
    WRITE: RowExclusive, "`INSERT`, `UPDATE`, `DELETE`, `MERGE`, `COPY FROM`";
    NEXTVAL: RowExclusive, "`nextval`, `currval`, `setval`, on the sequence";
    VACUUM: ShareUpdateExclusive, "`VACUUM`, `ANALYZE`";
    INDEX_CONCURRENTLY: ShareUpdateExclusive, "`CREATE INDEX`, `DROP INDEX` and `REINDEX` with `CONCURRENTLY`";
    VALIDATE_CONSTRAINT: ShareUpdateExclusive, "`ALTER TABLE VALIDATE CONSTRAINT`";
    ALTER_TUNING: ShareUpdateExclusive, "`ALTER TABLE SET STATISTICS`, `CLUSTER ON`, and most storage options";
    RENAME_INDEX: ShareUpdateExclusive, "`ALTER INDEX RENAME`, on the index";
    STATISTICS: ShareUpdateExclusive, "`CREATE STATISTICS` and `DROP STATISTICS`, on the table";
    COMMENT: ShareUpdateExclusive, "`COMMENT ON`";
    ATTACH: ShareUpdateExclusive, "`ATTACH PARTITION` and `DETACH PARTITION CONCURRENTLY`, on the parent";
    INHERIT: ShareUpdateExclusive, "`INHERITS` and `ALTER TABLE INHERIT`, on the parent";
    DETACH_REFERENCED: Share, "`DETACH PARTITION`, at first, on each table with a foreign key to the parent";
    CREATE_INDEX: Share, "`CREATE INDEX`, and `REINDEX` on the table";
    ALTER_DOMAIN: Share, "`ALTER DOMAIN` that checks stored values, on each table with such a column";
    ADD_FOREIGN_KEY: ShareRowExclusive, "`ALTER TABLE ADD FOREIGN KEY`, and any new foreign key on the table it references";
    TRIGGER: ShareRowExclusive, "`CREATE TRIGGER`, `ALTER TABLE ENABLE TRIGGER` and `DISABLE TRIGGER`";
    ALTER_SEQUENCE: ShareRowExclusive, "`ALTER SEQUENCE`";
    REFRESH_CONCURRENTLY: Exclusive, "`REFRESH MATERIALIZED VIEW CONCURRENTLY`";
    ALTER_ENUM: Exclusive, "`ALTER TYPE ADD VALUE` and `RENAME VALUE`, on the type";
    UPGRADED: Exclusive, "With [segments](segments.md): most statements that could wait for a row";
    CREATE: AccessExclusive, "`CREATE` of any relation, on the new relation, and `CREATE OR REPLACE VIEW`";
    PARTITION_OF: AccessExclusive, "`CREATE TABLE PARTITION OF`, on the parent and its default partition";
    POLICY: AccessExclusive, "`CREATE POLICY` and `ALTER POLICY`, on the table";
    ALTER: AccessExclusive, "Every other `ALTER TABLE`";
    RULE: AccessExclusive, "`CREATE RULE`, `ALTER RULE` and `DROP RULE`, on the table";
    DROP: AccessExclusive, "`DROP`, also on the table of a dropped index and on both tables of a dropped foreign key";
    TRUNCATE: AccessExclusive, "`TRUNCATE`";
    REWRITE: AccessExclusive, "`VACUUM FULL`, `CLUSTER`, `REFRESH MATERIALIZED VIEW`, and `REINDEX` on the index";
}

/// Table locks, for the binder and the planner. They never wait: they stop, and their caller waits and starts them over.
pub trait RelationLocks {
    /// Takes the lock until the transaction ends. False if that would mean waiting.
    fn lock_if_free(&self, relation: Oid, mode: LockMode) -> Result<bool>;

    /// Undoes one acquisition.
    fn unlock(&self, relation: Oid, mode: LockMode);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a holder of `mode` keeps out, in a user's terms.
    fn blocks(mode: LockMode) -> &'static str {
        let stops = |other| mode.conflicts_with(other);
        match [SELECT, SELECT_FOR, WRITE, VACUUM, CREATE_INDEX, Exclusive].map(stops) {
            [true, ..] => "Everything, even reads",
            [_, true, ..] => "All but plain reads",
            [_, _, true, _, true, _] => "Writes, vacuum, index builds and schema changes",
            [_, _, true, ..] => "Writes, vacuum and schema changes",
            [_, _, _, true, ..] => "Vacuum, index builds and schema changes",
            [.., true, _] => "`CREATE INDEX`, new foreign keys and stronger",
            [.., true] => "The two strongest modes",
            _ => "The strongest mode",
        }
    }

    #[test]
    fn the_manual_lists_every_lock_as_the_code_takes_it() {
        let statements: String =
            ALL.iter().map(|(mode, what)| format!("| {what} | {} | {} |\n", mode.name(), blocks(*mode))).collect();
        let row = |mode: LockMode| {
            let marks: String =
                LockMode::ALL.map(|other| if mode.conflicts_with(other) { " X |" } else { " |" }).concat();
            format!("| {} {} |{marks}\n", mode as u8 - AccessShare as u8 + 1, mode.name())
        };
        for table in [statements, LockMode::ALL.map(row).concat()] {
            assert!(include_str!("../../../docs/locks.md").contains(&table), "docs/locks.md should have:\n{table}");
        }
    }
}
