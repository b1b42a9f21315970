find_package(Catch2 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC symdoctor_base Catch2::Catch2)
target_compile_definitions(test_support PUBLIC SYMDOCTOR_CATCH_MAJOR=${Catch2_VERSION_MAJOR}
                                               SYMDOCTOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the tests would double their build time and prove nothing more.
target_compile_options(test_support PUBLIC -O0)
# Catch2 may need a newer libstdc++ than the compiler has. It gets its own at run time.
target_link_options(test_support PUBLIC -Wl,--allow-shlib-undefined)

# One Catch2 program for each room that has C++ tests.
get_property(rooms GLOBAL PROPERTY SYMDOCTOR_ROOMS)
foreach(room IN LISTS rooms)
  file(GLOB sources CONFIGURE_DEPENDS ${room}/*.cpp)
  if(NOT LIEF_FOUND)
    list(FILTER sources EXCLUDE REGEX "/lief_[^/]*$")
  endif()
  if(sources)
    add_executable(test_${room} ${sources})
    # The shared libstdc++ does not export the demangler's callback entry point; libsupc++ has it.
    target_link_libraries(test_${room} PRIVATE test_support symdoctor_${room} supc++)
    add_test(NAME ${room} COMMAND test_${room})
  endif()
endforeach()
if(LIEF_FOUND)
  add_dependencies(test_process symdoctor-lief)
  target_compile_definitions(test_process PRIVATE SYMDOCTOR_LIEF="$<TARGET_FILE:symdoctor-lief>")
  target_link_libraries(test_process PRIVATE ${CMAKE_DL_LIBS})
endif()
if(LIEF_FOUND AND TARGET test_elf)
  target_link_libraries(test_elf PRIVATE LIEF::LIEF symdoctor_files)
endif()

add_subdirectory(fuzz)

# The tests written in Python run the built program, with the real loader beside it.
add_test(NAME program COMMAND Python3::Interpreter -B -m pytest -q -n auto -rs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(program PROPERTIES ENVIRONMENT SYMDOCTOR=$<TARGET_FILE:symdoctor>)
