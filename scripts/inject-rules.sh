#!/bin/sh
# Usage: inject-rules.sh [--remove] FILE...
# Adds moorline's rules to an agent's rules file as a marked block, updates the block, or removes it.
# Every other byte stays, as do the file's mode and any symlink to it.
set -u
LC_ALL=C
export LC_ALL

BEGIN='<!-- moorline:begin -->'
END='<!-- moorline:end -->'
CR=$(printf '\r')
BOM=$(printf '\357\273\277')
rules=$(dirname -- "$0")/../templates/rules.md

lines_with() { grep -n -e "^\\($BOM\\)\\{0,1\\}[[:space:]]*$1[[:space:]]*\$" <"$old" | cut -d: -f1; }
ends_open() { [ "$(tail -c 1 <"$old" | wc -l)" -eq 0 ]; }
before() { [ "$1" -le 1 ] || head -n "$(($1 - 1))" <"$old"; }

# The block, without its last line end.
block() {
    printf '%s%s\n' "$BEGIN" "$cr"
    tr -d '\r' <"$rules" | sed "s/\$/$cr/"
    printf '%s' "$END"
}

# In a file with no final line end the block gets none either, which is how --remove knows to restore that.
rewritten() {
    if [ -z "$begin" ]; then
        cat <"$old"
        $remove && return
        [ -s "$old" ] && ends_open && printf '%s\n' "$cr"
        block
        if [ ! -e "$file" ] || ! ends_open; then printf '%s\n' "$cr"; fi
        return
    fi
    last=false
    [ "$(wc -l <"$old")" -lt "$end" ] && last=true
    if $remove && $last && [ "$begin" -gt 1 ]; then
        before "$((begin - 1))"
        sed -n "$((begin - 1))p" <"$old" | sed "s/$cr\$//" | tr -d '\n'
    else
        before "$begin"
    fi
    sed -n "${begin}p" <"$old" | grep -q "^$BOM" && printf '%s' "$BOM"
    $remove || { block; $last || printf '%s\n' "$cr"; }
    tail -n "+$((end + 1))" <"$old"
}

refuse() {
    printf '%s: %s. It was left untouched.\n' "$file" "$1" >&2
    return 1
}

edit() {
    old=$file
    if [ ! -e "$file" ]; then
        $remove && return
        old=/dev/null
    elif [ ! -f "$file" ] || [ ! -r "$file" ] || [ ! -w "$file" ]; then
        refuse "not a file that can be read and written"; return
    fi
    if [ "$(tr -d '\000' <"$old" | wc -c)" -ne "$(wc -c <"$old")" ]; then
        refuse "not UTF-8 text; save it as UTF-8"; return
    fi
    begin=$(lines_with "$BEGIN")
    end=$(lines_with "$END")
    if [ -n "$begin$end" ]; then
        case $begin,$end in ,* | *, | *[!0-9,]*) false ;; *) [ "$begin" -lt "$end" ] ;; esac ||
            { refuse "broken markers; keep one $BEGIN line and after it one $END line, or neither"; return; }
    fi
    cr=
    head -n 1 <"$old" | grep -q "$CR\$" && cr=$CR
    draft=$(mktemp) || return
    rewritten >"$draft"
    if [ -e "$file" ] && cmp -s "$draft" "$file"; then
        printf '%s: unchanged\n' "$file"
    elif $remove && [ ! -s "$draft" ] && ! $last && [ ! -L "$file" ]; then
        rm -- "$file" && printf '%s: removed, since it held nothing else\n' "$file"
    elif mkdir -p -- "$(dirname -- "$file")" && cat <"$draft" >"$file"; then
        printf '%s: updated\n' "$file"
    else
        printf '%s: could not be written. Its new content is in %s\n' "$file" "$draft" >&2
        return 1
    fi
    rm -f -- "$draft"
}

remove=false
[ "${1:-}" = --remove ] && remove=true && shift
case ${1:--} in -*)
    echo "usage: inject-rules.sh [--remove] FILE..." >&2
    exit 2 ;;
esac
if ! $remove && [ ! -f "$rules" ]; then
    echo "$rules is missing. Run this script from a clone of moorline." >&2
    exit 1
fi
status=0
for file; do edit || status=1; done
exit $status
