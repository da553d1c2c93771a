#!/bin/sh
# Builds this checkout of Highwater in the given empty folder, and installs nothing anywhere else.
set -eu
target=${1:?usage: build.sh EMPTY_FOLDER}
source=$(cd "$(dirname "$0")/../.." && pwd)

if ! command -v npm >/dev/null || ! node -e '
  const [major, minor] = process.versions.node.split(".").map(Number);
  process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1);
'; then
  echo "highwater: could not decide: this job needs Node 20.19 or later, and npm. Set them up in an earlier step." >&2
  exit 2
fi

for part in package.json package-lock.json tsconfig.json service hooks policies; do
  cp -R "$source/$part" "$target/"
done
cd "$target"

# The tests' packages are hundreds of megabytes. The lock file still fixes the versions of the rest.
node -e '
  const manifest = require("./package.json");
  const { typescript, "@types/node": types } = manifest.devDependencies;
  manifest.devDependencies = { typescript, "@types/node": types };
  require("node:fs").writeFileSync("package.json", JSON.stringify(manifest));
'
npm ci --include=dev --include=optional --ignore-scripts --prefer-offline --no-audit --no-fund
node_modules/.bin/tsc --noCheck
