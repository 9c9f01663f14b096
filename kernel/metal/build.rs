//! Links the kernel at the fixed addresses of `linker.ld`.

fn main() {
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("cargo names the package's folder");
    println!("cargo::rerun-if-changed=../../linker.ld");
    println!("cargo::rustc-link-arg=--script={package}/../../linker.ld");
    println!("cargo::rustc-link-arg=--no-pie");
    println!("cargo::rustc-link-arg=-znorelro");
}
