#include "translations.h"

#include <algorithm>

#include "clean.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {

const std::vector<Translation>& translations() {
  static constexpr std::string_view k_table =
#include "translations.inc"
      ;
  static const std::vector<Translation> k_all = [] {
    std::vector<Translation> all;
    for (const std::string_view line : fields(k_table, "\n")) {
      const std::vector<std::string_view> cells = fields(line, "|");
      for (std::size_t i = 1; i < cells.size(); ++i) {
        all.push_back({cells.front(), cleaned(cells[i])});
      }
    }
    std::stable_sort(all.begin(), all.end(),
                     [](const Translation& a, const Translation& b) { return a.words.size() > b.words.size(); });
    return all;
  }();
  return k_all;
}

}  // namespace symdoctor::paste
