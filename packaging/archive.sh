#!/bin/sh
# Packs the built programs with their completions, man pages and installer into target/dist.
set -eu
cd "$(dirname "$0")/.."
built=${1:-target/release}
name=$("$built/handoff" --version | tr ' ' -)-$(rustc --print host-tuple)
top=target/dist/$name
rm -rf "$top"
mkdir -p "$top/bin" "$top/share/bash-completion/completions" "$top/share/zsh/site-functions" "$top/share/fish/vendor_completions.d"

suffix=
[ -f "$built/handoff.exe" ] && suffix=.exe
for program in handoff chf claude-handoff; do
  cp "$built/$program$suffix" "$top/bin"
done
"$built/handoff" man "$top/share/man/man1"
"$built/handoff" completions bash >"$top/share/bash-completion/completions/handoff"
"$built/handoff" completions zsh >"$top/share/zsh/site-functions/_handoff"
"$built/handoff" completions fish >"$top/share/fish/vendor_completions.d/handoff.fish"
"$built/handoff" completions powershell >"$top/handoff.ps1"
cp -R LICENSE README.md launchers packaging/install.sh "$top"

tar -C target/dist -czf "$top.tar.gz" "$name"
echo "$top.tar.gz"
