# symdoctor-lief, with its libraries in ../lib/symdoctor: in the build tree as in the installed one, so both can move.
# They are found by DT_RPATH, which unlike DT_RUNPATH also serves the libraries' own needs.
symdoctor_room(lief USES base)
target_link_libraries(symdoctor_lief PUBLIC LIEF::LIEF)

add_executable(symdoctor-lief ${PROJECT_SOURCE_DIR}/src/lief/main.cpp)
target_link_libraries(symdoctor-lief PRIVATE symdoctor_lief)
# LIEF may need a newer libstdc++ than the compiler's. It gets its own at run time.
target_link_options(symdoctor-lief PRIVATE -Wl,--gc-sections,--disable-new-dtags,--allow-shlib-undefined)
set_target_properties(symdoctor-lief PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                                BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib/symdoctor")
add_custom_command(
  TARGET symdoctor-lief POST_BUILD
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:LIEF::LIEF> -DNAME=$<TARGET_SONAME_FILE_NAME:LIEF::LIEF>
          -DFOLDER=${PROJECT_BINARY_DIR}/lib/symdoctor -DLIST=${PROJECT_BINARY_DIR}/parts/lib.txt
          -P ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake
  VERBATIM)
add_dependencies(symdoctor symdoctor-lief)

cmake_path(APPEND CMAKE_INSTALL_BINDIR ../lib OUTPUT_VARIABLE beside_bin)
cmake_path(NORMAL_PATH beside_bin)
install(TARGETS symdoctor-lief COMPONENT lief)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/symdoctor DESTINATION ${beside_bin} COMPONENT lief)
