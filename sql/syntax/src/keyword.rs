//! PostgreSQL 18's keywords, in the categories that `pg_get_keywords()` reports.

/// Where a keyword may serve as a name without quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Unreserved,
    /// The keyword may be any name but that of a function or type.
    ColumnName,
    TypeOrFunctionName,
    /// The keyword may be a name only as a column's label, or after a dot.
    Reserved,
}

/// Whether a keyword may label a result column without `AS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelRule {
    Bare,
    NeedsAs,
}

macro_rules! keywords {
    ($($category:ident, $label:ident: [$($word:ident)*])*) => {
        /// Keywords are spelled as in SQL, so that the grammar reads like the manual.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword {
            $($($word,)*)*
        }

        /// The index is `Keyword as usize`.
        static ENTRIES: &[(Keyword, &str, Category, LabelRule)] =
            &[$($((Keyword::$word, stringify!($word), Category::$category, LabelRule::$label),)*)*];
    };
}

keywords! {
    Unreserved, Bare: [
        ABORT ABSENT ABSOLUTE ACCESS ACTION ADD ADMIN AFTER AGGREGATE ALSO ALTER ALWAYS ASENSITIVE ASSERTION
        ASSIGNMENT AT ATOMIC ATTACH ATTRIBUTE BACKWARD BEFORE BEGIN BREADTH BY CACHE CALL CALLED CASCADE CASCADED
        CATALOG CHAIN CHARACTERISTICS CHECKPOINT CLASS CLOSE CLUSTER COLUMNS COMMENT COMMENTS COMMIT COMMITTED
        COMPRESSION CONDITIONAL CONFIGURATION CONFLICT CONNECTION CONSTRAINTS CONTENT CONTINUE CONVERSION COPY COST
        CSV CUBE CURRENT CURSOR CYCLE DATA DATABASE DEALLOCATE DECLARE DEFAULTS DEFERRED DEFINER DELETE DELIMITER
        DELIMITERS DEPENDS DEPTH DETACH DICTIONARY DISABLE DISCARD DOCUMENT DOMAIN DOUBLE DROP EACH EMPTY ENABLE
        ENCODING ENCRYPTED ENFORCED ENUM ERROR ESCAPE EVENT EXCLUDE EXCLUDING EXCLUSIVE EXECUTE EXPLAIN EXPRESSION
        EXTENSION EXTERNAL FAMILY FINALIZE FIRST FOLLOWING FORCE FORMAT FORWARD FUNCTION FUNCTIONS GENERATED GLOBAL
        GRANTED GROUPS HANDLER HEADER HOLD IDENTITY IF IMMEDIATE IMMUTABLE IMPLICIT IMPORT INCLUDE INCLUDING INCREMENT
        INDENT INDEX INDEXES INHERIT INHERITS INLINE INPUT INSENSITIVE INSERT INSTEAD INVOKER ISOLATION KEEP KEY KEYS
        LABEL LANGUAGE LARGE LAST LEAKPROOF LEVEL LISTEN LOAD LOCAL LOCATION LOCK LOCKED LOGGED MAPPING MATCH MATCHED
        MATERIALIZED MAXVALUE MERGE METHOD MINVALUE MODE MOVE NAME NAMES NESTED NEW NEXT NFC NFD NFKC NFKD NO
        NORMALIZED NOTHING NOTIFY NOWAIT NULLS OBJECT OBJECTS OF OFF OIDS OLD OMIT OPERATOR OPTION OPTIONS ORDINALITY
        OTHERS OVERRIDING OWNED OWNER PARALLEL PARAMETER PARSER PARTIAL PARTITION PASSING PASSWORD PATH PERIOD PLAN
        PLANS POLICY PRECEDING PREPARE PREPARED PRESERVE PRIOR PRIVILEGES PROCEDURAL PROCEDURE PROCEDURES PROGRAM
        PUBLICATION QUOTE QUOTES RANGE READ REASSIGN RECURSIVE REF REFERENCING REFRESH REINDEX RELATIVE RELEASE RENAME
        REPEATABLE REPLACE REPLICA RESET RESTART RESTRICT RETURN RETURNS REVOKE ROLE ROLLBACK ROLLUP ROUTINE ROUTINES
        ROWS RULE SAVEPOINT SCALAR SCHEMA SCHEMAS SCROLL SEARCH SECURITY SEQUENCE SEQUENCES SERIALIZABLE SERVER
        SESSION SET SETS SHARE SHOW SIMPLE SKIP SNAPSHOT SOURCE SQL STABLE STANDALONE START STATEMENT STATISTICS STDIN
        STDOUT STORAGE STORED STRICT STRING STRIP SUBSCRIPTION SUPPORT SYSID SYSTEM TABLES TABLESPACE TARGET TEMP
        TEMPLATE TEMPORARY TEXT TIES TRANSACTION TRANSFORM TRIGGER TRUNCATE TRUSTED TYPE TYPES UESCAPE UNBOUNDED
        UNCOMMITTED UNCONDITIONAL UNENCRYPTED UNKNOWN UNLISTEN UNLOGGED UNTIL UPDATE VACUUM VALID VALIDATE VALIDATOR
        VALUE VERSION VIEW VIEWS VIRTUAL VOLATILE WHITESPACE WORK WRAPPER WRITE XML YES ZONE
    ]
    Unreserved, NeedsAs: [
        DAY FILTER HOUR MINUTE MONTH OVER SECOND VARYING WITHIN WITHOUT YEAR
    ]
    ColumnName, Bare: [
        BETWEEN BIGINT BIT BOOLEAN COALESCE DEC DECIMAL EXISTS EXTRACT FLOAT GREATEST GROUPING INOUT INT INTEGER
        INTERVAL JSON JSON_ARRAY JSON_ARRAYAGG JSON_EXISTS JSON_OBJECT JSON_OBJECTAGG JSON_QUERY JSON_SCALAR
        JSON_SERIALIZE JSON_TABLE JSON_VALUE LEAST MERGE_ACTION NATIONAL NCHAR NONE NORMALIZE NULLIF NUMERIC OUT
        OVERLAY POSITION REAL ROW SETOF SMALLINT SUBSTRING TIME TIMESTAMP TREAT TRIM VALUES VARCHAR XMLATTRIBUTES
        XMLCONCAT XMLELEMENT XMLEXISTS XMLFOREST XMLNAMESPACES XMLPARSE XMLPI XMLROOT XMLSERIALIZE XMLTABLE
    ]
    ColumnName, NeedsAs: [
        CHAR CHARACTER PRECISION
    ]
    TypeOrFunctionName, Bare: [
        AUTHORIZATION BINARY COLLATION CONCURRENTLY CROSS CURRENT_SCHEMA FREEZE FULL ILIKE INNER IS JOIN LEFT LIKE
        NATURAL OUTER RIGHT SIMILAR TABLESAMPLE VERBOSE
    ]
    TypeOrFunctionName, NeedsAs: [
        ISNULL NOTNULL OVERLAPS
    ]
    Reserved, Bare: [
        ALL ANALYSE ANALYZE AND ANY ASC ASYMMETRIC BOTH CASE CAST CHECK COLLATE COLUMN CONSTRAINT CURRENT_CATALOG
        CURRENT_DATE CURRENT_ROLE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT DEFERRABLE DESC DISTINCT DO ELSE
        END FALSE FOREIGN IN INITIALLY LATERAL LEADING LOCALTIME LOCALTIMESTAMP NOT NULL ONLY OR PLACING PRIMARY
        REFERENCES SELECT SESSION_USER SOME SYMMETRIC SYSTEM_USER TABLE THEN TRAILING TRUE UNIQUE USER USING VARIADIC
        WHEN
    ]
    Reserved, NeedsAs: [
        ARRAY AS CREATE EXCEPT FETCH FOR FROM GRANT GROUP HAVING INTERSECT INTO LIMIT OFFSET ON ORDER RETURNING TO
        UNION WHERE WINDOW WITH
    ]
}

const SLOT_COUNT: usize = 2048;

/// An open-addressed hash table, filled at compile time and never more than a quarter full.
static SLOTS: [Option<Keyword>; SLOT_COUNT] = {
    let mut slots = [None; SLOT_COUNT];
    let mut entry = 0;
    while entry < ENTRIES.len() {
        let mut slot = first_slot(ENTRIES[entry].1.as_bytes());
        while slots[slot].is_some() {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = Some(ENTRIES[entry].0);
        entry += 1;
    }
    slots
};

/// A hash that ignores the case of letters.
const fn first_slot(word: &[u8]) -> usize {
    let (mut hash, mut index) = (0usize, 0);
    while index < word.len() {
        hash = hash.wrapping_mul(31).wrapping_add((word[index] | 0x20) as usize);
        index += 1;
    }
    hash % SLOT_COUNT
}

impl Keyword {
    pub fn all() -> impl Iterator<Item = Keyword> {
        ENTRIES.iter().map(|entry| entry.0)
    }

    pub fn find(word: &str) -> Option<Keyword> {
        let mut slot = first_slot(word.as_bytes());
        loop {
            let keyword = SLOTS[slot]?;
            if keyword.as_str().eq_ignore_ascii_case(word) {
                return Some(keyword);
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
    }

    /// Returns the keyword in upper case.
    pub fn as_str(self) -> &'static str {
        ENTRIES[self as usize].1
    }

    pub fn category(self) -> Category {
        ENTRIES[self as usize].2
    }

    pub fn label(self) -> LabelRule {
        ENTRIES[self as usize].3
    }
}
