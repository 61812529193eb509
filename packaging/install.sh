#!/bin/sh
# Installs an unpacked archive under a prefix, by default ~/.local.
set -eu
prefix=${1:-$HOME/.local}
here=$(dirname "$0")
mkdir -p "$prefix/bin" "$prefix/share"
for program in "$here"/bin/*; do
  # A hook may be running the old program, so the new one is moved into place whole.
  cp "$program" "$prefix/bin/.handoff-new"
  mv "$prefix/bin/.handoff-new" "$prefix/bin/$(basename "$program")"
done
cp -R "$here/share/." "$prefix/share"
echo "Installed in $prefix/bin. With that on PATH, run: handoff setup"
