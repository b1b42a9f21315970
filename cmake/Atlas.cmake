# Compiles the files of atlas/ into the atlas room. The assembler includes them as they are.
block()
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/atlas/names/*)
  list(PREPEND paths ${PROJECT_SOURCE_DIR}/atlas/releases.txt)
  set(data "")
  set(entries "")
  foreach(path IN LISTS paths)
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER symdoctor_atlas_${name} id)
    string(APPEND data "asm(R\"(.pushsection .rodata\n${id}: .incbin \"${path}\"\n${id}_end:\n.popsection)\");\n"
           "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${id}[], ${id}_end[];\n")
    string(APPEND entries "{\"${name}\", {${id}, ${id}_end}},\n")
  endforeach()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/atlas_files.cpp)
  file(CONFIGURE OUTPUT ${output} CONTENT "#include \"files.h\"\n${data}
std::vector<symdoctor::atlas::File> symdoctor::atlas::embedded_files() {\nreturn {${entries}};\n}\n")
  target_sources(symdoctor_atlas PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${paths}")
  # ccache does not see what the assembler includes.
  set_target_properties(symdoctor_atlas PROPERTIES CXX_COMPILER_LAUNCHER "")
endblock()
