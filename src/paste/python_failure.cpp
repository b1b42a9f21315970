#include "python_failure.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

void add_latest(std::vector<std::string>& list, std::string_view item) {
  constexpr std::size_t k_most_kept = 200;
  std::erase(list, item);
  list.erase(list.begin(), list.begin() + (list.size() == k_most_kept ? 1 : 0));
  list.emplace_back(item);
}

// What stands between `start` and the next `end`; empty when either is absent.
std::string_view text_between(std::string_view line, std::string_view start, char end) {
  const std::size_t at = line.find(start);
  const std::size_t stop = at == std::string_view::npos ? at : line.find(end, at + start.size());
  return stop == std::string_view::npos ? "" : line.substr(at + start.size(), stop - at - start.size());
}

// "xmlsec.InternalError" of "xmlsec.InternalError: (-1, ...)", after whatever a logger has put before it.
std::string_view exception_in(std::string_view line) {
  const std::size_t colon = std::min(line.find("Error:"), line.find("Exception:"));
  if (colon == std::string_view::npos) {
    return {};
  }
  const std::size_t start = line.find_last_of(" \t]", colon) + 1;
  return line.substr(start, line.find(':', colon) - start);
}

}  // namespace

void note_python_failure(std::string_view line, std::size_t number, PythonFailure& failure) {
  constexpr std::size_t k_longest = 2000;
  constexpr std::array k_crashes = {"Fatal Python error", "Segmentation fault", "Bus error",  "Illegal instruction",
                                    "terminate called",   "core dumped",        "Signals.SIG"};
  line = trim(line.substr(0, k_longest));
  const std::string_view warned =
      line.starts_with('/') && contains(line, "Warning: ") ? line.substr(0, line.find(':')) : "";
  if (const std::string_view file = warned.empty() ? text_between(line, "File \"", '"') : warned;
      file.starts_with('/')) {
    add_latest(failure.files, file);
    if (!warned.empty() || contains(line, " in <module>")) {
      add_latest(failure.importing, file);
    }
    return;
  }
  const bool is_crash = any_of(k_crashes, [line](const char* words) { return contains(line, words); });
  // Cython only warns of a type that has grown, and the crash that follows prints nothing.
  const std::string_view exception = contains(line, "binary incompatibility") && contains(line, "Warning: ")
                                         ? text_between(line, "Warning: ", ' ')
                                         : exception_in(line);
  if (!is_crash && exception.empty()) {
    return;
  }
  failure.is_crash = failure.is_crash || is_crash;
  failure.exception = is_crash ? line : line.substr(static_cast<std::size_t>(exception.data() - line.data()));
  failure.line = number;
  for (const std::string_view module :
       {text_between(line, "odule '", '\''), text_between(line, "odule named '", '\''),
        text_between(line, " from '", '\''), text_between(line, "import ", '\''), text_between(line, "' '", '\''),
        contains(exception, ".") ? exception.substr(0, exception.find('.')) : ""}) {
    if (!module.empty()) {
      add_latest(failure.modules, module);
    }
  }
  // A package that has caught the failure of an optional import names it in words of its own.
  const std::vector<std::string_view> pieces = split(exception == "ImportError" ? line : "", "'");
  for (std::size_t quoted = 1; quoted + 1 < pieces.size(); quoted += 2) {
    if (!pieces[quoted].empty() && !pieces[quoted - 1].ends_with("name ")) {
      add_latest(failure.modules, pieces[quoted]);
    }
  }
}

}  // namespace symdoctor::paste
