# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir DIR, with DIR outside the checkout.
package:
  name: symdoctor
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  script:
    - cmake --preset release -DCMAKE_PREFIX_PATH="$PREFIX" -DSYMDOCTOR_TESTS=OFF -DSYMDOCTOR_REQUIRE_LIEF=ON
    - cmake --build build -j "$CPU_COUNT" --target programs
    - cmake --install build --prefix "$PREFIX" --strip
    - $STRIP "$PREFIX"/lib/symdoctor/*
    # The compiler and its flags add their own folders.
    - patchelf --force-rpath --set-rpath '$ORIGIN/../lib/symdoctor' "$PREFIX/bin/symdoctor-lief"
    - python -B packaging/licences.py "$PREFIX" build/parts/{symdoctor,symdoctor-lief,lib}.txt
  dynamic_linking:
    # symdoctor-lief keeps to its own lib/symdoctor.
    binary_relocation: false

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
    - patchelf
    - python >=3.11
  host:
    - cli11 >=2.1
    - cpp-expected
    - fmt >=9
    - libarchive
    - liblief 0.17.*
    - nlohmann_json >=3.11
    - tomlplusplus >=3.3
    - utfcpp
    - zlib
    - zstd-static
  # It carries its libraries, so installing it changes nothing in the environment that it is to diagnose.
  ignore_run_exports:
    by_name: [cli11, cpp-expected, fmt, libarchive, libgcc, liblief, libstdcxx, libzlib, tomlplusplus, zstd]

tests:
  - script:
      - symdoctor diagnose "$PREFIX/bin/symdoctor-lief"
      - (symdoctor-lief || true) 2>&1 | grep 'not by hand'
      - test -f "$PREFIX/share/man/man1/symdoctor.1"

about:
  summary: Finds out why a library or a program does not load, and how to fix it
  license: MIT
  license_file: LICENSE
