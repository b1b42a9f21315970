// dpkg keeps a paragraph for each package in `status`, and its paths in info/NAME.list or info/NAME:ARCH.list. It has
// no index from a path to a package, so the lists are read, the likeliest first, until one has the path.

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

constexpr const char* k_dpkg_status = "/var/lib/dpkg/status";

struct Entry {
  std::string_view name;
  Bytes paragraph;
};

Package package_of_entry(const Entry& entry) {
  return {.manager = Manager::dpkg,
          .name = std::string(entry.name),
          .version = std::string(header_value(entry.paragraph, "Version"))};
}

// Debian names a library's package after its soname. Nearly every process has several files of the C library.
std::size_t likeness(std::string_view package, std::string_view file) {
  if (package == "libc6") {
    return SIZE_MAX;
  }
  return static_cast<std::size_t>(std::mismatch(package.begin(), package.end(), file.begin(), file.end()).first -
                                  package.begin());
}

class Dpkg final : public SystemPackages {
 public:
  Dpkg(const files::FileSystem& files, Damage& damage) : m_files(files), m_status(files.read_or_empty(k_dpkg_status)) {
    for (const Bytes paragraph : paragraphs_of(m_status.bytes)) {
      const std::string_view name = header_value(paragraph, "Package");
      const std::string_view state = header_value(paragraph, "Status");
      if (name.empty() || state.empty()) {
        damage.emplace(k_dpkg_status, "an entry has no name or no status");
      } else if (!state.ends_with("config-files") && !state.ends_with("not-installed")) {
        m_entries.push_back({name, paragraph});
      }
    }
  }

  std::optional<Package> owner(const std::vector<std::string>& spellings) override {
    if (std::optional<Package> diverter = diverter_of(spellings)) {
      return diverter;
    }
    if (std::optional<Package> known = among_lists(spellings, 0)) {
      return known;
    }
    const std::string file = replace_all(lower(base_name(spellings.front())), "_", "-");
    // The entries whose lists have been read stay in front, in the order of those lists.
    std::sort(m_entries.begin() + static_cast<std::ptrdiff_t>(m_lists.size()), m_entries.end(),
              [&file](const Entry& a, const Entry& b) {
                return std::pair(likeness(b.name, file), a.name) < std::pair(likeness(a.name, file), b.name);
              });
    while (m_lists.size() < m_entries.size()) {
      m_texts.push_back(list_of(m_entries[m_lists.size()]));
      m_lists.add(m_texts.back().bytes);
      if (std::optional<Package> found = among_lists(spellings, m_lists.size() - 1)) {
        return found;
      }
    }
    return std::nullopt;
  }

  std::vector<Package> installed() override {
    std::vector<Package> packages(m_entries.size());
    std::transform(m_entries.begin(), m_entries.end(), packages.begin(), package_of_entry);
    return packages;
  }

  std::vector<std::string> files_of(const std::string& name) override {
    std::vector<std::string> paths;
    for (const Entry& entry : m_entries) {
      const files::Contents list = entry.name == name ? list_of(entry) : files::Contents();
      for (const std::string_view line : fields(list.bytes, "\n")) {
        if (line.starts_with('/') && !m_files.is_folder(std::string(line))) {
          paths.emplace_back(line);
        }
      }
    }
    sort_unique(paths);
    return paths;
  }

 private:
  [[nodiscard]] files::Contents list_of(const Entry& entry) const {
    std::string path = join_path("/var/lib/dpkg/info", entry.name);
    if (header_value(entry.paragraph, "Multi-Arch") == "same") {
      path.append(":").append(header_value(entry.paragraph, "Architecture"));
    }
    return m_files.read_or_empty(path + ".list");
  }

  // A diversion is three lines: the path, where the other packages' file goes, and the package that keeps the path.
  std::optional<Package> diverter_of(const std::vector<std::string>& spellings) {
    for (std::size_t at = 0; at + 2 < m_diversions.size(); at += 3) {
      const auto is_named = [&](const Entry& entry) { return entry.name == m_diversions[at + 2]; };
      if (const Entry* entry = is_in(spellings, m_diversions[at]) ? first_where(m_entries, is_named) : nullptr) {
        return package_of_entry(*entry);
      }
    }
    return std::nullopt;
  }

  std::optional<Package> among_lists(const std::vector<std::string>& spellings, std::size_t first_list) {
    for (const std::string& spelling : spellings) {
      if (const std::vector<FileLists::Mention> mentions = m_lists.find(spelling, first_list); !mentions.empty()) {
        return package_of_entry(m_entries[mentions.front().list]);
      }
    }
    return std::nullopt;
  }

  const files::FileSystem& m_files;
  files::Contents m_status;
  files::Contents m_diverted = m_files.read_or_empty("/var/lib/dpkg/diversions");
  std::vector<std::string_view> m_diversions = fields(m_diverted.bytes, "\n");
  std::vector<Entry> m_entries;
  std::vector<files::Contents> m_texts;
  FileLists m_lists{'\n', '\n'};
};

Words apt_words(const Installer& /*installer*/, const PackageRequest& order) {
  Words words = {"apt", order.action == PackageRequest::Action::remove ? "remove" : "install"};
  add_if(words, order.action == PackageRequest::Action::reinstall, "--reinstall");
  return words;
}

// Another family's system may have dpkg installed, which then keeps an empty database.
bool has_dpkg(const files::FileSystem& files) {
  // Other distributions have an empty one where dpkg is installed as a tool.
  const files::Outcome<files::Status> status = files.status(k_dpkg_status);
  return status && (status->size > 0 || contains(files.read_or_empty("/etc/os-release").bytes, "debian"));
}

}  // namespace

const Tool k_dpkg = {.name = "apt",
                     .words = apt_words,
                     .is_on = has_dpkg,
                     .search = [](const std::string& library) { return Words{"apt-file", "search", "/" + library}; },
                     .read = read_as<Dpkg>};

}  // namespace symdoctor::packages
