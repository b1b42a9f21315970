// The formats are those of the Python packaging specifications: "Core metadata", "Recording installed projects",
// "Direct URL data structure" and "Dependency specifiers".

#include "python_metadata.h"

#include <algorithm>
#include <charconv>

#include "json.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

// Only what is certain of a wheel that is installed on Linux: torch pins NVIDIA's wheels under such markers.
bool surely_holds(std::string_view marker, std::string_view wheel) {
  const std::vector<std::string_view> words = fields(marker, " \t=\"'()");
  for (std::size_t i = 0; i < words.size(); i += 3) {
    if (i + 1 >= words.size() || (i > 0 && words[i - 1] != "and")) {
      return false;
    }
    const bool is_linux =
        (words[i] == "platform_system" || words[i] == "sys_platform") && lower(words[i + 1]) == "linux";
    if (!is_linux && !(words[i] == "platform_machine" && contains(wheel, "_" + std::string(words[i + 1])))) {
      return false;
    }
  }
  return true;
}

// "numpy (>=1.21)", "torch[opt]==2.1.*; python_version < '3.12'", "name @ url"
void add_requirement(Package& package, std::string_view line, std::string_view wheel) {
  const std::string_view spec = trim(line.substr(0, line.find(';')));
  if (spec.empty() || (contains(line, ";") && !surely_holds(line.substr(line.find(';') + 1), wheel))) {
    return;
  }
  const std::string_view name = name_in_spec(spec);
  const std::string_view constraint = spec.substr(std::min(spec.find_first_of("<>=!~"), spec.size()));
  package.requirements.push_back(
      {std::string(name), contains(spec, "@") ? "" : replace_all(trim(constraint, " ()"), " ", "")});
}

std::string path_in_url(std::string_view url) {
  if (!url.starts_with("file:///")) {
    // A password or a token must not reach a bug report.
    const std::size_t host = url.find("://") + 3;
    const std::size_t at = url.substr(0, url.find('/', host)).rfind('@');
    const bool has_secret = url.starts_with("http") || url.starts_with("git+http");
    return at != Bytes::npos && has_secret ? std::string(url.substr(0, host)).append(url.substr(at + 1))
                                           : std::string(url);
  }
  std::string path;
  for (std::size_t i = std::string_view("file://").size(); i < url.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape = url[i] == '%' && i + 2 < url.size() &&
                           std::from_chars(url.data() + i + 1, url.data() + i + 3, byte, 16).ptr == url.data() + i + 3;
    path += is_escape ? static_cast<char>(byte) : url[i];
    i += is_escape ? 2 : 0;
  }
  return path;
}

void read_origin(const JsonFields& origin, Package& package) {
  const std::string url = origin.one("url");
  if (origin.has("vcs_info")) {
    package.source = path_in_url(origin.one("vcs_info.vcs") + "+" + url) + "@" + origin.one("vcs_info.commit_id");
  } else {
    package.source = path_in_url(url);
  }
  package.is_editable = origin.one("dir_info.editable") == "true";
  // A wheel that was downloaded by hand has a portable tag, or a label such as +cu121.
  const bool is_published =
      url.ends_with(".whl") &&
      (!url.starts_with("file:") || !contains(base_name(url), "-linux_") || contains(package.version, "+"));
  package.is_self_built = package.is_self_built || !is_published;
}

// A build from a checkout names its commit: 2.1.0a0+git7bcf7da, 0.16.0+fbb4cc5, 1.2.dev3+g1a2b3c4.d20240101.
bool names_a_commit(std::string_view version) {
  const std::size_t plus = version.find('+');
  if (plus == Bytes::npos) {
    return false;
  }
  const std::vector<std::string_view> labels = fields(version.substr(plus + 1), ".");
  return version.substr(0, plus).ends_with("a0") ||
         std::any_of(labels.begin(), labels.end(), [](std::string_view label) {
           label.remove_prefix(label.starts_with("git") ? 3 : label.starts_with('g') ? 1 : 0);
           return label == "unknown" ||
                  (label.size() >= 7 && label.find_first_not_of("0123456789abcdef") == Bytes::npos);
         });
}

std::string_view headers_of(std::string_view text) {
  text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  text = text.substr(0, find_bytes(text, "\n\n"));
  return text.substr(0, find_bytes(text, "\r\n\r\n"));
}

}  // namespace

std::string metadata_file_of(const files::FileSystem& files, const std::string& record) {
  if (record.ends_with(".dist-info")) {
    return record + "/METADATA";
  }
  return files.is_file(record) ? record : record + "/PKG-INFO";
}

void read_python_metadata(const files::FileSystem& files, const std::string& record, Package& package, Damage& damage) {
  const std::string path = metadata_file_of(files, record);
  const files::Outcome<files::Contents> metadata = files.read(path);
  const std::string_view headers = metadata ? headers_of(metadata->bytes) : "";
  if (header_value(headers, "Name").empty() || header_value(headers, "Version").empty()) {
    damage.emplace(path, metadata ? "it gives no name and version" : lower(files::describe(metadata.error())));
  } else {
    package.name = header_value(headers, "Name");
    package.version = header_value(headers, "Version");
  }

  const files::Contents wheel = files.read_or_empty(record + "/WHEEL");
  for (const std::string_view line : fields(headers, "\n")) {
    add_requirement(package, header_value(line, "Requires-Dist"), wheel.bytes);
  }
  if (package.requirements.empty() && !record.ends_with(".dist-info")) {
    const files::Contents listed = files.read_or_empty(record + "/requires.txt");
    for (const std::string_view line : fields(listed.bytes, "\r\n")) {
      if (line.starts_with('[')) {
        break;
      }
      add_requirement(package, line, "");
    }
  }

  const files::Contents installer = files.read_or_empty(record + "/INSTALLER");
  package.manager = manager_named(trim(installer.bytes)).value_or(package.manager);
  package.is_self_built = package.is_self_built || names_a_commit(package.version);
  if (const files::Outcome<files::Contents> text = files.read(record + "/direct_url.json")) {
    if (const std::optional<JsonFields> origin = JsonFields::parse(text->bytes)) {
      read_origin(*origin, package);
    } else {
      damage.emplace(record + "/direct_url.json", "it is not valid JSON");
    }
  }
}

}  // namespace symdoctor::packages
