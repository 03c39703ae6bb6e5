//! The clauses that describe a partitioned table or a partition.

use super::name::*;
use super::*;

/// Parses what follows PARTITION BY.
pub fn key(p: &mut Parser) -> Result<PartitionBy> {
    let (at, word, keys) = (p.position(), name(p)?, p.parenthesized_list(index::unordered_element)?);
    let strategy = match word.to_ascii_lowercase().as_str() {
        "range" => PartitionStrategy::Range,
        "list" => PartitionStrategy::List,
        "hash" => PartitionStrategy::Hash,
        _ => return Err(error!(INVALID_PARAMETER_VALUE, "unrecognized partitioning strategy \"{word}\"").at(at)),
    };
    let at = p.position();
    let is_classic = p.at(b'(') && matches!(p.keyword_ahead(1), Some(START | END | PARTITION | DEFAULT | VALUES));
    let classic = is_classic.then(|| p.parenthesized_list(classic_range)).transpose()?;
    Ok(PartitionBy { strategy, keys, classic: classic.map(|ranges| ClassicPartitions { ranges, at }) })
}

fn classic_range(p: &mut Parser) -> Result<ClassicRange> {
    let mut clause = |word: &str, default: &str| -> Result<Option<Expr>> {
        if !eat_word(p, word) {
            return Ok(None);
        }
        let value = p.parenthesized(expr)?;
        eat_word(p, default);
        Ok(Some(value))
    };
    let (start, end) = (clause("start", "inclusive")?, clause("end", "exclusive")?);
    let every = if eat_word(p, "every") { Some(p.parenthesized(expr)?) } else { None };
    match start.zip(end) {
        Some((start, end)) if p.at(b',') || p.at(b')') => Ok(ClassicRange { start, end, every }),
        _ => p.unsupported("a classic partition other than START (...) END (...) EVERY (...)"),
    }
}

/// Some of Cloudberry's words are not keywords, since PostgreSQL lacks them.
fn eat_word(p: &mut Parser, word: &str) -> bool {
    let is_there = p.lexeme().eq_ignore_ascii_case(word);
    if is_there {
        p.advance();
    }
    is_there
}

/// Parses `FOR VALUES ...` or `DEFAULT`.
pub fn bound(p: &mut Parser) -> Result<PartitionBound> {
    let at = p.position();
    if p.eat(DEFAULT) {
        return Ok(PartitionBound { values: BoundValues::Default, at });
    }
    p.expect_all(&[FOR, VALUES])?;
    let at = p.position();
    let values = if p.eat(IN) {
        BoundValues::List(p.parenthesized_list(expr)?)
    } else if p.eat(WITH) {
        hash(p, at)?
    } else {
        p.expect(FROM)?;
        let from = p.parenthesized_list(expr)?;
        p.expect(TO)?;
        BoundValues::Range { from, to: p.parenthesized_list(expr)? }
    };
    Ok(PartitionBound { values, at })
}

fn hash(p: &mut Parser, start: u32) -> Result<BoundValues> {
    let (mut modulus, mut remainder) = (None, None);
    for (at, word, number) in p.parenthesized_list(|p| Ok((p.position(), name(p)?, integer(p)?)))? {
        let slot = match word.as_str() {
            "modulus" => &mut modulus,
            "remainder" => &mut remainder,
            _ => return Err(error!(SYNTAX_ERROR, "unrecognized hash partition bound specification \"{word}\"").at(at)),
        };
        if slot.replace(number.unsigned_abs()).is_some() {
            return Err(error!(DUPLICATE_OBJECT, "{word} for hash partition provided more than once").at(at));
        }
    }
    let missing = |word| error!(SYNTAX_ERROR, "{word} for hash partition must be specified").at(start);
    Ok(BoundValues::Hash {
        modulus: modulus.ok_or_else(|| missing("modulus"))?,
        remainder: remainder.ok_or_else(|| missing("remainder"))?,
    })
}

/// Parses an element of the list after PARTITION OF, where a column has no type.
pub fn element(p: &mut Parser) -> Result<TableElement> {
    if constraint::at_table_constraint(p) {
        return constraint::table_constraint(p).map(TableElement::Constraint);
    }
    let name = ident(p)?;
    let type_name =
        TypeName { name: QualifiedName::builtin("unknown", name.at), modifiers: Vec::new(), array_dimensions: 0 };
    let mut column = ColumnDefinition {
        name,
        type_name,
        storage: None,
        compression: None,
        foreign_options: Vec::new(),
        collation: None,
        constraints: Vec::new(),
    };
    p.eat_all(&[WITH, OPTIONS]);
    constraint::column_constraints(p, &mut column)?;
    Ok(TableElement::ColumnOptions(column))
}
