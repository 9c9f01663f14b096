//! Answers the kernel's calls. [`hotplate_protocol::channel`] has the format.
//!
//! Idle threads wait on a one-shot epoll, so a fragment wakes exactly one of them. The thread that completes a call
//! also serves it, which saves a hand-over, and first makes sure that another is left to listen. So a call may block
//! for as long as it likes.
//!
//! No length from the guest is believed: each is checked against a limit before anything is allocated for it.

use crate::{
    Machine, Model,
    clock::Sample,
    mailbox::{self, Mailbox},
};
use hotplate_protocol::{
    Host, Request, VmConfig,
    channel::{AnswerHeader, Call, FragmentHeader, HeaderBytes, MAX_FRAGMENT, Start},
};
use rustix::event::epoll::{self, EventData, EventFlags};
use std::{
    collections::HashMap,
    io::{self, ErrorKind, Read, Write},
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::net::UnixStream},
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::UNIX_EPOCH,
};

/// The most calls that may be arriving, and the most that may be being served.
const MAX_CALLS: usize = 1 << 14;
/// The most bytes in calls that are arriving: the largest Java buffer, and room for others.
const MAX_ARRIVING: usize = 3 << 30;
const ONE_FRAGMENT: EventFlags = EventFlags::IN.union(EventFlags::ONESHOT);

pub enum Ending {
    Exited(i32),
    /// QEMU has gone.
    Closed,
    Broken(String),
}

pub struct Server {
    socket: UnixStream,
    mailbox: Option<Mailbox>,
    epoll: OwnedFd,
    arriving: Mutex<Arriving>,
    /// Held while an answer is written.
    answering: Mutex<()>,
    threads: AtomicUsize,
    listeners: AtomicUsize,
    ending: Sender<Ending>,
    host: Arc<dyn Host + Send>,
    machine: Machine,
    config: VmConfig,
    started: Sample,
}

/// The calls whose last fragment has not come yet.
#[derive(Default)]
struct Arriving {
    by_call: HashMap<u32, Vec<u8>>,
    total: usize,
}

fn malformed(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

impl Server {
    /// Serves until the other end closes. The first message on the receiver says how the run has ended.
    pub fn start(
        socket: UnixStream,
        mailbox: Option<Mailbox>,
        machine: &Machine,
        config: &VmConfig,
        host: Arc<dyn Host + Send>,
    ) -> io::Result<Receiver<Ending>> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        epoll::add(&epoll, &socket, EventData::new_u64(0), ONE_FRAGMENT)?;
        let (ending, receiver) = mpsc::channel();
        let server = Arc::new(Self {
            socket,
            mailbox,
            epoll,
            arriving: Mutex::default(),
            answering: Mutex::default(),
            threads: AtomicUsize::new(0),
            listeners: AtomicUsize::new(0),
            ending,
            host,
            machine: machine.clone(),
            config: config.clone(),
            started: Sample::now(),
        });
        server.add_listener()?;
        Ok(receiver)
    }

    fn add_listener(self: &Arc<Self>) -> io::Result<()> {
        if self.threads.fetch_add(1, SeqCst) > MAX_CALLS {
            return Err(malformed("too many calls at once"));
        }
        self.listeners.fetch_add(1, SeqCst);
        let server = Arc::clone(self);
        let run = move || {
            let ending = match panic::catch_unwind(AssertUnwindSafe(|| server.listen())) {
                Ok(Ok(status)) => Ending::Exited(status),
                Ok(Err(error)) => match error.kind() {
                    ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Ending::Closed,
                    _ => Ending::Broken(error.to_string()),
                },
                Err(_) => Ending::Broken("the host has panicked".into()),
            };
            // Only the first ending has a reader.
            let _ = server.ending.send(ending);
        };
        thread::Builder::new().spawn(run).map(drop)
    }

    /// Returns the exit status, if this is the thread that gets it.
    fn listen(self: &Arc<Self>) -> io::Result<i32> {
        loop {
            rustix::io::retry_on_intr(|| epoll::wait(&self.epoll, &mut [MaybeUninit::uninit()], None).map(drop))?;
            let fragment = self.read_fragment();
            // After an error too, so that every thread sees the end of the stream.
            epoll::modify(&self.epoll, &self.socket, EventData::new_u64(0), ONE_FRAGMENT)?;
            let Some((number, message)) = fragment? else { continue };

            if self.listeners.fetch_sub(1, SeqCst) == 1 {
                self.add_listener()?;
            }
            if let Some(status) = self.serve(number, &message, None)? {
                return Ok(status);
            }
            if let Some(mailbox) = self.mailbox.as_ref().filter(|mailbox| mailbox.open()) {
                while let Some((number, message)) = mailbox.take() {
                    if let Some(status) = self.serve(number, &message, Some(mailbox))? {
                        return Ok(status);
                    }
                }
            }
            self.listeners.fetch_add(1, SeqCst);
        }
    }

    /// Returns a call's number and bytes if the fragment is its last.
    fn read_fragment(&self) -> io::Result<Option<(u32, Vec<u8>)>> {
        let mut header = HeaderBytes::default();
        (&self.socket).read_exact(header.as_flattened_mut())?;
        let header = FragmentHeader::decode(header);
        let length = header.length as usize;

        let arriving = &mut *self.arriving.lock().expect("no holder panics");
        if length > MAX_FRAGMENT || arriving.total + length > MAX_ARRIVING || arriving.by_call.len() > MAX_CALLS {
            return Err(malformed(format!("no room for a fragment of {length} bytes")));
        }
        let mut message = arriving.by_call.remove(&header.call).unwrap_or_default();
        let start = message.len();
        message.resize(start + length, 0);
        (&self.socket).read_exact(&mut message[start..])?;
        if header.is_last {
            arriving.total -= start;
            return Ok(Some((header.call, message)));
        }
        arriving.total += length;
        arriving.by_call.insert(header.call, message);
        Ok(None)
    }

    fn describe_start(&self) -> Start {
        Start {
            cpus: self.machine.cpus,
            ticks_per_second: self.started.ticks_per_second_since(),
            wall_time: UNIX_EPOCH.elapsed().unwrap_or_default(),
            // q35's firmware works in high memory, and more arguments may load anything anywhere.
            memory_is_zero: self.machine.model == Model::Microvm && self.machine.extra_arguments.is_empty(),
            mailbox: self.mailbox.as_ref().map(|_| mailbox::ADDRESS),
            config: self.config.clone(),
        }
    }

    /// Answers the way that the call has come, if it can. Returns the status of a call to exit.
    fn serve(&self, number: u32, message: &[u8], mailbox: Option<&Mailbox>) -> io::Result<Option<i32>> {
        let (answer, output) = match postcard::take_from_bytes::<Call<Request>>(message).map_err(malformed)? {
            (Call::Start, _) => (postcard::to_vec(&self.describe_start()), Vec::new()),
            (Call::Host { request, output_length }, input) => {
                if u64::from(output_length) > self.machine.memory {
                    return Err(malformed(format!("an output of {output_length} bytes is larger than the machine")));
                }
                let mut output = vec![0; output_length as usize];
                let reply = self.host.call(&request, input, &mut output);
                output.truncate(reply.as_ref().map_or(0, |reply| reply.filled(output.len())));
                (postcard::to_vec(&reply), output)
            }
            (Call::Exit(status), _) => return Ok(Some(status)),
        };
        let answer = answer.map_err(malformed)?;
        if !mailbox.is_some_and(|mailbox| mailbox.answer(number, &answer, &output)) {
            self.answer(number, &answer, &output)?;
        }
        Ok(None)
    }

    fn answer(&self, call: u32, answer: &[u8], output: &[u8]) -> io::Result<()> {
        let answer_length = answer.len().try_into().map_err(malformed)?;
        let header = AnswerHeader { call, answer_length, output_length: output.len() as u32 };
        // One write wakes QEMU once; past the first fragment's worth, sparing the copy is worth more.
        let (first, rest) = output.split_at(output.len().min(MAX_FRAGMENT));
        let message = [header.encode().as_flattened(), answer, first].concat();
        let _answering = self.answering.lock().expect("no holder panics");
        (&self.socket).write_all(&message)?;
        (&self.socket).write_all(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hotplate_protocol::{Errno, Fd, Reply};

    struct NoHost;

    impl Host for NoHost {
        fn call(&self, request: &Request, _: &[u8], _: &mut [u8]) -> Result<Reply, Errno> {
            panic!("{request:?} has reached the host")
        }
    }

    /// Sends one fragment, and returns why the server has given up.
    fn complaint(length: usize, bytes: &[u8]) -> String {
        let machine = Machine::new("unused".into(), 32 << 20);
        let (ours, mut guest) = UnixStream::pair().unwrap();
        let ending = machine.serve(ours, &VmConfig::default(), Arc::new(NoHost)).unwrap();
        let header = FragmentHeader { call: 0, length: length as u32, is_last: true }.encode();
        guest.write_all(&[header.as_flattened(), bytes].concat()).unwrap();
        let Ok(Ending::Broken(cause)) = ending.recv() else { panic!("the server has not complained") };
        cause
    }

    #[test]
    fn a_fragment_that_is_too_long_is_refused() {
        assert_eq!(complaint(MAX_FRAGMENT + 1, &[]), "no room for a fragment of 65537 bytes");
    }

    #[test]
    fn an_output_larger_than_the_machine_is_refused() {
        let call = Call::Host { request: Request::Read { fd: Fd::STDIN, offset: None }, output_length: u32::MAX };
        let bytes = postcard::to_vec(&call).unwrap();
        assert!(complaint(bytes.len(), &bytes).ends_with("larger than the machine"));
    }

    #[test]
    fn a_length_inside_a_call_is_not_believed() {
        // An `Open` whose path claims 2^35 bytes.
        let bytes = [1, 0, 0x80, 0x80, 0x80, 0x80, 0x80, 1, b'/'];
        let ends_early = postcard::from_bytes::<u8>(&[]).unwrap_err();
        assert_eq!(complaint(bytes.len(), &bytes), ends_early.to_string());
    }
}
