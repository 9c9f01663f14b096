#!/usr/bin/env bash
# Sets up what is missing, builds, and runs hotplate with these arguments. Only the program writes to standard output.
set -euo pipefail

root=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
launcher=$root/target/release/hotplate
stamp=$root/target/release/.qemu-run-stamp
sources=("$root"/{Cargo.toml,Cargo.lock,linker.ld,boot,kernel})
rust_target=x86_64-unknown-none
least_rust_minor=95

say() { echo "qemu-run.sh: $*" >&2; }
have() { command -v "$1" >/dev/null; }

fail() {
    say "$*"
    exit 125
}

apt_install() {
    local as_root=()
    have apt-get || fail "install these, or their equivalents: $*"
    if ((EUID != 0)); then
        have sudo || fail "as root, run: apt-get install $*"
        as_root=(sudo)
    fi
    say "installing $*"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    "${apt[@]}" update || say "the package lists may be out of date"
    "${apt[@]}" install --yes --no-install-recommends "$@" || fail "could not install $*"
}

# Looks where the launcher does.
have_jdk() {
    local home java
    java=$(command -v java) && java=$(readlink -f -- "$java")
    for home in "${JAVA_HOME:-}" "${java%/bin/java}" /usr/lib/jvm/java-17-openjdk-amd64; do
        [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="17[."]' "$home/release" && return
    done
    return 1
}

set_up_to_run() {
    local packages=() needs_qemu=true needs_jdk=true argument
    for argument; do
        case $argument in
        --hosted) needs_qemu=false ;;
        --jdk | --jdk=*) needs_jdk=false ;;
        esac
    done
    if $needs_qemu && ! have qemu-system-x86_64; then packages+=(qemu-system-x86); fi
    if $needs_jdk && ! have_jdk; then packages+=(openjdk-17-jdk-headless); fi
    ((${#packages[@]} == 0)) || apt_install "${packages[@]}"
}

rust_is_recent() {
    [[ $(cargo --version 2>/dev/null) =~ ^cargo\ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= least_rust_minor))
}

set_up_to_build() {
    have cc || apt_install gcc libc6-dev
    rust_is_recent || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    if ! rust_is_recent; then
        say "installing Rust"
        if have rustup; then
            rustup toolchain install stable --profile minimal || fail "could not install Rust"
            export RUSTUP_TOOLCHAIN=stable
        else
            have curl || apt_install curl ca-certificates
            curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --profile minimal ||
                fail "could not install Rust; get 1.$least_rust_minor or later from https://rustup.rs"
        fi
    fi
    if [[ ! -d $(rustc --print target-libdir --target $rust_target) ]]; then
        say "installing Rust's target $rust_target"
        rustup target add $rust_target || fail "could not install the target; run: rustup target add $rust_target"
    fi
}

# Asking cargo takes longer than a short program runs, so the times of the files decide whether to ask.
is_up_to_date() {
    [[ -x $launcher && -e $stamp && ! $launcher -nt $stamp.built ]] &&
        [[ -z $(find "${sources[@]}" -newer "$stamp" -print -quit) ]]
}

build() {
    set_up_to_build
    say "building; the first time takes a few minutes"
    mkdir -p "${stamp%/*}"
    # The stamp bears the time at which the build began, so that an edit made meanwhile counts as newer.
    touch "$stamp.$$"
    if ! cargo build --quiet --release --package hotplate --target-dir target; then
        rm "$stamp.$$"
        fail "the build failed"
    fi
    mv "$stamp.$$" "$stamp"
    touch "$stamp.built"
}

{
    set_up_to_run "$@"
    if ! is_up_to_date; then (cd "$root"; build); fi
} </dev/null >&2

exec "$launcher" "$@"
