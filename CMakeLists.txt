cmake_minimum_required(VERSION 3.25)
project(symdoctor VERSION 0.2.0 LANGUAGES CXX)

option(SYMDOCTOR_STATIC "Link symdoctor statically, so that it starts in a broken environment" ON)
option(SYMDOCTOR_TESTS "Build the tests" ON)
option(SYMDOCTOR_WERROR "Treat compiler warnings as errors" OFF)
option(SYMDOCTOR_REQUIRE_LIEF "Fail when LIEF is absent" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SYMDOCTOR_WERROR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Designated initializers leave out the members whose default is right.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports both falsely in optimised std::string and std::optional code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # In a unity build every source is an included file, which this one mistakes for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)
include(cmake/Rules.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)
if(SYMDOCTOR_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
