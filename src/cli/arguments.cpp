
#include "symdoctor/base/lists.h"
#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

bool Arguments::has(std::string_view name) const {
  return any_of(given, [name](const Given& one) { return one.name == name; });
}

std::string Arguments::value(std::string_view name) const {
  std::vector<std::string> all = values(name);
  return all.empty() ? "" : std::move(all.back());
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  return mapped(those_where(given, [name](const Given& one) { return one.name == name; }), &Given::value);
}

std::vector<Option> in_group(const std::string& group, std::vector<Option> options) {
  for (Option& option : options) {
    option.group = group;
  }
  return options;
}

std::vector<Option> combined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> options;
  for (const std::vector<Option>& group : groups) {
    append(options, group);
  }
  return options;
}

}  // namespace symdoctor::cli
