#!/bin/sh
# Installs the pinned clients, each in a folder of its own under the one named.
set -eu
while read -r name package; do
  [ "$(cat "$1/$name/pinned" 2>/dev/null)" = "$package" ] && continue
  npm install --silent --no-audit --no-fund --prefix "$1/$name" "$package"
  echo "$package" >"$1/$name/pinned"
done <<LIST
claude-code @anthropic-ai/claude-code@2.1.358
codex @openai/codex@0.177.4
gemini @google/gemini-cli@0.72.0
opencode opencode-ai@1.19.5
opencode2 @opencode/cli@2.2.5
copilot @github/copilot@1.0.102
LIST
