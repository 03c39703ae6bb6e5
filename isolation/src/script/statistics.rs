//! The file of `--statistics`.

use std::path::Path;
use std::sync::Arc;

use tuplock_session::{Engine, StatisticsLoader};

use super::{Action, InputError, Script};

/// Gives a server that has no sessions yet the output of `pg_dump --statistics-only`.
pub async fn load_statistics(engine: &Arc<Engine>, path: &Path) -> Result<(), InputError> {
    let (script, mut loader) = (Script::read(path)?, StatisticsLoader::new(engine));
    for command in &script.commands {
        let Action::Sql(sql) = &command.action else {
            return Err(command.place.error("this command of psql has no place among statistics"));
        };
        let text = &sql.template.text;
        let located = |error| command.place.error_at_offset(text, error);
        for parsed in tuplock_syntax::parse(text).map_err(located)?.statements {
            loader.add(&parsed.statement).await.map_err(located)?;
        }
    }
    loader.finish().await.map_err(|error| {
        InputError::of_file(path, error.hint.iter().fold(error.to_string(), |it, hint| format!("{it}\nHINT:  {hint}")))
    })
}
