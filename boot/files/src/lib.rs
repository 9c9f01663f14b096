//! Serves the guest's files and streams from the host, and shows it nothing outside its [`View`].
//!
//! The host's kernel never follows a link for the guest: `walk` resolves every path one name at a time, and each
//! operation then acts on one name in a directory that is already open. So no race can lead outside the view.
#![forbid(unsafe_code)]

mod descriptors;
mod open_file;
mod paths;
mod scratch;
mod signals;
mod system;
mod terminal;
mod view;
mod waiting;
mod walk;

pub use scratch::Scratch;
pub use view::{View, ViewError};

use descriptors::Descriptors;
use hotplate_protocol::{ConsoleInput, Errno, Fd, Host, Program, Reply, Request, Target, VmConfig};
use open_file::OpenFile;
use serde::{Deserialize, Serialize};
use signals::Signals;
use std::{
    ffi::OsString,
    fs::File,
    io::{self, Write},
    os::fd::AsFd,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};
use terminal::RawMode;
use view::Visibility;
use walk::{Links, Tree};

/// What the launcher hands to the Linux twin, which serves its own files.
#[derive(Serialize, Deserialize)]
pub struct HostedLaunch {
    pub config: VmConfig,
    pub view: View,
    pub boot_image: Option<PathBuf>,
    pub cpus: u32,
    pub timeout: Option<Duration>,
    pub log_file: Option<OsString>,
    pub recording: Option<PathBuf>,
}

pub struct Files {
    tree: Tree,
    descriptors: Descriptors,
    raw_mode: Mutex<Option<RawMode>>,
    signals: Signals,
    log: Arc<OpenFile>,
    recording: Option<File>,
}

impl Files {
    /// The guest's standard streams are this process's own.
    pub fn new(view: View) -> io::Result<Self> {
        system::raise_descriptor_limit();
        let descriptors = Descriptors::with_standard_streams()?;
        Ok(Self {
            tree: Tree::new(view)?,
            log: descriptors.get(Fd::STDERR)?,
            descriptors,
            recording: None,
            raw_mode: Mutex::default(),
            signals: Signals::default(),
        })
    }

    /// Appends the VM's events to an existing file, which need not be in the view.
    pub fn with_recording(mut self, path: Option<PathBuf>) -> io::Result<Self> {
        self.recording = path.map(|path| File::options().append(true).open(path)).transpose()?;
        Ok(self)
    }

    /// Sends the log to a new file, if one is named, in place of standard error.
    pub fn with_log_file(mut self, path: Option<OsString>) -> io::Result<Self> {
        if let Some(path) = path.map(PathBuf::from) {
            let explain = |error: io::Error| io::Error::other(format!("cannot write {}: {error}", path.display()));
            let file = File::create(&path).map_err(explain)?;
            self.log = Arc::new(OpenFile::new(file.into(), path, Visibility::Device));
        }
        Ok(self)
    }

    /// The host's side of an open file.
    pub fn host_file(&self, fd: Fd) -> std::result::Result<Arc<impl AsFd + use<>>, Errno> {
        self.descriptors.get(fd).map_err(to_errno)
    }

    /// Waits until the guest has handled the signal. False means that the process is to end now: the guest hangs,
    /// or is still busy with an earlier signal.
    pub fn forward_signal(&self, signal: i32) -> bool {
        self.signals.forward(signal)
    }

    /// If the console reads standard input, the guest's own is empty, and a terminal is in raw mode until the clean-up.
    pub fn leave_input_to_console(&self, program: &Program) -> io::Result<()> {
        if program.console_reads_input() {
            self.descriptors.empty_standard_input()?;
        }
        if let Program::Console(ConsoleInput::Terminal) = program {
            let mut raw_mode = self.raw_mode.lock().unwrap();
            *raw_mode = Some(RawMode::enter()?);
        }
        Ok(())
    }

    /// Restores the terminal and removes the private temporary folder. Dropping does so too.
    pub fn clean_up(&self) {
        self.raw_mode.lock().unwrap().take();
        self.tree.remove_temporary_folder();
    }

    fn serve(&self, request: &Request, input: &[u8], output: &mut [u8]) -> io::Result<Reply> {
        let file = |fd: &Fd| self.descriptors.get(*fd);
        let follow = |path: &[u8]| self.tree.walk(path, Links::Follow);
        let name = |path: &[u8]| self.tree.walk(path, Links::KeepLast);
        let place = |path: &[u8], follow_links: bool| if follow_links { follow(path) } else { name(path) };
        let stream = |path: &[u8]| self.descriptors.standard_stream(path);
        let count = |count: usize| Reply::Number(count as u64);
        let done = |()| Reply::Done;
        let opened = |file| Reply::Number(self.descriptors.add(file).0 as u64);

        match request {
            Request::Open { path, flags, mode } => match stream(path) {
                Some(stream) => Ok(opened(stream)),
                None => paths::open(&self.tree, path, *flags, *mode).map(Arc::new).map(opened),
            },
            Request::Close { fd } => self.descriptors.remove(*fd).map(done),
            Request::Duplicate { fd } => file(fd).map(opened),
            Request::Read { fd, offset } => file(fd)?.read(output, *offset).map(count),
            Request::Write { fd, offset } => file(fd)?.write(input, *offset).map(count),
            Request::Stat { path, follow_links } => match stream(path) {
                Some(stream) => stream.stat().map(Reply::Stat),
                None => place(path, *follow_links)?.stat().map(Reply::Stat),
            },
            Request::StatOpen { fd } => file(fd)?.stat().map(Reply::Stat),
            Request::Seek { fd, to } => file(fd)?.seek(*to).map(Reply::Number),
            Request::Truncate { fd, length } => file(fd)?.truncate(*length).map(done),
            Request::Sync { fd, metadata } => file(fd)?.sync(*metadata).map(done),
            Request::Available { fd } => file(fd)?.available().map(Reply::Number),
            Request::List { fd } => file(fd)?.list(self.tree.view()).map(Reply::Names),
            Request::PathOf { fd } => Ok(Reply::Bytes(bytes(&file(fd)?.path))),
            Request::Lock { fd, kind, start, length } => file(fd)?.lock(*kind, *start, *length).map(done),
            Request::IsTerminal { fd } => Ok(Reply::Number(file(fd)?.is_terminal().into())),
            Request::IsAppending { fd } => Ok(Reply::Number(file(fd)?.is_appending()?.into())),
            Request::SetEcho { fd, echo } => file(fd)?.set_echo(*echo).map(|old| Reply::Number(old.into())),

            Request::MakeDirectory { path, mode } => name(path)?.make_directory(*mode).map(done),
            Request::RemoveDirectory { path } => name(path)?.remove_directory().map(done),
            Request::Unlink { path } => name(path)?.unlink().map(done),
            Request::Rename { from, to } => name(from)?.rename(&name(to)?).map(done),
            Request::HardLink { existing, link } => name(link)?.link_to(&name(existing)?).map(done),
            Request::SymbolicLink { target, link } => name(link)?.make_symbolic_link(target).map(done),
            Request::ReadLink { path } => name(path)?.read_link().map(Reply::Bytes),
            Request::RealPath { path } => follow(path)?.real_path().map(Reply::Bytes),
            Request::Access { path, .. } if stream(path).is_some() => Ok(Reply::Done),
            Request::Access { path, mode } => follow(path)?.check_access(*mode).map(done),
            Request::SetMode { file: target, mode } => match target {
                Target::Path { path, follow_links } => place(path, *follow_links)?.set_mode(*mode).map(done),
                Target::Open(fd) => file(fd)?.set_mode(*mode).map(done),
            },
            Request::SetOwner { file: target, user, group } => match target {
                Target::Path { path, follow_links } => place(path, *follow_links)?.set_owner(*user, *group).map(done),
                Target::Open(fd) => file(fd)?.set_owner(*user, *group).map(done),
            },
            Request::SetTimes { file: target, accessed, modified } => {
                let times = system::timestamps(*accessed, *modified);
                match target {
                    Target::Path { path, follow_links } => place(path, *follow_links)?.set_times(&times).map(done),
                    Target::Open(fd) => file(fd)?.set_times(&times).map(done),
                }
            }
            Request::Space { path } => follow(path)?.space().map(Reply::Space),
            Request::Mounts => system::mounts(self.tree.view()).map(Reply::Mounts),

            Request::GetAttribute { fd, name } => file(fd)?.attribute(name, output).map(count),
            Request::SetAttribute { fd, name } => file(fd)?.set_attribute(name, input).map(done),
            Request::RemoveAttribute { fd, name } => file(fd)?.remove_attribute(name).map(done),
            Request::ListAttributes { fd } => file(fd)?.attribute_names().map(Reply::Names),

            Request::NameOf { kind, id } => system::name_of(*kind, *id).map(Reply::Bytes),
            Request::IdOf { kind, name } => system::id_of(*kind, name).map(|id| Reply::Number(id.into())),
            Request::Entropy => system::fill_with_entropy(output).map(|()| count(output.len())),
            Request::Figure(figure) => Ok(Reply::Number(system::figure(*figure, &self.descriptors))),

            Request::NewPipe { blocking } => Ok(Reply::Pipe(waiting::pipe()?.map(|end| {
                end.set_blocking(*blocking);
                self.descriptors.add(Arc::new(end))
            }))),
            Request::SetBlocking { fd, blocking } => file(fd).map(|file| file.set_blocking(*blocking)).map(done),
            Request::Interrupt { fd } => file(fd)?.interrupt().map(done),
            Request::AwaitInput([first, second]) => waiting::await_input([&*file(first)?, &*file(second)?]).map(count),
            Request::NewWatcher => waiting::watcher().map(Arc::new).map(opened),
            Request::Watch { watcher, directory, events } => {
                Ok(Reply::Number(file(watcher)?.watch(&*file(directory)?, *events)? as u64))
            }
            Request::StopWatching { watcher, watch } => file(watcher)?.stop_watching(*watch).map(done),

            Request::NextSignal { is_shutting_down } => Ok(Reply::Number(self.signals.next(*is_shutting_down) as u64)),
            Request::Log => self.log.write(input, None).map(count),
            Request::Record => match self.recording.as_ref() {
                Some(mut recording) => recording.write_all(input).map(done),
                None => fail(Errno::EBADF),
            },
        }
    }
}

impl Host for Files {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        self.serve(request, input, output).map_err(to_errno)
    }
}

fn to_errno(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EINVAL, Errno)
}

fn fail<T>(errno: Errno) -> io::Result<T> {
    Err(io::Error::from_raw_os_error(errno.0))
}

fn bytes(name: impl AsRef<std::ffi::OsStr>) -> Vec<u8> {
    name.as_ref().as_encoded_bytes().to_vec()
}
