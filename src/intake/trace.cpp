// Each line of the trace is `PID:<tab>TEXT`. The loader announces the start of a dlopen and its success, but not its
// failure: an open has failed if something else happens before its constructors are called.

#include "symdoctor/intake/trace.h"

#include <algorithm>
#include <array>
#include <map>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::intake {
namespace {

using namespace std::string_view_literals;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  text.remove_prefix(is_there ? prefix.size() : 0);
  return is_there;
}

bool is_capability_folder(std::string_view below) {
  static constexpr std::array k_names = {"tls"sv,  "x86_64"sv, "haswell"sv, "xeon_phi"sv, "avx512_1"sv, "i686"sv,
                                         "i586"sv, "sse2"sv,   "cmov"sv,    "aarch64"sv,  "atomics"sv};
  const std::vector<std::string_view> parts = fields(below, "/");
  return !parts.empty() &&
         (parts.front() == "glibc-hwcaps" ||
          std::all_of(parts.begin(), parts.end(), [](std::string_view part) { return is_in(k_names, part); }));
}

// The trace lists each folder after its subfolders for particular processors.
std::vector<std::string> folders_in(std::string_view list) {
  std::vector<std::string> folders;
  std::vector<std::string_view> entries = split(list, ":");
  std::reverse(entries.begin(), entries.end());
  for (const std::string_view entry : entries) {
    const bool is_below =
        !folders.empty() && (folders.back().empty() ? !entry.starts_with('/') : is_under(entry, folders.back()));
    if (!is_below || !is_capability_folder(entry.substr(folders.back().size()))) {
      folders.emplace_back(entry);
    }
  }
  std::reverse(folders.begin(), folders.end());
  return folders;
}

// `OBJECT: error: OCCASION: MESSAGE (fatal)`. Nothing for a warning.
std::optional<Miss> error_in(std::string_view line) {
  const std::optional<Captures> parts =
      glob_captures("{object}: error: {occasion} error: {text}", line.substr(0, line.rfind(" (")));
  if (!parts) {
    return std::nullopt;
  }
  const std::string& object = parts->at("object");
  const std::string& text = parts->at("text");
  Miss miss{.kind = MissKind::symbol, .object = object, .message = object + ": " + text};
  std::optional<Captures> named;
  for (const std::string_view form : {"undefined symbol: {symbol}, version {version}", "undefined symbol: {symbol}",
                                      "symbol {symbol} version {version} not defined in file *"}) {
    named = named ? named : glob_captures(form, text);
  }
  if (named) {
    miss.symbol = trim((*named)["symbol"], ",");
    miss.version = (*named)["version"];
    return miss;
  }
  if (const auto version = glob_captures("version `{version}' not found (required by {needer})", text)) {
    return Miss{.kind = MissKind::version,
                .object = version->at("needer"),
                .version = version->at("version"),
                .library = object,
                .message = miss.message};
  }
  const bool is_warning = text.starts_with("weak version") || text.starts_with("no version information");
  return is_warning ? std::nullopt : std::optional(Miss{.library = object, .reason = text, .message = miss.message});
}

// Follows one program through its lines.
class Follower {
 public:
  TracedProcess process;

  explicit Follower(int pid) : process{.pid = pid, .loads = {TracedLoad()}} {}

  [[nodiscard]] Follower forked(int pid) const {
    Follower child = *this;
    child.process.pid = pid;
    child.process.is_forked = true;
    child.process.has_exited = false;
    child.process.last_lookup.reset();
    for (TracedLoad& load : child.process.loads) {
      load.is_inherited = true;
    }
    return child;
  }

  // After exec the same process goes on in the same file, with a need that no open accounts for.
  [[nodiscard]] bool is_over_at(std::string_view line) const {
    if (m_open.size() == 1 && m_open.front() == 0) {
      return false;
    }
    const TracedLoad* load = m_open.empty() ? nullptr : &process.loads[m_open.back()];
    const bool is_loading =
        load != nullptr && !load->has_loaded && !load->files.empty() && load->files.front().is_mapped;
    return line.starts_with("file=") && !is_loading && contains(line, "];  needed by ") &&
           !contains(line, "(relocation dependency)");
  }

  void read(std::string_view line) {
    if (take_prefix(line, "file=")) {
      read_file_line(line);
    } else if (take_prefix(line, "  trying file=")) {
      if (TracedLoad* load = loading(); load != nullptr && !load->files.empty()) {
        load->files.back().path = line;
      }
    } else if (take_prefix(line, " search ")) {
      read_search(line);
    } else if (line.starts_with("relocation processing: ")) {
      if (TracedLoad* load = loading()) {
        load->is_lazy = load->is_lazy || line.ends_with(" (lazy)");
      }
    } else if (line.starts_with("calling init: ") || line.starts_with("calling preinit: ")) {
      if (TracedLoad* load = loading(); load != nullptr && (m_open.back() == 0 || load->files.front().is_mapped)) {
        load->has_loaded = true;
      } else {
        settle();
      }
    } else if (take_prefix(line, "transferring control: ")) {
      process.name = line;
      process.loads.front().has_loaded = true;
      m_open.clear();
    } else if (take_prefix(line, "opening file=")) {
      opened(line.substr(0, line.rfind(" [")));
    } else if (line.starts_with("add ") && line.ends_with("] to global scope")) {
      made_global(line.substr(4, line.rfind(" [") - 4));
    } else if (line.starts_with("calling fini: ")) {
      process.has_exited = process.has_exited || line.starts_with("calling fini:  [");
    } else if (line.ends_with(" (fatal)") || line.ends_with(" (continued)")) {
      read_error(line);
    }
  }

  // Whatever had not loaded by now has failed.
  void settle() {
    if (TracedLoad* load = loading(); load != nullptr && m_open.back() != 0) {
      load->order = ++m_order;
      m_open.pop_back();
    }
  }

 private:
  // The load that the loader is at work on.
  TracedLoad* loading() {
    return m_open.empty() || process.loads[m_open.back()].has_loaded ? nullptr : &process.loads[m_open.back()];
  }

  // `NAME [0];  EVENT`. Other numbers are the namespaces of dlmopen.
  void read_file_line(std::string_view line) {
    const std::size_t end = line.find(" [0];  ");
    if (end == std::string_view::npos) {
      return;
    }
    const std::string name(line.substr(0, end));
    std::string_view event = line.substr(end + 7);
    const auto request = [&] {
      return TracedFile{name, std::string(event.substr(0, event.rfind(" ["))), contains(name, "/") ? name : ""};
    };
    if (take_prefix(event, "dynamically loaded by ")) {
      settle();
      m_open.push_back(process.loads.size());
      process.loads.push_back({.files = {request()}});
    } else if (event == "destroying link map") {
      destroyed(name);
    } else if (TracedLoad* load = loading(); load == nullptr || contains(event, "(relocation dependency)")) {
      return;
    } else if (take_prefix(event, "needed by ")) {
      load->files.push_back(request());
      process.name = process.name.empty() ? load->files.back().requester : process.name;
    } else if (event == "generating link map" && load->files.empty()) {
      process.is_run_by_hand = true;
      process.name = name;
    } else if (event == "generating link map") {
      load->files.back().is_mapped = true;
    }
  }

  void read_search(std::string_view line) {
    if (process.library_path) {
      return;
    }
    // RPATH comes before LD_LIBRARY_PATH, and all else after it.
    if (line.ends_with("(LD_LIBRARY_PATH)") && take_prefix(line, "path=")) {
      process.library_path = folders_in(line.substr(0, line.find('\t')));
    } else if (line.starts_with("cache=") || contains(line, "\t(RUNPATH ")) {
      process.library_path.emplace();
    }
  }

  void read_error(std::string_view line) {
    std::optional<Miss> miss = error_in(line);
    TracedLoad* load = loading();
    const bool is_linking = load != nullptr && (m_open.back() == 0 || load->files.front().is_mapped);
    if (miss && is_linking) {
      load->error = load->error ? load->error : miss;
    } else if (miss) {
      settle();
      process.last_lookup = miss;
      process.last_lookup_order = ++m_order;
    }
  }

  // An open of what is loaded already has no first line. One that fails inside a constructor has no last line.
  TracedLoad* open_of(std::string_view path) {
    if (const TracedLoad* load = loading(); load != nullptr && !leads_to(*load, path)) {
      settle();
    }
    const bool is_it = !m_open.empty() && m_open.back() != 0 && leads_to(process.loads[m_open.back()], path);
    return is_it ? &process.loads[m_open.back()] : nullptr;
  }

  void opened(std::string_view path) {
    if (TracedLoad* load = open_of(path)) {
      load->has_loaded = true;
      load->order = ++m_order;
      m_open.pop_back();
    }
    m_reopened = path;
  }

  // A file that was loaded before is not mapped again, and is then called by its first name.
  static bool leads_to(const TracedLoad& load, std::string_view path) {
    if (load.files.empty()) {
      return false;
    }
    const TracedFile& file = load.files.front();
    const auto stem = [](std::string_view name) { return base_name(name).substr(0, base_name(name).find(".so")); };
    return file.path == path || ((!file.is_mapped || contains(file.name, "$")) && stem(file.name) == stem(path));
  }

  void made_global(std::string_view path) {
    if (TracedLoad* load = open_of(path)) {
      load->is_global = true;
    } else if (path == m_reopened) {
      process.loads.push_back({.files = {{m_reopened, "", m_reopened}},
                               .is_global = true,
                               .is_lazy = true,
                               .has_loaded = true,
                               .order = ++m_order});
    }
  }

  void destroyed(std::string_view path) {
    if (TracedLoad* failed = loading()) {
      failed->is_closed = true;
    }
    settle();
    for (TracedLoad& load : process.loads) {
      load.is_closed =
          load.is_closed || (&load != process.loads.data() && load.has_loaded && load.files.front().path == path);
    }
  }

  std::vector<std::size_t> m_open = {0};  // The loads under way. A constructor may open more.
  std::size_t m_order = 0;
  std::string m_reopened;
};

}  // namespace

std::vector<TracedProcess> read_trace(std::string_view text) {
  std::vector<Follower> followers;
  std::map<std::uint64_t, std::size_t> current;
  std::uint64_t owner = 0;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t tab = line.find(":\t");
    const std::optional<std::uint64_t> pid = tab < 12 ? to_number(trim(line.substr(0, tab))) : std::nullopt;
    if (!pid || tab + 2 == line.size()) {
      continue;
    }
    line.remove_prefix(tab + 2);
    const auto [entry, is_new] = current.try_emplace(*pid, followers.size());
    if (is_new && !followers.empty()) {
      followers.push_back(followers[current[owner]].forked(static_cast<int>(*pid)));
    } else if (is_new || (*pid == owner && followers[entry->second].is_over_at(line))) {
      owner = *pid;
      entry->second = followers.size();
      followers.emplace_back(static_cast<int>(*pid));
    }
    followers[entry->second].read(line);
  }
  std::vector<TracedProcess> processes;
  for (Follower& follower : followers) {
    follower.settle();
    processes.push_back(std::move(follower.process));
  }
  return processes;
}

}  // namespace symdoctor::intake
