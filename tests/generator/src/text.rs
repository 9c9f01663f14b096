//! A program's text, with the places at which it can be made simpler and still compile.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Text {
    Plain(String),
    Joined(Vec<Text>),
    /// A statement that can go, or an expression that a constant can stand for.
    Reducible(Box<Text>, &'static str),
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::Plain(text.into())
    }
}

/// `text!("if (@) {@}", condition, body)`. The template may also name variables, as in `format!`, so its braces are
/// written `«` and `»`.
macro_rules! text {
    ($template:literal $(, $part:expr)* $(,)?) => {
        $crate::text::Text::fill(&format!($template), vec![$($part.into()),*])
    };
}
pub(crate) use text;

impl Text {
    pub fn fill(template: &str, parts: Vec<Self>) -> Self {
        let template = template.replace('«', "{\n").replace('»', "}\n");
        assert_eq!(template.matches('@').count(), parts.len(), "{template}");
        let mut parts = parts.into_iter();
        Self::Joined(template.split('@').flat_map(|plain| [Some(plain.into()), parts.next()]).flatten().collect())
    }

    pub fn or_else(self, simpler: &'static str) -> Self {
        Self::Reducible(Box::new(self), simpler)
    }

    /// Makes the place with this number simpler, counting outer ones first. False if there are not so many.
    fn simplify(&mut self, place: &mut usize) -> bool {
        match self {
            Self::Plain(_) => false,
            Self::Joined(parts) => parts.iter_mut().any(|part| part.simplify(place)),
            Self::Reducible(_, simpler) if *place == 0 => {
                *self = (*simpler).into();
                true
            }
            Self::Reducible(inner, _) => {
                *place -= 1;
                inner.simplify(place)
            }
        }
    }

    /// Keeps each simplification after which the program still fails, until there is none.
    pub fn reduce(mut self, mut still_fails: impl FnMut(&Self) -> bool) -> Self {
        loop {
            let (before, mut place) = (self.clone(), 0);
            while let mut candidate = self.clone()
                && candidate.simplify(&mut { place })
            {
                if still_fails(&candidate) { self = candidate } else { place += 1 }
            }
            if self == before {
                return self;
            }
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(text) => out.write_str(text),
            Self::Joined(parts) => parts.iter().try_for_each(|part| part.fmt(out)),
            Self::Reducible(inner, _) => inner.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_kept() {
        let sum = text!("(@ + @)", Text::from("cause").or_else("1"), Text::from("y").or_else("2")).or_else("0");
        let program = text!("@@", Text::from("idle();").or_else(""), text!("x = @;", sum).or_else(""));
        assert_eq!(program.reduce(|text| text.to_string().contains("cause")).to_string(), "x = (cause + 2);");
    }
}
