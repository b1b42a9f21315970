# What is installed besides the two programs, and what packaging/ needs to know of the build.

# The manual page and the completions come from the program itself.
function(symdoctor_generate kind destination name)
  set(output ${PROJECT_BINARY_DIR}/generated/${kind}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/${kind})
  add_custom_command(OUTPUT ${output} COMMAND symdoctor generate ${kind} -o ${output} DEPENDS symdoctor VERBATIM)
  target_sources(generated PRIVATE ${output})
  install(FILES ${output} DESTINATION ${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_target(generated ALL)
  add_dependencies(programs generated)
  symdoctor_generate(man ${CMAKE_INSTALL_MANDIR}/man1 symdoctor.1)
  symdoctor_generate(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions symdoctor)
  symdoctor_generate(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _symdoctor)
  symdoctor_generate(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d symdoctor.fish)
endif()

file(GLOB readmes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README*.md)
install(FILES ${readmes} LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# symdoctor_list_parts(PROGRAM [PART=FILE...] [ARCHIVES name...])
#
# Writes parts/PROGRAM.txt: one file of each piece of others' code in the program, by which packaging/licences.py finds
# its package. The archives are the compiler's.
function(symdoctor_list_parts program)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" ARCHIVES)
  set(parts ${given_UNPARSED_ARGUMENTS})
  foreach(name IN LISTS given_ARCHIVES)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}.a OUTPUT_VARIABLE archive
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND parts ${name}=${archive})
  endforeach()
  list(JOIN parts "\n" lines)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/parts/${program}.txt CONTENT "${lines}\n")
endfunction()

set(in_both fmt=${fmt_CONFIG} tl::expected=${tl-expected_CONFIG})
symdoctor_list_parts(
  symdoctor ${in_both} CLI11=${CLI11_CONFIG} nlohmann_json=${nlohmann_json_CONFIG} toml++=${tomlplusplus_CONFIG}
  utfcpp=${UTFCPP_INCLUDE_DIR}/utf8/checked.h zlib=${ZLIB_LIBRARIES} libarchive=${archive_LIBRARY}
  zstd=${zstd_LIBRARY} ARCHIVES libc libstdc++ libgcc)
if(LIEF_FOUND)
  symdoctor_list_parts(symdoctor-lief ${in_both} ARCHIVES libc_nonshared)
endif()
