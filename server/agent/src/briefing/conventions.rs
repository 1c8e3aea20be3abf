//! A project's conventions, read off its files with no model call and no process.

use std::collections::BTreeSet;
use std::path::Path;

use ropewalk_workspace::read_text;
use serde_json::Value;

const PYTEST: &str = "python3 -m pytest";
/// A file at the root, its language, and how such a project is built and tested.
const PROJECTS: &[(&str, &str, &str, &str)] = &[
    ("Cargo.toml", "Rust", "cargo build", "cargo test"),
    ("go.mod", "Go", "go build ./...", "go test ./..."),
    ("tsconfig.json", "TypeScript", "", ""),
    ("package.json", "JavaScript", "", ""),
    ("deno.json", "TypeScript", "", "deno test"),
    ("pytest.ini", "Python", "", PYTEST),
    ("conftest.py", "Python", "", PYTEST),
    ("pyproject.toml", "Python", "", PYTEST),
    ("setup.py", "Python", "", PYTEST),
    ("requirements.txt", "Python", "", PYTEST),
    ("pom.xml", "Java", "mvn package", "mvn test"),
    ("gradlew", "Java or Kotlin", "./gradlew build", "./gradlew test"),
    ("Gemfile", "Ruby", "", "bundle exec rake test"),
    ("composer.json", "PHP", "", "composer test"),
    ("mix.exs", "Elixir", "mix compile", "mix test"),
    ("Package.swift", "Swift", "swift build", "swift test"),
    ("build.zig", "Zig", "zig build", "zig build test"),
    ("CMakeLists.txt", "C or C++", "cmake --build build", "ctest --test-dir build"),
];
/// Parts of the names of formatters' and linters' settings files.
const STYLE_FILES: &[&str] = &[
    "rustfmt",
    "clippy",
    "prettier",
    "eslint",
    "biome",
    "ruff",
    "flake8",
    "pylintrc",
    "mypy",
    "golangci",
    "rubocop",
    "clang-format",
    "clang-tidy",
    "stylua",
    "editorconfig",
    "pre-commit",
];
const PACKAGE_MANAGERS: [(&str, &str); 3] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];

#[derive(Default)]
pub struct Conventions {
    languages: BTreeSet<&'static str>,
    style_files: Vec<String>,
    pub build: Option<String>,
    pub test: Option<String>,
    conventional_commits: bool,
}

impl Conventions {
    pub fn of(root: &Path) -> Self {
        let names = entries(root);
        let text =
            |name: &str| names.contains(name).then(|| read_text(&root.join(name)).ok()?).flatten();
        let package: Value =
            text("package.json").and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let runner = PACKAGE_MANAGERS
            .iter()
            .find(|(lock, _)| names.contains(*lock))
            .map_or("npm", |(_, name)| name);
        let makefile = text("Makefile").unwrap_or_default();
        let present: Vec<_> = PROJECTS.iter().filter(|(file, ..)| names.contains(*file)).collect();
        // What the project declares for itself beats its language's habit.
        let command =
            |task: &str, usual: fn(&(&str, &str, &'static str, &'static str)) -> &'static str| {
                let make = makefile
                    .lines()
                    .any(|line| line.starts_with(&format!("{task}:")))
                    .then(|| format!("make {task}"));
                let script =
                    package["scripts"][task].is_string().then(|| format!("{runner} run {task}"));
                make.or(script).or_else(|| {
                    present.iter().map(|it| usual(it)).find(|it| !it.is_empty()).map(Into::into)
                })
            };
        let is_python_test = |name: &String| name.starts_with("test_") && name.ends_with(".py");
        let python_tests = match names.iter().any(is_python_test) {
            true => Some("python3 -m unittest"),
            false => entries(&root.join("tests")).iter().any(is_python_test).then_some(PYTEST),
        };
        let is_style_file = |name: &&String| {
            STYLE_FILES.iter().any(|part| name.contains(part)) && !name.contains("cache")
        };
        Self {
            languages: present
                .iter()
                .map(|it| it.1)
                .chain(python_tests.and(Some("Python")))
                .collect(),
            style_files: names.iter().filter(is_style_file).take(8).cloned().collect(),
            build: command("build", |it| it.2),
            test: command("test", |it| it.3).or(python_tests.map(Into::into)),
            conventional_commits: names.iter().any(|name| name.contains("commitlint"))
                || uses_conventional_commits(root),
        }
    }

    /// One line, if anything was found.
    pub fn summary(&self) -> Option<String> {
        let listed = |label, items: Vec<&str>| {
            (!items.is_empty()).then(|| format!("{label}{}", items.join(", ")))
        };
        let parts = [
            listed("", self.languages.iter().copied().collect()),
            self.build.as_ref().map(|it| format!("build with `{it}`")),
            self.test.as_ref().map(|it| format!("test with `{it}`")),
            listed("style in ", self.style_files.iter().map(String::as_str).collect()),
            self.conventional_commits.then(|| "Conventional Commits".into()),
        ];
        parts
            .into_iter()
            .flatten()
            .reduce(|all, part| format!("{all}; {part}"))
            .map(|all| format!("Project: {all}."))
    }
}

fn entries(folder: &Path) -> BTreeSet<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten().take(2000);
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// By the subjects that git's own log of this clone has kept.
fn uses_conventional_commits(root: &Path) -> bool {
    let log = read_text(&root.join(".git/logs/HEAD")).ok().flatten().unwrap_or_default();
    let subjects = log
        .lines()
        .rev()
        .filter_map(|line| line.split_once("\tcommit")?.1.split_once(": ").map(|it| it.1));
    let is_conventional = |subject: &str| {
        let kind = subject.split_once(": ").and_then(|(head, _)| head.split(['(', '!']).next());
        kind.is_some_and(|it| {
            ["feat", "fix", "docs", "chore", "refactor", "test", "perf", "build", "ci", "style"]
                .contains(&it)
        })
    };
    subjects.take(20).map(|subject| if is_conventional(subject) { 1 } else { -1 }).sum::<i32>() > 0
}
