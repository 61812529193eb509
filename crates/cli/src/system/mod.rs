//! The process's surroundings: its environment, its streams, the clipboard and the picker.

pub mod clipboard;
mod payload;
pub mod picker;

use std::fmt::Display;
use std::io::Write;
use std::process::{Child, Command};

use anyhow::{Context, Result};
use handoff_core::Env;
use handoff_core::redact::{Anonymizer, Redactor};

pub use payload::stdin_json;

pub fn environment() -> Result<Env> {
    let vars = std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        Some((if cfg!(windows) { name.to_uppercase() } else { name }, value.into_string().ok()?))
    });
    let mut env = Env {
        home: std::env::home_dir().context("cannot tell where the home folder is; set HOME")?,
        cwd: std::env::current_dir().context("cannot read the current directory")?,
        vars: vars.collect(),
        now: jiff::Timestamp::now(),
    };
    if let Some(now) = env.var("HANDOFF_NOW") {
        env.now = now.parse().context("HANDOFF_NOW is not a time")?;
    }
    Ok(env)
}

/// Writes a result. Unlike `print!`, a closed pipe is an error to return and not a panic.
pub fn print(text: impl Display) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.to_string().as_bytes())?;
    Ok(stdout.flush()?)
}

pub fn print_json(value: impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(&value)? + "\n")
}

/// Tells the person something. A message can quote a file's name or content, so it is cleaned too.
pub fn tell(message: impl Display) {
    writeln!(std::io::stderr(), "handoff: {}", Redactor::default().clean(&message.to_string())).ok();
}

pub fn stdin_text() -> Result<String> {
    handoff_core::files::read_text(std::io::stdin().lock()).context("cannot read standard input")
}

pub fn anonymizer(env: &Env) -> Anonymizer {
    Anonymizer::new(&env.home, env.var("USER").or(env.var("USERNAME")))
}

/// Another of our programs, which lies beside this one.
pub fn sibling(name: &str) -> Result<std::path::PathBuf> {
    let own = handoff_core::files::resolved(&std::env::current_exe()?);
    Ok(own.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

/// Hands the terminal over to a program.
pub fn become_program(command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command).into());
    #[cfg(not(unix))]
    return command.status().map_err(Into::into).and_then(|status| status.success().then_some(()).context(status));
}

/// Starts a program that a closed terminal does not end.
pub fn spawn_detached(command: &mut Command) -> std::io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        use std::os::windows::io::AsRawHandle;
        use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
        // A child that inherited the host's pipes would keep the host waiting.
        for handle in [std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()] {
            // SAFETY: the call only clears a flag, and fails harmlessly on a handle that is not valid.
            #[allow(unsafe_code)]
            let _ = unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
        // CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP.
        std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0200);
    }
    command.spawn()
}
