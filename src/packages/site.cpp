#include "site.h"

#include <algorithm>
#include <utility>

#include "python_metadata.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

std::string absolute_from(std::string_view folder, std::string_view path) {
  for (; path.starts_with("../"); path.remove_prefix(3)) {
    folder = dir_name(folder);
  }
  return join_path(folder, path);
}

// RECORD is CSV: path, hash, size.
std::string csv_field(const std::string& text) {
  return text.find_first_of(",\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string first_csv_field(std::string_view line) {
  if (line.starts_with('"')) {
    return replace_all(line.substr(1, line.rfind('"') - 1), "\"\"", "\"");
  }
  return std::string(line.substr(0, line.find(',')));
}

std::optional<std::uint64_t> size_after_name(Bytes rest) {
  const std::vector<std::string_view> columns = split(rest.substr(0, rest.find_first_of("\r\n")), ",");
  return columns.size() == 3 ? to_number(columns.back()) : std::nullopt;
}

void add_files_below(const files::FileSystem& files, const std::string& path, std::vector<std::string>& paths) {
  for (const files::Entry& entry : files.list_or_empty(path)) {
    if (entry.type == files::FileType::directory) {
      add_files_below(files, join_path(path, entry.name), paths);
    } else {
      paths.push_back(join_path(path, entry.name));
    }
  }
}

}  // namespace

bool is_site_name(std::string_view name) {
  return name == "site-packages" || name == "dist-packages";
}

SiteRecords::SiteRecords(const files::FileSystem& files, std::string folder, Damage& damage, Wrapper wrapper)
    : m_files(files), m_folder(std::move(folder)), m_damage(damage), m_wrapper(std::move(wrapper)) {
  for (const files::Entry& entry : files.list_or_empty(m_folder)) {
    const std::string_view stem = std::string_view(entry.name).substr(0, entry.name.rfind('.'));
    const std::string_view kind = std::string_view(entry.name).substr(stem.size());
    const auto path = [&] { return join_path(m_folder, entry.name); };
    if (kind == ".dist-info" && stem.starts_with('~')) {
      m_damage.emplace(path(), "pip was interrupted while it removed this package");
    } else if (kind == ".dist-info" || kind == ".egg-info") {
      add(path(), stem, m_folder);
    } else if (kind == ".egg" && entry.type == files::FileType::directory) {
      add(path() + "/EGG-INFO", stem, path());
    } else if (kind == ".egg-link") {
      const files::Contents link = files.read_or_empty(path());
      const std::string home = join_path(m_folder, trim(link.bytes.substr(0, link.bytes.find('\n'))));
      add(join_path(home, replace_all(stem, "-", "_") + ".egg-info"), stem, home);
      m_distributions.back().package = {
          .name = std::string(stem), .place = m_folder, .source = home, .is_editable = true, .is_self_built = true};
    }
  }
}

void SiteRecords::add(const std::string& record, std::string_view stem, const std::string& home) {
  const std::vector<std::string_view> parts = split(stem, "-");
  Package package{.name = std::string(parts.empty() ? stem : parts[0]),
                  .version = std::string(parts.size() > 1 ? parts[1] : ""),
                  .place = m_folder};
  // `setup.py develop` leaves an egg-info with no version in the checkout, and `setup.py install` makes an egg.
  package.is_editable = record.ends_with(".egg-info") && parts.size() == 1 && !is_site_name(base_name(m_folder));
  package.source = package.is_editable ? m_folder : "";
  package.is_self_built = package.is_editable || home != m_folder;
  m_by_name[normal_package_name(package.name)].push_back(m_distributions.size());
  m_distributions.push_back({record, home, std::move(package)});
}

const Package& SiteRecords::package_of(Distribution& distribution) {
  Package& package = distribution.package;
  if (std::exchange(distribution.is_read, true)) {
    return package;
  }
  read_python_metadata(m_files, distribution.record, package, m_damage);
  // The folder's name may be spelled otherwise.
  add_once(m_by_name[normal_package_name(package.name)],
           static_cast<std::size_t>(&distribution - m_distributions.data()));
  if (package.is_from_python_installer()) {
    package.manager = m_wrapper(distribution.record).value_or(package.manager);
  }
  // A packager's own build folder is no concern of the user's.
  if (!package.is_from_python_installer()) {
    package.source.clear();
    package.is_editable = package.is_self_built = false;
  }
  return package;
}

void SiteRecords::read_file_lists() {
  while (m_lists.size() < m_distributions.size()) {
    Distribution& distribution = m_distributions[m_lists.size()];
    // System packagers leave RECORD out on purpose, so its absence is no damage.
    const std::string path = distribution.record + "/RECORD";
    if (const files::Outcome<files::Contents> list = m_files.read(path)) {
      distribution.file_list = *list;
      const Bytes text = trim(list->bytes);
      const Bytes last_line = text.substr(text.rfind('\n') + 1);
      if (std::count(last_line.begin(), last_line.end(), ',') < 2) {
        m_damage.emplace(path, text.empty() ? "it is empty" : "it is cut off");
      }
    }
    if (distribution.file_list.bytes.empty() && !egg_paths_of(distribution).empty()) {
      m_eggs.push_back(m_lists.size());
    }
    m_lists.add(distribution.file_list.bytes);
  }
}

// The files of an egg-info where pip listed them, else its top-level packages and extension modules.
const std::vector<std::string>& SiteRecords::egg_paths_of(Distribution& distribution) {
  if (!distribution.egg_paths) {
    std::vector<std::string>& paths = distribution.egg_paths.emplace();
    const files::Contents listed = m_files.read_or_empty(distribution.record + "/installed-files.txt");
    for (const std::string_view line : fields(listed.bytes, "\r\n")) {
      paths.push_back(absolute_from(distribution.record, line));
    }
    const files::Contents names = m_files.read_or_empty(distribution.record + "/top_level.txt");
    for (const std::string_view name : fields(listed.bytes.empty() ? names.bytes : "")) {
      const std::string folder = join_path(distribution.home, name);
      if (std::all_of(name.begin(), name.end(), is_word)) {
        append(paths, m_files.is_folder(folder) ? std::vector{folder}
                                                : m_files.find(distribution.home, std::string(name) + ".*"));
      }
    }
  }
  return *distribution.egg_paths;
}

std::vector<Package> SiteRecords::installed() {
  std::vector<Package> packages;
  packages.reserve(m_distributions.size());
  for (Distribution& distribution : m_distributions) {
    packages.push_back(package_of(distribution));
  }
  return packages;
}

std::optional<Package> SiteRecords::find(std::string_view normal_name) {
  // A failed upgrade can leave a bare folder beside the real record.
  std::optional<Package> damaged;
  for (const std::size_t at : Places(m_by_name[std::string(normal_name)])) {
    const Package& package = package_of(m_distributions[at]);
    if (!m_damage.contains(metadata_file_of(m_files, m_distributions[at].record))) {
      return package;
    }
    damaged = package;
  }
  return damaged;
}

std::vector<std::string> SiteRecords::files_of(const Package& package, std::string_view part) {
  std::vector<std::string> paths;
  for (const std::size_t at : Places(m_by_name[normal_package_name(package.name)])) {
    Distribution& distribution = m_distributions[at];
    if (package_of(distribution).version != package.version) {
      continue;
    }
    const files::Contents list =
        at < m_lists.size() ? distribution.file_list : m_files.read_or_empty(distribution.record + "/RECORD");
    for (const std::string_view line : fields(list.bytes, "\n")) {
      if (contains(line, part) && contains(line, ",")) {
        paths.push_back(absolute_from(m_folder, first_csv_field(line)));
      }
    }
    for (const std::string& path : list.bytes.empty() ? egg_paths_of(distribution) : std::vector<std::string>()) {
      if (m_files.is_folder(path)) {
        add_files_below(m_files, path, paths);
      } else {
        paths.push_back(path);
      }
    }
  }
  std::erase_if(paths, [part](const std::string& path) { return !contains(path, part); });
  return paths;
}

std::vector<Claim> SiteRecords::claims(const std::string& path) {
  read_file_lists();
  std::vector<Claim> claims;
  // Wheels such as MKL's put their libraries above the site directory.
  for (const FileLists::Mention& mention : m_lists.find(csv_field(relative_path(m_folder, path)))) {
    claims.push_back({package_of(m_distributions[mention.list]), size_after_name(mention.rest)});
  }
  for (const std::size_t at : m_eggs) {
    Distribution& distribution = m_distributions[at];
    if (claims.empty() && is_under(path, distribution.home) &&
        first_where(egg_paths_of(distribution), [&](const std::string& own) { return is_under(path, own); }) !=
            nullptr) {
      claims.push_back({package_of(distribution)});
    }
  }
  return claims;
}

}  // namespace symdoctor::packages
