set(ZLIB_USE_STATIC_LIBS ${SYMDOCTOR_STATIC})
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
# Only libarchive's tar and zstd readers are linked, which need nothing but libzstd.
find_path(ARCHIVE_INCLUDE_DIR archive_entry.h REQUIRED)
find_library(archive_LIBRARY NAMES libarchive.a archive REQUIRED)
find_library(zstd_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED)

# Before glibc 2.34 threads are a library of their own, which libstdc++ reaches by weak references. Those pull nothing
# out of an archive, so a static program would crash at its first thread. As an option it comes before the plain
# -lpthread, which would otherwise bring the same objects first.
add_library(static_threads INTERFACE)
if(SYMDOCTOR_STATIC AND NOT CMAKE_HAVE_LIBC_PTHREAD)
  target_link_options(static_threads INTERFACE -Wl,--whole-archive,-lpthread,--no-whole-archive)
endif()

# fmt and toml++ are packaged as shared libraries, which a static program cannot use. Take their headers alone.
function(symdoctor_headers_of name library)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()
symdoctor_headers_of(fmt_headers fmt::fmt)
symdoctor_headers_of(toml_headers tomlplusplus::tomlplusplus)

find_package(LIEF 0.17 QUIET COMPONENTS SHARED)
if(NOT LIEF_FOUND AND SYMDOCTOR_REQUIRE_LIEF)
  message(FATAL_ERROR "LIEF 0.17 was not found, and SYMDOCTOR_REQUIRE_LIEF is on")
elseif(NOT LIEF_FOUND)
  message(NOTICE "LIEF 0.17 was not found: symdoctor-lief and the tests that need LIEF are left out")
endif()
