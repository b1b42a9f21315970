#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symdoctor/packages/records.h"

namespace symdoctor::packages {

// The file lists of many packages, searched as they lie on the disk. Libraries and metadata folders are asked for again
// and again, so one pass indexes each of those kinds; any other name costs a pass of its own.
class FileLists {
 public:
  // A name stands between these two bytes, or at either end of its list.
  FileLists(char before, char after) : m_before(before), m_after(after) {}

  // Lists are numbered from 0 as they are added. The bytes must outlive this object.
  void add(Bytes list) { m_lists.push_back(list); }
  [[nodiscard]] std::size_t size() const { return m_lists.size(); }

  struct Mention {
    std::size_t list = 0;
    Bytes rest;  // The list, from just after the name.
  };
  // In the order of the lists, from `first_list` on.
  [[nodiscard]] std::vector<Mention> find(std::string_view name, std::size_t first_list = 0);

 private:
  struct Index {
    std::size_t lists_done = 0;
    std::unordered_map<std::string_view, std::vector<Mention>> by_name;
  };
  const Index& index_of(std::string_view mark);

  char m_before;
  char m_after;
  int m_sources_sought = 0;
  std::vector<Bytes> m_lists;
  std::map<std::string_view, Index> m_indexes;
};

// A package's word that it installed a file.
struct Claim {
  Package package;
  std::optional<std::uint64_t> size;  // Only where the file must still have it.
};

// Why each record could not be read, by its path.
using Damage = std::map<std::string, std::string>;

// The value of a `Name: value` line, in the form that dpkg and Python's metadata share.
[[nodiscard]] std::string_view header_value(std::string_view text, std::string_view name);

}  // namespace symdoctor::packages
