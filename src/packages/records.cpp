#include "symdoctor/packages/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "conda.h"
#include "python_metadata.h"
#include "site.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

// The nearest first, without the root.
std::vector<std::string> folders_above(std::string_view path) {
  std::vector<std::string> folders;
  for (path = dir_name(path); path.size() > 1; path = dir_name(path)) {
    folders.emplace_back(path);
  }
  return folders;
}

bool is_system_territory(std::string_view path) {
  constexpr std::array k_roots = {"/usr", "/lib", "/lib32", "/lib64", "/libx32", "/bin", "/sbin", "/opt"};
  return std::any_of(k_roots.begin(), k_roots.end(), [path](const char* root) { return is_under(path, root); });
}

// The claim that the file bears out comes first, and one that it refutes comes last.
void sort_by_fit(std::vector<Claim>& claims, std::uint64_t size) {
  const auto misfit = [size](const Claim& claim) { return !claim.size ? 1 : *claim.size == size ? 0 : 2; };
  std::stable_sort(claims.begin(), claims.end(), [&](const Claim& a, const Claim& b) { return misfit(a) < misfit(b); });
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

}  // namespace

struct Records::Memory {
  std::shared_ptr<const files::FileSystem> files;
  std::mutex mutex;
  Damage damage;
  std::map<std::string, std::unique_ptr<CondaPrefix>> prefixes;  // Null for a folder that is none.
  std::map<std::string, std::unique_ptr<SiteRecords>> sites;
  std::map<std::string, std::vector<std::string>> sites_by_prefix;
  std::optional<std::unique_ptr<SystemPackages>> system_packages;

  std::map<std::string, std::string> real_places;
  std::map<std::string, std::optional<Package>> other_owners;  // Of files that no environment claims.

  const std::string& real_place(const std::string& place) {
    const auto [known, is_new] = real_places.try_emplace(place);
    return is_new ? known->second = files->real_path_or_same(place) : known->second;
  }

  CondaPrefix* conda_at(const std::string& folder) {
    const auto [known, is_new] = prefixes.try_emplace(folder);
    if (is_new && files->is_folder(join_path(folder, "conda-meta"))) {
      known->second = std::make_unique<CondaPrefix>(*files, folder, damage);
    }
    return known->second.get();
  }

  CondaPrefix* conda_around(const std::string& path) {
    for (const std::string& folder : folders_above(path)) {
      if (CondaPrefix* conda = conda_at(folder)) {
        return conda;
      }
    }
    return nullptr;
  }

  SiteRecords& site_at(const std::string& folder) {
    std::unique_ptr<SiteRecords>& site = sites[folder];
    if (!site) {
      site = std::make_unique<SiteRecords>(*files, folder, damage,
                                           [this](const std::string& record) { return wrapper_of(record); });
    }
    return *site;
  }

  SystemPackages* system() {
    if (!system_packages) {
      const std::optional<Manager> manager = system_manager(*files);
      const auto read = manager ? tool_of(*manager).read : nullptr;
      system_packages = read != nullptr ? read(*files, damage) : nullptr;
    }
    return system_packages->get();
  }

  // Many conda packages keep the INSTALLER of the pip that built them. Their RECORD is then the one that conda lists,
  // until pip installs the same version again.
  std::optional<Manager> wrapper_of(const std::string& record) {
    if (CondaPrefix* conda = conda_around(record)) {
      const std::string path = record.ends_with(".dist-info") ? record + "/RECORD" : metadata_file_of(*files, record);
      const files::Outcome<files::Status> status = files->status(path);
      for (const Claim& claim : conda->claims(path, true)) {
        if (!claim.size || !status || claim.size == status->size) {
          return Manager::conda;
        }
      }
      return std::nullopt;
    }
    const bool is_in_system_site = is_under(record, "/usr/lib") || is_under(record, "/usr/lib64");
    const bool has_installer = files->is_file(record + "/INSTALLER") && files->is_file(record + "/RECORD");
    return is_in_system_site && !has_installer ? system_manager(*files) : std::nullopt;
  }

  // The site directory that the file lies in, or else those of the prefix that it lies in.
  std::vector<std::string> sites_around(const std::string& path) {
    const std::vector<std::string> folders = folders_above(path);
    std::vector<std::string> found;
    std::copy_if(folders.begin(), folders.end(), std::back_inserter(found),
                 [](const std::string& folder) { return is_site_name(base_name(folder)); });
    for (auto folder = folders.begin(); found.empty() && folder != folders.end() && *folder != "/usr"; ++folder) {
      const auto [known, is_new] = sites_by_prefix.try_emplace(*folder);
      for (const std::string& library : is_new ? files->find(*folder, "lib/python3*") : std::vector<std::string>()) {
        for (const char* name : {"/site-packages", "/dist-packages"}) {
          if (const files::Outcome<std::string> site = files->real_path(library + name)) {
            add_once(known->second, *site);
          }
        }
      }
      found = known->second;
    }
    return found;
  }

  // A distribution that conda installed is no second claimant: its RECORD dates from before conda's own edits.
  std::vector<Claim> claims_on(const std::string& path, bool with_sizes) {
    CondaPrefix* conda = conda_around(path);
    std::vector<Claim> claims = conda != nullptr ? conda->claims(path, with_sizes) : std::vector<Claim>();
    for (const std::string& site : sites_around(path)) {
      for (Claim& claim : site_at(site).claims(path)) {
        if (claim.package.is_from_python_installer()) {
          claims.push_back(std::move(claim));
        }
      }
    }
    return claims;
  }

  std::optional<Package> system_owner(const std::string& path) {
    if (!is_system_territory(path) || system() == nullptr) {
      return std::nullopt;
    }
    // Where /lib is a link to /usr/lib, packages still list their files under either.
    std::vector<std::string> spellings = {path};
    if (is_under(path, "/usr") && files->real_path(path.substr(4)) == path) {
      spellings.push_back(path.substr(4));
    }
    return system()->owner(spellings);
  }

  // `pip install --target`, a checkout that was built in place, or a distribution whose conda record is gone.
  std::optional<Package> owner_beside(const std::string& path) {
    for (const std::string& folder : folders_above(path)) {
      if (const std::vector<Claim> claims = site_at(folder).claims(path); !claims.empty()) {
        return claims.front().package;
      }
    }
    return std::nullopt;
  }
};

Records::Records(std::shared_ptr<const files::FileSystem> files) : m_memory(std::make_shared<Memory>()) {
  m_memory->files = std::move(files);
}

std::optional<Package> Records::owner(const std::string& path) const {
  const std::scoped_lock lock(m_memory->mutex);
  std::vector<Claim> claims = m_memory->claims_on(path, false);
  if (claims.size() > 1) {
    claims = m_memory->claims_on(path, true);
    sort_by_fit(claims, m_memory->files->status(path).value_or(files::Status()).size);
  }
  if (!claims.empty()) {
    return claims.front().package;
  }
  const auto [known, is_new] = m_memory->other_owners.try_emplace(path);
  if (is_new) {
    const std::optional<Package> package = m_memory->system_owner(path);
    known->second = package ? package : m_memory->owner_beside(path);
  }
  return known->second;
}

std::vector<Package> Records::installed(const std::string& place) const {
  const std::scoped_lock lock(m_memory->mutex);
  std::vector<Package> packages;
  if (place.empty()) {
    packages = m_memory->system() != nullptr ? m_memory->system()->installed() : packages;
  } else {
    const std::string& real = m_memory->real_place(place);
    CondaPrefix* conda = m_memory->conda_at(real);
    packages = conda != nullptr ? conda->installed() : m_memory->site_at(real).installed();
  }
  std::stable_sort(packages.begin(), packages.end(), [](const Package& a, const Package& b) {
    return normal_package_name(a.name) < normal_package_name(b.name);
  });
  return packages;
}

std::vector<Package> Records::installed_in(const std::string& prefix) const {
  std::vector<Package> packages = installed(prefix);
  std::vector<std::string> sites;
  for (const std::string& site : m_memory->files->find(prefix, "lib*/python3*/site-packages")) {
    add_once(sites, m_memory->files->real_path_or_same(site));
  }
  for (const std::string& site : sites) {
    const std::vector<Package> all = installed(site);
    std::copy_if(all.begin(), all.end(), std::back_inserter(packages),
                 [](const Package& package) { return package.is_from_python_installer(); });
  }
  return packages;
}

std::optional<Package> Records::find(std::string_view name, const std::vector<std::string>& places) const {
  const std::string normal = normal_package_name(name);
  for (const std::string& place : places) {
    if (place.empty()) {
      const std::vector<Package> all = installed(place);
      if (const Package* found =
              first_where(all, [&](const Package& p) { return normal_package_name(p.name) == normal; })) {
        return *found;
      }
      continue;
    }
    const std::scoped_lock lock(m_memory->mutex);
    const std::string& real = m_memory->real_place(place);
    CondaPrefix* conda = m_memory->conda_at(real);
    if (std::optional<Package> found = conda != nullptr ? conda->find(normal) : m_memory->site_at(real).find(normal)) {
      return found;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Records::files_of(const Package& package, std::string_view part) const {
  const std::scoped_lock lock(m_memory->mutex);
  if (package.place.empty()) {
    return m_memory->system() != nullptr ? m_memory->system()->files_of(package.name) : std::vector<std::string>();
  }
  CondaPrefix* conda = m_memory->conda_at(package.place);
  return conda != nullptr ? conda->files_of(package.name, part)
                          : m_memory->site_at(package.place).files_of(package, part);
}

bool Records::is_shared(const std::string& path) const {
  const std::scoped_lock lock(m_memory->mutex);
  return m_memory->claims_on(path, false).size() > 1;
}

std::optional<Clobbering> Records::clobbering(const std::string& path) const {
  const std::scoped_lock lock(m_memory->mutex);
  const files::Outcome<files::Status> status = m_memory->files->status(path);
  if (!status || status->type != files::FileType::regular) {
    return std::nullopt;
  }
  std::vector<Claim> claims = m_memory->claims_on(path, true);
  sort_by_fit(claims, status->size);
  if (claims.empty() || claims.back().size.value_or(status->size) == status->size) {
    return std::nullopt;
  }
  const bool is_explained = claims.front().size.value_or(status->size) == status->size;
  return Clobbering{.package = claims.back().package,
                    .other = is_explained ? std::optional(claims.front().package) : std::nullopt,
                    .detail = fmt::format("it has {} bytes, and the record says {}", with_commas(status->size),
                                          with_commas(*claims.back().size))};
}

std::vector<DamagedRecord> Records::damaged() const {
  const std::scoped_lock lock(m_memory->mutex);
  std::vector<DamagedRecord> records;
  records.reserve(m_memory->damage.size());
  for (const auto& [path, reason] : m_memory->damage) {
    records.push_back({path, reason});
  }
  return records;
}

}  // namespace symdoctor::packages
