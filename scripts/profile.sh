#!/usr/bin/env bash
# Profiles one command with perf:  scripts/profile.sh volume gen:birkhoff:10
# It lists the hottest functions, and with inferno (cargo install inferno) also draws a flame graph.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
out=$root/target/profiling

cargo build --profile profiling --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
# A run that ends with code 3, as under --time-limit, is still worth looking at.
perf record --freq 999 --call-graph dwarf --output "$out/perf.data" -- "$out/montecount" "$@" || [ $? -eq 3 ]
perf report --input "$out/perf.data" --stdio --no-children --no-inline --call-graph none --sort symbol \
  --percent-limit 1 | grep -v -e '^#' -e '^$'
if command -v inferno-flamegraph >/dev/null; then
  perf script --input "$out/perf.data" --no-inline | inferno-collapse-perf | inferno-flamegraph >"$out/flame.svg"
  echo "wrote $out/flame.svg"
else
  echo "for a flame graph: cargo install inferno" >&2
fi
