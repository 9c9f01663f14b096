# shellcheck shell=bash
# Completes the options that `hotplate --help` lists, and the choices that it writes as a|b. Anything else is a file.
_hotplate() {
    local word=$2 previous=$3 help words=
    help=$("$1" --help)
    if [[ $word == -* ]]; then
        words=$(grep -oE -- '(^| )--?[a-zA-Z][a-zA-Z-]*' <<<"$help" | sed -E 's/(SIZE|name)$//')
    elif [[ $previous == --* ]]; then
        words=$(awk -v option="$previous" '$1 == option && gsub(/\|/, " ", $2) { print $2 }' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}
complete -o default -F _hotplate hotplate
