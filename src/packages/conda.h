#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file_lists.h"

namespace symdoctor::packages {

// The records in PREFIX/conda-meta.
class CondaPrefix {
 public:
  CondaPrefix(const files::FileSystem& files, std::string prefix, Damage& damage);

  [[nodiscard]] std::vector<Package> installed();
  [[nodiscard]] std::optional<Package> find(std::string_view normal_name);
  [[nodiscard]] std::vector<std::string> files_of(std::string_view name, std::string_view part);
  // A size costs a search of the record's longest part, so it is looked up only when asked for.
  [[nodiscard]] std::vector<Claim> claims(const std::string& path, bool with_sizes);

 private:
  struct Record {
    std::string path;
    Package package;  // From the file's name, until the record is parsed.
    bool is_parsed = false;
    std::optional<files::Contents> contents;
    Bytes file_list;  // Between the brackets of "files".
  };

  Bytes text_of(Record& record);
  const Package& package_of(Record& record);

  const files::FileSystem& m_files;
  std::string m_prefix;
  Damage& m_damage;
  std::vector<Record> m_records;
  FileLists m_lists{'"', '"'};
};

}  // namespace symdoctor::packages
