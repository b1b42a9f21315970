#include <algorithm>

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

bool Arguments::has(std::string_view name) const {
  return std::any_of(given.begin(), given.end(), [name](const Given& one) { return one.name == name; });
}

std::string Arguments::value(std::string_view name) const {
  std::vector<std::string> all = values(name);
  return all.empty() ? "" : std::move(all.back());
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> all;
  for (const Given& one : given) {
    if (one.name == name) {
      all.push_back(one.value);
    }
  }
  return all;
}

std::vector<Option> combined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> options;
  for (const std::vector<Option>& group : groups) {
    options.insert(options.end(), group.begin(), group.end());
  }
  return options;
}

}  // namespace symdoctor::cli
