#!/usr/bin/env bash
# Installs argosy outside the checkout, from packaged crates and from Git, and runs the given
# command with ARGOSY set to each binary. Both are made from the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
install=(cargo install --debug --target-dir "${CARGO_TARGET_DIR:-$checkout/target}/installed")

cargo package --manifest-path "$checkout/Cargo.toml" --locked --no-verify --workspace \
  --exclude argosy-tests --target-dir "$work"
patches=()
for archive in "$work"/package/*.crate; do
  tar -xzf "$archive" -C "$work"
  crate=$(basename "$archive" .crate)
  case $crate in
    argosy-[0-9]*) binary=$work/$crate ;;
    *) patches+=(--config "patch.crates-io.${crate%-*}.path='$work/$crate'") ;;
  esac
done
(cd "$work" && "${install[@]}" --root "$work/from-crates" --path "$binary" "${patches[@]}")
ARGOSY=$work/from-crates/bin/argosy "$@"

(cd "$work" && "${install[@]}" --root "$work/from-git" --locked --git "file://$checkout" argosy)
ARGOSY=$work/from-git/bin/argosy "$@"
