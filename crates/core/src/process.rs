//! Running another program, with a deadline.

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// What a program printed, given `input`. It is killed if it takes longer than `patience`.
/// The caller says where its standard error goes.
pub fn run(command: &mut Command, input: &[u8], patience: Duration) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let Ok(stdout) = stdout.recv_timeout(patience) else {
        child.kill().and_then(|()| child.wait())?;
        return Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {} s", patience.as_secs())));
    };
    // A process that the program left behind may keep the pipe open.
    Ok(Output { status: child.wait()?, stdout, stderr: stderr.recv_timeout(Duration::from_millis(100)).unwrap_or_default() })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(mut pipe) = pipe {
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            pipe.read_to_end(&mut bytes).ok();
            sender.send(bytes)
        });
    }
    receiver
}

/// A command line for the shell that agents run hooks in.
pub fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) && which::which("sh").is_err() { ("powershell", "-Command") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]).stderr(Stdio::piped());
    command
}
