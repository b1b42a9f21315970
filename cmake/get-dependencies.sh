#!/usr/bin/env bash
# Installs what the build and the tests need: from conda-forge into .deps/env when a conda tool is on PATH, else with
# apt. Leaves the path of the tests' Python in .deps/ready.
set -euo pipefail
cd "$(dirname "$0")/.."

apt_install() {
    local absent=() package sudo=()
    if ! command -v apt-get >/dev/null; then
        echo "Neither apt nor all of this was found: $*" >&2
        echo "Install a C++20 compiler, and put micromamba, mamba or conda on PATH for the rest." >&2
        exit 1
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" installed" ]] || absent+=("$package")
    done
    if ((${#absent[@]} > 0)); then
        ((EUID == 0)) || sudo=(sudo)
        "${sudo[@]}" apt-get update -qq
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${absent[@]}"
    fi
}

# The user's own, which has their settings. The one in .deps/env is for the tests.
conda_tool() {
    local PATH=${PATH//"$PWD/.deps/env/bin:"/}
    command -v micromamba || command -v mamba || command -v conda
}

# conda_create PREFIX FILE; fails when there is no conda tool.
conda_create() {
    local tool
    tool=$(conda_tool) || return 1
    rm -rf "$1"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$PWD/$1" --file "$2" || exit
}

# Installs packaging/toolchain.yml into .deps/toolchain. Its programs are $toolchain-c++, $toolchain-strip and so on.
get_toolchain() {
    local machine
    machine=$(uname -m)
    toolchain=$PWD/.deps/toolchain/bin/$machine-conda-linux-gnu
    [[ .deps/toolchain/ready -nt packaging/toolchain.yml ]] && return
    sed "s/SUBDIR/linux-${machine/x86_64/64}/" packaging/toolchain.yml >.deps/toolchain.yml
    if ! CONDA_OVERRIDE_GLIBC=2.17 conda_create .deps/toolchain .deps/toolchain.yml; then
        echo "Put micromamba, mamba or conda on PATH: the compiler for glibc 2.17 comes from conda-forge." >&2
        exit 1
    fi
    touch .deps/toolchain/ready
}

# An old cluster's compiler lacks C++20, and Red Hat's lacks the static libraries.
compiler_will_do() {
    local status=0
    c++ -std=c++20 -static -x c++ - -o .deps/probe 2>/dev/null <<'END' || status=$?
#include <span>
static_assert(_GLIBCXX_RELEASE >= 11);
int main() {}
END
    rm -f .deps/probe
    return "$status"
}

can_use_apt() {
    command -v apt-get >/dev/null && { ((EUID == 0)) || [[ " $(id -nG) " == *" sudo "* ]]; }
}

# Gives conda-forge's compiler the usual names, in a folder that the Makefile has on PATH.
borrow_toolchain() {
    local name
    echo "No compiler here builds a static C++20 program, so one comes from conda-forge."
    get_toolchain
    for name in ar c++ cc g++ gcc ranlib strip; do
        ln -sf "$toolchain-$name" ".deps/env/bin/$name"
    done
}

# The scripts in .ci/ and packaging/ borrow the functions.
[[ ${BASH_SOURCE[0]} == "$0" ]] || return 0

mkdir -p .deps
rm -rf .deps/env .deps/ready
if [[ -z ${CXX-} ]] && ! command -v c++ >/dev/null && { can_use_apt || ! conda_tool >/dev/null; }; then
    apt_install g++
fi
if conda_create .deps/env environment.yml; then
    [[ ${CXX-} ]] || compiler_will_do || borrow_toolchain
    echo "$PWD/.deps/env/bin/python" >.deps/ready
else
    echo "No conda tool is on PATH, so the libraries come from apt. Its LIEF is too old: symdoctor-lief is left out."
    apt_install catch2 cmake libarchive-dev libcli11-dev libexpected-dev libfmt-dev libtomlplusplus-dev libutfcpp-dev \
        libzstd-dev ninja-build nlohmann-json3-dev patchelf python3-jsonschema python3-pytest python3-pytest-xdist \
        python3-venv zlib1g-dev
    echo /usr/bin/python3 >.deps/ready
fi
