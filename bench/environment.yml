# What `make bench` measures with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - hyperfine
  - strace
  - time
