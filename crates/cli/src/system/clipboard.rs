//! The clipboard. On X11 and Wayland its content lives only as long as a process that serves it,
//! so the usual helper programs are used, which stay behind.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use base64::Engine;
use handoff_core::Env;

pub enum Copied {
    Confirmed,
    /// Sent to the terminal (OSC 52), which never says whether it took it.
    Offered,
}

/// A program that copies, and one that pastes.
type Helper = [&'static [&'static str]; 2];

fn helpers(env: &Env) -> Vec<Helper> {
    let wayland: Helper = [&["wl-copy"], &["wl-paste", "--no-newline"]];
    let x11: [Helper; 2] = [
        [&["xclip", "-selection", "clipboard"], &["xclip", "-selection", "clipboard", "-o"]],
        [&["xsel", "-ib"], &["xsel", "-ob"]],
    ];
    let windows: Helper = [
        &["clip.exe"],
        &["powershell.exe", "-NoProfile", "-Command", "[Console]::OutputEncoding=[Text.Encoding]::UTF8; Get-Clipboard -Raw"],
    ];
    let mut all = vec![[&["pbcopy"][..], &["pbpaste"]], wayland, x11[0], x11[1]];
    if env.is_wsl() {
        all.insert(0, windows);
    }
    all
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    // pbcopy reads bytes in the locale's encoding.
    command.args(&words[1..]).env("LC_CTYPE", "UTF-8").stderr(Stdio::null());
    command
}

pub fn copy(env: &Env, text: &str) -> Result<Copied> {
    #[cfg(windows)]
    if arboard::Clipboard::new().and_then(|mut clipboard| clipboard.set_text(text)).is_ok() {
        return Ok(Copied::Confirmed);
    }
    // Over SSH the person's clipboard is at the terminal's end.
    if env.var("SSH_CONNECTION").or(env.var("SSH_TTY")).is_some() && offer_to_terminal(text).is_ok() {
        return Ok(Copied::Offered);
    }
    for [words, _] in helpers(env) {
        let bytes = if words[0] == "clip.exe" {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            text.as_bytes().to_vec()
        };
        let Ok(mut child) = command(words).stdin(Stdio::piped()).stdout(Stdio::null()).spawn() else { continue };
        let written = child.stdin.take().is_some_and(|mut stdin| stdin.write_all(&bytes).is_ok());
        if child.wait()?.success() && written {
            return Ok(Copied::Confirmed);
        }
    }
    bail!("there is no clipboard to copy to; install wl-clipboard, xclip or xsel")
}

fn offer_to_terminal(text: &str) -> std::io::Result<()> {
    let mut terminal = std::fs::File::options().write(true).open("/dev/tty")?;
    write!(terminal, "\x1b]52;c;{}\x07", base64::engine::general_purpose::STANDARD.encode(text))
}

pub fn paste(env: &Env) -> Result<String> {
    #[cfg(windows)]
    if let Ok(text) = arboard::Clipboard::new().and_then(|mut clipboard| clipboard.get_text()) {
        return Ok(handoff_core::files::read_text(text.as_bytes())?);
    }
    let pasted =
        helpers(env).into_iter().filter_map(|[_, words]| command(words).output().ok()).find(|output| output.status.success());
    match pasted {
        Some(output) => Ok(handoff_core::files::read_text(&output.stdout[..])?),
        None => bail!("there is no clipboard to read; install wl-clipboard, xclip or xsel, or pipe the text in"),
    }
}
