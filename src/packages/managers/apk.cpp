// apk keeps everything in one file. In a package's paragraph, P is its name, V its version, F a folder, and R a file in
// the folder last named.

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

constexpr const char* k_apk_database = "/lib/apk/db/installed";

Package package_of(Bytes paragraph) {
  return {.manager = Manager::apk,
          .name = std::string(header_value(paragraph, "P")),
          .version = std::string(header_value(paragraph, "V"))};
}

std::vector<std::string> paths_in(Bytes paragraph) {
  std::vector<std::string> paths;
  std::string folder = "/";
  for (const std::string_view line : fields(paragraph, "\n")) {
    if (line.starts_with("F:")) {
      folder = join_path("/", line.substr(2));
    } else if (line.starts_with("R:")) {
      paths.push_back(join_path(folder, line.substr(2)));
    }
  }
  return paths;
}

class Apk final : public SystemPackages {
 public:
  Apk(const files::FileSystem& files, Damage& damage)
      : m_database(files.read_or_empty(k_apk_database)), m_paragraphs(paragraphs_of(m_database.bytes)) {
    if (std::erase_if(m_paragraphs, [](Bytes paragraph) { return header_value(paragraph, "P").empty(); }) > 0) {
      damage.emplace(k_apk_database, "an entry has no name");
    }
  }

  std::optional<Package> owner(const std::vector<std::string>& spellings) override {
    const std::string line = "\nR:" + std::string(base_name(spellings.front()));
    for (const Bytes paragraph : m_paragraphs) {
      if (find_bytes(paragraph, line) != Bytes::npos) {
        const std::vector<std::string> paths = paths_in(paragraph);
        if (std::find_first_of(paths.begin(), paths.end(), spellings.begin(), spellings.end()) != paths.end()) {
          return package_of(paragraph);
        }
      }
    }
    return std::nullopt;
  }

  std::vector<Package> installed() override {
    std::vector<Package> packages(m_paragraphs.size());
    std::transform(m_paragraphs.begin(), m_paragraphs.end(), packages.begin(), package_of);
    return packages;
  }

  std::vector<std::string> files_of(const std::string& name) override {
    const Bytes* found =
        first_where(m_paragraphs, [&](Bytes paragraph) { return header_value(paragraph, "P") == name; });
    return found != nullptr ? paths_in(*found) : std::vector<std::string>();
  }

 private:
  files::Contents m_database;
  std::vector<Bytes> m_paragraphs;
};

Words apk_words(const Installer& /*installer*/, const PackageRequest& order) {
  return {"apk", order.action == PackageRequest::Action::remove      ? "del"
                 : order.action == PackageRequest::Action::reinstall ? "fix"
                                                                     : "add"};
}

}  // namespace

const Tool k_apk = {.name = "apk",
                    .words = apk_words,
                    .is_on = [](const files::FileSystem& files) { return files.is_file(k_apk_database); },
                    .search = [](const std::string& library) { return Words{"apk", "search", "so:" + library}; },
                    .read = read_as<Apk>};

}  // namespace symdoctor::packages
