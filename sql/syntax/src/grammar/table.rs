//! CREATE TABLE, CREATE TABLE AS and CREATE MATERIALIZED VIEW.

use super::name::*;
use super::*;

pub fn new_table(name: QualifiedName, persistence: Persistence) -> NewTable {
    NewTable {
        name,
        persistence,
        if_not_exists: false,
        access_method: None,
        options: Vec::new(),
        on_commit: None,
        tablespace: None,
        distributed: None,
    }
}

/// Parses `[IF NOT EXISTS] name`.
pub fn table_name(p: &mut Parser, persistence: Persistence) -> Result<NewTable> {
    let if_not_exists = if_not_exists(p);
    Ok(NewTable { if_not_exists, ..new_table(qualified_name(p)?, persistence) })
}

pub fn create_table(p: &mut Parser, persistence: Persistence) -> Result<Statement> {
    p.expect(TABLE)?;
    let mut table = table_name(p, persistence)?;
    let of_type = p.after(&[OF], qualified_name)?;
    let lists_names = is_name(p.peek_ahead(1)) && (p.at_ahead(2, b',') || p.at_ahead(2, b')'));
    let (parents, elements, bound) = if of_type.is_some() {
        (Vec::new(), p.optional_list(partition::element)?, None)
    } else if !p.at(PARTITION) && (lists_names || !p.at(b'(')) {
        return table_as(p, table, TableAsForm::Table);
    } else {
        parents_and_elements(p)?
    };
    let mut key = p.after(&[PARTITION, BY], partition::key)?;
    storage_clauses(p, &mut table, TableAsForm::Table)?;
    table.distributed = distributed(p)?;
    if table.distributed.is_some() && key.is_none() {
        key = p.after(&[PARTITION, BY], partition::key)?;
    }
    Ok(Statement::CreateTable(Box::new(CreateTable { table, of_type, elements, parents, bound, key, foreign: None })))
}

fn parents_and_elements(p: &mut Parser) -> Result<(Vec<QualifiedName>, Vec<TableElement>, Option<PartitionBound>)> {
    if let Some(parent) = p.after(&[PARTITION, OF], qualified_name)? {
        return Ok((vec![parent], p.optional_list(partition::element)?, Some(partition::bound(p)?)));
    }
    let elements = p.parenthesized(|p| if p.at(b')') { Ok(Vec::new()) } else { p.list(element) })?;
    Ok((p.after(&[INHERITS], |p| p.parenthesized_list(qualified_name))?.unwrap_or_default(), elements, None))
}

pub fn create_foreign_table(p: &mut Parser) -> Result<Statement> {
    p.expect_all(&[FOREIGN, TABLE])?;
    let (table, (parents, elements, bound)) = (table_name(p, Persistence::Permanent)?, parents_and_elements(p)?);
    p.expect(SERVER)?;
    let foreign = Some(ForeignClause { server: name(p)?, options: external::options(p)? });
    let statement = CreateTable { table, of_type: None, elements, parents, bound, key: None, foreign };
    Ok(Statement::CreateTable(Box::new(statement)))
}

pub fn create_materialized_view(p: &mut Parser, persistence: Persistence) -> Result<Statement> {
    if persistence == Persistence::Temporary {
        return p.fail();
    }
    p.expect_all(&[MATERIALIZED, VIEW])?;
    let table = table_name(p, persistence)?;
    table_as(p, table, TableAsForm::MaterializedView)
}

/// Parses what follows the name of a relation that a query fills.
pub fn table_as(p: &mut Parser, mut table: NewTable, form: TableAsForm) -> Result<Statement> {
    let columns = p.optional_list(name)?;
    storage_clauses(p, &mut table, form)?;
    p.expect(AS)?;
    let source = if form == TableAsForm::Table && p.eat(EXECUTE) {
        cursor::execute(p)?
    } else {
        Statement::Query(query::query(p)?)
    };
    let with_data = with_data(p);
    table.distributed = distributed(p)?;
    Ok(Statement::CreateTableAs(Box::new(CreateTableAs { form, table, columns, source, with_data })))
}

/// The clause's words are not keywords, since PostgreSQL lacks it. So its second word tells it from an alias.
pub fn at_distributed(p: &Parser, ahead: usize) -> bool {
    p.lexeme_ahead(ahead).eq_ignore_ascii_case("distributed")
        && ["by", "randomly", "replicated"].iter().any(|word| p.lexeme_ahead(ahead + 1).eq_ignore_ascii_case(word))
}

fn distributed(p: &mut Parser) -> Result<Option<Distributed>> {
    if !at_distributed(p, 0) {
        return Ok(None);
    }
    let (word, at) = (p.lexeme().to_owned(), p.position());
    p.advance();
    let by = match &*p.take_text() {
        "randomly" => DistributedBy::Randomly,
        "replicated" => DistributedBy::Replicated,
        _ => DistributedBy::Columns(p.parenthesized_list(name)?),
    };
    Ok(Some(Distributed { by, word, at }))
}

pub fn with_data(p: &mut Parser) -> bool {
    p.eat_choice(&[(&[WITH, DATA], true), (&[WITH, NO, DATA], false)]).unwrap_or(true)
}

fn storage_clauses(p: &mut Parser, table: &mut NewTable, form: TableAsForm) -> Result<()> {
    let is_table = form == TableAsForm::Table;
    table.access_method = p.after(&[USING], name)?;
    if !(is_table && p.eat_all(&[WITHOUT, OIDS])) {
        table.options = option::with_options(p)?;
    }
    if is_table {
        table.on_commit = p.eat_choice(&[
            (&[ON, COMMIT, DROP], OnCommit::Drop),
            (&[ON, COMMIT, DELETE, ROWS], OnCommit::DeleteRows),
            (&[ON, COMMIT, PRESERVE, ROWS], OnCommit::PreserveRows),
        ]);
    }
    table.tablespace = p.after(&[TABLESPACE], name)?;
    Ok(())
}

fn element(p: &mut Parser) -> Result<TableElement> {
    if p.eat(LIKE) {
        Ok(TableElement::Like { source: qualified_name(p)?, including: like_options(p)? })
    } else if constraint::at_table_constraint(p) {
        constraint::table_constraint(p).map(TableElement::Constraint)
    } else {
        column_definition(p).map(TableElement::Column)
    }
}

fn like_options(p: &mut Parser) -> Result<Vec<LikeOption>> {
    const OPTIONS: &[(&[Keyword], LikeOption)] = &[
        (&[COMMENTS], LikeOption::Comments),
        (&[COMPRESSION], LikeOption::Compression),
        (&[CONSTRAINTS], LikeOption::Constraints),
        (&[DEFAULTS], LikeOption::Defaults),
        (&[GENERATED], LikeOption::Generated),
        (&[IDENTITY], LikeOption::Identity),
        (&[INDEXES], LikeOption::Indexes),
        (&[STATISTICS], LikeOption::Statistics),
        (&[STORAGE], LikeOption::Storage),
    ];
    let mut included = Vec::new();
    while let Some(including) = p.eat_choice(&[(&[INCLUDING], true), (&[EXCLUDING], false)]) {
        let named =
            if p.eat(ALL) { OPTIONS.iter().map(|entry| entry.1).collect() } else { vec![p.expect_choice(OPTIONS)?] };
        included.retain(|option| !named.contains(option));
        if including {
            included.extend(named);
        }
    }
    Ok(included)
}

pub fn column_definition(p: &mut Parser) -> Result<ColumnDefinition> {
    let mut column = ColumnDefinition {
        name: ident(p)?,
        type_name: type_name(p)?,
        storage: p.after(&[STORAGE], name_or_default)?,
        compression: p.after(&[COMPRESSION], name_or_default)?,
        foreign_options: external::options(p)?,
        collation: None,
        constraints: Vec::new(),
    };
    constraint::column_constraints(p, &mut column)?;
    Ok(column)
}
