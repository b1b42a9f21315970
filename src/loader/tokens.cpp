// $ORIGIN belongs to the object that carries the string, even when another inherits it. A bare token must not be
// followed by a letter, a digit or `_`; any other `$` is literal.

#include <algorithm>

#include "stages.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

// The length of `$NAME` or `${NAME}` at the start of the text, or 0.
std::size_t token_length(std::string_view text, std::string_view name) {
  const bool is_braced = text.starts_with("${");
  const std::string_view rest = text.substr(is_braced ? 2 : 1);
  if (!rest.starts_with(name)) {
    return 0;
  }
  const char next = rest.size() > name.size() ? rest[name.size()] : '\0';
  if (is_braced) {
    return next == '}' ? name.size() + 3 : 0;
  }
  return is_word(next) ? 0 : name.size() + 1;
}

// Here alone glibc folds `..` as text.
bool is_trusted(const Runtime& runtime, std::string_view path) {
  std::string folded = "/";
  for (const std::string_view part : fields(path, "/")) {
    if (part != ".") {
      folded = part == ".." ? std::string(dir_name(folded)) : join_path(folded, part);
    }
  }
  return std::any_of(runtime.default_folders.begin(), runtime.default_folders.end(),
                     [&folded](const std::string& folder) { return is_under(folded, folder); });
}

}  // namespace

std::optional<std::string> expand_tokens(const LinkMap& map, ObjectId carrier, std::string_view text) {
  const bool is_musl = map.runtime.libc == Libc::musl;
  const bool is_secure = map.config->is_secure;
  std::string expanded;
  bool has_origin = false;
  for (std::size_t at = 0; (at = text.find('$')) != std::string_view::npos;) {
    expanded += text.substr(0, at);
    text.remove_prefix(at);
    std::size_t length = 0;
    if (length = token_length(text, "ORIGIN"); length != 0) {
      const bool leads = expanded.empty() && (text.size() == length || text[length] == '/');
      if (map.objects[carrier].origin.empty() || (is_secure && (is_musl ? carrier == 0 : !leads))) {
        return std::nullopt;
      }
      has_origin = true;
      expanded += map.objects[carrier].origin;
    } else if (is_musl) {
      return std::nullopt;
    } else if (length = token_length(text, "LIB"); length != 0) {
      expanded += map.runtime.lib_token;
    } else if (length = token_length(text, "PLATFORM"); length != 0) {
      expanded += map.config->platform;
    } else {
      length = 1;
      expanded += '$';
    }
    text.remove_prefix(length);
  }
  expanded += text;
  if (is_secure && has_origin && carrier == 0 && !is_trusted(map.runtime, expanded)) {
    return std::nullopt;
  }
  return expanded;
}

}  // namespace symdoctor::loader
