#include "symdoctor/loader/cache.h"

#include <string>
#include <vector>

#include "support/catch.h"

using namespace symdoctor;

namespace {

void put(std::string& bytes, std::size_t number) {
  const auto word = static_cast<std::uint32_t>(number);
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

// The new layout, with one entry.
std::string one_entry_cache(const std::string& name, const std::string& path) {
  constexpr std::size_t k_strings_at = 48 + 24;
  std::string bytes = "glibc-ld.so.cache1.1";
  put(bytes, 1);
  bytes.resize(48);
  for (const std::size_t word : {std::size_t{0x303}, k_strings_at, k_strings_at + name.size() + 1}) {
    put(bytes, word);
  }
  bytes.resize(k_strings_at);
  return bytes + name + '\0' + path + '\0';
}

}  // namespace

TEST_CASE("a cut-off ld.so.cache never invents a path") {
  const std::string whole = one_entry_cache("libz.so.1", "/lib/libz.so.1");
  const loader::CacheFilter filter{.flags = {0x303}};
  CHECK(loader::Cache(whole).find("libz.so.1", filter) == "/lib/libz.so.1");
  CHECK_FALSE(loader::Cache(whole).find("libz.so.1", {.flags = {0xA03}}));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CAPTURE(length);
    const std::vector<char> cut(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(length));
    CHECK_FALSE(loader::Cache(Bytes(cut.data(), cut.size())).find("libz.so.1", filter));
  }
}
