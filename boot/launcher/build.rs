//! With the feature `embed`, builds the kernel and its Linux twin for the launcher to carry.

use std::{env, fs, path::Path, process::Command};

const METAL_TARGET: &str = "x86_64-unknown-none";
const PROFILE: &str = "embedded";
/// What the two are built from, relative to the workspace.
const SOURCES: [&str; 6] = ["kernel", "boot/files", "boot/loader", "linker.ld", "Cargo.toml", "Cargo.lock"];
/// What the outer build sets for its own compilations: clippy's wrapper, its target and its flags.
const INHERITED: [&str; 6] = [
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_BUILD_DIR",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_EMBED").is_none() {
        return;
    }
    let workspace = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("../..");
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    embed(&workspace, "hotplate-metal", Some(METAL_TARGET));
    embed(&workspace, "hotplate-hosted", None);
}

/// Leaves `package` and `package.hash` in `OUT_DIR`.
fn embed(workspace: &Path, package: &str, target: Option<&str>) {
    let out = env::var_os("OUT_DIR").unwrap();
    let out = Path::new(&out);
    // The outer build has locked its own folder. This one lies beside it, so that all profiles share it.
    let folder = out.ancestors().nth(5).expect("OUT_DIR is TARGET/PROFILE/build/PACKAGE/HASH/out").join("kernels");

    let mut cargo = Command::new(env::var_os("CARGO").unwrap());
    cargo.current_dir(workspace).args(["build", "--profile", PROFILE, "--package", package, "--features", "vm"]);
    cargo.arg("--target-dir").arg(&folder);
    cargo.args(target.iter().flat_map(|target| ["--target", target]));
    for variable in INHERITED {
        cargo.env_remove(variable);
    }
    if !cargo.status().expect("cannot run cargo").success() {
        let hint = target.map(|target| format!("; if `core` is missing, run `rustup target add {target}`"));
        panic!("cannot build {package}{}", hint.unwrap_or_default());
    }

    let binary = fs::read(folder.join(target.unwrap_or_default()).join(PROFILE).join(package)).unwrap();
    fs::write(out.join(format!("{package}.hash")), format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&binary))).unwrap();
    fs::write(out.join(package), binary).unwrap();
}
