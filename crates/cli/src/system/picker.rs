//! Choosing from a list, on a terminal.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use inquire::MultiSelect;

pub fn is_available() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// The indexes of the rows that were ticked.
pub fn several(prompt: &str, rows: Vec<String>, ticked: &[usize]) -> Result<Vec<usize>> {
    if !is_available() {
        bail!("the picker needs a terminal; `handoff list` shows the ids to name instead");
    }
    let help = "type to filter, space to tick, enter to confirm, esc to cancel";
    let picked = MultiSelect::new(prompt, rows)
        .with_default(ticked)
        .with_page_size(15)
        .with_help_message(help)
        .with_formatter(&|rows| format!("{} ticked", rows.len()))
        .raw_prompt()?;
    Ok(picked.into_iter().map(|row| row.index).collect())
}

pub fn one(prompt: &str, rows: Vec<String>) -> Result<usize> {
    Ok(inquire::Select::new(prompt, rows).raw_prompt()?.index)
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    Ok(inquire::Confirm::new(question).with_default(default).prompt()?)
}
