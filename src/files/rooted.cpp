#include <utility>

#include "symdoctor/base/path.h"
#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"
#include "symdoctor/files/walk.h"

namespace symdoctor::files {
namespace {

// The outer file system is handed only paths that have been resolved here, so it never follows a link itself.
class RootedFileSystem final : public FileSystem {
 public:
  RootedFileSystem(std::shared_ptr<const FileSystem> outer, std::string root)
      : m_outer(std::move(outer)), m_root(std::move(root)) {}

  Outcome<Contents> read(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) { return m_outer->read(m_root + real); });
  }

  Outcome<Status> status(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) { return m_outer->status(m_root + real); });
  }

  Outcome<std::vector<Entry>> list(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) { return m_outer->list(m_root + real); });
  }

  Outcome<std::string> read_link(const std::string& path) const override {
    const Outcome<std::string> folder = real_path(std::string(dir_name(path)));
    if (!folder) {
      return pass_on(folder);
    }
    const std::string_view name = base_name(path);
    return m_outer->read_link(m_root + join_path(*folder, name == ".." ? "." : name));
  }

  Outcome<std::string> real_path(const std::string& path) const override {
    return walk(path, [this](const std::string& part) { return m_outer->read_link(m_root + part); });
  }

  bool has_capabilities(const std::string& path) const override {
    const Outcome<std::string> real = real_path(path);
    return real && m_outer->has_capabilities(m_root + *real);
  }

  std::optional<std::string> first_changed() const override { return m_outer->first_changed(); }

 private:
  std::shared_ptr<const FileSystem> m_outer;
  std::string m_root;
};

}  // namespace

std::shared_ptr<const FileSystem> rooted_file_system(std::shared_ptr<const FileSystem> outer, std::string root) {
  return std::make_shared<RootedFileSystem>(std::move(outer), std::move(root));
}

}  // namespace symdoctor::files
