#!/usr/bin/env bash
# Build the wheel, install it afresh for each Python named, and run every task outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
uv=$root/.venv/bin/uv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$uv" build --quiet --wheel --out-dir dist "$root"
for python in "$@"; do
    "$uv" venv --quiet --clear --python "$python" environment
    "$uv" pip install --quiet --python environment/bin/python dist/*.whl
    environment/bin/python --version
    HARNESS_CACHE_DIR=$work/cache environment/bin/harness bench starter
done
