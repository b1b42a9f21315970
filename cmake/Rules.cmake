# Compiles src/rules/builtin/**/*.toml into a target.
function(symdoctor_embed_rules target)
  set(folder ${PROJECT_SOURCE_DIR}/src/rules/builtin)
  set(script ${PROJECT_SOURCE_DIR}/cmake/index_rules.py)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/builtin_rules.cpp)
  set(listing ${CMAKE_CURRENT_BINARY_DIR}/builtin_rules.txt)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${folder}/*.toml)
  # The listing changes when a file is removed, which no time stamp would show.
  file(CONFIGURE OUTPUT ${listing} CONTENT "${paths}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND Python3::Interpreter -I -B ${script} ${folder} ${output}
    DEPENDS ${paths} ${listing} ${script}
    COMMENT "Indexing the rule files"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
