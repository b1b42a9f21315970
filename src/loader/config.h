#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "search_path.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/loader/cache.h"
#include "symdoctor/loader/link_map.h"

namespace symdoctor::loader {

// What the loader works out once, from the launch and from its own build.
struct LoaderConfig {
  bool is_secure = false;
  bool binds_now = false;
  bool prefers_strong = false;  // LD_DYNAMIC_WEAK
  std::string library_path;
  std::string platform;
  std::vector<std::string> subfolders;  // Tried in each folder, in order. The last is empty: the folder itself.

  Cache cache;
  CacheFilter cache_filter;

  std::uint64_t tls_surplus = 0;
  std::uint64_t optional_tls = 0;
  std::optional<std::uint64_t> stack_policy;  // glibc.rtld.execstack

  // By the kind of list and the path of its owner.
  using Routes = Memo<std::unique_ptr<SearchPath>, std::pair<FoundBy, std::string>, std::map>;
  std::unique_ptr<Routes> routes = std::make_unique<Routes>();

  elf::File blank_file;  // Stands for the bare C program and for made-up libraries.
};

[[nodiscard]] LoaderConfig make_setting(const Launch& launch, const Runtime& runtime);

}  // namespace symdoctor::loader
