# The linters. clang-format's output differs between releases, so its release is fixed.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint
  - clang =22
  - clang-format =22
  - clang-tools =22
  - mypy
  - packaging
  - ruff
  - shellcheck
