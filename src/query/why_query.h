#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/elf/file.h"
#include "symdoctor/query/why.h"

namespace symdoctor::query {

// What one file has to do with a query. The holders have no file yet.
struct Hit {
  std::optional<Holder> defines;
  std::optional<Holder> needs;
  std::optional<Holder> has_otherwise;  // The symbol in other versions, or other versions of the series.
};

[[nodiscard]] Hit match(const Query& query, const elf::File& file, std::string_view file_name);

// A piece of text that every spelling of this symbol or C++ name holds; may be empty.
[[nodiscard]] std::string telltale(std::string_view name);

}  // namespace symdoctor::query
