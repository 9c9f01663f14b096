#!/usr/bin/env bash
# Sets up what is missing, builds, and runs hotplate with these arguments. Only the program writes to standard output.
set -euo pipefail

root=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
launcher=$root/target/release/hotplate
stamp=$root/target/release/.qemu-run-stamp
sources=("$root"/{Cargo.toml,Cargo.lock,linker.ld,boot,kernel})

# shellcheck source=boot/set-up.sh
source "$root/boot/set-up.sh"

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
    if ! with_progress cargo build --locked --release --package hotplate --target-dir target; then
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
