//! The user's locale and encoding, as the C library reports them and Java names them.

use ::locale::linux::{CLocale, LibCLocaleFactory, langinfo::CODESET};
use nix::libc::{LC_CTYPE, LC_MESSAGES};

const PROPERTIES: [&str; 4] = ["user.language", "user.script", "user.country", "user.variant"];

pub struct Locale {
    pub encoding: String,
    display: String,
    format: String,
}

impl Locale {
    /// If any category names a locale that is not installed, all of them are `C`.
    pub fn from_environment() -> Self {
        let locale = CLocale::new("").or_else(|_| CLocale::new("C")).expect("the C locale always exists");
        let (display, format) = (locale.name(LC_MESSAGES).into_owned(), locale.name(LC_CTYPE).into_owned());
        let encoding = match &*LibCLocaleFactory::new_from_c_locale(locale).langinfo(CODESET) {
            "EUC-JP" => "EUC-JP-LINUX".to_owned(),
            codeset => codeset.to_owned(),
        };
        Self { encoding, display, format }
    }

    /// Nobody's in particular.
    pub fn neutral() -> Self {
        Self { encoding: "UTF-8".into(), display: "C".into(), format: "C".into() }
    }

    /// A part has a `.format` property only where formatting differs from display.
    pub fn properties(&self) -> Vec<(String, String)> {
        let mut properties = Vec::new();
        for ((name, display), format) in PROPERTIES.into_iter().zip(parts(&self.display)).zip(parts(&self.format)) {
            properties.extend(display.map(|value| (name.to_owned(), value.to_owned())));
            properties
                .extend(format.filter(|_| format != display).map(|value| (format!("{name}.format"), value.into())));
        }
        properties
    }
}

/// Splits `language_COUNTRY.codeset@modifier` into the values of `PROPERTIES`.
fn parts(name: &str) -> [Option<&str>; 4] {
    let name = if matches!(name, "C" | "POSIX") { "en_US" } else { name };
    let (name, modifier) = name.split_once('@').unwrap_or((name, ""));
    let name = name.split_once('.').map_or(name, |(name, _)| name);
    let (language, country) =
        name.split_once('_').map_or((name, None), |(language, country)| (language, Some(country)));
    let (script, variant) = match modifier {
        "arabic" => (Some("Arab"), None),
        "cyrillic" => (Some("Cyrl"), None),
        "devanagari" => (Some("Deva"), None),
        "latin" | "iqtelif" => (Some("Latn"), None),
        "nynorsk" => (None, Some("NY")),
        "valencia" => (None, Some("valencia")),
        _ => (None, None),
    };
    // `java` reports the withdrawn codes of three languages.
    let language = match language {
        "C" => "en",
        "he" => "iw",
        "id" => "in",
        "yi" => "ji",
        other => other,
    };
    [Some(language), script, country, variant]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn properties(display: &str, format: &str) -> String {
        let locale = Locale { encoding: String::new(), display: display.into(), format: format.into() };
        locale.properties().iter().map(|(name, value)| format!("{name}={value} ")).collect()
    }

    #[test]
    fn names_become_properties() {
        assert_eq!(properties("C", "POSIX"), "user.language=en user.country=US ");
        assert_eq!(properties("C.UTF-8", "C.UTF-8"), "user.language=en ");
        assert_eq!(
            properties("sr_RS@latin", "sr_RS.UTF-8@latin"),
            "user.language=sr user.script=Latn user.country=RS "
        );
        assert_eq!(properties("de_DE@euro", "de_CH"), "user.language=de user.country=DE user.country.format=CH ");
    }
}
