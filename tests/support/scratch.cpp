#include "support/scratch.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"

namespace symdoctor::testing {

namespace fs = std::filesystem;

Scratch::Scratch() : m_root(fs::canonical(fs::temp_directory_path()) / "symdoctor-XXXXXX") {
  if (mkdtemp(m_root.data()) == nullptr) {
    throw std::runtime_error("cannot make " + m_root);
  }
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(m_root, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return m_root + "/" + std::string(name);
}

std::string Scratch::folder(std::string_view name) {
  fs::create_directories(path(name));
  return path(name);
}

std::string Scratch::write(std::string_view name, std::string_view contents) {
  folder(dir_name(name));
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

std::string Scratch::link(std::string_view name, std::string_view destination) {
  folder(dir_name(name));
  fs::create_symlink(destination, path(name));
  return path(name);
}

std::string Scratch::library(std::string_view name, std::string_view source, std::string_view flags) {
  folder(dir_name(name));
  const std::string command = "cc -w -shared -fPIC " + shell_word(write(".source.c", source)) + " -o " +
                              shell_word(path(name)) + " " + std::string(flags);
  if (std::system(command.c_str()) != 0) {  // NOLINT(bugprone-command-processor): the flags are shell words.
    throw std::runtime_error("failed: " + command);
  }
  return path(name);
}

std::string Scratch::read(std::string_view name) const {
  std::ostringstream contents;
  contents << std::ifstream(path(name), std::ios::binary).rdbuf();
  return contents.str();
}

}  // namespace symdoctor::testing
