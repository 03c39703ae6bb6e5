//! Spec files on disk, and the output that each is expected to give.

use std::path::{Path, PathBuf};
use std::{fs, io};

use similar::TextDiff;

use crate::spec::clean_text;

/// Finds the spec that a path names, or all the specs below it, in the order of their paths.
pub fn find_specs(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut specs = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        // A link to a folder is not followed, since it may lead in a circle.
        if entry.file_type()?.is_dir() || entry.path().extension().is_some_and(|extension| extension == "spec") {
            specs.extend(find_specs(&entry.path())?);
        }
    }
    specs.sort();
    Ok(specs)
}

/// `NAME.out` and its alternatives `NAME_1.out` to `NAME_9.out`, beside `NAME.spec` or in `../expected/`.
pub struct Expected {
    /// Where `NAME.out` is, or would be written.
    pub path: PathBuf,
    outputs: Vec<(PathBuf, String)>,
}

impl Expected {
    pub fn of(spec: &Path) -> io::Result<Expected> {
        let name = spec.file_stem().unwrap_or_default().to_string_lossy();
        let beside = spec.parent().unwrap_or(Path::new(""));
        let apart = beside.join("../expected");
        let main = format!("{name}.out");
        let folder = if apart.is_dir() && !beside.join(&main).exists() { &apart } else { beside };
        let mut outputs = Vec::new();
        for file in [main.clone()].into_iter().chain((1..=9).map(|number| format!("{name}_{number}.out"))) {
            let path = folder.join(&file);
            // `NAME_1.out` may be the output of another spec, `NAME_1.spec`.
            let of_another = file != main && beside.join(&file).with_extension("spec").exists();
            if path.exists() && !of_another {
                let text = clean_text(&String::from_utf8_lossy(&fs::read(&path)?));
                outputs.push((path, text));
            }
        }
        Ok(Expected { path: folder.join(main), outputs })
    }

    pub fn exists(&self) -> bool {
        !self.outputs.is_empty()
    }

    pub fn matches(&self, actual: &str) -> bool {
        let actual = clean_text(actual);
        self.outputs.iter().any(|(_, output)| *output == actual)
    }

    /// A unified diff from the nearest of the expected outputs.
    pub fn diff(&self, actual: &str) -> String {
        let diff = |(path, output): &(PathBuf, String)| {
            TextDiff::from_lines(output.as_str(), actual)
                .unified_diff()
                .header(&path.to_string_lossy(), "actual")
                .to_string()
        };
        self.outputs.iter().map(diff).min_by_key(|diff| diff.lines().count()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    #[test]
    fn folders_are_searched_in_order() {
        let folder = folder_with(&[("b.spec", ""), ("a/c.spec", ""), ("b.out", "")]);
        assert_eq!(find_specs(folder.path()).unwrap(), ["a/c.spec", "b.spec"].map(|name| folder.path().join(name)));
    }

    #[test]
    fn any_alternative_matches_and_the_nearest_is_shown() {
        let folder =
            folder_with(&[("specs/a.spec", ""), ("expected/a.out", "1\n2\n"), ("expected/a_1.out", "3\r\n4\r\n")]);
        let expected = Expected::of(&folder.path().join("specs/a.spec")).unwrap();
        assert!(expected.matches("1\n2\n") && expected.matches("3\n4\n") && !expected.matches("3\n5\n"));
        assert!(expected.diff("3\n5\n").ends_with("a_1.out\n+++ actual\n@@ -1,2 +1,2 @@\n 3\n-4\n+5\n"));
    }

    #[test]
    fn another_specs_output_is_no_alternative() {
        let folder = folder_with(&[("a.spec", ""), ("a_1.spec", ""), ("a_1.out", "1\n")]);
        let expected = Expected::of(&folder.path().join("a.spec")).unwrap();
        assert!(!expected.exists());
        assert_eq!(expected.path, folder.path().join("a.out"));
    }
}
