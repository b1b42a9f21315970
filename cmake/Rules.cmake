# Compiles src/rules/builtin/**/*.toml into a target.
function(symdoctor_embed_rules target)
  set(folder ${PROJECT_SOURCE_DIR}/src/rules/builtin)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedRules.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/builtin_rules.cpp)
  set(listing ${CMAKE_CURRENT_BINARY_DIR}/builtin_rules.txt)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${folder}/*.toml)
  # The listing changes when a file is removed, which no time stamp would show.
  file(CONFIGURE OUTPUT ${listing} CONTENT "${paths}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=${output} -P ${script}
    DEPENDS ${paths} ${listing} ${script}
    COMMENT "Embedding the rule files"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
