#include "symdoctor/inventory/modulefiles.h"

#include <algorithm>
#include <map>

#include <climits>
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::inventory {
namespace {

constexpr std::size_t k_most_entries = 10000;
constexpr std::size_t k_largest_file = 1 << 16;

using Values = std::map<std::string, std::string, std::greater<>>;  // `root_dir` comes before `root`.

std::string tcl_value(std::string_view word, const Values& values) {
  std::string value(trim(word, "\""));
  for (const auto& [name, text] : values) {
    value = value.size() < PATH_MAX ? replace_all(replace_all(value, "${" + name + "}", text), "$" + name, text) : "";
  }
  return value.starts_with('{') ? std::string(trim(value, "{}")) : value;
}

// "/a", root .. "/lib", or pathJoin(root, "lib")
std::string lua_value(std::string_view text, const Values& values) {
  const bool joins = contains(text, "pathJoin");
  std::string value;
  const std::vector<std::string_view> pieces = split(joins ? text : text.substr(0, text.find(',')), "\"'");
  for (std::size_t at = 0; at < pieces.size() && value.size() < PATH_MAX; ++at) {
    for (const std::string_view word : at % 2 == 1 ? std::vector{pieces[at]} : fields(pieces[at], " \t\r,.(){}")) {
      const auto known = values.find(std::string(word));
      const std::string part = at % 2 == 1 ? std::string(word) : known != values.end() ? known->second : "?";
      value += word == "pathJoin" ? "" : (joins && !value.empty() ? "/" : "") + part;
    }
  }
  return value;
}

std::vector<std::string> folders_in(const loader::Disk& disk, std::string_view text, bool is_lua) {
  constexpr std::size_t k_most_values = 64;
  constexpr std::string_view k_variable = "LD_LIBRARY_PATH";
  Values values;
  std::vector<std::string> folders;
  for (const std::string_view line : fields(text.substr(0, k_largest_file), "\n")) {
    const std::vector<std::string_view> words = fields(line, is_lua ? " \t\r=(,\"'" : " \t\r");
    if (words.size() < 3) {
      continue;
    }
    if ((words[0] == "set" || words[0] == "local") && values.size() < k_most_values) {
      values[std::string(words[1])] =
          is_lua ? lua_value(line.substr(line.find('=') + 1), values) : tcl_value(words[2], values);
    } else if (words[0].ends_with("path") && contains(words[0], "pend") && words[1] == k_variable) {
      const std::string list =
          is_lua ? lua_value(line.substr(line.find(',') + 1), values) : tcl_value(words[2], values);
      for (const std::string_view folder : fields(list, ":")) {
        if (folder.starts_with('/') && disk.is_folder(std::string(folder))) {
          add_once(folders, disk.real_path(std::string(folder)));
        }
      }
    }
  }
  return folders;
}

}  // namespace

std::vector<Modulefile> modulefiles(const System& system) {
  std::vector<Modulefile> modules;
  std::size_t count = 0;
  for (const std::string_view root : fields(value_of(system.launch.environment, "MODULEPATH"), ":")) {
    for (std::vector<std::string> left = {""}; !left.empty() && root.starts_with('/') && ++count < k_most_entries;) {
      const std::string name = std::move(left.back());
      left.pop_back();
      const std::string path = join_path(root, name);
      for (const files::Entry& entry : system.disk().entries(path)) {
        left.resize(left.size() + (entry.name.starts_with('.') ? 0 : 1),
                    name.empty() ? entry.name : join_path(name, entry.name));
      }
      const files::Contents contents = system.files().read_or_empty(path);
      const bool is_lua = name.ends_with(".lua");
      if (auto folders = is_lua || contents.bytes.starts_with("#%Module")
                             ? folders_in(system.disk(), contents.bytes, is_lua)
                             : std::vector<std::string>();
          !folders.empty()) {
        modules.push_back({name.substr(0, name.size() - (is_lua ? 4 : 0)), std::move(folders)});
      }
    }
  }
  std::stable_sort(modules.begin(), modules.end(),
                   [](const Modulefile& a, const Modulefile& b) { return numbers_less(b.name, a.name); });
  return modules;
}

}  // namespace symdoctor::inventory
