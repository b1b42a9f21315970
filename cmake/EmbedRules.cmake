# cmake -DFOLDER=src/rules/builtin -DOUTPUT=builtin.cpp -P EmbedRules.cmake
#
# Writes the definition of builtin_files(): each rule file as a raw string, sorted by path.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.toml)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(APPEND entries "      {\"${path}\", R\"end_of_rule_file(${text})end_of_rule_file\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"builtin.h\"

std::vector<symdoctor::rules::BuiltinFile> symdoctor::rules::builtin_files() {
  using namespace std::string_view_literals;
  return {
${entries}  };
}
")
