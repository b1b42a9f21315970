// A record is conda-meta/NAME-VERSION-BUILD.json. Two arrays make up nearly all of its megabytes: "files", the paths,
// and "paths_data"."paths", an object for each. Both are found by their bytes, and only what lies around them is
// parsed.

#include "conda.h"

#include <algorithm>

#include "json.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

constexpr std::size_t k_none = Bytes::npos;
constexpr std::string_view k_blanks = " \t\r\n";

// Just after the `[` that follows a key.
std::size_t start_of_array(Bytes text, std::string_view quoted_key, std::size_t from) {
  const std::size_t key = find_bytes(text, quoted_key, from);
  const std::size_t open = key == k_none ? k_none : text.find_first_not_of(": \t\r\n", key + quoted_key.size());
  return open != k_none && text[open] == '[' ? open + 1 : k_none;
}

// A `]` within a path has no quote before it. A list that is cut off runs to the end.
Bytes file_list_in(Bytes text) {
  const std::size_t start = start_of_array(text, R"("files")", 0);
  if (start == k_none) {
    return text.substr(0, 0);
  }
  std::size_t end = start;
  for (; (end = text.find(']', end)) != k_none; ++end) {
    const std::size_t before = text.find_last_not_of(k_blanks, end - 1);
    if (before < start || text[before] == '"') {
      break;
    }
  }
  return text.substr(start, end - start);
}

// The first `close` from here that is outside every string and closes nothing opened since.
std::size_t find_close(Bytes text, std::size_t at, char open, char close) {
  bool in_string = false;
  for (int depth = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && text[at] == open) {
      ++depth;
    } else if (!in_string && text[at] == close && depth-- == 0) {
      return at;
    }
  }
  return text.size();
}

std::size_t offset_of(Bytes part, Bytes text) {
  return static_cast<std::size_t>(part.data() - text.data());
}

std::string without_long_arrays(Bytes text, Bytes file_list) {
  const Bytes head = text.substr(0, offset_of(file_list, text));
  const Bytes rest = text.substr(head.size() + file_list.size());
  const std::size_t start = start_of_array(rest, R"("paths")", 0);
  const std::size_t last = start == k_none ? k_none : rest.rfind(R"("_path")");
  if (last == k_none || last < start) {
    return std::string(head).append(rest);
  }
  return std::string(head).append(rest.substr(0, start)).append(rest.substr(find_close(rest, last, '[', ']')));
}

// "mkl >=2023.2,<2024", "python_abi 3.10.* *_cp310", "pytorch * cpu*"
Requirement requirement_in(std::string_view spec) {
  spec = trim(spec.substr(0, spec.find('[')));
  const std::string_view name = name_in_spec(spec);
  const std::vector<std::string_view> rest = fields(spec.substr(name.size()));
  return {std::string(name), rest.empty() || rest.front() == "*" ? "" : std::string(rest.front()),
          std::string(rest.size() > 1 ? rest[1] : "")};
}

// The field holds a name or a URL, with or without the platform. No host or token gets into the name.
std::string channel_name(std::string_view channel, std::string_view platform) {
  std::vector<std::string_view> parts = fields(channel, "/");
  if (!parts.empty() && (parts.back() == platform || parts.back() == "noarch")) {
    parts.pop_back();
  }
  if (parts.size() >= 3 && parts[parts.size() - 2] == "label") {
    parts.resize(parts.size() - 2);
  }
  if (parts.size() >= 2 && parts[parts.size() - 2] == "pkgs") {
    return "defaults";
  }
  return parts.empty() || (contains(channel, "://") && parts.size() <= 2) ? "" : std::string(parts.back());
}

Package package_named(std::string_view stem, const std::string& prefix) {
  const std::size_t build = stem.rfind('-');
  const std::size_t version = build == k_none || build == 0 ? k_none : stem.rfind('-', build - 1);
  if (version == k_none) {
    return {};
  }
  return {.manager = Manager::conda,
          .name = std::string(stem.substr(0, version)),
          .version = std::string(stem.substr(version + 1, build - version - 1)),
          .build = std::string(stem.substr(build + 1)),
          .place = prefix};
}

// conda writes the prefix into some files. A binary is padded and keeps its size; a text does not.
std::optional<std::uint64_t> size_in(Bytes paths_data, const std::string& spelled, bool is_binary) {
  const std::size_t name = find_bytes(paths_data, '"' + spelled + '"');
  const std::size_t open = name == k_none ? k_none : paths_data.rfind('{', name);
  if (open == k_none) {
    return std::nullopt;
  }
  const std::optional<JsonFields> entry =
      JsonFields::parse(paths_data.substr(open, find_close(paths_data, open + 1, '{', '}') + 1 - open));
  if (!entry || entry->one("path_type") != "hardlink") {
    return std::nullopt;
  }
  const bool is_rewritten = entry->has("prefix_placeholder") ||
                            (entry->has("sha256_in_prefix") && entry->one("sha256_in_prefix") != entry->one("sha256"));
  return is_rewritten && !is_binary ? std::nullopt : to_number(entry->one("size_in_bytes"));
}

}  // namespace

CondaPrefix::CondaPrefix(const files::FileSystem& files, std::string prefix, Damage& damage)
    : m_files(files), m_prefix(std::move(prefix)), m_damage(damage) {
  const std::string folder = join_path(m_prefix, "conda-meta");
  for (const files::Entry& entry : files.list_or_empty(folder)) {
    if (entry.name.ends_with(".json") && !entry.name.starts_with('.')) {
      Package package = package_named(std::string_view(entry.name).substr(0, entry.name.size() - 5), m_prefix);
      if (!package.name.empty()) {
        m_records.push_back({join_path(folder, entry.name), std::move(package)});
      }
    }
  }
}

Bytes CondaPrefix::text_of(Record& record) {
  if (!record.contents) {
    const files::Outcome<files::Contents> read = m_files.read(record.path);
    record.contents = read.value_or(files::Contents());
    record.file_list = file_list_in(record.contents->bytes);
    if (!read) {
      m_damage.emplace(record.path, lower(files::describe(read.error())));
    } else if (!trim(read->bytes).ends_with('}')) {
      m_damage.emplace(record.path, read->bytes.empty() ? "it is empty" : "it is cut off");
    }
  }
  return record.contents->bytes;
}

const Package& CondaPrefix::package_of(Record& record) {
  if (std::exchange(record.is_parsed, true)) {
    return record.package;
  }
  const Bytes text = text_of(record);
  const std::optional<JsonFields> json = JsonFields::parse(without_long_arrays(text, record.file_list));
  if (!json) {
    m_damage.emplace(record.path, "it is not valid JSON");
    return record.package;
  }
  Package& package = record.package;
  package.channel = channel_name(json->one("channel"), json->one("subdir"));
  if (const std::string url = json->one("url"); url.starts_with("file:///")) {
    package.channel_url = "file://" + std::string(dir_name(dir_name(std::string_view(url).substr(7))));
  }
  package.is_self_built = package.channel == "conda-bld" || package.channel == "local";
  for (const char* key : {"depends", "constrains"}) {
    for (const std::string& spec : json->all(key)) {
      package.requirements.push_back(requirement_in(spec));
      package.requirements.back().is_constraint_only = key == std::string_view("constrains");
    }
  }
  return package;
}

std::vector<Package> CondaPrefix::installed() {
  std::vector<Package> packages;
  packages.reserve(m_records.size());
  for (Record& record : m_records) {
    packages.push_back(package_of(record));
  }
  return packages;
}

std::optional<Package> CondaPrefix::find(std::string_view normal_name) {
  Record* record =
      first_where(m_records, [&](const Record& r) { return normal_package_name(r.package.name) == normal_name; });
  return record != nullptr ? std::optional(package_of(*record)) : std::nullopt;
}

std::vector<std::string> CondaPrefix::files_of(std::string_view name, std::string_view part) {
  Record* record = first_where(m_records, [&](const Record& r) { return r.package.name == name; });
  if (record == nullptr) {
    return {};
  }
  text_of(*record);
  const std::optional<JsonFields> json =
      JsonFields::parse(std::string(R"({"files":[)").append(record->file_list) + "]}");
  if (!json) {
    m_damage.emplace(record->path, "its list of files is not valid JSON");
    return {};
  }
  std::vector<std::string> paths = json->all("files");
  std::erase_if(paths, [part](const std::string& path) { return !contains(path, part); });
  for (std::string& path : paths) {
    path = join_path(m_prefix, path);
  }
  return paths;
}

std::vector<Claim> CondaPrefix::claims(const std::string& path, bool with_sizes) {
  while (m_lists.size() < m_records.size()) {
    Record& record = m_records[m_lists.size()];
    text_of(record);
    m_lists.add(record.file_list);
  }
  std::vector<Claim> claims;
  for (const std::string& spelled : json_spellings(std::string(trim(path.substr(m_prefix.size()), "/")))) {
    for (const FileLists::Mention& mention : m_lists.find(spelled)) {
      Record& record = m_records[mention.list];
      claims.push_back({package_of(record)});
      if (with_sizes) {
        const Bytes text = text_of(record);
        claims.back().size = size_in(text.substr(offset_of(record.file_list, text) + record.file_list.size()), spelled,
                                     m_files.read_or_empty(path).bytes.starts_with("\177ELF"));
      }
    }
  }
  return claims;
}

}  // namespace symdoctor::packages
