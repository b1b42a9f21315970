#include <algorithm>
#include <set>
#include <utility>

#include "symdoctor/base/path.h"
#include "symdoctor/files/archive.h"
#include "symdoctor/files/walk.h"

namespace symdoctor::files {
namespace {

// No kernel gives out this number, so an added file is never taken for one of the disk's.
constexpr std::uint64_t k_device = ~std::uint64_t{0};

class OverlayFileSystem final : public FileSystem {
 public:
  OverlayFileSystem(std::shared_ptr<const FileSystem> lower, std::map<std::string, Member> added,
                    const std::vector<std::string>& hidden)
      : m_lower(std::move(lower)), m_hidden(hidden.begin(), hidden.end()) {
    hide_emptied_folders();
    m_nodes["/"].status = {.type = FileType::directory, .id = {k_device, 0}, .mode = 0755};
    while (!added.empty()) {
      auto entry = added.extract(added.begin());
      for (std::string child = entry.key(); child != "/"; child = std::string(dir_name(child))) {
        const Node folder{{.type = FileType::directory, .id = {k_device, m_nodes.size()}, .mode = 0755}};
        if (!m_nodes.try_emplace(std::string(dir_name(child)), folder)
                 .first->second.names.emplace(base_name(child))
                 .second) {
          break;
        }
      }
      fill(m_nodes[entry.key()], std::move(entry.mapped()));
    }
  }

  Outcome<Contents> read(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) -> Outcome<Contents> {
      const Node* node = node_at(real);
      if (node == nullptr) {
        return m_lower->read(real);
      }
      if (node->status.type != FileType::regular) {
        return tl::unexpected(node->is_folder() ? std::errc::is_a_directory : std::errc::no_such_device);
      }
      return node->path.empty() ? Contents{node->bytes, node->status, node->keeper} : m_sources->read(node->path);
    });
  }

  Outcome<Status> status(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) {
      const Node* node = node_at(real);
      return node == nullptr      ? m_lower->status(real)
             : node->path.empty() ? node->status
                                  : m_sources->status(node->path);
    });
  }

  Outcome<std::vector<Entry>> list(const std::string& path) const override {
    return real_path(path).and_then([this](const std::string& real) { return list_real(real); });
  }

  Outcome<std::string> read_link(const std::string& path) const override {
    return real_path(std::string(dir_name(path))).and_then([&](const std::string& folder) {
      return link_at(join_path(folder, base_name(path) == ".." ? "." : base_name(path)));
    });
  }

  Outcome<std::string> real_path(const std::string& path) const override {
    return walk(path, [this](const std::string& part) { return link_at(part); });
  }

 private:
  struct Node {
    Status status;
    Bytes bytes;
    std::shared_ptr<const void> keeper;
    std::string path;  // Where a symlink leads, or a file's source.
    std::set<std::string> names;

    [[nodiscard]] bool is_folder() const { return status.type == FileType::directory; }
  };

  void fill(Node& node, Member member) const {
    const bool is_file = member.bytes || !member.source.empty();
    node.status = {.type = !member.link.empty() ? FileType::symlink
                           : is_file            ? FileType::regular
                                                : FileType::directory,
                   .id = {k_device, m_nodes.size() - 1},
                   .size = member.bytes ? member.bytes->size() : 0,
                   .mode = is_file && (member.mode & 0111U) == 0 ? 0644U : 0755U};
    node.path = member.link + member.source;
    if (member.slice) {
      node = {member.slice->status, member.slice->bytes, std::move(member.slice->keeper)};
    } else if (member.bytes) {
      node.bytes = *member.bytes;
      node.keeper = std::move(member.bytes);
    }
  }

  // An installer removes them, and Python would take each for a namespace package.
  void hide_emptied_folders() {
    std::set<std::string, std::greater<>> folders;  // A folder comes before the one that it lies in.
    for (const std::string& path : m_hidden) {
      folders.emplace(dir_name(path));
    }
    for (const std::string& folder : folders) {
      const std::vector<Entry> entries = m_lower->list_or_empty(folder);
      const auto stays = [&](const Entry& entry) {
        return entry.name != "__pycache__" && !m_hidden.contains(join_path(folder, entry.name));
      };
      if (!folder.ends_with("-packages") && std::none_of(entries.begin(), entries.end(), stays)) {
        m_hidden.insert(folder);
        folders.emplace(dir_name(folder));
      }
    }
  }

  [[nodiscard]] const Node* node_at(std::string_view real) const {
    const auto found = m_nodes.find(real);
    return found == m_nodes.end() ? nullptr : &found->second;
  }

  [[nodiscard]] bool is_hidden(std::string_view real) const {
    while (real.size() > 1 && !m_hidden.contains(real)) {
      real = dir_name(real);
    }
    return real.size() > 1;
  }

  [[nodiscard]] Outcome<std::string> link_at(const std::string& part) const {
    const bool is_dot = base_name(part) == ".";
    if (const Node* node = node_at(is_dot ? dir_name(part) : part)) {
      if (!is_dot && !node->path.empty()) {
        return node->status.type == FileType::symlink ? node->path : m_sources->read_link(node->path);
      }
      return tl::unexpected(is_dot && !node->is_folder() ? std::errc::not_a_directory : std::errc::invalid_argument);
    }
    return !m_lower || is_hidden(part) ? tl::unexpected(std::errc::no_such_file_or_directory)
                                       : m_lower->read_link(part);
  }

  [[nodiscard]] Outcome<std::vector<Entry>> list_real(const std::string& real) const {
    const Node* node = node_at(real);
    if (node != nullptr && !node->is_folder()) {
      return tl::unexpected(std::errc::not_a_directory);
    }
    Outcome<std::vector<Entry>> entries = !m_lower          ? std::vector<Entry>()
                                          : node != nullptr ? m_lower->list_or_empty(real)
                                                            : m_lower->list(real);
    if (!entries) {
      return entries;
    }
    std::erase_if(*entries, [&](const Entry& entry) {
      return node_at(join_path(real, entry.name)) != nullptr || is_hidden(join_path(real, entry.name));
    });
    if (node != nullptr) {
      for (const std::string& name : node->names) {
        const std::string path = join_path(real, name);
        entries->push_back({name, link_at(path) ? FileType::symlink : node_at(path)->status.type});
      }
    }
    std::sort(entries->begin(), entries->end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
    return entries;
  }

  std::shared_ptr<const FileSystem> m_lower;
  std::shared_ptr<const FileSystem> m_sources = real_file_system();
  std::set<std::string, std::less<>> m_hidden;
  std::map<std::string, Node, std::less<>> m_nodes;
};

}  // namespace

std::shared_ptr<const FileSystem> overlay_file_system(std::shared_ptr<const FileSystem> lower,
                                                      std::map<std::string, Member> added,
                                                      const std::vector<std::string>& hidden) {
  return std::make_shared<OverlayFileSystem>(std::move(lower), std::move(added), hidden);
}

}  // namespace symdoctor::files
