//! An object in a few words, for the console and the log.

use crate::prelude::*;

/// How many characters of a string are shown.
const MAX_STRING: usize = 40;

impl Obj {
    pub fn describe(self, t: &Thread) -> String {
        let (class, known) = (self.class(t), vm().universe.known());
        let detail = if class == known.string && self.object(t, known.string_value).is_some() {
            let text = self.to_text(t);
            let end = text.char_indices().nth(MAX_STRING).map_or(text.len(), |(index, _)| index);
            format!(" \"{}{}\"", &text[..end], if end < text.len() { "..." } else { "" })
        } else if class.is_array() {
            format!(" of length {}", self.length(t))
        } else if class == known.class {
            self.mirrored_class(t).map(|mirrored| format!(" of {mirrored}")).unwrap_or_default()
        } else {
            String::new()
        };
        format!("{class}@{:#x}{detail}", self.oop(t).0)
    }
}
