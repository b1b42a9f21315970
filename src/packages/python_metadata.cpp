// The formats are those of the Python packaging specifications: "Core metadata", "Recording installed projects",
// "Direct URL data structure" and "Dependency specifiers".

#include "python_metadata.h"

#include <algorithm>
#include <charconv>

#include <sys/utsname.h>
#include "json.h"
#include "markers.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

constexpr std::size_t k_most_marker_words = 64;

// The folder tells the Python, and a platform wheel the machine. Failing that, it is the one that symdoctor runs on.
MarkerContext context_for(const Package& package) {
  MarkerContext context;
  const std::string tag = package.tags.empty() ? "" : package.tags.front();
  const auto version = glob_captures("*/python3.{minor:#}*-packages", package.place);
  if (const auto found = version ? version : glob_captures("cp3{minor:#}-cp3*", tag)) {
    context.python = "3." + found->at("minor");
  }
  utsname host{};
  context.machine = uname(&host) == 0 ? host.machine : "";
  for (const char* machine : {"x86_64", "aarch64", "i686"}) {
    context.machine = tag.ends_with(machine) ? machine : context.machine;
  }
  return context;
}

// "numpy (>=1.21)", "torch[opt]==2.1.*; python_version < '3.12'", "name @ url"
void add_requirement(Package& package, std::string_view line, MarkerContext context, Extras& extras) {
  const std::string_view spec = trim(line.substr(0, line.find(';')));
  if (spec.empty()) {
    return;
  }
  const std::string_view constraint = spec.substr(std::min(spec.find_first_of("<>=!~"), spec.size()));
  Requirement requirement{std::string(name_in_spec(spec)),
                          contains(spec, "@") ? "" : replace_all(trim(constraint, " ()"), " ", "")};
  if (const std::size_t open = spec.find('['); open < spec.find('@')) {
    for (const std::string_view extra : fields(spec.substr(open, spec.find(']') - open), "[, ")) {
      requirement.extras.push_back(normal_package_name(extra));
    }
  }
  const std::string_view marker = contains(line, ";") ? line.substr(line.find(';') + 1) : "";
  if (marker.empty() || marker_holds(marker, context) == true) {
    package.requirements.push_back(std::move(requirement));
    return;
  }
  const std::vector<std::string_view> words = fields(marker, " \t='\"()");
  for (std::size_t at = 1; at < words.size() && at < k_most_marker_words; ++at) {
    context.extra = normal_package_name(words[at]);
    if (words[at - 1] == "extra" && marker_holds(marker, context) == true) {
      extras[context.extra].push_back(requirement);
    }
  }
}

std::string path_in_url(std::string_view url) {
  if (!url.starts_with("file:///")) {
    return without_secrets(url);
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
      url.ends_with(".whl") && (!url.starts_with("file:") || !contains(base_name(url), "-linux_") ||
                                contains(package.version + std::string(base_name(package.source)), "+"));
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
  for (const std::string_view line : fields(wheel.bytes, "\n")) {
    if (const std::string_view tag = header_value(line, "Tag"); !tag.empty()) {
      package.tags.emplace_back(tag);
    }
  }
  const MarkerContext context = context_for(package);
  Extras extras;
  for (const std::string_view line : fields(headers, "\n")) {
    add_requirement(package, header_value(line, "Requires-Dist"), context, extras);
  }
  package.extras = extras.empty() ? nullptr : std::make_shared<const Extras>(extras);
  if (package.requirements.empty() && !record.ends_with(".dist-info")) {
    const files::Contents listed = files.read_or_empty(record + "/requires.txt");
    for (const std::string_view line : fields(listed.bytes, "\r\n")) {
      if (line.starts_with('[')) {
        break;
      }
      add_requirement(package, line, context, extras);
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
