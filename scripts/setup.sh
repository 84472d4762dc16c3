#!/usr/bin/env bash
# Installs what these kinds of work need and this machine lacks: setup.sh KIND...
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")/.."

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# On other systems, bring a compiler, CMake and Ninja; CMake downloads the libraries.
debian_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    {
        flock 9 # make targets may run side by side, and apt does not wait for itself
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    } 9<scripts/setup.sh
}

# python_packages PYTHON ENVIRONMENT REQUIREMENTS
python_packages() {
    cmp -s "$3" "$2/requirements.txt" && return
    "$1" -m venv "$2"
    "$2/bin/pip" install --quiet --disable-pip-version-check -r "$3"
    cp "$3" "$2/requirements.txt"
}

# conda_packages FOLDER PACKAGE...
conda_packages() {
    [[ -e $1/ready ]] && return
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches ${*:2}" >&2 && return 1; }
    micromamba create --yes --quiet --prefix "$PWD/$1" --channel conda-forge "${@:2}" && touch "$1/ready"
}

# Prints the address from which this machine's apt takes Debian's packages.
debian_mirror() {
    { flock 9 && as_root apt-get update -qq >&2; } 9<scripts/setup.sh
    # shellcheck disable=SC2016 # apt fills the field in
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep . ||
        { echo "apt has no Debian mirror among its sources" >&2 && return 1; }
}

# debian_download FOLDER deb|deb-src RELEASE COMMAND...: runs that apt-get command on one release, as if nothing were
# installed, and leaves its files in the folder. The machine's own packages and lists are not used.
debian_download() {
    local mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg
    mirror=$(debian_mirror)
    mkdir -p "$1/lists/partial" "$1/partial"
    echo "$2 [signed-by=$keys] $mirror $3 main" >"$1/sources.list"
    touch "$1/status"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State=$1"
        -o "Dir::State::Status=$1/status" -o "Dir::Cache=$1" -o "Dir::Cache::Archives=$1" -o APT::Sandbox::User=root
        -o Acquire::Check-Valid-Until=false) # the lists of `sid` expire within days, sooner than some mirrors renew them
    (cd "$1" && "${apt[@]}" update && "${apt[@]}" --download-only "${@:4}")
}

# debian_source PACKAGE FOLDER [as_root]: unpacks a library's source there. On other systems, CMake downloads it.
debian_source() {
    [[ -e $2/CMakeLists.txt || -e $2/Makefile ]] || ! grep -qsx ID=debian /etc/os-release && return
    local scratch
    scratch=$(mktemp -d)
    debian_download "$scratch" deb-src bookworm source "$1"
    "${@:3}" mkdir -p "$2"
    "${@:3}" tar -xf "$scratch/$1"_*.orig.tar.@(bz2|gz|xz) -C "$2" --strip-components=1 --no-same-owner --exclude=testdata
    rm -r "$scratch"
}

# debian_unpacked FOLDER RELEASE PACKAGE...: unpacks a newer Debian's packages, with its C library and all else they need.
debian_unpacked() {
    local scratch package
    scratch=$(mktemp -d)
    debian_download "$scratch" deb "$2" install --no-install-recommends "${@:3}"
    rm -rf "$1"
    mkdir -p "$1"
    for package in "$scratch"/*.deb; do dpkg-deb --extract "$package" "$1"; done
    rm -r "$scratch"
}

# launcher FOLDER PROGRAM SCRIPT: writes a script that starts an unpacked program through its own C library's loader.
launcher() {
    local loaders=("$1"/usr/lib/*/ld-linux*)
    # shellcheck disable=SC2016 # for that script to expand
    printf '#!/bin/bash\nexec %q --library-path %q --argv0 "$0" %q "$@"\n' \
        "${loaders[0]}" "${loaders[0]%/*}" "$1/$2" >"$1/$3"
    chmod +x "$1/$3"
}

# godot_4 FOLDER: only Debian's unstable release has it. FOLDER/godot starts it, and Mesa draws its window.
godot_4() {
    [[ -e $1/ready ]] && return
    debian_unpacked "$PWD/$1" sid godot libgl1 libglx-mesa0 libgl1-mesa-dri libxcursor1 libxi6 libxinerama1 libxrandr2
    for libraries in "$1"/usr/lib/*/pulseaudio; do mv "$libraries"/* "$libraries/.."; done # where the loader looks
    launcher "$PWD/$1" usr/bin/godot godot
    touch "$1/ready"
}

# python_3_13 FOLDER: Blender 5 needs this Python, and Debian 12 has none. FOLDER/usr/bin/python starts Debian 13's.
python_3_13() {
    [[ -e $1/ready ]] && return
    local root=$PWD/$1
    debian_unpacked "$root" trixie python3.13-venv
    mv "$root/usr/bin/python3.13" "$root/usr/bin/interpreter"
    launcher "$root" usr/bin/interpreter usr/bin/python
    # A new environment gets the pip that came with it.
    find "$root/usr/lib/python3.13" -type f -name '_sysconfigdata_*.py' \
        -exec sed -i "s|/usr/share/python-wheels|$root&|" {} +
    touch "$root/ready"
}

# debian_13 FOLDER PACKAGE...: a root of its own, since Debian 12's Blender is too old for extensions.
debian_13() {
    [[ -e $1/ready ]] && return
    local mirror
    mirror=$(debian_mirror)
    as_root debootstrap --variant=minbase trixie "$1" "$mirror" >/dev/null
    as_root chroot "$1" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
    as_root touch "$1/ready"
}

# macos_compiler FOLDER: Zig, and in FOLDER/lib what a linker needs of it. Zig compiles its libc++ on first use.
macos_compiler() {
    [[ -e $1/ready ]] && return
    local scratch
    scratch=$(mktemp -d)
    build/venv/bin/pip install --quiet --disable-pip-version-check --upgrade --target "$1" ziglang==0.15.2
    echo 'int main() {}' >"$scratch/empty.cpp"
    ZIG_GLOBAL_CACHE_DIR=$scratch ZIG_LOCAL_CACHE_DIR=$scratch \
        "$1/ziglang/zig" c++ -target aarch64-macos.11.0 -O2 -s "$scratch/empty.cpp" -o "$scratch/empty"
    install -D -m 644 -t "$1/lib" "$scratch"/o/*/libc++{,abi}.a "$1/ziglang/lib/libc/darwin/libSystem.tbd"
    rm -r "$scratch"
    touch "$1/ready"
}

for kind in "$@"; do
    case $kind in
    build)
        debian_packages g++ ccache cmake ninja-build libeigen3-dev libxsimd-dev nlohmann-json3-dev libcli11-dev \
            libtinygltf-dev libstb-dev zlib1g-dev libdeflate-dev libdraco-dev catch2 xz-utils
        debian_source meshoptimizer /usr/local/src/meshoptimizer as_root # Debian has no static build of it
        ;;
    python)
        debian_packages python3-venv python3-dev draco gltfpack # the last two compress the tests' files
        python_packages python3 build/venv tests/requirements.txt
        ;;
    python3.*) # for trying the wheel in other Pythons; prints its path
        conda_packages "build/toolchains/$kind" "python=${kind#python}" pip >&2
        echo "build/toolchains/$kind/bin/python"
        ;;
    lint)
        debian_packages clang-format clang-tidy git shellcheck nodejs node-typescript
        conda_packages build/toolchains/actionlint actionlint=1.7.12
        ;;
    fuzz)
        debian_packages clang libclang-rt-dev
        ;;
    unity)
        debian_packages mono-mcs mono-runtime
        ;;
    blender)
        debian_packages python3.11-venv libx11-6 libxi6 libxxf86vm1 libxfixes3 libxrender1 libxkbcommon0 libsm6 libgl1
        python_packages python3.11 build/venv-blender tests/requirements-blender.txt
        python_3_13 build/debian13-python
        python_packages build/debian13-python/usr/bin/python build/venv-blender5 tests/requirements-blender5.txt
        ;;
    browser)
        debian_packages chromium
        ;;
    window)
        debian_packages debootstrap
        debian_13 build/debian13 blender python3-numpy xvfb xauth xdotool libgl1-mesa-dri
        ;;
    godot)
        debian_packages xvfb xauth
        godot_4 build/godot
        ;;
    install)
        debian_packages abigail-tools git pkgconf
        ;;
    cross)
        debian_packages bzip2
        conda_packages build/toolchains/gcc gxx_impl_{linux-64,linux-aarch64,win-64}=14 sysroot_linux-{64,aarch64}=2.28
        # Or whatever they link would look for libraries in that folder, on users' computers too.
        sed -i 's/%{!static:-rpath [^}]*}//' build/toolchains/gcc/lib/gcc/*/*/specs
        debian_source zlib build/toolchains/zlib
        debian_source libdeflate build/toolchains/libdeflate
        debian_source draco build/toolchains/draco
        ;;
    macos) # after `python`, whose pip it uses
        macos_compiler build/toolchains/zig
        conda_packages build/toolchains/llvm lld=20 llvm-tools=20
        ;;
    emulators)
        debian_packages qemu-user wine wine64
        [[ -d build/toolchains/wine ]] || WINEPREFIX=$PWD/build/toolchains/wine WINEDEBUG=-all wineboot --init
        conda_packages build/toolchains/windows-python --platform=win-64 python=3.11
        ;;
    *)
        echo "$0: there is no kind of work named $kind" >&2
        exit 2
        ;;
    esac
done
