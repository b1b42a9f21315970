#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "file_lists.h"

namespace symdoctor::packages {

// The Python distributions in one folder: dist-info, egg-info, eggs and egg links.
class SiteRecords {
 public:
  // Asked about each distribution's record: the manager that installed it whole, if that is not pip or uv.
  using Wrapper = std::function<std::optional<Manager>(const std::string& record)>;

  SiteRecords(const files::FileSystem& files, std::string folder, Damage& damage, Wrapper wrapper);

  [[nodiscard]] std::vector<Package> installed();
  [[nodiscard]] std::optional<Package> find(std::string_view normal_name);
  [[nodiscard]] std::vector<std::string> files_of(const Package& package, std::string_view part);
  [[nodiscard]] std::vector<Claim> claims(const std::string& path);

 private:
  struct Distribution {
    std::string record;
    std::string home;  // The folder that its modules are in.
    Package package;   // From the record's name, until the record is read.
    bool is_read = false;
    files::Contents file_list;
    std::optional<std::vector<std::string>> egg_paths;
  };

  void add(const std::string& record, std::string_view stem, const std::string& home);
  const Package& package_of(Distribution& distribution);
  void read_file_lists();
  const std::vector<std::string>& egg_paths_of(Distribution& distribution);

  const files::FileSystem& m_files;
  std::string m_folder;
  Damage& m_damage;
  Wrapper m_wrapper;
  std::vector<Distribution> m_distributions;
  using Places = std::vector<std::size_t>;
  std::map<std::string, Places> m_by_name;
  Places m_eggs;  // Those with files and no RECORD.
  FileLists m_lists{'\n', ','};
};

[[nodiscard]] bool is_site_name(std::string_view name);

}  // namespace symdoctor::packages
