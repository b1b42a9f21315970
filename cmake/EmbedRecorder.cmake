# cmake -DINPUT=librecorder.so -DOUTPUT=recorder_bytes.cpp -P EmbedRecorder.cmake
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE ".." "\\\\x\\0" bytes ${hex})
file(WRITE ${OUTPUT} "#include \"trace.h\"

std::string_view symdoctor::process::recorder_bytes() {
  using namespace std::string_view_literals;
  return \"${bytes}\"sv;
}
")
