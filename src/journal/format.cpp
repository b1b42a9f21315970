#include "format.h"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::journal {
namespace {

using Json = nlohmann::ordered_json;
using Texts = std::vector<std::string>;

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

// Strings are escaped as the last step of writing and unescaped as the first of reading, so the rest sees raw bytes.
Json respelled(Json json, std::string (*respell)(std::string_view)) {
  if (json.is_string()) {
    return respell(json.get_ref<const std::string&>());
  }
  if (json.is_structured()) {
    for (Json& item : json) {
      item = respelled(std::move(item), respell);
    }
  }
  return json;
}

// Refuses what is no list: a range-for would take it for a list of one.
const Json::array_t& items_of(const Json& json) {
  return json.get_ref<const Json::array_t&>();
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
  return std::string(path.starts_with(inside) ? path.substr(inside.size()) : path);
}

Texts stored_paths(const Texts& paths, std::string_view home) {
  return mapped(paths, [home](const std::string& path) { return stored_path(path, home); });
}

std::string path_in(const Json& json, std::string_view home) {
  const std::string path = json;
  if (path.empty() || path.find('\0') != std::string::npos || is_in(split(path, "/"), "..")) {
    fail("a path is empty or leads elsewhere");
  }
  return join_path(dir_name(home), path);
}

FileEdit change_in(const Json& json, std::string_view home) {
  const auto* kind = std::find(k_kind_names.begin(), k_kind_names.end(), json.at("kind").get<std::string>());
  if (kind == k_kind_names.end()) {
    fail("a change is of no known kind");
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
  if (json.get<std::string>().starts_with('/')) {
    fail("a path is empty or leads elsewhere");
  }
  return path_in(json, home);
}

Install install_in(const Json& json, std::string_view home) {
  const auto inner_path = [home](const Json& path) { return inner_path_in(path, home); };
  Install install{.present = json.at("present")};
  for (const Json& move : items_of(json.at("packages"))) {
    install.moves.push_back({move.at("name"), move.at("from"), move.at("to"), move.at("conda").get<bool>()});
  }
  install.saved = mapped(items_of(json.at("saved")), inner_path);
  install.added = mapped(items_of(json.at("added")), inner_path);
  for (const Json& folder : items_of(json.at("old_folders"))) {
    install.old_folders[inner_path(folder.at(0))] = folder.at(1).get<std::uint32_t>();
  }
  return install;
}

Json json_of(const Install& install, std::string_view home) {
  const auto of_move = [](const PackageMove& move) -> Json {
    return {{"name", move.name}, {"from", move.from}, {"to", move.to}, {"conda", move.is_condas}};
  };
  const auto of_folder = [home](const auto& one) { return Json::array({stored_path(one.first, home), one.second}); };
  return {{"packages", mapped(install.moves, of_move)},
          {"present", install.present},
          {"saved", stored_paths(install.saved, home)},
          {"added", stored_paths(install.added, home)},
          {"old_folders", mapped(install.old_folders, of_folder)}};
}

Json parse_shallow(Bytes text) {
  return is_nested_too_deeply(text) ? throw Error{"it is nested too deeply"} : respelled(Json::parse(text), unescaped);
}

Entry entry_in(const Json& json, std::string_view home) {
  Entry entry{
      .time = json.at("time"), .target = json.at("target"), .fix = json.at("fix"), .summary = json.at("summary")};
  entry.changes = mapped(items_of(json.at("changes")), [home](const Json& one) { return change_in(one, home); });
  entry.folders = mapped(items_of(json.at("folders")), [home](const Json& one) { return path_in(one, home); });
  if (json.contains("install")) {
    entry.install = install_in(json.at("install"), home);
  }
  entry.first_prefix = json.value("prefix", std::string(dir_name(home)));
  // The scripts follow the environment when it moves.
  const auto entries_in = [&](const Json& list) {
    Texts entries = list;
    for (std::string& one : entries) {
      if (is_under(one, entry.first_prefix)) {
        one.replace(0, entry.first_prefix.size(), dir_name(home));
      }
    }
    return entries;
  };
  for (const Json& edit : items_of(json.at("activation"))) {
    entry.activation.push_back({.variable = edit.at("variable"),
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
  const auto of_change = [home](const FileEdit& change) -> Json {
    return {{"kind", name_of(change.kind)},
            {"path", stored_path(change.path, home)},
            {"before", change.before ? json_of(*change.before) : Json()},
            {"after", json_of(change.after)}};
  };
  const auto of_edit = [](const ListEdit& edit) -> Json {
    return {{"variable", edit.variable}, {"drop", edit.drop}, {"prepend", edit.prepend}, {"append", edit.append}};
  };
  Json json{{"version", entry.install ? 2 : 1},
            {"time", entry.time},
            {"target", entry.target},
            {"fix", entry.fix},
            {"summary", entry.summary},
            {"changes", mapped(entry.changes, of_change)},
            {"folders", stored_paths(entry.folders, home)},
            {"activation", mapped(entry.activation, of_edit)}};
  if (!entry.activation.empty()) {
    json["prefix"] = dir_name(home);
  }
  if (entry.install) {
    json["install"] = json_of(*entry.install, home);
  }
  return respelled(std::move(json), escaped).dump(2) + "\n";
}

std::string serialize(const Receipt& receipt, std::string_view home) {
  Json json = Json::array();
  for (const auto& [path, digest] : receipt) {
    json.push_back({stored_path(path, home), digest.size, digest.crc32, digest.is_link});
  }
  return respelled(std::move(json), escaped).dump() + "\n";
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
  } catch (const Error&) {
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
  } catch (const Error& error) {
    return Entry{.damage = error.message};
  }
}

}  // namespace symdoctor::journal
