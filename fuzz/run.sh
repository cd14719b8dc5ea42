#!/usr/bin/env bash
# run.sh [SECONDS [TARGET...]]: fuzzes each parser in turn, by default for ten minutes.
# Needs clang-22 with its runtime libraries (libclang-rt-22-dev), and Python with tifffile.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(table tiff matrix_market geojson hdf5_chunks)
build=build/fuzz

CC=clang-22 CXX=clang++-22 cmake -S fuzz -B $build -G Ninja >/dev/null
cmake --build $build --parallel "$(nproc)" --target "${targets[@]}"
python3 fuzz/seeds.py $build/corpus

TIMEFORMAT='%U s user, %S s system, %R s in all'
for target in "${targets[@]}"; do
  echo "$target (log and any failing input in $build)"
  time "$build/$target" "$build/corpus/$target" -max_total_time="$seconds" -max_len=4096 \
    -rss_limit_mb=10000 -artifact_prefix="$build/$target-" 2>"$build/$target.log"
  tail -n 1 "$build/$target.log"
done
