//! What the guest can and cannot reach, asked through `Host` as the natives ask.

use hotplate_files::{Files, View, ViewError};
use hotplate_protocol::{
    Errno, Fd, Host, Position, Principal, Request, Target, Timestamp, access,
    open::{CREATE, DIRECTORY, EXCLUSIVE, READ_ONLY, READ_WRITE, TRUNCATE, WRITE_ONLY},
};
use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

struct Guest {
    files: Files,
    root: PathBuf,
    _folder: tempfile::TempDir,
}

fn bytes(path: impl AsRef<Path>) -> Vec<u8> {
    path.as_ref().as_os_str().as_encoded_bytes().to_vec()
}

impl Guest {
    /// Works in `work`, beside `jdk`, `jars`, `data` and what it must not see. Each file holds its own path.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let files = "work/own work/classes/A work/outer/frozen/f jdk/release etc/conf etc/other jars/a-1.jar \
                     jars/other.jar data/d secret/key";
        for file in files.split_whitespace() {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), file).unwrap();
        }
        symlink(root.join("etc/conf"), root.join("jdk/conf")).unwrap();
        for (link, target) in [
            ("jars/a.jar", "a-1.jar"),
            ("work/escape", "../secret"),
            ("work/classes/escape", "../../secret/key"),
            ("work/to-data", "../data"),
            ("work/loop", "loop"),
        ] {
            symlink(target, root.join(link)).unwrap();
        }
        let mut view = View::new(&root.join("work")).unwrap();
        view.share_jdk(&root.join("jdk")).unwrap();
        view.share(Path::new("../data"), true).unwrap();
        view.share(Path::new("outer/frozen"), false).unwrap();
        for entry in ["classes", "../jars/a.jar", "missing.jar", "/"] {
            view.share_class_path_entry(Path::new(entry));
        }
        Self { files: Files::new(view).unwrap(), root, _folder: folder }
    }

    fn open(&self, path: impl AsRef<Path>, flags: i32) -> Result<Fd, Errno> {
        Ok(Fd(self.files.ask(&Request::Open { path: bytes(path), flags, mode: 0o644 })?.number()? as i32))
    }

    fn read(&self, path: impl AsRef<Path>) -> Result<String, Errno> {
        let (fd, mut buffer) = (self.open(path, READ_ONLY)?, [0; 64]);
        let count = self.files.call(&Request::Read { fd, offset: None }, &[], &mut buffer)?.number()?;
        Ok(String::from_utf8_lossy(&buffer[..count as usize]).into())
    }

    fn write(&self, path: impl AsRef<Path>, text: &str) -> Result<(), Errno> {
        let fd = self.open(path, WRITE_ONLY | CREATE | TRUNCATE)?;
        self.files.call(&Request::Write { fd, offset: None }, text.as_bytes(), &mut []).map(drop)
    }

    fn list(&self, path: impl AsRef<Path>) -> Vec<String> {
        let fd = self.open(path, READ_ONLY | DIRECTORY).unwrap();
        let names = self.files.ask(&Request::List { fd }).unwrap().names().unwrap();
        let mut names: Vec<_> = names.into_iter().map(|name| String::from_utf8(name).unwrap()).collect();
        names.sort();
        names
    }

    fn run(&self, request: Request) -> Result<(), Errno> {
        self.files.ask(&request).map(drop)
    }

    fn number(&self, request: Request) -> u64 {
        self.files.ask(&request).unwrap().number().unwrap()
    }
}

#[test]
fn the_working_directory_and_shares_are_writable() {
    let guest = Guest::new();
    for path in ["new", "classes/B", "../data/new", "to-data/linked"] {
        guest.write(path, "text").unwrap();
        assert_eq!(fs::read_to_string(guest.root.join("work").join(path)).unwrap(), "text");
    }
    guest.run(Request::MakeDirectory { path: bytes("folder"), mode: 0o755 }).unwrap();
    guest.run(Request::Rename { from: bytes("new"), to: bytes("folder/moved") }).unwrap();
    assert_eq!(guest.list("folder"), ["moved"]);
    assert_eq!(guest.run(Request::RemoveDirectory { path: bytes("folder") }), Err(Errno::ENOTEMPTY));
    guest.run(Request::Unlink { path: bytes("folder/moved") }).unwrap();
    guest.run(Request::RemoveDirectory { path: bytes("folder") }).unwrap();
    assert!(!guest.root.join("work/folder").exists());
}

#[test]
fn read_only_shares_refuse_every_change() {
    let guest = Guest::new();
    for path in ["../jdk/release", "../jdk/conf", "../etc/conf", "../jars/a.jar", "outer/frozen/f"] {
        let before = guest.read(path).unwrap();
        let named = Target::Path { path: bytes(path), follow_links: true };
        let open = Target::Open(guest.open(path, READ_ONLY).unwrap());
        assert_eq!(guest.write(path, ""), Err(Errno::EROFS));
        assert_eq!(guest.open(path, READ_ONLY | TRUNCATE), Err(Errno::EROFS));
        for file in [named, open] {
            assert_eq!(guest.run(Request::SetMode { file: file.clone(), mode: 0 }), Err(Errno::EROFS));
            let modified = Some(Timestamp::default());
            assert_eq!(guest.run(Request::SetTimes { file, accessed: None, modified }), Err(Errno::EROFS));
        }
        assert_eq!(guest.run(Request::Access { path: bytes(path), mode: access::WRITE }), Err(Errno::EROFS));
        assert_eq!(guest.run(Request::Unlink { path: bytes(path) }), Err(Errno::EROFS));
        assert_eq!(guest.run(Request::Rename { from: bytes("own"), to: bytes(path) }), Err(Errno::EROFS));
        assert_eq!(guest.run(Request::HardLink { existing: bytes(path), link: bytes("alias") }), Err(Errno::EXDEV));
        assert_eq!(guest.read(path).unwrap(), before);
    }
    assert_eq!(guest.run(Request::Rename { from: bytes("outer"), to: bytes("thawed") }), Err(Errno::EBUSY));
    assert_eq!(guest.run(Request::MakeDirectory { path: bytes("../jdk"), mode: 0 }), Err(Errno::EEXIST));
}

#[test]
fn nothing_else_exists() {
    let guest = Guest::new();
    guest.run(Request::SymbolicLink { target: bytes(guest.root.join("secret")), link: bytes("made") }).unwrap();
    for path in ["../secret/key", "escape/key", "classes/escape", "made/key", "../etc/other", "../jars/other.jar"] {
        assert_eq!(guest.read(path), Err(Errno::ENOENT), "{path}");
        assert_eq!(guest.write(path, ""), Err(Errno::ENOENT), "{path}");
        assert_eq!(guest.run(Request::Stat { path: bytes(path), follow_links: true }), Err(Errno::ENOENT));
    }
    assert_eq!(guest.read("../secret/../work/own"), Err(Errno::ENOENT));
    assert_eq!(guest.write("../new", ""), Err(Errno::ENOENT));
    assert_eq!(guest.read("loop"), Err(Errno::ELOOP));
    assert_eq!(guest.read("own/x"), Err(Errno::ENOTDIR));
    assert_eq!(guest.open("classes/escape", WRITE_ONLY | CREATE | EXCLUSIVE), Err(Errno::EEXIST));
}

#[test]
fn ancestors_show_only_the_way_to_shares() {
    let guest = Guest::new();
    assert_eq!(guest.list(".."), ["data", "etc", "jars", "jdk", "work"]);
    assert_eq!(guest.list("../jars"), ["a-1.jar", "a.jar"]);
    assert!(!guest.list("/").contains(&"proc".into()));
    let stat = guest.files.ask(&Request::Stat { path: bytes("/../.."), follow_links: true });
    assert!(stat.unwrap().stat().unwrap().is_directory());
    let real = guest.files.ask(&Request::RealPath { path: bytes("to-data/.././jdk/conf") });
    assert_eq!(real.unwrap().bytes().unwrap(), bytes(guest.root.join("etc/conf")));
}

#[test]
fn the_root_is_never_shared() {
    let mut guest = Guest::new();
    let mut view = View::new(Path::new("/")).unwrap();
    assert!(matches!(view.share(Path::new("/dev/.."), false), Err(ViewError::Root)));
    view.share_class_path_entry(Path::new("."));
    guest.files = Files::new(view).unwrap();
    assert_eq!(guest.read(guest.root.join("secret/key")), Err(Errno::ENOENT));
    assert_eq!(guest.list("."), ["dev", "tmp", "var"]);
}

#[test]
fn the_temporary_folder_is_private() {
    let (guest, other) = (Guest::new(), Guest::new());
    let name = format!("/tmp/{}-private", guest.root.file_name().unwrap().display());
    guest.run(Request::MakeDirectory { path: bytes(&name), mode: 0o755 }).unwrap();
    let file = format!("{name}/file");
    guest.write(&file, "mine").unwrap();
    assert_eq!(guest.read(format!("{name}/../..{file}")).unwrap(), "mine");
    assert!(guest.list("/tmp").iter().any(|entry| name.ends_with(entry)));
    assert_eq!(other.read(&file), Err(Errno::ENOENT));
    assert_eq!(guest.read(other.root.join("work/own")), Err(Errno::ENOENT));
    assert!(!Path::new(&name).exists());
    guest.files.clean_up();
    assert_eq!(guest.read(&file), Err(Errno::ENOENT));
    assert_eq!(View::new(Path::new("/tmp")).unwrap().temporary_folder(), Path::new("/var/tmp"));
}

#[test]
fn devices_work_and_stay() {
    let guest = Guest::new();
    guest.write("/dev/null", "gone").unwrap();
    assert_eq!(guest.read("/dev/null").unwrap(), "");
    assert_ne!(guest.read("/dev/random").unwrap(), guest.read("/dev/urandom").unwrap());
    assert_eq!(guest.run(Request::Access { path: bytes("/dev"), mode: access::WRITE }).ok(), None);
}

#[test]
fn open_files_have_positions() {
    let guest = Guest::new();
    let fd = guest.open("own", READ_WRITE).unwrap();
    let twin = Fd(guest.number(Request::Duplicate { fd }) as i32);
    assert_eq!(guest.number(Request::Seek { fd, to: Position::End(-3) }), 5);
    guest.files.call(&Request::Write { fd, offset: Some(0) }, b"WO", &mut []).unwrap();
    guest.run(Request::Truncate { fd, length: 7 }).unwrap();
    guest.run(Request::Close { fd }).unwrap();
    assert_eq!(guest.run(Request::Close { fd }), Err(Errno::EBADF));
    assert_eq!(guest.number(Request::Available { fd: twin }), 2);
    assert_eq!(guest.read("own").unwrap(), "WOrk/ow");
    guest.run(Request::Close { fd: Fd::STDIN }).unwrap();
    assert_ne!(guest.open("own", READ_ONLY).unwrap(), Fd::STDIN);
}

#[test]
fn metadata_can_be_changed() {
    let guest = Guest::new();
    let file = Target::Path { path: bytes("own"), follow_links: true };
    let time = Timestamp { seconds: 1_000_000, nanoseconds: 0 };
    guest.run(Request::SetMode { file: file.clone(), mode: 0o600 }).unwrap();
    guest.run(Request::SetTimes { file, accessed: None, modified: Some(time) }).unwrap();
    let stat = guest.files.ask(&Request::Stat { path: bytes("own"), follow_links: false }).unwrap().stat().unwrap();
    assert_eq!((stat.mode & 0o777, stat.modified), (0o600, time));
    assert_ne!(stat.accessed, time);
    assert_eq!(guest.number(Request::IdOf { kind: Principal::User, name: b"root".into() }), 0);
}
