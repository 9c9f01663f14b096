#compdef hotplate
# zsh reads the options from `hotplate --help` by itself.
_gnu_generic "$@"
