//! What the binary hands to the library in place of the process environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::project::Project;

/// The directories, variables and clock of one run.
#[derive(Clone)]
pub struct Env {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub vars: BTreeMap<String, String>,
    pub now: Timestamp,
}

impl Env {
    /// A variable's value; an empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether a variable is set to `off`, `0`, `false` or `no`.
    pub fn is_off(&self, name: &str) -> bool {
        self.var(name).is_some_and(|value| ["off", "0", "false", "no"].iter().any(|word| value.trim().eq_ignore_ascii_case(word)))
    }

    /// The path in a variable, or else `default` under the home folder.
    pub fn dir(&self, name: &str, default: &str) -> PathBuf {
        self.var(name).map_or_else(|| self.home.join(default), |dir| self.cwd.join(dir))
    }

    pub fn project(&self) -> Project {
        Project::at(&self.cwd, &self.home)
    }

    /// Where session records are kept.
    pub fn data_dir(&self) -> PathBuf {
        self.own_dir("XDG_DATA_HOME", ".local/share", "data")
    }

    /// Where everything that can be rebuilt is kept.
    pub fn cache_dir(&self) -> PathBuf {
        self.own_dir("XDG_CACHE_HOME", ".cache", "cache")
    }

    fn own_dir(&self, variable: &str, default: &str, on_windows: &str) -> PathBuf {
        if cfg!(windows) && self.var(variable).is_none() {
            return self.dir("LOCALAPPDATA", "AppData/Local").join("handoff").join(on_windows);
        }
        self.dir(variable, default).join("handoff")
    }

    pub fn is_wsl(&self) -> bool {
        self.var("WSL_DISTRO_NAME").is_some()
    }
}
