//! Typing at the console through a pseudo-terminal, as `expect` does.

use std::{
    fs::File,
    io::{Read, Write},
    path::Path,
    process::{Child, Command},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
    pty::{self, OpenptFlags},
    termios::{LocalModes, tcgetattr},
};

use crate::{run::Vm, workspace};

const PROMPT: &str = "hotplate> ";
const LOOK_AGAIN: Duration = Duration::from_millis(50);

struct Terminal {
    keyboard: File,
    /// The program's side, whose settings outlast it while this is open.
    device: File,
    settings: String,
    process: Child,
    unread: Vec<u8>,
}

impl Terminal {
    fn open(command: &mut Command) -> Result<Self> {
        let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        pty::unlockpt(&keyboard)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = File::from(rustix::fs::open(pty::ptsname(&keyboard, [])?, flags, Mode::empty())?);
        let settings = format!("{:?}", tcgetattr(&device)?);
        let process =
            command.stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device.try_clone()?).spawn()?;
        let mut terminal = Self { keyboard: keyboard.into(), device, settings, process, unread: Vec::new() };
        terminal.read_through(PROMPT)?;
        ensure!(!tcgetattr(&terminal.device)?.local_modes.contains(LocalModes::ECHO), "the terminal echoes by itself");
        Ok(terminal)
    }

    fn read_through(&mut self, text: &str) -> Result<String> {
        loop {
            if let Some(start) = self.unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                return Ok(String::from_utf8(self.unread.drain(..start + text.len()).collect())?);
            }
            let has_ended = self.process.try_wait()?.is_some();
            if poll(&mut [PollFd::new(&self.keyboard, PollFlags::IN)], Some(&Timespec::try_from(LOOK_AGAIN)?))? == 0 {
                ensure!(!has_ended, "it has ended without {text:?}:\n{}", String::from_utf8_lossy(&self.unread));
                continue;
            }
            let mut buffer = [0; 4096];
            let count = self.keyboard.read(&mut buffer)?;
            self.unread.extend(&buffer[..count]);
        }
    }

    fn press(&mut self, keys: &str) -> Result<()> {
        Ok(self.keyboard.write_all(keys.as_bytes())?)
    }

    /// Enters a line, and reads to the next prompt.
    fn enter(&mut self, keys: &str, parts: &[&str]) -> Result<String> {
        self.press(&format!("{keys}\r"))?;
        let screen = self.read_through(&format!("\n{PROMPT}"))?;
        ensure!(parts.iter().all(|part| screen.contains(part)), "{keys:?} has not shown {parts:?}:\n{screen}");
        Ok(screen)
    }

    fn ends_with(mut self, status: i32) -> Result<()> {
        let ended = self.process.wait()?;
        ensure!(ended.code() == Some(status), "it has ended with {ended}, not {status}");
        let settings = format!("{:?}", tcgetattr(&self.device)?);
        ensure!(settings == self.settings, "after status {status} the terminal is left as {settings}");
        Ok(())
    }
}

impl Drop for Terminal {
    /// `timeout` passes the signal on.
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            let _ = terminate(&self.process);
        }
    }
}

fn terminate(process: &Child) -> Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    kill_process(Pid::from_child(process), Signal::TERM).context("cannot end it")
}

pub fn session(vm: Vm, folder: &Path) -> Result<()> {
    let mut terminal = Terminal::open(vm.command(folder)?.arg("-cp").arg(super::tour_program()))?;
    terminal.enter("run Tour$W\t", &["run Tour$WarmUp"])?;
    terminal.enter("comp\tTour.ch\t", &["compiled Tour.check"])?;
    terminal.press("run Tour\r")?;
    terminal.read_through("run Tour\r\n")?;
    terminal.press("\x03")?;
    terminal.read_through(&format!("Tour goes on behind\r\n{PROMPT}"))?;
    terminal.press("a line to drop\x03")?;
    terminal.read_through(&format!("^C\r\n{PROMPT}"))?;

    terminal.enter("wait Tour.spin", &[])?;
    terminal.enter("stp\x1b[Do", &["\"main\": page fault at", "CR2 0x", "SafepointBlob for loops", "rax "])?;
    terminal
        .enter("disasm Tour.check", &["; poll: in a loop", "; oop map: ", "; scope: Tour.spin@", "; relocation: "])?;
    terminal.enter("\x1b[A\x17\x17deopt Tour.spin", &["invalidated Tour.check"])?;
    terminal.enter("resume", &["DeoptimizationBlob"])?;
    let parts = ["VframeArray of Tour.check", "2 elements", "UnrollBlock", "stack before:", "interpreted Tour.spin"];
    terminal.enter("vframes ma\t", &parts)?;
    terminal.enter("\x1b[A", &parts)?;
    // The program's line may come between a prompt and what is typed there.
    terminal.press("run Tour$Finish\r")?;
    terminal.read_through("the sum is right")?;
    terminal.press("wait\r\x04")?;
    terminal.ends_with(0)
}

pub fn is_restored(vm: Vm, folder: &Path) -> Result<()> {
    let open = || Terminal::open(vm.command(folder)?.arg("-cp").arg(workspace::classes()?));
    for (keys, status) in [("stop\rexit 3\r", 3), ("run Exit exit 7\r", 7), ("run Crash\r", 125)] {
        let mut terminal = open()?;
        terminal.press(keys)?;
        terminal.ends_with(status)?;
    }
    let terminal = open()?;
    terminate(&terminal.process)?;
    terminal.ends_with(143)
}
