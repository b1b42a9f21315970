#include "symdoctor/files/walk.h"

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::files {

Outcome<std::string> walk(const std::string& path,
                          const std::function<Outcome<std::string>(const std::string&)>& read_link) {
  constexpr int k_most_links = 40;  // Linux's MAXSYMLINKS.
  std::vector<std::string> pending;
  const auto push = [&pending](std::string_view more) {
    std::vector<std::string_view> parts = fields(more, "/");
    if (more.ends_with('/')) {  // Only a folder may be named so.
      parts.emplace_back(".");
    }
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  push(path);

  std::string real = "/";
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    // Asking about `.` fails for a plain file, as going through it would.
    const bool is_dots = part == "." || part == "..";
    const std::string next = join_path(real, is_dots ? "." : part);
    Outcome<std::string> link = read_link(next);
    if (link) {
      if (++links > k_most_links) {
        return tl::unexpected(std::errc::too_many_symbolic_link_levels);
      }
      real = link->starts_with('/') ? "/" : real;
      push(*link);
    } else if (link.error() != std::errc::invalid_argument) {
      return link;
    } else if (part == "..") {
      real = std::string(dir_name(real));
    } else if (!is_dots) {
      real = next;
    }
  }
  return real;
}

}  // namespace symdoctor::files
