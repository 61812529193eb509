//! `--anonymize`: takes out what identifies a person or their network.

use std::borrow::Cow;
use std::path::Path;

use regex_lite::{Captures, Regex};

#[derive(Clone)]
pub struct Anonymizer {
    home: String,
    homes: Regex,
    email: Regex,
    address: Regex,
    user: Option<Regex>,
}

impl Anonymizer {
    pub fn new(home: &Path, user: Option<&str>) -> Self {
        let compile = |pattern: &str| Regex::new(pattern).expect("the patterns are fixed or escaped");
        let name = user.or(home.file_name().and_then(|name| name.to_str())).filter(|name| name.len() > 2);
        Self {
            home: home.to_string_lossy().trim_end_matches(['/', '\\']).to_owned(),
            // A transcript can come from another machine, with another home folder.
            homes: compile(r"(?:/home/|/Users/|\b[A-Za-z]:[\\/]+Users[\\/]+)[\w.-]*\w"),
            email: compile(r"[\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"),
            address: compile(r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{4}(?::[0-9a-fA-F]{0,4}){2,7})\b"),
            user: name.map(|name| compile(&format!(r"(?i)\b{}\b", regex_lite::escape(name)))),
        }
    }

    pub fn apply(&self, text: &str) -> String {
        let text = self.email.replace_all(text, "[EMAIL]");
        let text =
            if self.home.len() > 1 && !self.homes.is_match(&self.home) { text.replace(&self.home, "~").into() } else { text };
        let text = self.homes.replace_all(&text, "~");
        let text = self.address.replace_all(&text, |found: &Captures| match found[0].parse::<std::net::IpAddr>() {
            Ok(ip) if !ip.is_loopback() && !ip.is_unspecified() => "[IP]".to_owned(),
            _ => found[0].to_owned(),
        });
        self.user.as_ref().map_or(Cow::from(&*text), |user| user.replace_all(&text, "[USER]")).into_owned()
    }
}
