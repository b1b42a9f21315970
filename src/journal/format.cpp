#include "format.h"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::journal {
namespace {

using Json = nlohmann::ordered_json;

// An entry with no install is written as version 1, which older releases can still undo.
constexpr int k_newest_version = 2;
constexpr std::array<std::string_view, 3> k_kind_names{"create", "replace", "link"};

std::string unescaped(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const char* const start = text.data();
    unsigned char byte = 0;
    if (text.size() >= 4 && text.starts_with("\\x") &&
        std::from_chars(start + 2, start + 4, byte, 16).ptr == start + 4) {
      bytes += static_cast<char>(byte);
      text.remove_prefix(4);
    } else {
      bytes += text.front();
      text.remove_prefix(text.starts_with("\\\\") ? 2 : 1);
    }
  }
  return bytes;
}

std::string text_of(const Json& json) {
  return unescaped(json.get<std::string>());
}

// Refuses what is no list: a range-for would take it for a list of one.
const Json::array_t& items_of(const Json& json) {
  return json.get_ref<const Json::array_t&>();
}

std::vector<std::string> texts_of(const Json& json) {
  std::vector<std::string> texts;
  for (const Json& item : items_of(json)) {
    texts.push_back(text_of(item));
  }
  return texts;
}

Json json_of(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) {
    list.push_back(escaped(text));
  }
  return list;
}

Json json_of(const Digest& digest) {
  return {{"size", digest.size}, {"crc32", digest.crc32}, {"is_link", digest.is_link}};
}

Digest digest_in(const Json& json) {
  return {.size = json.at("size").get<std::uint64_t>(),
          .crc32 = json.at("crc32").get<std::uint32_t>(),
          .is_link = json.at("is_link").get<bool>()};
}

std::string stored_path(std::string_view path, std::string_view home) {
  const std::string inside = std::string(dir_name(home)) + "/";
  return escaped(path.starts_with(inside) ? path.substr(inside.size()) : path);
}

std::string path_in(const Json& json, std::string_view home) {
  const std::string path = text_of(json);
  if (path.empty() || path.find('\0') != std::string::npos || is_in(split(path, "/"), "..")) {
    throw std::invalid_argument("a path is empty or leads elsewhere");
  }
  return join_path(dir_name(home), path);
}

FileEdit change_in(const Json& json, std::string_view home) {
  const auto* kind = std::find(k_kind_names.begin(), k_kind_names.end(), json.at("kind").get<std::string>());
  if (kind == k_kind_names.end()) {
    throw std::invalid_argument("a change is of no known kind");
  }
  FileEdit change{.kind = static_cast<FileEdit::Kind>(kind - k_kind_names.begin()),
                  .path = path_in(json.at("path"), home),
                  .after = digest_in(json.at("after"))};
  if (change.kind == FileEdit::Kind::replace || !json.at("before").is_null()) {
    change.before = digest_in(json.at("before"));
  }
  return change;
}

// All of it lies in the environment, so that no entry can make an undo remove files elsewhere.
std::string inner_path_in(const Json& json, std::string_view home) {
  if (text_of(json).starts_with('/')) {
    throw std::invalid_argument("a path is empty or leads elsewhere");
  }
  return path_in(json, home);
}

Install install_in(const Json& json, std::string_view home) {
  Install install{.present = texts_of(json.at("present"))};
  for (const Json& move : items_of(json.at("packages"))) {
    install.moves.push_back(
        {text_of(move.at("name")), text_of(move.at("from")), text_of(move.at("to")), move.at("conda").get<bool>()});
  }
  for (const auto& [key, paths] : {std::pair("saved", &install.saved), std::pair("added", &install.added)}) {
    for (const Json& path : items_of(json.at(key))) {
      paths->push_back(inner_path_in(path, home));
    }
  }
  for (const Json& folder : items_of(json.at("old_folders"))) {
    install.old_folders[inner_path_in(folder.at(0), home)] = folder.at(1).get<std::uint32_t>();
  }
  return install;
}

Json json_of(const Install& install, std::string_view home) {
  Json json{{"packages", Json::array()},
            {"present", json_of(install.present)},
            {"saved", Json::array()},
            {"added", Json::array()},
            {"old_folders", Json::array()}};
  for (const PackageMove& move : install.moves) {
    json["packages"].push_back({{"name", escaped(move.name)},
                                {"from", escaped(move.from)},
                                {"to", escaped(move.to)},
                                {"conda", move.is_condas}});
  }
  for (const auto& [key, paths] : {std::pair("saved", &install.saved), std::pair("added", &install.added)}) {
    for (const std::string& path : *paths) {
      json[key].push_back(stored_path(path, home));
    }
  }
  for (const auto& [folder, mode] : install.old_folders) {
    json["old_folders"].push_back({stored_path(folder, home), mode});
  }
  return json;
}

Json parse_shallow(Bytes text) {
  return is_nested_too_deeply(text) ? throw std::invalid_argument("it is nested too deeply") : Json::parse(text);
}

Entry entry_in(const Json& json, std::string_view home) {
  Entry entry{.time = text_of(json.at("time")),
              .target = text_of(json.at("target")),
              .fix = text_of(json.at("fix")),
              .summary = text_of(json.at("summary"))};
  for (const Json& change : items_of(json.at("changes"))) {
    entry.changes.push_back(change_in(change, home));
  }
  for (const Json& folder : items_of(json.at("folders"))) {
    entry.folders.push_back(path_in(folder, home));
  }
  if (json.contains("install")) {
    entry.install = install_in(json.at("install"), home);
  }
  entry.first_prefix = json.contains("prefix") ? text_of(json.at("prefix")) : std::string(dir_name(home));
  // The scripts follow the environment when it moves.
  const auto entries_in = [&](const Json& list) {
    std::vector<std::string> entries = texts_of(list);
    for (std::string& one : entries) {
      if (is_under(one, entry.first_prefix)) {
        one.replace(0, entry.first_prefix.size(), dir_name(home));
      }
    }
    return entries;
  };
  for (const Json& edit : items_of(json.at("activation"))) {
    entry.activation.push_back({.variable = text_of(edit.at("variable")),
                                .drop = entries_in(edit.at("drop")),
                                .prepend = entries_in(edit.at("prepend")),
                                .append = entries_in(edit.at("append"))});
  }
  return entry;
}

}  // namespace

std::string_view name_of(FileEdit::Kind kind) {
  return k_kind_names.at(static_cast<std::size_t>(kind));
}

std::string serialize(const Entry& entry, std::string_view home) {
  Json json{{"version", entry.install ? 2 : 1}, {"time", escaped(entry.time)},       {"target", escaped(entry.target)},
            {"fix", escaped(entry.fix)},        {"summary", escaped(entry.summary)}, {"changes", Json::array()},
            {"folders", Json::array()},         {"activation", Json::array()}};
  for (const FileEdit& change : entry.changes) {
    json["changes"].push_back({{"kind", name_of(change.kind)},
                               {"path", stored_path(change.path, home)},
                               {"before", change.before ? json_of(*change.before) : Json()},
                               {"after", json_of(change.after)}});
  }
  for (const std::string& folder : entry.folders) {
    json["folders"].push_back(stored_path(folder, home));
  }
  for (const ListEdit& edit : entry.activation) {
    json["activation"].push_back({{"variable", escaped(edit.variable)},
                                  {"drop", json_of(edit.drop)},
                                  {"prepend", json_of(edit.prepend)},
                                  {"append", json_of(edit.append)}});
  }
  if (!entry.activation.empty()) {
    json["prefix"] = escaped(dir_name(home));
  }
  if (entry.install) {
    json["install"] = json_of(*entry.install, home);
  }
  return json.dump(2) + "\n";
}

std::string serialize(const Receipt& receipt, std::string_view home) {
  Json json = Json::array();
  for (const auto& [path, digest] : receipt) {
    json.push_back({stored_path(path, home), digest.size, digest.crc32, digest.is_link});
  }
  return json.dump() + "\n";
}

std::optional<Receipt> parse_receipt(Bytes text, std::string_view home) {
  try {
    Receipt receipt;
    const Json json = parse_shallow(text);
    for (const Json& row : items_of(json)) {
      receipt[inner_path_in(row.at(0), home)] = {row.at(1).get<std::uint64_t>(), row.at(2).get<std::uint32_t>(),
                                                 row.at(3).get<bool>()};
    }
    return receipt;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

Result<Entry> parse_entry(Bytes text, std::string_view home) {
  try {
    const Json json = parse_shallow(text);
    if (const int version = json.at("version").get<int>(); version < 1 || version > k_newest_version) {
      return failure("its format is version {}, and this symdoctor reads versions 1 to {}", version, k_newest_version);
    }
    return entry_in(json, home);
  } catch (const Json::parse_error& error) {
    return Entry{.damage = text.empty() ? "it is empty" : fmt::format("it is not valid JSON, at byte {}", error.byte)};
  } catch (const Json::exception&) {
    return Entry{.damage = "a field is missing or of the wrong type"};
  } catch (const std::invalid_argument& error) {
    return Entry{.damage = error.what()};
  }
}

}  // namespace symdoctor::journal
