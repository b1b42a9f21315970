#pragma once

#include <tuple>
#include <vector>

#include "symdoctor/base/lists.h"
#include "symdoctor/model/finding.h"

namespace symdoctor::diagnosis {

// Errors that one command cures are one finding, and so are the libraries that one package does not find.
void fold(std::vector<Finding>& findings);

// Where the first fixes of several errors set one list of folders, each would undo the others. They all get the sum.
void share_one_export(const Environment& environment, std::vector<Finding>& findings);

// Adds what another occurrence shows, to a Problem or a Finding.
template <typename T>
void widen(T& all, const T& one) {
  const auto add_new = [](auto& list, const auto& more, auto key) {
    for (const auto& item : more) {
      if (first_where(list, [&](const auto& known) { return key(known) == key(item); }) == nullptr) {
        list.push_back(item);
      }
    }
  };
  add_new(all.objects, one.objects, [](const OwnedFile& file) { return std::string_view(file.path); });
  add_new(all.evidence, one.evidence, [](const Evidence& row) { return std::string_view(row.subject); });
  add_new(all.misses, one.misses,
          [](const Miss& miss) { return std::tie(miss.object, miss.symbol, miss.version, miss.library); });
}

// The same for the errors that a package of the system cures: one install line has them all.
void share_one_install(std::vector<Finding>& findings);

}  // namespace symdoctor::diagnosis
