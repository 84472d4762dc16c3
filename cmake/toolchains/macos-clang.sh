#!/usr/bin/env bash
# The C and C++ compiler for macOS 11 on arm64. Zig compiles, with its own libc++ and Apple's C headers. LLVM's linker
# links, since Zig's takes no list of exports and would export operator new.
set -euo pipefail
toolchains=$(dirname "$0")/../../build/toolchains
zig=$toolchains/zig/ziglang/zig

compiles=false
level=-O0
for argument in "$@"; do
    case $argument in
    -[cES]) compiles=true ;;
    -O*) level=$argument ;;
    esac
done

if $compiles; then # left to itself, Zig adds debug information and a sanitizer, and takes -O3 for -O2
    exec "$zig" c++ -target aarch64-macos.11.0 -g0 -fno-sanitize=undefined -Werror=unguarded-availability \
        "$@" -Xclang "$level"
fi
exec "$zig" clang -target arm64-apple-macos11.0 -fuse-ld=lld --ld-path="$toolchains/llvm/bin/ld64.lld" -nostdlib \
    -Wl,-dead_strip "$@" -L"$toolchains/zig/lib" -lc++ -lc++abi -lSystem
