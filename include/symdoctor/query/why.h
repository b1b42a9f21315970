#pragma once

#include <string>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/model/why.h"
#include "symdoctor/names/near_miss.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

// Also takes the tail of a loader's message: "undefined symbol: foo, version V".
[[nodiscard]] Result<Query> read_query(std::string_view text);

struct WhyOptions {
  std::vector<std::string> more_folders;
  bool is_text_only = false;
};

[[nodiscard]] Result<Answer> why(const System& system, const target::Target& asked, const Query& query,
                                 const WhyOptions& options);

}  // namespace symdoctor::query
