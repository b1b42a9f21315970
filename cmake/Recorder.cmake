# The library that `run` preloads, and its bytes as a source of the room `process`: symdoctor stays one file.
add_library(recorder MODULE ${PROJECT_SOURCE_DIR}/src/recorder/recorder.cpp)
target_include_directories(recorder PRIVATE ${PROJECT_SOURCE_DIR}/include)
# It is loaded into other people's programs, so these come after any flags of a build type or a packager.
target_compile_options(
  recorder PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-stack-protector -fno-exceptions -fno-builtin
                   -fvisibility=hidden -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(recorder PRIVATE -mno-outline-atomics)
endif()
target_link_options(recorder PRIVATE -nostdlib -fno-sanitize=all -s
                    -Wl,--no-undefined,--gc-sections,-Bsymbolic,-z,initfirst,-z,now,-z,noseparate-code)
set_target_properties(recorder PROPERTIES UNITY_BUILD OFF SKIP_BUILD_RPATH ON)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/recorder_bytes.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:recorder> -DOUTPUT=${embedded} -P
          ${CMAKE_CURRENT_LIST_DIR}/EmbedRecorder.cmake
  DEPENDS recorder ${CMAKE_CURRENT_LIST_DIR}/EmbedRecorder.cmake
  VERBATIM)
target_sources(symdoctor_process PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(symdoctor_process PRIVATE ${PROJECT_SOURCE_DIR}/src/recorder)
