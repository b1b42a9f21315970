#!/usr/bin/env bash
# stage.sh DIR: installs the built program into DIR as every package carries it: stripped, with the licences, and with
# a symdoctor-lief that runs on glibc 2.17.
set -euo pipefail
stage=$(realpath -m "$1")
cd "$(dirname "$0")/.."
# shellcheck source=cmake/get-dependencies.sh
source cmake/get-dependencies.sh

# The one in build/ needs this machine's glibc.
install_portable_lief() {
    get_toolchain
    cmake --preset release -B build-portable -DCMAKE_CXX_COMPILER="$toolchain-c++" -DSYMDOCTOR_TESTS=OFF \
        -DCMAKE_PREFIX_PATH="$PWD/.deps/toolchain;$PWD/.deps/env" -DSYMDOCTOR_REQUIRE_LIEF=ON --log-level=WARNING
    cmake --build build-portable -j "${JOBS:-$(nproc)}" --target symdoctor-lief
    cmake --install build-portable --prefix "$stage" --strip --component lief >/dev/null
    "$toolchain-strip" "$stage"/lib/symdoctor/*
    # conda-forge's compiler adds its own folder.
    .deps/env/bin/patchelf --force-rpath --set-rpath \$ORIGIN/../lib/symdoctor "$stage/bin/symdoctor-lief"
    local newest
    newest=$("$toolchain-readelf" --version-info --wide "$stage"/bin/symdoctor-lief "$stage"/lib/symdoctor/* |
        grep -oP 'Name: GLIBC_\K\S+(?=  Flags)' | cat - <(echo 2.17) | sort -V | tail -n 1)
    if [[ $newest != 2.17 ]]; then
        echo "symdoctor-lief or one of its libraries needs GLIBC_$newest, and the packages promise 2.17" >&2
        exit 1
    fi
}

unset DESTDIR
rm -rf "$stage"
cmake --install build --prefix "$stage" --strip --component program >/dev/null
parts=(build/parts/symdoctor.txt)
if [[ -x build/bin/symdoctor-lief && -d .deps/env ]]; then
    install_portable_lief
    parts+=(build-portable/parts/{symdoctor-lief,lib}.txt)
fi
"$(<.deps/ready)" -B packaging/licences.py "$stage" "${parts[@]}"
