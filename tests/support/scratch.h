#pragma once

#include <string>
#include <string_view>

namespace symdoctor::testing {

// A temporary folder, removed with this object. Names are relative to it, and folders are made as needed.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::string& root() const { return m_root; }
  [[nodiscard]] std::string path(std::string_view name) const;

  // Each returns the path of what it made.
  std::string write(std::string_view name, std::string_view contents);
  std::string folder(std::string_view name);
  std::string link(std::string_view name, std::string_view destination);
  // A shared library compiled from C. `flags` are read by the shell.
  std::string library(std::string_view name, std::string_view source, std::string_view flags = "");

  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::string m_root;
};

}  // namespace symdoctor::testing
