#pragma once

// What a pasted symbol's name shows, even when it is cut short.

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::explain {

struct SymbolName {
  std::string text;                // Readable, and short enough for a title.
  std::vector<std::string> parts;  // Of a C++ name: its namespaces and classes, then its own name.
  bool is_cxx = false;
};

[[nodiscard]] SymbolName read_name(const std::string& symbol);

// `png` of png_read_info, `cublas` of cublasCreate, `SSL` of SSL_new: C libraries mark their names so.
[[nodiscard]] std::string prefix_of(std::string_view symbol);

// A namespace such as `v2_1` or `lts_20230125`, by which a library keeps its releases apart.
[[nodiscard]] const std::string* release_namespace(const SymbolName& name);

}  // namespace symdoctor::explain
