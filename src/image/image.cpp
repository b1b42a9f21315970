#include "symdoctor/image/image.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>

#include <utility>
#include "manifest.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/files/archive.h"
#include "symdoctor/files/walk.h"
#include "tar.h"

namespace symdoctor::image {
namespace {

constexpr std::uint64_t k_largest_data = 32 << 20;
constexpr std::size_t k_most_layers = 1000;
constexpr std::size_t k_most_files = 2'000'000;
constexpr std::string_view k_whiteout = ".wh.";

// Large data, such as a model's weights, cannot change what loads.
bool bears_on_loading(const TarEntry& entry, Bytes start) {
  return entry.status.size <= k_largest_data || start.starts_with("\177ELF") ||
         is_library_name(base_name(entry.name)) || entry.name.ends_with(".json");
}

bool may_be_a_layer(const TarEntry& entry, Bytes start) {
  return bears_on_loading(entry, start) || entry.name.starts_with("/blobs/") ||
         (contains(base_name(entry.name), ".tar") && fields(entry.name, "/").size() <= 2);
}

// The files so far, by their real paths.
class Tree {
 public:
  void add_layer(std::vector<TarEntry> entries) {
    // A whiteout hides only what lower layers have.
    for (const TarEntry& entry : entries) {
      if (const std::string_view name = base_name(entry.name); name == ".wh..wh..opq") {
        remove_below(real(std::string(dir_name(entry.name))));
      } else if (name.starts_with(k_whiteout) && name != k_whiteout) {
        const std::string path = join_path(real(std::string(dir_name(entry.name))), name.substr(k_whiteout.size()));
        remove_below(path);
        m_files.erase(path);
      }
    }
    for (TarEntry& entry : entries) {
      const std::string path = placed(std::exchange(entry.name, {}));
      if (path == "/" || contains(path, "/.wh.")) {
        continue;
      }
      entry.status.id = {~std::uint64_t{1}, ++m_count};
      if (entry.status.type == files::FileType::regular && !entry.link.empty()) {
        const auto twin = m_files.find(placed(entry.link));
        if (twin == m_files.end()) {
          fail("`{}` is a hard link to `{}`, which is not there", path, entry.link);
        }
        entry = twin->second;
      }
      if (entry.status.type != files::FileType::directory) {
        remove_below(path);
      }
      if (const auto parent = m_files.find(dir_name(path));
          parent != m_files.end() && parent->second.status.type != files::FileType::directory) {
        m_files.erase(parent);
      }
      m_files[path] = std::move(entry);
    }
    if (m_files.size() > k_most_files) {
      fail("it has more than the limit of {} files", k_most_files);
    }
  }

  [[nodiscard]] std::optional<Range> file_at(const std::string& name) const {
    const auto found = m_files.find(real(join_path("/", name)));
    return found != m_files.end() && found->second.range.store ? std::optional(found->second.range) : std::nullopt;
  }

  [[nodiscard]] std::shared_ptr<const files::FileSystem> into_file_system() && {
    std::map<std::string, files::Member> members;
    while (!m_files.empty()) {
      auto node = m_files.extract(m_files.begin());
      auto& [name, status, link, range] = node.mapped();
      files::Member& member = members[std::move(node.key())];
      if (status.type == files::FileType::symlink) {
        member.link = std::move(link);
      } else if (status.type != files::FileType::directory) {
        member.slice = {
            range.store ? slice(range.store->mapped(), range.offset, range.size).value_or(Bytes()) : Bytes(), status,
            range.store};
      }
    }
    return files::overlay_file_system(nullptr, std::move(members), {});
  }

 private:
  // As in a chroot, no link leads out.
  [[nodiscard]] std::string real(const std::string& path) const {
    const auto read_link = [this](const std::string& part) -> files::Outcome<std::string> {
      const auto found = m_files.find(part);
      if (found != m_files.end() && found->second.status.type == files::FileType::symlink) {
        return found->second.link;
      }
      return tl::unexpected(std::errc::invalid_argument);
    };
    return files::walk(path, read_link).value_or(path);
  }

  [[nodiscard]] std::string placed(const std::string& name) const {
    return name == "/" ? name : join_path(real(std::string(dir_name(name))), base_name(name));
  }

  void remove_below(const std::string& folder) {
    const std::string stem = folder == "/" ? "" : folder;
    m_files.erase(m_files.lower_bound(stem + "/"), m_files.lower_bound(stem + "0"));  // '0' follows '/'.
  }

  std::map<std::string, TarEntry, std::less<>> m_files;
  std::uint64_t m_count = 0;
};

Result<Range> whole_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return failure("{}", std::strerror(errno));
  }
  auto store = std::make_shared<Store>(descriptor);
  return store->size() == 0 ? failure("it is empty, or a pipe") : Result<Range>({store, 0, store->size()});
}

Spool spool_in(const std::string& folder) {
  return [folder, store = std::shared_ptr<Store>()]() mutable {
    if (!store) {
      std::string path = join_path(folder, "symdoctor-image-XXXXXX");
      const int descriptor = mkostemp(path.data(), O_CLOEXEC);
      if (descriptor < 0) {
        fail("it cannot be unpacked in {}: {}; set TMPDIR", folder, std::strerror(errno));
      }
      unlink(path.c_str());
      store = std::make_shared<Store>(descriptor);
    }
    return store;
  };
}

std::string this_machine() {
  utsname system{};
  uname(&system);
  return replace_all(replace_all(system.machine, "x86_64", "amd64"), "aarch64", "arm64");
}

Image read_image(const std::string& path, const Spool& spool) {
  const bool is_folder = files::real_file_system()->is_folder(path);
  Tree outer;
  if (!is_folder) {
    outer.add_layer(read_tar(or_throw(whole_file(path)), may_be_a_layer, spool));
  }
  const auto file_at = [&](const std::string& name) -> std::optional<Range> {
    const Result<Range> range =
        is_folder && !contains(name, "..") && !name.starts_with('/') ? whole_file(join_path(path, name)) : failure("");
    return range ? *range : outer.file_at(name);
  };
  const auto text_of = [&](const std::string& name) {
    const std::optional<Range> range = file_at(name);
    return range ? std::optional(range->read(k_largest_data)) : std::nullopt;
  };
  const std::optional<Manifest> manifest = or_throw(read_manifest(text_of, this_machine()));
  if (!manifest) {
    Image exported{std::move(outer).into_file_system(), {}};
    if (!exported.files->is_folder("/etc") && !exported.files->is_file("/.dockerenv")) {
      fail("it is no image and no system's tree; unpack it, and name the folder");
    }
    return exported;
  }
  if (manifest->layers.size() > k_most_layers) {
    fail("it has more than the limit of {} layers", k_most_layers);
  }
  Tree tree;
  for (const std::vector<std::string>& names : manifest->layers) {
    std::optional<Range> range = file_at(names.front());
    range = range ? range : file_at(names.back());
    const Result<void> added =
        range ? caught([&] { tree.add_layer(read_tar(*range, bears_on_loading, spool)); }) : failure("it is missing");
    if (!added) {
      fail("its layer `{}`: {}", names.front(), added.error().message);
    }
  }
  return {std::move(tree).into_file_system(), manifest->config};
}

}  // namespace

bool is_image(const files::FileSystem& files, const std::string& path) {
  if (files.is_folder(path)) {
    return files.is_file(path + "/oci-layout") ||
           (files.read_or_empty(path + "/version").bytes.starts_with("Directory Transport"));
  }
  constexpr std::size_t k_magic_at = 257;
  return any_glob_matches({"*.tar", "*.tar.*", "*.tgz", "*.tzst", "*.oci"}, base_name(path))
             ? files.is_file(path)
             : slice(files.read_or_empty(path).bytes, k_magic_at, 5) == "ustar";
}

Result<Image> open_image(const std::string& path, const std::string& spool_folder) {
  return caught([&] { return read_image(path, spool_in(spool_folder)); });
}

}  // namespace symdoctor::image
