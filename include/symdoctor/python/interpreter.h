#pragma once

#include <string>
#include <vector>

namespace symdoctor::python {

// A Python installation or environment, as read from the disk.
struct Interpreter {
  std::string executable;  // As the user would run it; in a venv, the link.
  std::string prefix;
  std::string base_prefix;
  std::string stdlib;
  std::string version;  // "3.11"
  bool is_free_threaded = false;
  std::string chosen_by;  // "VIRTUAL_ENV", "the first python on PATH"

  std::vector<std::string> search_path;  // sys.path
  std::vector<std::string> site_folders;
  std::string user_site;                        // Empty when it is switched off.
  std::vector<std::string> extension_suffixes;  // In the order that they are tried.
};

}  // namespace symdoctor::python
