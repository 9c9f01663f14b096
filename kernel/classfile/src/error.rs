//! Why a class file is refused.

use crate::{Version, reader::Truncated};
use alloc::{format, string::String};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatError {
    Truncated,
    BadMagic(u32),
    ExtraBytes,
    UnsupportedVersion(Version),
    /// A `module-info`, for which Java throws `NoClassDefFoundError`.
    Module,
    Malformed(String),
}

impl FormatError {
    /// The exception's message, for the class that the file was expected to define (in internal form).
    pub fn message(&self, class: &str) -> String {
        match self {
            Self::Truncated => "Truncated class file".into(),
            Self::BadMagic(magic) => format!("Incompatible magic value {magic} in class file {class}"),
            Self::ExtraBytes => format!("Extra bytes at the end of class file {class}"),
            Self::UnsupportedVersion(version) if version.major > Version::NEWEST.major => format!(
                "{class} has been compiled by a more recent version of the Java Runtime (class file version \
                 {version}), this version of the Java Runtime only recognizes class file versions up to {}",
                Version::NEWEST
            ),
            Self::UnsupportedVersion(version) if version.minor == Version::PREVIEW_MINOR => {
                format!(
                    "Preview features are not enabled for {class} (class file version {version}). Try running with '--enable-preview'"
                )
            }
            Self::UnsupportedVersion(version) => format!("{class} has the invalid class file version {version}"),
            Self::Module => format!("{class} is not a class because access_flag ACC_MODULE is set"),
            Self::Malformed(cause) => format!("{cause} in class file {class}"),
        }
    }
}

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

/// A [`FormatError::Malformed`] with the formatted cause.
macro_rules! malformed {
    ($($cause:tt)+) => {
        $crate::FormatError::Malformed(alloc::format!($($cause)+))
    };
}

/// Returns [`FormatError::Malformed`] with the formatted cause unless the condition holds.
macro_rules! well_formed {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            return Err($crate::error::malformed!($($cause)+));
        }
    };
}
pub(crate) use {malformed, well_formed};
