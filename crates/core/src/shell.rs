//! What a shell command does, as far as its words tell.

/// Programs that only show or move things: what they print proves nothing about the project.
const ONLOOKERS: &[&str] = &[
    "cat",
    "head",
    "tail",
    "sed",
    "awk",
    "grep",
    "egrep",
    "rg",
    "ls",
    "find",
    "fd",
    "wc",
    "echo",
    "printf",
    "pwd",
    "cd",
    "which",
    "type",
    "nl",
    "sort",
    "uniq",
    "cut",
    "tr",
    "jq",
    "diff",
    "tree",
    "stat",
    "file",
    "du",
    "sleep",
    "true",
    "test",
    "[",
    "export",
    "set",
    "source",
    "tee",
    "xargs",
    "ps",
    "lsof",
    "pgrep",
    "pkill",
    "kill",
    "mkdir",
    "cp",
    "mv",
    "rm",
    "touch",
    "chmod",
    "date",
    "for",
    "do",
    "done",
    "if",
    "then",
    "fi",
    "else",
    "while",
    "until",
    "command",
    "less",
    "xxd",
    "od",
    "get-content",
    "get-childitem",
    "select-string",
    "select-object",
];

const CHECKS: &[&str] = &[
    "test",
    "tests",
    "pytest",
    "jest",
    "vitest",
    "rspec",
    "phpunit",
    "unittest",
    "nextest",
    "tox",
    "build",
    "check",
    "lint",
    "clippy",
    "vet",
    "tsc",
    "typecheck",
    "mypy",
    "ruff",
    "eslint",
    "make",
    "compile",
    "verify",
    "ci",
    "e2e",
    "spec",
];

/// The simple commands of a command line, without comments, variable assignments and heredoc bodies.
pub fn stages(command: &str) -> Vec<&str> {
    let (mut stages, mut start, mut quote, mut skipped) = (Vec::new(), Some(0), None, 0);
    let is_sign = |c: char| matches!(c, '\\' | '"' | '\'' | '#' | '<' | '|' | '&' | ';' | '\n' | '\0');
    let signs = command.bytes().map(char::from).enumerate().filter(|(_, c)| is_sign(*c));
    for (at, c) in signs.chain([(command.len(), '\0')]) {
        let (before, rest) = command.split_at(at);
        let is_redirect = c == '&' && (before.ends_with('>') || rest[1..].starts_with('>'));
        // What follows a comment or a heredoc belongs to no stage until the next one starts.
        let mut end = |next: Option<usize>| {
            stages.extend(std::mem::replace(&mut start, next).map(|start| without_prefixes(&command[start..at])))
        };
        match (c, quote) {
            _ if at < skipped => {}
            ('\\', None | Some('"')) => skipped = command.len().min(at + 2),
            ('"' | '\'', None) => quote = Some(c),
            (c, Some(open)) if c == open => quote = None,
            ('#', None) if before.is_empty() || before.ends_with(char::is_whitespace) => {
                end(None);
                skipped = at + rest.find('\n').unwrap_or(rest.len());
            }
            ('<', _) if rest.starts_with("<<") && (quote.is_none() || before.ends_with("$(cat ")) => {
                end(None);
                skipped = at + heredoc_length(rest);
            }
            ('|' | '&' | ';' | '\n', None) | ('\0', _) if !is_redirect => end(Some((at + 1).min(command.len()))),
            _ => {}
        }
    }
    stages.retain(|stage| !stage.is_empty());
    stages
}

/// From `<<` to the end of the line that closes it.
fn heredoc_length(text: &str) -> usize {
    let mut lines = text.split('\n');
    let opening = lines.next().unwrap_or_default();
    let Some(name) = opening.trim_start_matches(['<', '-']).split_whitespace().next().filter(|_| !opening.starts_with("<<<"))
    else {
        return opening.len();
    };
    let closing = lines.find(|line| line.trim() == name.trim_matches(['\'', '"']));
    closing.map_or(text.len(), |line| crate::text::offset(text, line) + line.len())
}

fn without_prefixes(stage: &str) -> &str {
    let mut rest = stage.trim_matches(|c: char| c.is_whitespace() || c == '(' || c == '\\');
    if rest.matches(')').count() > rest.matches('(').count() {
        rest = rest.strip_suffix(')').unwrap_or(rest);
    }
    loop {
        let (word, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        let is_assignment = word.contains('=') && (!word.contains("$(") || word.ends_with(')'));
        let is_duration = word.trim_end_matches(['s', 'm']).parse::<u32>().is_ok();
        if !(is_assignment
            || is_duration
            || ["env", "sudo", "time", "timeout", "nohup", "if", "then", "else", "do", "!"].contains(&word))
        {
            return rest;
        }
        rest = after.trim_start();
    }
}

fn program(stage: &str) -> String {
    crate::text::file_name(stage.split(' ').next().unwrap_or_default()).to_ascii_lowercase()
}

fn is_onlooker(stage: &str) -> bool {
    let program = program(stage);
    let writes = || {
        stage
            .split(' ')
            .skip(1)
            .take(3)
            .any(|word| ["commit", "push", "merge", "rebase", "pull", "cherry-pick", "create"].contains(&word))
    };
    ONLOOKERS.contains(&program.as_str()) || (["git", "gh"].contains(&program.as_str()) && !writes())
}

/// The stages that do a command's real work.
pub fn work(command: &str) -> Vec<&str> {
    let mut stages = stages(command);
    stages.retain(|stage| !is_onlooker(stage));
    stages
}

/// Whether a command works, or else changes files or processes, and does not only look.
pub fn has_effect(command: &str) -> bool {
    let changers = ["cp", "mv", "rm", "mkdir", "touch", "chmod", "kill", "pkill"];
    stages(command).iter().any(|stage| !is_onlooker(stage) || changers.contains(&program(stage).as_str()))
}

/// The stage that tests, builds or lints, if there is one.
pub fn check(command: &str) -> Option<&str> {
    work(command).into_iter().rfind(|stage| {
        let mut words = stage.split(' ').take(5).flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()));
        let installs = stage.split(' ').take(4).any(|word| ["install", "uninstall", "add", "i"].contains(&word))
            || stage.starts_with("npm ci");
        !installs && !["git", "gh", "curl", "wget"].contains(&program(stage).as_str()) && words.any(|word| CHECKS.contains(&word))
    })
}

/// A check without its redirections.
pub fn bare_check(command: &str) -> Option<&str> {
    check(command)?.split(" 2>").next()
}

/// Whether a check is told to rewrite what it finds.
pub fn rewrites(check: &str) -> bool {
    check.split(' ').any(|word| ["--fix", "--write", "-u", "format"].contains(&word) || word.starts_with("--update"))
}

/// Whether a check may run the code, and does not only build or lint it.
pub fn runs_tests(check: &str) -> bool {
    let only_reads = ["lint", "clippy", "vet", "tsc", "typecheck", "mypy", "ruff", "build", "compile", "cargo check"];
    let start = check.split(' ').take(4).collect::<Vec<_>>().join(" ");
    start.contains("test") || !crate::text::contains_any(&start, &only_reads)
}

/// What makes two stages runs of the same thing: `npm test`, whatever follows.
pub fn family(stage: &str) -> String {
    stage.split(' ').filter(|word| !["run", "exec", "-m"].contains(word)).take(2).collect()
}

/// Whether a command can fail in its work and still exit 0, as `tests | tail` does.
pub fn hides_failure(command: &str) -> bool {
    let (Some(doing), Some(last)) = (check(command).or_else(|| work(command).pop()), stages(command).pop()) else { return false };
    let between = command.get(crate::text::offset(command, doing) + doing.len()..crate::text::offset(command, last));
    between.is_some_and(|between| between.contains(['|', ';']) || (between.contains('\n') && !between.trim_end().ends_with("&&")))
}

/// A command's work with spacing, redirections, filters and a leading `cd` taken away.
pub fn essence(command: &str) -> String {
    let mut stages = stages(command);
    stages.retain(|stage| !["cd", "tail", "head", "tee", "grep", "echo", "true", "cat", "wc"].contains(&program(stage).as_str()));
    let words = |stage: &str| {
        let all = shlex::split(stage).unwrap_or_else(|| stage.split_whitespace().map(str::to_owned).collect());
        let is_redirect = |word: &String| word.trim_start_matches(['1', '2', '&']).starts_with('>');
        all.into_iter().take_while(|word| !is_redirect(word)).collect::<Vec<_>>().join(" ")
    };
    stages.into_iter().map(words).collect::<Vec<_>>().join(" && ")
}

/// What a command runs, by the first two words of each stage that is no mere filter: `git push`.
pub fn doings(command: &str) -> Vec<String> {
    let stages = stages(command).into_iter().filter(|stage| !ONLOOKERS.contains(&program(stage).as_str()));
    stages.map(|stage| format!("{} {}", program(stage), stage.split(' ').nth(1).unwrap_or_default())).collect()
}

/// Files that a command writes by redirection, `tee` or `sed -i`.
pub fn written_files(command: &str) -> Vec<String> {
    if !crate::text::contains_any(command, &["sed -i", "cat >", "cat <<", "tee ", "perl -pi", "perl -i"]) {
        return Vec::new();
    }
    let openings = command.lines().filter_map(|line| line.strip_prefix("cat <<")?.split_once('>'));
    let after_heredoc: Vec<String> = openings.map(|(_, target)| format!("cat >{target}")).collect();
    let stages = stages(command);
    let targets =
        stages.into_iter().chain(after_heredoc.iter().map(String::as_str)).filter_map(|stage| match program(stage).as_str() {
            "sed" | "perl" if stage.contains(" -i") || stage.contains(" -pi") => {
                shlex::split(stage)?.into_iter().rfind(|word| !word.contains('>'))
            }
            "cat" => shlex::split(stage.split_once(" >")?.1.trim_start_matches('>'))?.into_iter().next(),
            "tee" => shlex::split(stage)?.into_iter().skip(1).find(|word| !word.starts_with('-')),
            _ => None,
        });
    targets
        .filter(|path| {
            path.contains('.') && !path.contains(['$', '*', '{']) && !path.starts_with("/tmp/") && !path.ends_with(".log")
        })
        .collect()
}

/// The message of a `git commit`, or the title and body of a `gh pr create`.
pub fn commit_message(command: &str) -> Option<&str> {
    let start = ["git commit", "gh pr create"].iter().find_map(|verb| command.find(verb))?;
    let rest = &command[start..];
    if let Some((_, heredoc)) = rest.split_once("<<") {
        let (opening, body) = heredoc.split_once('\n')?;
        let end = opening.split_whitespace().next()?.trim_matches(['-', '\'', '"']);
        return Some(body.split(&format!("\n{end}")).next()?.trim());
    }
    let quoted = [" -m ", " -am ", " --title "].iter().find_map(|flag| rest.split_once(flag))?.1;
    let quote = quoted.chars().next().filter(|c| "\"'".contains(*c))?;
    quoted[1..].split(quote).next()
}
