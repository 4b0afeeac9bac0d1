#!/bin/sh
# Runs the installed moorline: the trusted executable, or before there is one, the one on PATH or in ~/.local/bin.
# It never downloads anything. `exec` keeps the host as the parent process, by which the server knows its session.
set -u

fail() {
    if [ "$part" = 2 ]; then  # the first part meets the same failure, and the user is told once
        echo '{}'
        exit 0
    fi
    if [ "$port" = hook ] && [ -n "${COPILOT_PLUGIN_ROOT:-}" ]; then  # Copilot CLI reads only this key
        echo '{"additionalContext":"moorline memory is unavailable in this session, so tell the user."}'
        exit 0
    fi
    if [ "$port" = hook ]; then
        printf '{"systemMessage":"moorline: %s","hookSpecificOutput":{"hookEventName":"SessionStart",%s}}\n' "$1" \
            '"additionalContext":"moorline memory is unavailable in this session, so tell the user."'
        exit 0
    fi
    printf 'moorline: %s\n' "$1" >&2
    exit 1
}

# An executable that is not trusted cannot be asked its version, so that is read from its package's name.
versions() {
    was= now=
    [ -r "$config/trust/version" ] && read -r was <"$config/trust/version"
    for package in "${program%/*}"/../lib/python*/site-packages/moorline-*.dist-info; do
        now=${package##*/moorline-}
        now=${now%.dist-info}
    done
    case $was in "" | *[!0-9A-Za-z.+-]*) was="of a version that was not recorded" ;; esac
    case $now in
        "" | *[!0-9A-Za-z.+-]*) echo "it was $was, and moorline --version says what it is now" ;;
        "$was") echo "it is still $now" ;;
        *) echo "it was $was and is now $now" ;;
    esac
}

port=${1:-}
host=${2:-}
part=${4:-}  # of: hook HOST --part N
config=${MOORLINE_HOME:-}
case $config in
    "")
        case ${XDG_CONFIG_HOME:-} in
            /*) config=$XDG_CONFIG_HOME/moorline ;;
            *) config=${HOME:-}/.config/moorline ;;
        esac
        # On macOS, whether moorline heeds XDG_CONFIG_HOME depends on its version of platformdirs.
        [ -e "$config/trust" ] || config="${HOME:-}/Library/Application Support/moorline" ;;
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
        fail "The executable has changed since it was trusted: $(versions). If you upgraded moorline, run: moorline trust"
else
    program=$(command -v moorline)
    case $program in /*) ;; *) program=${HOME:-}/.local/bin/moorline ;; esac  # never one from the working tree
    [ -x "$program" ] || fail "It is not installed. In a clone of its repository, run: uv tool install ."
fi
IFS=' ' read -r interpreter _ <"$program"
case $interpreter in
    '#!'/*) [ -x "${interpreter#??}" ] || fail "Its Python is gone. Install moorline again, then run: moorline install" ;;
esac

[ "$port" = hook ] || exec "$program" "$@"

reply=$("$program" "$@") || fail "It could not be started. Install moorline again, then run: moorline install"
printf '%s\n' "$reply"
