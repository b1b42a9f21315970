#pragma once

#include <memory>
#include <string>

#include <functional>
#include "symdoctor/elf/file.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::loader {

// A file as it was read, and what it turned out to be.
struct ParsedFile {
  files::Contents contents;
  tl::expected<elf::File, elf::Defect> file;
};

using Listing = files::Outcome<std::vector<files::Entry>>;

// A file system with a memory: each file is parsed once and each folder listed once, however many launches share the
// disk. Safe to use from any thread. Images live as long as the disk.
class Disk {
 public:
  explicit Disk(std::shared_ptr<const files::FileSystem> files);
  ~Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;

  [[nodiscard]] const files::FileSystem& files() const { return *m_files; }
  [[nodiscard]] const std::shared_ptr<const files::FileSystem>& shared_files() const { return m_files; }

  [[nodiscard]] files::Outcome<const ParsedFile*> image(const std::string& path) const;
  // Null unless the path is a well-formed ELF file.
  [[nodiscard]] const elf::File* elf_file(const std::string& path) const;
  // For a search through files that are mostly of no use. Under a limit on address space, it keeps none of them mapped,
  // and passes over one that does not fit.
  [[nodiscard]] bool may_be_of_use(const std::string& path,
                                   const std::function<bool(const elf::File&)>& is_of_use) const;
  // Empty for what cannot be read.
  [[nodiscard]] Bytes bytes(const std::string& path) const;
  [[nodiscard]] const Listing& list(const std::string& folder) const;
  // Empty for what cannot be listed.
  [[nodiscard]] const std::vector<files::Entry>& entries(const std::string& folder) const;
  // By a listing that was read earlier, which spares a call. False proves nothing.
  [[nodiscard]] bool is_listed_as_file(const std::string& path) const;
  [[nodiscard]] bool is_link(const std::string& path) const;
  [[nodiscard]] bool is_folder(const std::string& path) const;
  // The path itself where it leads nowhere.
  [[nodiscard]] std::string real_path(const std::string& path) const;

  // For the loader model's own use.
  struct ResolveMemo;
  [[nodiscard]] const ResolveMemo& memo() const;

 private:
  struct Memory;
  std::shared_ptr<const files::FileSystem> m_files;
  std::unique_ptr<Memory> m_memory;
};

}  // namespace symdoctor::loader
