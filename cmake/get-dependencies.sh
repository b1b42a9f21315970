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

# conda_create PREFIX FILE; fails when there is no conda tool.
conda_create() {
    local tool
    tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    rm -rf "$1"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$PWD/$1" --file "$2" || exit
}

# .ci/run borrows the two functions.
[[ ${BASH_SOURCE[0]} == "$0" ]] || return 0

mkdir -p .deps
command -v "${CXX:-c++}" >/dev/null || apt_install g++
if conda_create .deps/env environment.yml; then
    echo "$PWD/.deps/env/bin/python" >.deps/ready
else
    echo "No conda tool is on PATH, so the libraries come from apt. Its LIEF is too old: symdoctor-lief is left out."
    apt_install catch2 cmake libcli11-dev libexpected-dev libfmt-dev libtomlplusplus-dev ninja-build nlohmann-json3-dev \
        patchelf python3-jsonschema python3-pytest python3-pytest-xdist python3-venv zlib1g-dev
    echo /usr/bin/python3 >.deps/ready
fi
