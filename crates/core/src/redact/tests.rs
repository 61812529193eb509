use proptest::prelude::*;
use regex_lite::{Captures, Regex};

use super::*;

/// Fills a sample's `<N>` slots, so that the source holds nothing that a scanner would flag.
fn filled(sample: &str) -> (String, Vec<String>) {
    let mut secrets = Vec::new();
    let text = Regex::new(r"<([xX]?)(\d+)>").unwrap().replace_all(sample, |slot: &Captures| {
        let alphabet = match &slot[1] {
            "x" => "3fa91c07be52d864",
            "X" => "Q7ZK2MW5XR3T",
            _ => "q7ZkM2wX9rTb4Lp",
        };
        secrets.push(alphabet.chars().cycle().take(slot[2].parse().unwrap()).collect::<String>());
        secrets.last().unwrap().clone()
    });
    (text.into_owned(), secrets)
}

fn clean(text: &str) -> String {
    Redactor::default().clean(text).to_string()
}

#[test]
fn every_rule_takes_its_sample_and_leaves_its_near_miss() {
    for rule in tokens::RULES {
        let [hit, miss] = rule.samples;
        let (text, secrets) = filled(hit);
        let out = clean(&format!("see {text} here"));
        assert!(secrets.iter().all(|secret| !out.contains(&secret[..8])) && out.ends_with(" here"), "{hit} gave {out}");
        assert_eq!(clean(miss), miss);
    }
}

#[test]
fn assigned_secrets_go_and_their_names_stay() {
    for (sample, expected) in [
        ("export DB_PASSWORD=hunter && run", "export DB_PASSWORD=[REDACTED] && run"),
        ("PGPASSWORD=s3cr3t psql", "PGPASSWORD=[REDACTED] psql"),
        (r#"{"apiKey": "<24>", "n": 1}"#, r#"{"apiKey": "[REDACTED]", "n": 1}"#),
        (r#"-d "{\"password\":\"two words\"}""#, r#"-d "{\"password\":\"[REDACTED]\"}""#),
        ("db:\n  password: correcthorse\n  port: 5", "db:\n  password: [REDACTED]\n  port: 5"),
        ("deploy --token <20> --yes", "deploy --token [REDACTED] --yes"),
        ("login --password=swordfish", "login --password=[REDACTED]"),
        ("aws_secret_access_key = <20>/<19>", "aws_secret_access_key = [REDACTED]"),
        ("-H 'X-Api-Key: <x32>'", "-H 'X-Api-Key: [REDACTED]'"),
        ("https://a.example/?access_token=<20>&page=2", "https://a.example/?access_token=[REDACTED]&page=2"),
        ("the password is hunter22, try it", "the password is [REDACTED], try it"),
        ("my password for staging is Wint3r!2027q", "my password for staging is [REDACTED]"),
        ("la contraseña de la base es Xk29$mQp7zL y nada más", "la contraseña de la base es [REDACTED] y nada más"),
        ("das Passwort lautet `Wint3r2027q`.", "das Passwort lautet `[REDACTED]`."),
        ("sb_secret_=<26>.<12>", "[REDACTED]"),
        (r#"process.env.DB_PASSWORD ?? "Wint3r2027q";"#, r#"process.env.DB_PASSWORD ?? "[REDACTED]";"#),
        (r#"os.getenv("DB_PASSWORD") or 'Wint3r2027q'"#, r#"os.getenv("DB_PASSWORD") or '[REDACTED]'"#),
        (r#"os.environ.get("DB_PASSWORD", "Wint3r2027q")"#, r#"os.environ.get("DB_PASSWORD", "[REDACTED]")"#),
        ("psql ${DB_PASSWORD:-Wint3r2027q} x", "psql ${DB_PASSWORD:-[REDACTED]} x"),
        ("pw: Wint3r2027q", "pw: [REDACTED]"),
        ("log in with admin / Wint3r!2027q", "log in with admin / [REDACTED]"),
        ("数据库密码是abc12345，试试", "数据库密码是[REDACTED]，试试"),
        ("Server=db;Pwd=Tr0ub4dor;Port=1", "Server=db;Pwd=[REDACTED];Port=1"),
        ("<password>Tr0ub4dor</password>", "<password>[REDACTED]</password>"),
        ("HEROKU_API_KEY=<x8>-<x4>-<x4>-<x4>-<x12>", "HEROKU_API_KEY=[REDACTED]"),
        ("gh\x1b[31mp_<36>\x1b[0m", "[REDACTED]"),
    ] {
        assert_eq!(clean(&filled(sample).0), expected);
    }
}

#[test]
fn a_secret_goes_whole_whatever_its_signs_and_however_it_is_set() {
    for sample in [
        "DB_PASSWORD=Xk9(<10>",
        "DB_PASSWORD=ab&<10> npm start",
        "DB_PASSWORD=Xk9£,<10>",
        "DB_PASSWORD=*<12>",
        "DB_PASSWORD=john.doe<2>",
        "DB_PASSWORD=\"%<12>\"",
        "API_KEY: str = \"<24>\"",
        "const API_KEY: &str = \"<24>\";",
        "SECRET_KEY = b\"<24>\"",
        "API_KEY_GITHUB=<24>",
        "openai_key = \"<24>\"",
        "{ user: \"bob\", pass: \"<12>\" }",
        "DBPASS=<12>",
        "CREATE ROLE shop WITH PASSWORD '<12>';",
        "- name: DB_PASSWORD\n  value: <12>",
        "os.environ.setdefault(\"DB_PASSWORD\", \"<12>\")",
        "mysql --password sword<3>",
    ] {
        let (text, secrets) = filled(sample);
        let out = clean(&text);
        assert!(out.contains(MASK) && !out.contains(&secrets[0]), "{sample} gave {out}");
    }
}

#[test]
fn hashes_ids_paths_and_code_stay() {
    for sample in [
        "commit <x40> and sha256:<x64>",
        "session <x8>-<x4>-<x4>-<x4>-<x12>",
        "let token = lexer.next_token(); password: String,",
        "api_key=os.environ['API_KEY'] secret = config.secret",
        "connect(password=password, token=token2)",
        "max_tokens: 4096, input_token: 12345678, token_count=99999999",
        "PWD=/srv/app PRIVATE_KEY=/etc/ssl/app.pem TOKEN=$GITHUB_TOKEN",
        "--- PASS: TestE2E_Cart2 (0.01s)",
        "key: <x12>",
        "privateKey: Uint8Array;",
        r#"render --pwd "D:\shop""#,
        "the token is expired and the password is wrong",
        "the password hash is Argon2id, and the login page is LoginV2Form",
        "login: octocat42, and the login for CI is ci2@example.com",
        "API_KEY=os.environ['API_KEY'] SECRET=process.env.SECRET PASSWORD=getpass()",
        r#"fields = ["password", "username"]; API_KEY_ID=<20>; object_key = "<x32>""#,
        "the --password flag is gone",
        "src/task-runner-with-a-very-long-name-2.rs",
    ] {
        let text = filled(sample).0;
        assert_eq!(clean(&text), text);
    }
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn redacting_twice_changes_nothing(text in r#"(token|password|api_key|sk-|://|Bearer |[=: "'@\n\\]|[a-zA-Z0-9]{1,24}|\PC){0,16}"#) {
        let once = clean(&text);
        prop_assert_eq!(clean(&once), once);
    }
}

#[test]
fn the_table_finds_the_keywords_that_an_automaton_finds() {
    let words: Vec<&str> = keywords::all().map(|(word, _)| word).collect();
    let text: String = words.iter().map(|word| format!("{word}é{}\t", word.to_uppercase())).collect();
    let automaton = aho_corasick::AhoCorasick::builder().ascii_case_insensitive(true).build(words).unwrap();
    let mut expected: Vec<_> = automaton.find_overlapping_iter(&text).map(|hit| (hit.start(), hit.end())).collect();
    let mut found = Vec::new();
    keywords::each(&text, |word, _| found.push((word.start, word.end)));
    [&mut expected, &mut found].into_iter().for_each(|hits| hits.sort());
    assert_eq!(found, expected);
}
