#!/bin/sh
# Lists RobustLab in your desktop's menu. Run it again after moving the folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
share=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$share/applications/robustlab.desktop
icons=$share/icons/hicolor/scalable/apps

# An entry's command is unescaped twice: once as a value, and once as a quoted argument.
program=$(printf '%s' "$here/robustlab" | sed -e 's/[\\"`$]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')

mkdir -p "$share/applications" "$icons"
cat "$here/robustlab.svg" >"$icons/robustlab.svg"
{
    grep -v '^Exec=' "$here/robustlab.desktop"
    printf 'Exec="%s"\n' "$program"
} >"$entry"
printf 'RobustLab is in the menu. To take it out, delete %s\n' "$entry"
