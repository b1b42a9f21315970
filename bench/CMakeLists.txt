add_executable(floor EXCLUDE_FROM_ALL floor.cpp)
target_link_libraries(floor PRIVATE symdoctor_elf symdoctor_files static_threads)
target_link_options(floor PRIVATE -Wl,--gc-sections $<$<BOOL:${SYMDOCTOR_STATIC}>:-static>)
set_target_properties(floor PROPERTIES UNITY_BUILD OFF)
