//! Any bytes from a terminal: edited into lines, split into words, answered with a suggestion, and logged.
#![no_main]

use hotplate_console::{Editor, Event, nearest, push_line};

const WORDS: [&str; 6] = ["deopt", "deoptimize", "disasm", "Größe.main", "Grüße", "a b"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut editor, mut screen) = (Editor::default(), String::new());
    for &byte in bytes.iter().take(600) {
        screen.clear();
        let event = editor.feed(byte, &mut screen, &mut |_, _| WORDS.map(String::from).into());
        let Some(Event::Line(line)) = event else { continue };
        shlex::split(&line).iter().flatten().for_each(|word| _ = nearest(word, WORDS));
        let mut logged = String::new();
        push_line(&mut logged, format_args!("{line}{}", String::from_utf8_lossy(bytes)));
        assert!(logged.strip_suffix('\n').is_some_and(|text| !text.contains(char::is_control)));
    }
});
