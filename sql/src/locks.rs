//! Which table lock each statement takes. Commands ask here, and `docs/locks.md` is tested against this table.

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
    SELECT_FOR: RowShare, "`SELECT FOR UPDATE` and the other row locks, and so a foreign key's check";
    WRITE: RowExclusive, "`INSERT`, `UPDATE`, `DELETE`, `MERGE`, `COPY FROM`";
    NEXTVAL: RowExclusive, "`nextval`, `currval`, `setval`, on the sequence";
    VACUUM: ShareUpdateExclusive, "`VACUUM`, `ANALYZE`";
    INDEX_CONCURRENTLY: ShareUpdateExclusive, "`CREATE INDEX`, `DROP INDEX` and `REINDEX` with `CONCURRENTLY`";
    VALIDATE_CONSTRAINT: ShareUpdateExclusive, "`ALTER TABLE VALIDATE CONSTRAINT`";
    ALTER_TUNING: ShareUpdateExclusive, "`ALTER TABLE SET STATISTICS`, `CLUSTER ON`, and most storage options";
    RENAME_INDEX: ShareUpdateExclusive, "`ALTER INDEX RENAME`, on the index";
    COMMENT: ShareUpdateExclusive, "`COMMENT ON`";
    CREATE_INDEX: Share, "`CREATE INDEX`, and `REINDEX` on the table";
    ADD_FOREIGN_KEY: ShareRowExclusive, "`ALTER TABLE ADD FOREIGN KEY`, and any new foreign key on the table it references";
    ALTER_SEQUENCE: ShareRowExclusive, "`ALTER SEQUENCE`";
    REFRESH_CONCURRENTLY: Exclusive, "`REFRESH MATERIALIZED VIEW CONCURRENTLY`";
    CREATE: AccessExclusive, "`CREATE` of any relation, on the new relation, and `CREATE OR REPLACE VIEW`";
    ALTER: AccessExclusive, "Every other `ALTER TABLE`";
    DROP: AccessExclusive, "`DROP`, also on the table of a dropped index and on both tables of a dropped foreign key";
    TRUNCATE: AccessExclusive, "`TRUNCATE`";
    REWRITE: AccessExclusive, "`VACUUM FULL`, `CLUSTER`, `REFRESH MATERIALIZED VIEW`, and `REINDEX` on the index";
    LOCK_TABLE: AccessExclusive, "`LOCK TABLE` with no mode";
}
