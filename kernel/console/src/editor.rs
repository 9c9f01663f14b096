//! Line editing, history and completion, for a terminal in raw mode.
//!
//! It never asks the terminal anything, and typing at the end of the line echoes just what was typed. So a program
//! such as `expect`, which answers no query, can stand in for the terminal.

use alloc::{format, string::String, vec::Vec};
use core::mem;

pub const PROMPT: &str = "hotplate> ";
const MAX_HISTORY: usize = 500;
const MAX_LISTED: usize = 60;
const ERASE_TO_END: &str = "\x1b[K";

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Line(String),
    /// Ctrl-D on an empty line.
    End,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Character(char),
    Enter,
    Tab,
    Left,
    Right,
    Home,
    End,
    Up,
    Down,
    Backspace,
    Delete,
    /// Ctrl-D.
    DeleteOrEnd,
    KillWord,
    KillToStart,
    KillToEnd,
    ClearScreen,
    Cancel,
}

/// Turns the parser's findings into keys.
#[derive(Default)]
struct Keyboard {
    pressed: Option<Key>,
    /// `ESC O` has come, so the next letter names a cursor key.
    is_shifted: bool,
    /// A line feed that follows a carriage return is the same key.
    follows_return: bool,
}

fn cursor_key(letter: char) -> Option<Key> {
    let keys =
        [('A', Key::Up), ('B', Key::Down), ('C', Key::Right), ('D', Key::Left), ('H', Key::Home), ('F', Key::End)];
    keys.into_iter().find_map(|(name, key)| (name == letter).then_some(key))
}

impl vte::Perform for Keyboard {
    fn print(&mut self, character: char) {
        self.pressed = match character {
            letter if mem::take(&mut self.is_shifted) => cursor_key(letter),
            '\x7f' => Some(Key::Backspace),
            _ => Some(Key::Character(character)),
        };
    }

    fn execute(&mut self, control: u8) {
        self.pressed = Some(match control ^ 0x40 {
            b'J' if self.follows_return => return,
            b'J' | b'M' => Key::Enter,
            b'A' => Key::Home,
            b'B' => Key::Left,
            b'C' => Key::Cancel,
            b'D' => Key::DeleteOrEnd,
            b'E' => Key::End,
            b'F' => Key::Right,
            b'H' => Key::Backspace,
            b'I' => Key::Tab,
            b'K' => Key::KillToEnd,
            b'L' => Key::ClearScreen,
            b'N' => Key::Down,
            b'P' => Key::Up,
            b'U' => Key::KillToStart,
            b'W' => Key::KillWord,
            _ => return,
        });
    }

    fn csi_dispatch(&mut self, parameters: &vte::Params, _: &[u8], _: bool, action: char) {
        self.pressed = match (action, parameters.iter().next()) {
            ('~', Some([1 | 7])) => Some(Key::Home),
            ('~', Some([3])) => Some(Key::Delete),
            ('~', Some([4 | 8])) => Some(Key::End),
            (letter, _) => cursor_key(letter),
        };
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, byte: u8) {
        self.is_shifted = byte == b'O';
    }
}

#[derive(Default)]
pub struct Editor {
    parser: vte::Parser,
    keyboard: Keyboard,
    /// The line, on either side of the cursor.
    before: String,
    after: String,
    history: Vec<String>,
    /// How many entries back the line comes from, and what was being typed before that.
    age: usize,
    draft: String,
}

impl Editor {
    /// Takes one byte from the terminal, and adds the answer to `screen`. `complete` gets the line before the word
    /// at the cursor, and that word; it returns whole words, of which those that do not fit are ignored.
    pub fn feed(
        &mut self,
        byte: u8,
        screen: &mut String,
        complete: &mut dyn FnMut(&str, &str) -> Vec<String>,
    ) -> Option<Event> {
        if byte.is_ascii_control() && byte != 0x7f {
            // A control key works even after a stray escape, which may have begun a sequence without an end.
            self.parser = vte::Parser::new();
        }
        self.parser.advance(&mut self.keyboard, &[byte]);
        self.keyboard.follows_return = byte == b'\r';
        match self.keyboard.pressed.take()? {
            Key::Enter => {
                screen.push('\n');
                return Some(Event::Line(self.accept()));
            }
            Key::DeleteOrEnd if self.before.is_empty() && self.after.is_empty() => {
                screen.push('\n');
                return Some(Event::End);
            }
            Key::Cancel => {
                screen.extend([&self.after, "^C\n", PROMPT]);
                self.take_line();
            }
            Key::Character(character) => self.insert(character.encode_utf8(&mut [0; 4]), screen),
            Key::Tab => self.complete(screen, complete),
            Key::ClearScreen => {
                screen.push_str("\x1b[H\x1b[2J");
                self.redraw(screen);
            }
            key => {
                self.edit(key);
                self.redraw(screen);
            }
        }
        None
    }

    fn edit(&mut self, key: Key) {
        let Self { before, after, .. } = self;
        match key {
            Key::Left => before.pop().into_iter().for_each(|character| after.insert(0, character)),
            Key::Right if !after.is_empty() => before.push(after.remove(0)),
            Key::Home => after.insert_str(0, &mem::take(before)),
            Key::End => before.push_str(&mem::take(after)),
            Key::Backspace => _ = before.pop(),
            Key::Delete | Key::DeleteOrEnd if !after.is_empty() => _ = after.remove(0),
            Key::KillWord => before.truncate(word_start(before.trim_end())),
            Key::KillToStart => before.clear(),
            Key::KillToEnd => after.clear(),
            Key::Up if self.age < self.history.len() => self.recall(self.age + 1),
            Key::Down if self.age > 0 => self.recall(self.age - 1),
            _ => {}
        }
    }

    fn take_line(&mut self) -> String {
        self.age = 0;
        mem::take(&mut self.before) + &mem::take(&mut self.after)
    }

    fn accept(&mut self) -> String {
        let line = self.take_line();
        if !line.trim().is_empty() && self.history.last() != Some(&line) {
            if self.history.len() == MAX_HISTORY {
                self.history.remove(0);
            }
            self.history.push(line.clone());
        }
        line
    }

    fn recall(&mut self, age: usize) {
        let was_draft = self.age == 0;
        let line = self.take_line();
        if was_draft {
            self.draft = line;
        }
        self.before = self.history.get(self.history.len() - age).unwrap_or(&self.draft).clone();
        self.age = age;
    }

    fn insert(&mut self, text: &str, screen: &mut String) {
        self.before.push_str(text);
        if self.after.is_empty() { screen.push_str(text) } else { self.redraw(screen) }
    }

    fn redraw(&self, screen: &mut String) {
        screen.extend(["\r", PROMPT, &self.before, &self.after, ERASE_TO_END]);
        screen.extend(self.after.chars().map(|_| '\x08'));
    }

    /// Adds what all candidates share, or else lists them.
    fn complete(&mut self, screen: &mut String, complete: &mut dyn FnMut(&str, &str) -> Vec<String>) {
        let (earlier, word) = self.before.split_at(word_start(&self.before));
        let mut candidates = complete(earlier, word);
        candidates.retain(|candidate| candidate.starts_with(word) && !candidate.contains(char::is_control));
        candidates.sort_unstable();
        candidates.dedup();
        let (Some(first), Some(last)) = (candidates.first(), candidates.last()) else { return };
        let shared = first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(character, _)| character);
        let mut addition: String = shared.skip(word.chars().count()).collect();
        if candidates.len() == 1 && !first.ends_with(['.', '/']) {
            addition.push(' ');
        }
        if !addition.is_empty() {
            return self.insert(&addition, screen);
        }
        let unlisted = candidates.split_off(candidates.len().min(MAX_LISTED)).len();
        candidates.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
        screen.extend(["\n", &candidates.join("  "), "\n"]);
        self.redraw(screen);
    }
}

fn word_start(text: &str) -> usize {
    text.rfind(' ').map_or(0, |space| space + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the lines, with `END` for the end, and what the terminal was sent.
    fn type_in(keys: &[u8]) -> (Vec<String>, String) {
        let (mut editor, mut screen) = (Editor::default(), String::new());
        let mut complete = |earlier: &str, _: &str| {
            let words: &[&str] = if earlier.is_empty() { &["stack", "stop", "stubs", "threads"] } else { &["Main."] };
            words.iter().map(|&word| word.into()).collect()
        };
        let events = keys.iter().filter_map(|&byte| editor.feed(byte, &mut screen, &mut complete));
        (events.map(|event| if let Event::Line(line) = event { line } else { "END".into() }).collect(), screen)
    }

    #[test]
    fn plain_typing_is_echoed_as_it_is() {
        assert_eq!(
            type_in("gé\r\nb\n\x04".as_bytes()),
            (["gé", "b", "END"].map(String::from).into(), "gé\nb\n\n".into())
        );
    }

    #[test]
    fn keys_edit_the_line() {
        for (keys, line) in [
            ("aéc\x1b[D\x7fb\r", "abc"),
            ("bc\x01a\x05d\r", "abcd"),
            ("xab\x1bOH\x1b[3~\x1b[C\x04\r", "a"),
            ("one two  \x17three\r", "one three"),
            ("abcd\x02\x02\x15\x06\x0b\r", "c"),
            ("wrong\x03right\r", "right"),
            ("\x7f\x1b[D\x1b[C\x1b[A\x1b[B\x17a\x1b]stray\r", "a"),
        ] {
            assert_eq!(type_in(keys.as_bytes()).0, [line], "{keys:?}");
        }
    }

    #[test]
    fn history_skips_repeats_and_keeps_the_draft() {
        let (lines, _) = type_in(b"a\rb\rb\r\r\x1b[A\x1b[A\x1b[A\rdraft\x10\x0e\r");
        assert_eq!(lines, ["a", "b", "b", "", "a", "draft"]);
    }

    #[test]
    fn tab_completes_or_lists() {
        let (lines, screen) = type_in(b"t\t\tx\rs\t\t\r");
        assert_eq!(lines, ["threads Main.x", "st"]);
        assert!(screen.contains("\nstack  stop  stubs\n\rhotplate> st"));
    }
}
