#!/usr/bin/env bash
# Prepares build/gpu-check: a folder that checks the CUDA backend on any Linux machine with a card, without a download.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -e build/lib/libbonewright_cuda.so ]] || { echo "The CUDA module was not built: see docs/cuda.md" >&2 && exit 1; }

out=build/gpu-check
rm -rf "$out"
mkdir -p "$out"/{bin,lib,data/simulations}
for library in libbonewright.so.1 libbonewright_cuda.so; do strip -o "$out/lib/$library" "build/lib/$library"; done
for program in bonewright bonewright-bench bonewright_tests; do strip -o "$out/bin/$program" "build/bin/$program"; done
tar -czf "$out/programs.tar.gz" -C "$out" --remove-files bin lib
cp scripts/gpu-check.py "$out/run"
cp examples/skirt_walk.npz "$out/example.npz"

# As many of the reference cases as the size allows; `run --baselines` takes the whole list.
if [[ -e ../shared/baselines.json ]]; then
    install -m 644 ../shared/baselines.json "$out"
    install -m 644 ../shared/data/simulations/{cape,flag,skirt,skirt_walk,wave}.npz "$out/data/simulations"
fi

megabytes=$(du -sm --apparent-size "$out" | cut -f1)
((megabytes < 38)) || { echo "$out has $megabytes MiB, and must stay under 40 MB" >&2 && exit 1; }
echo "Copy $out ($megabytes MiB) to a machine with a card, and start its ./run"
