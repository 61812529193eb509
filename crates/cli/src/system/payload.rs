//! The first JSON value on standard input. A host may never close the pipe, so this waits for
//! neither its end nor for long.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use anyhow::Result;
use handoff_core::hosts::protocol;

const PATIENCE: Duration = Duration::from_secs(2);

/// `None` if there is nothing.
pub fn stdin_json() -> Result<Option<serde_json::Value>> {
    Ok(protocol::read(io::BufReader::with_capacity(64 << 10, Until(Instant::now() + PATIENCE)))?)
}

/// Standard input, until a deadline.
struct Until(Instant);

impl Read for Until {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let late = || io::Error::other("no payload came on standard input within 2 s");
        read_within(self.0.saturating_duration_since(Instant::now()), buffer)?.ok_or_else(late)
    }
}

/// A thread to wait on would be a tenth of a hook's time.
#[cfg(unix)]
fn read_within(patience: Duration, buffer: &mut [u8]) -> io::Result<Option<usize>> {
    use rustix::event::{PollFd, PollFlags, poll};
    let (stdin, patience) = (io::stdin(), patience.try_into().map_err(io::Error::other)?);
    let is_ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience))? > 0;
    Ok(is_ready.then(|| rustix::io::read(&stdin, buffer)).transpose()?)
}

#[cfg(not(unix))]
fn read_within(patience: Duration, buffer: &mut [u8]) -> io::Result<Option<usize>> {
    let ((sender, receiver), mut own) = (std::sync::mpsc::channel(), buffer.to_vec());
    std::thread::spawn(move || sender.send(io::stdin().read(&mut own).map(|count| own[..count].to_vec())));
    receiver.recv_timeout(patience).ok().map(|bytes| (&bytes?[..]).read(buffer)).transpose()
}
