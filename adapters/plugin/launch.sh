#!/bin/sh
# Runs the installed moorline: the trusted executable, or before there is one, the one on PATH or in ~/.local/bin.
# It never downloads anything. `exec` keeps the host as the parent process, by which the server knows its session.
set -u

fail() {
    if [ "$port" = hook ]; then
        printf '{"systemMessage":"moorline: %s","hookSpecificOutput":{"hookEventName":"SessionStart",%s}}\n' "$1" \
            '"additionalContext":"moorline memory is unavailable in this session, so tell the user."'
        exit 0
    fi
    printf 'moorline: %s\n' "$1" >&2
    exit 1
}

port=${1:-}
config=${MOORLINE_HOME:-}
case $config in
    "")
        case ${XDG_CONFIG_HOME:-} in
            /*) config=$XDG_CONFIG_HOME/moorline ;;
            *) config=${HOME:-}/.config/moorline
               [ -d "$config" ] || config="${HOME:-}/Library/Application Support/moorline" ;;
        esac ;;
    "~"/*) config=${HOME:-}${config#"~"} ;;
    /*) ;;
    *) fail "MOORLINE_HOME is a relative path. Make it absolute." ;;
esac

if [ -e "$config/trust/executable" ]; then
    IFS= read -r line <"$config/trust/executable"
    program=${line#*  }
    [ -x "$program" ] || fail "The trusted executable is gone. Install moorline again, then run: moorline trust"
    actual=$({ sha256sum || shasum -a 256; } <"$program" 2>/dev/null)
    [ "${actual%% *}" = "${line%% *}" ] ||
        fail "The executable has changed since it was trusted. If you upgraded moorline, run: moorline trust"
else
    program=$(command -v moorline)
    case $program in /*) ;; *) program=${HOME:-}/.local/bin/moorline ;; esac  # never one from the working tree
    [ -x "$program" ] || fail "It is not installed. In a clone of its repository, run: uv tool install ."
fi
exec "$program" "$@"
