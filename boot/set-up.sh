# shellcheck shell=bash
# What `qemu-run.sh`, `tests/run` and `.ci/run` share: installing what is missing, and saying so on standard error.

rust_target=x86_64-unknown-none
least_rust_minor=100
image_packages=(grub-common grub-pc-bin grub-efi-amd64-bin mtools xorriso)

say() { echo "${0##*/}: $*" >&2; }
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
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q)
    "${apt[@]}" update || say "the package lists may be out of date"
    "${apt[@]}" install --yes --no-install-recommends "$@" || fail "could not install $*"
}

# Installs those of these Debian packages that are not installed.
need_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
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
        --image | --image=*) needs_qemu=false && need_packages "${image_packages[@]}" ;;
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

install_rustup() (
    folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT && cd "$folder" &&
        curl -sSfO https://static.rust-lang.org/rustup/dist/x86_64-unknown-linux-gnu/rustup-init &&
        chmod +x rustup-init && ./rustup-init -y --no-modify-path --profile minimal
)

set_up_to_build() {
    have cc || apt_install gcc libc6-dev
    rust_is_recent || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    if ! rust_is_recent; then
        say "installing Rust, through rustup"
        if have rustup; then
            rustup toolchain install stable --profile minimal || fail "could not install Rust"
            export RUSTUP_TOOLCHAIN=stable
        else
            have curl || apt_install curl ca-certificates
            install_rustup || fail "could not install Rust; get 1.$least_rust_minor or later from https://rustup.rs"
        fi
    fi
    if [[ ! -d $(rustc --print target-libdir --target $rust_target) ]]; then
        say "installing Rust's target $rust_target"
        rustup target add $rust_target || fail "could not install the target; run: rustup target add $rust_target"
    fi
}

# Cargo says nothing while the launcher's build script makes the kernels, which is most of the time.
with_progress() {
    local status=0 start=$SECONDS
    while sleep 1 && kill -0 $$ 2>/dev/null; do
        (((SECONDS - start) % 20)) || say "still building, after $((SECONDS - start)) s"
    done &
    "$@" || status=$?
    kill $!
    return $status
}
