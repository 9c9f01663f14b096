//! The host's end of the UART. [`hotplate_protocol::serial`] has the format.
//!
//! The console's output and a program's reach standard output by two routes. The kernel has handed its bytes to QEMU
//! before it goes on, so emptying the line before each write of a program keeps the two in order.

use hotplate_protocol::{
    Errno, Host, Program, Reply, Request,
    serial::{CLOSE, OPEN},
};
use rustix::{
    event::{PollFd, PollFlags, poll},
    io::{Errno as SystemErrno, retry_on_intr},
    net::{RecvFlags, recv},
};
use std::{
    io::{self, Read, Write},
    os::unix::net::UnixStream,
    sync::{Arc, Mutex},
    thread,
};

const KEPT_LOG: usize = 64 << 10;

pub struct Serial {
    socket: UnixStream,
    received: Mutex<Received>,
}

#[derive(Default)]
struct Received {
    console_is_open: bool,
    /// The console's write in progress. It is passed on whole, so that no program's output lands inside it.
    unfinished: Vec<u8>,
    /// What came while it was not open: a crash report.
    log: Vec<u8>,
    /// The console's, which waits until the UART is ready for it.
    input: Option<Box<dyn Read + Send>>,
}

impl Serial {
    pub fn start(socket: UnixStream, program: &Program) -> io::Result<Arc<Self>> {
        let input: Option<Box<dyn Read + Send>> = match program.script() {
            Some(text) => Some(Box::new(io::Cursor::new(text.to_owned()))),
            None => program.console_reads_input().then(|| Box::new(io::stdin()) as _),
        };
        let received = Mutex::new(Received { input, ..Received::default() });
        let serial = Arc::new(Self { socket, received });
        let reader = serial.clone();
        thread::Builder::new().spawn(move || while reader.wait() && reader.drain() {})?;
        Ok(serial)
    }

    fn wait(&self) -> bool {
        retry_on_intr(|| poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], None)).is_ok()
    }

    /// Passes on all that has arrived. Returns whether more may come.
    pub fn drain(&self) -> bool {
        let received = &mut *self.received.lock().expect("no holder panics");
        let mut buffer = [0; 4096];
        loop {
            match retry_on_intr(|| recv(&self.socket, &mut buffer, RecvFlags::DONTWAIT)) {
                Ok((count @ 1.., _)) => self.sort(received, &buffer[..count]),
                ended => return ended == Err(SystemErrno::AGAIN),
            }
        }
    }

    fn sort(&self, received: &mut Received, bytes: &[u8]) {
        for part in bytes.split_inclusive(|byte| [OPEN, CLOSE].contains(byte)) {
            let text = part.strip_suffix(&[OPEN]).or(part.strip_suffix(&[CLOSE])).unwrap_or(part);
            if received.console_is_open {
                received.unfinished.extend(text);
            } else {
                received.log.extend(text.iter().take(KEPT_LOG - received.log.len()));
            }
            if text.len() < part.len() {
                let whole = std::mem::take(&mut received.unfinished);
                // If standard output is closed, there is nowhere to say so.
                let _ = io::stdout().write_all(&whole).and_then(|()| io::stdout().flush());
                received.console_is_open = part.ends_with(&[OPEN]);
            }
        }
        if let Some(input) = received.input.take_if(|_| received.console_is_open) {
            let socket = self.socket.try_clone().expect("no descriptor is left for the console");
            thread::spawn(move || forward_input(input, &socket));
        }
    }

    /// What the kernel has written outside the console.
    pub fn log(&self) -> String {
        self.drain();
        String::from_utf8_lossy(&self.received.lock().expect("no holder panics").log).into_owned()
    }
}

/// Fails if QEMU has gone. Input that fails has simply ended.
fn forward_input(mut input: impl Read, mut socket: &UnixStream) -> io::Result<()> {
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = input.read(&mut buffer) {
        // Neither is in any text, so this keeps a wrong byte wrong.
        buffer.iter_mut().filter(|byte| **byte == CLOSE).for_each(|byte| *byte = OPEN);
        socket.write_all(&buffer[..count])?;
    }
    socket.write_all(&[CLOSE])
}

/// Lets the console's output go ahead of each write.
pub struct InOrder {
    pub serial: Arc<Serial>,
    pub host: Arc<dyn Host + Send>,
}

impl Host for InOrder {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        if let Request::Write { .. } = request {
            self.serial.drain();
        }
        self.host.call(request, input, output)
    }
}
