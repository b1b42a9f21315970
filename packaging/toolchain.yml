# A compiler that builds for glibc 2.17, and a LIEF that runs there. SUBDIR becomes linux-64 or linux-aarch64.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_SUBDIR =14
  - liblief =0.17
  - sysroot_SUBDIR =2.17
