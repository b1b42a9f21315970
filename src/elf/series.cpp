#include "symdoctor/elf/series.h"

#include "symdoctor/base/version.h"

namespace symdoctor::elf {

std::string_view newest_in(const File& file, std::string_view series) {
  std::string_view newest;
  for (const Version& version : file.defined_versions) {
    const SymbolVersion split = split_symbol_version(version.name);
    if (split.series == series && !split.number.empty() && numbers_less(newest, version.name)) {
      newest = version.name;
    }
  }
  return newest;
}

}  // namespace symdoctor::elf
