# What the build and the tests need besides a C++20 compiler. `make` installs it into .deps/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - catch2 >=3
  - cli11 >=2.1
  - cmake >=3.25
  - cpp-expected
  - fmt >=9
  - libarchive
  - liblief =0.17
  - ninja
  - nlohmann_json >=3.11
  - python =3.11
  - tomlplusplus >=3.3
  - utfcpp
  - zlib
  - zstd-static
  # For the tests and the packages.
  - ccache
  - jsonschema
  - micromamba
  - packaging
  - patchelf
  - pip
  - pytest
  - pytest-xdist
  - uv
