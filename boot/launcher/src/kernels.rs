//! Where the kernel and its Linux twin are, as files that QEMU can load and Linux can run.

pub use place::{hosted, metal};

#[cfg(feature = "embed")]
mod place {
    use crate::cache;
    use anyhow::Result;
    use std::path::PathBuf;

    /// Several versions of the launcher may share the cache.
    const MOST_KERNELS: usize = 16;

    macro_rules! unpack {
        ($name:literal) => {
            unpack(
                concat!($name, "-", include_str!(concat!(env!("OUT_DIR"), "/", $name, ".hash"))),
                include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            )
        };
    }

    pub fn metal() -> Result<PathBuf> {
        unpack!("hotplate-metal")
    }

    pub fn hosted() -> Result<PathBuf> {
        unpack!("hotplate-hosted")
    }

    fn unpack(name: &str, contents: &[u8]) -> Result<PathBuf> {
        let folder = cache::folder("kernels")?;
        let path = folder.join(name);
        if !path.metadata().is_ok_and(|file| file.len() == contents.len() as u64) {
            cache::prune(&folder, MOST_KERNELS);
            cache::write(&path, contents, 0o755)?;
        }
        Ok(path)
    }
}

#[cfg(not(feature = "embed"))]
mod place {
    use anyhow::{Context, Result, ensure};
    use std::path::PathBuf;

    const METAL_TARGET: &str = "x86_64-unknown-none";

    pub fn metal() -> Result<PathBuf> {
        let folder = own_folder()?;
        let profile = folder.file_name().unwrap_or_default();
        let path = folder.with_file_name(METAL_TARGET).join(profile).join("hotplate-metal");
        built(path, &format!("hotplate-metal --target {METAL_TARGET}"))
    }

    pub fn hosted() -> Result<PathBuf> {
        built(own_folder()?.join("hotplate-hosted"), "hotplate-hosted --features vm")
    }

    fn own_folder() -> Result<PathBuf> {
        Ok(std::env::current_exe()?.parent().context("the launcher is in no folder")?.to_owned())
    }

    fn built(path: PathBuf, package: &str) -> Result<PathBuf> {
        ensure!(path.is_file(), "{} is missing; run `cargo build -p {package}` in the same profile", path.display());
        Ok(path)
    }
}
