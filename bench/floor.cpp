// The least that a diagnosis could cost: it lists the folders and reads the files that symdoctor has opened, on all
// processors and knowing them in advance. It searches nothing, looks up no name, parses no Python and applies no rule.
//
//   floor LIST [bind]     With `bind`, it also reads the symbol of each relocation.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "symdoctor/base/parallel.h"
#include "symdoctor/base/text.h"
#include "symdoctor/elf/file.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor {
namespace {

std::size_t symbols_used_in(const elf::File& file) {
  std::size_t count = 0;
  for (const elf::Reference& reference : file.relocations.references()) {
    count += file.symbols.nameless_at(reference.symbol_index) ? 1 : 0;
  }
  return count;
}

void replay(const std::string& list, bool binds) {
  const auto disk = files::real_file_system();
  const files::Contents text = disk->read_or_empty(list);
  const std::vector<std::string_view> paths = fields(text.bytes, "\n");
  std::vector<std::size_t> counts(paths.size());
  parallel_for(paths.size(), [&](std::size_t i) {
    if (const std::string path(paths[i]); path.ends_with('/')) {
      counts[i] = disk->list_or_empty(path).size();
    } else {
      const files::Contents contents = disk->read_or_empty(path);
      const auto file = elf::parse(contents.bytes);
      counts[i] = file && binds ? symbols_used_in(*file) : contents.bytes.size();
    }
  });
  std::printf("%zu paths read\n", paths.size() - static_cast<std::size_t>(std::ranges::count(counts, 0)));
}

}  // namespace
}  // namespace symdoctor

int main(int argc, char** argv) {
  if (argc < 2) {
    return EXIT_FAILURE;
  }
  symdoctor::replay(argv[1], argc > 2);
}
