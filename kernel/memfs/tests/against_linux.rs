//! Random requests go both to the files in memory and to a real folder, and must get the same answers.

use hotplate_files::{Files, View};
use hotplate_memfs::{FileSystem, Surroundings};
use hotplate_protocol::{Errno, Fd, Host, Position, Reply, Request, open::*};

const PATHS: [&str; 9] = ["a", "b", "c", "a/a", "a/b", "b/a", "./a/a/c", "b//c", "a/b/a"];
const FLAGS: [i32; 7] = [
    READ_ONLY,
    READ_WRITE,
    DIRECTORY,
    READ_WRITE | CREATE,
    WRITE_ONLY | CREATE | TRUNCATE,
    WRITE_ONLY | CREATE | APPEND,
    READ_WRITE | CREATE | EXCLUSIVE,
];

/// Less what depends on the file system.
fn essence(answer: Result<Reply, Errno>, output: &[u8]) -> String {
    match answer {
        Ok(Reply::Stat(stat)) if stat.is_regular() => format!("{} bytes, {} links", stat.size, stat.links),
        Ok(Reply::Stat(stat)) => format!("{}", stat.is_directory()),
        Ok(Reply::Names(mut names)) => {
            names.sort();
            format!("{names:?}")
        }
        Ok(reply) => format!("{reply:?} {output:?}"),
        Err(errno) => errno.to_string(),
    }
}

#[test]
fn answers_are_linuxs() {
    for seed in 0..200 {
        let folder = tempfile::tempdir().unwrap();
        let real = Files::new(View::new(folder.path()).unwrap()).unwrap();
        let mut memory = FileSystem::new([], Default::default());
        let (mut random, mut fd, mut is_file) = (fastrand::Rng::with_seed(seed), Fd(99), false);
        for step in 0..100 {
            let [path, other] = [(); 2].map(|()| Vec::from(random.choice(PATHS).unwrap()));
            let (offset, small) = (random.bool().then(|| random.u64(..20)), random.i64(-5..20));
            let request = match random.u8(..if is_file { 15 } else { 10 }) {
                0..3 => Request::Open { path, flags: random.choice(FLAGS).unwrap(), mode: 0o644 },
                3 => Request::MakeDirectory { path, mode: 0o755 },
                4 => Request::RemoveDirectory { path },
                5 => Request::Unlink { path },
                6 => Request::Rename { from: path, to: other },
                7 => Request::HardLink { existing: path, link: other },
                8 => Request::Stat { path, follow_links: true },
                9 => Request::Read { fd, offset },
                10 | 11 => Request::Write { fd, offset },
                12 => Request::Seek {
                    fd,
                    to: if random.bool() { Position::End(small) } else { Position::Current(small) },
                },
                13 => Request::Available { fd },
                _ => Request::StatOpen { fd },
            };
            let (input, mut outputs) = ([step; 7], [[0; 9]; 2]);
            let expected = real.call(&request, &input, &mut outputs[0]);
            let answer =
                memory.serve(&request, &input, &mut outputs[1], Surroundings { room: 1 << 20, ..Default::default() });
            if let (Request::Open { .. }, Ok(Reply::Number(number))) = (&request, &expected) {
                fd = Fd(*number as i32);
                is_file = real.ask(&Request::StatOpen { fd }).unwrap().stat().unwrap().is_regular();
            }
            // Where two things are wrong at once, either may be named.
            let has_two_paths = matches!(request, Request::Rename { .. } | Request::HardLink { .. });
            if !(has_two_paths && expected.is_err() && answer.is_err()) {
                assert_eq!(essence(answer, &outputs[1]), essence(expected, &outputs[0]), "seed {seed}: {request:?}");
            }
        }
    }
}

#[test]
fn a_file_that_came_along_is_read_in_place_and_changed_only_if_there_is_room() {
    let mut memory = FileSystem::new([("/app/data", Some(&b"given"[..]))], Default::default());
    let mut ask = |request, input: &[u8], room| {
        let mut output = [0; 6];
        memory.serve(&request, input, &mut output, Surroundings { room, ..Default::default() }).map(|_| output)
    };
    let (fd, offset) = (Fd(3), Some(0));
    ask(Request::Open { path: "../app/data".into(), flags: READ_WRITE, mode: 0 }, b"", 0).unwrap();
    assert_eq!(ask(Request::Write { fd, offset }, b"taken!", 5), Err(Errno::ENOSPC));
    assert_eq!(ask(Request::Read { fd, offset }, b"", 0), Ok(*b"given\0"));
    ask(Request::Write { fd, offset }, b"taken!", 6).unwrap();
    assert_eq!(ask(Request::Read { fd, offset }, b"", 0), Ok(*b"taken!"));
}
