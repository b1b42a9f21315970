#include "symdoctor/python/modules.h"

#include <algorithm>

#include "sources.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

using Entries = std::span<const files::Entry>;

constexpr int k_max_folder_depth = 24;

// CPython's modules that are written in C and whose names have no leading underscore, and those with one that code
// outside the standard library imports.
constexpr std::string_view k_built_in =
    " array atexit audioop binascii builtins cmath errno faulthandler fcntl gc grp itertools marshal math mmap nis"
    " ossaudiodev parser posix pwd pyexpat readline resource select spwd sys syslog termios time unicodedata"
    " zipimport zlib __main__ _abc _ast _asyncio _bisect _blake2 _bz2 _codecs _collections _contextvars _csv _ctypes"
    " _curses _datetime _decimal _elementtree _frozen_importlib _frozen_importlib_external _functools _hashlib _heapq"
    " _imp _io _json _locale _lsprof _lzma _md5 _multiprocessing _opcode _operator _pickle _posixshmem"
    " _posixsubprocess _queue _random _sha1 _sha2 _sha256 _sha3 _sha512 _signal _socket _sqlite3 _sre _ssl _stat"
    " _string _struct _symtable _thread _tkinter _tracemalloc _typing _uuid _warnings _weakref _zoneinfo _zstd ";

constexpr std::string_view k_may_be_left_out = " _bz2 _ctypes _curses _lzma _sqlite3 _ssl _tkinter readline zlib ";

bool has_word(std::string_view words, std::string_view word) {
  return find_bytes(words, " " + std::string(word) + " ") != Bytes::npos;
}

Entries starting_with(Entries entries, std::string_view start) {
  const auto first = std::partition_point(entries.begin(), entries.end(),
                                          [&](const files::Entry& entry) { return entry.name < start; });
  return {first, std::find_if(first, entries.end(), [&](const auto& entry) { return !entry.name.starts_with(start); })};
}

// The file that is the module `stem` in this folder.
std::optional<Module> file_in(const Interpreter& python, const std::string& folder, std::string_view stem) {
  const Entries entries = starting_with(python.sources->list(folder), std::string(stem) + ".");
  const auto with = [&](std::string_view suffix, Module::Kind kind) -> std::optional<Module> {
    for (const files::Entry& entry : entries) {
      if (std::string_view(entry.name).substr(stem.size()) == suffix && entry.type != files::FileType::directory) {
        return Module{{}, kind, join_path(folder, entry.name), {}};
      }
    }
    return std::nullopt;
  };
  for (const std::string& suffix : python.extension_suffixes) {
    if (std::optional<Module> found = with(suffix, Module::Kind::extension)) {
      return found;
    }
  }
  for (const auto& [suffix, kind] :
       {std::pair(".py", Module::Kind::source), std::pair(".pyc", Module::Kind::bytecode)}) {
    if (std::optional<Module> found = with(suffix, kind)) {
      return found;
    }
  }
  const files::Entry* foreign = first_where(entries, [](const auto& entry) { return !tag_of(entry.name).empty(); });
  return foreign ? std::optional(Module{{}, Module::Kind::foreign, join_path(folder, foreign->name), {}})
                 : std::nullopt;
}

bool has_folder(const Interpreter& python, const std::string& folder, std::string_view name) {
  const std::vector<files::Entry>& entries = python.sources->list(folder);
  const auto entry = std::partition_point(entries.begin(), entries.end(), [&](const auto& e) { return e.name < name; });
  return entry != entries.end() && entry->name == name &&
         (entry->type == files::FileType::directory || python.sources->files().is_folder(join_path(folder, name)));
}

bool is_listed_as_link(const Interpreter& python, const std::string& path) {
  const auto entries = starting_with(python.sources->list(std::string(dir_name(path))), base_name(path));
  return !entries.empty() && entries.front().type == files::FileType::symlink;
}

std::optional<Module> package_at(const Interpreter& python, const std::string& folder) {
  std::optional<Module> package = file_in(python, folder, "__init__");
  if (!package || package->kind == Module::Kind::foreign) {
    return std::nullopt;
  }
  package->folders = {folder};
  return package;
}

// An editable install's hook names a package's folder, its `__init__.py`, or a module's file with or without a suffix.
std::optional<Module> find_editable(const Interpreter& python, const std::string& name) {
  const auto mapped = python.editable.find(name);
  if (mapped == python.editable.end()) {
    return std::nullopt;
  }
  const std::string& path = mapped->second;
  const std::string folder(dir_name(path));
  if (python.sources->files().is_folder(path)) {
    return package_at(python, path).value_or(Module{{}, Module::Kind::namespace_package, {}, {path}});
  }
  const std::string_view stem = base_name(path).substr(0, base_name(path).find('.'));
  return stem == "__init__" ? package_at(python, folder) : file_in(python, folder, stem);
}

// Whether a variable of the build's Makefile, which sysconfig keeps, lists a word. Nothing when there is no variable.
std::optional<bool> build_lists(std::string_view data, std::string_view variable, std::string_view word) {
  const std::size_t start = data.find(variable);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  return is_in(fields(data.substr(start, data.find(',', start) - start), " \n'\""), word);
}

void collect_libraries(const Sources& sources, const std::string& folder, int depth, std::vector<std::string>& found) {
  for (const files::Entry& entry : sources.list(folder)) {
    if (entry.type != files::FileType::directory) {
      if (is_library_name(entry.name)) {
        found.push_back(join_path(folder, entry.name));
      }
    } else if (depth < k_max_folder_depth && entry.name != "__pycache__" && entry.name != "include" &&
               !entry.name.ends_with("-info")) {
      collect_libraries(sources, join_path(folder, entry.name), depth + 1, found);
    }
  }
}

std::optional<Module> search(const Interpreter& python, const Module* parent, std::string_view name,
                             const std::string& first_folder) {
  std::optional<Module> found;
  std::optional<Module> foreign;
  std::vector<std::string> portions;
  const auto look_in = [&](const std::string& folder) {
    if (starting_with(python.sources->list(folder), name).empty()) {
      return;
    }
    if (has_folder(python, folder, name)) {
      add_once(portions, join_path(folder, name));
      found = found ? found : package_at(python, join_path(folder, name));
    }
    if (std::optional<Module> file = found ? std::nullopt : file_in(python, folder, name)) {
      (file->kind == Module::Kind::foreign ? foreign : found) = std::move(file);
    }
  };
  if (parent == nullptr && !first_folder.empty()) {
    look_in(first_folder);
  }
  for (const std::string& folder : parent ? parent->folders : python.search_path) {
    look_in(folder);
  }
  const std::string full_name = parent ? parent->name + "." + std::string(name) : std::string(name);
  found = found ? found : find_editable(python, full_name);
  // A folder of type stubs often has the name of the extension beside it.
  found = found ? found : foreign;
  if (!found && !portions.empty()) {
    found = Module{{}, Module::Kind::namespace_package, {}, portions};
  }
  if (found) {
    // Links that lead back up would make modules without end. Python gives up too, a little later.
    constexpr int k_most_links = 3;
    const bool is_link =
        parent != nullptr && !found->folders.empty() && is_listed_as_link(python, found->folders.front());
    found->links = (parent != nullptr ? parent->links : 0) + (is_link ? 1 : 0);
    if (found->links > k_most_links) {
      return std::nullopt;
    }
    found->name = full_name;
    if (portions.size() > 1 && !found->folders.empty() && found->kind == Module::Kind::source &&
        python.sources->source(*found).outline.extends_path) {
      found->folders = portions;
    }
  }
  return found;
}

}  // namespace

const Module* find_child(const Interpreter& python, const Module* parent, std::string_view name,
                         const std::string& first_folder) {
  // Most of what is imported from a package is a function or a class.
  if (parent != nullptr && python.editable.empty() &&
      std::all_of(parent->folders.begin(), parent->folders.end(), [&](const std::string& folder) {
        return starting_with(python.sources->list(folder), name).empty();
      })) {
    return nullptr;
  }
  const std::string key = first_folder + ":" + (parent ? parent->name + "." : "") + std::string(name);
  const auto& found = python.sources->modules.get(key, [&] { return search(python, parent, name, first_folder); });
  return found ? &*found : nullptr;
}

std::optional<Module> find_module(const Interpreter& python, std::string_view name, const std::string& first_folder) {
  const Module* module = nullptr;
  for (const std::string_view part : split(name, ".")) {
    module = find_child(python, module, part, first_folder);
    if (module == nullptr) {
      break;
    }
  }
  return module ? std::optional(*module) : std::nullopt;
}

const std::vector<std::string>& libraries_in(const Interpreter& python, const std::string& folder) {
  return python.sources->libraries.get(folder, [&] {
    std::vector<std::string> paths;
    for (const files::Entry& entry : python.sources->list(folder)) {
      if (entry.name.ends_with(".so")) {
        paths.push_back(join_path(folder, entry.name));
      }
    }
    return paths;
  });
}

std::vector<std::string> names_in(const Interpreter& python, const std::vector<std::string>& folders) {
  std::vector<std::string> names;
  for (const std::string& folder : folders) {
    for (const files::Entry& entry : python.sources->list(folder)) {
      names.push_back(entry.name.substr(0, entry.name.find('.')));
    }
  }
  std::erase_if(names, [](const std::string& name) { return !is_module_name(name) || name == "__pycache__"; });
  sort_unique(names);
  return names;
}

std::vector<Module> top_level_modules(const Interpreter& python) {
  std::vector<std::string> folders = python.search_path;
  std::erase_if(folders,
                [&](const std::string& folder) { return folder == python.stdlib || folder.ends_with("/lib-dynload"); });
  std::vector<std::string> names = names_in(python, folders);
  for (const auto& [name, path] : python.editable) {
    names.push_back(name.substr(0, name.find('.')));
  }
  sort_unique(names);
  std::vector<Module> modules;
  for (const std::string& name : names) {
    if (const Module* module = find_child(python, nullptr, name, {})) {
      modules.push_back(*module);
    }
  }
  return modules;
}

Position position_of(const Interpreter& python, const std::string& path) {
  Position position;
  for (const std::string& folder : python.search_path) {
    for (const std::string& spelling : {folder, python.sources->disk().real_path(folder)}) {
      if (is_under(path, spelling) && spelling.size() > position.root.size()) {
        position.root = spelling;
      }
    }
  }
  if (position.root.empty()) {
    // A source tree: its top-level package is the outermost folder with an `__init__.py`.
    position.root = dir_name(path);
    while (position.root != "/" && package_at(python, position.root)) {
      position.root = std::string(dir_name(position.root));
    }
  }
  const std::vector<std::string_view> parts = fields(std::string_view(path).substr(position.root.size()), "/");
  std::string name;
  std::string folder = position.root;
  for (const std::string_view& part : parts) {
    const bool is_file = &part == &parts.back();
    const std::string_view word = is_file ? part.substr(0, part.find('.')) : part;
    if (!is_module_name(word) || contains(word, ".")) {
      break;
    }
    if (word != "__init__") {
      name += (name.empty() ? "" : ".") + std::string(word);
    }
    if (is_file) {
      position.module = path.ends_with(".so") || path.ends_with(".py") ? name : "";
    } else if (folder = join_path(folder, part); package_at(python, folder)) {
      position.package = name;
    }
  }
  return position;
}

std::vector<std::string> libraries_below(const Interpreter& python, const std::string& folder) {
  std::vector<std::string> found;
  collect_libraries(*python.sources, folder, 0, found);
  return found;
}

bool is_module_name(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, ".");
  return !parts.empty() && std::all_of(parts.begin(), parts.end(), [](std::string_view part) {
    return !part.empty() && std::all_of(part.begin(), part.end(),
                                        [](char c) { return is_word(c) || static_cast<unsigned char>(c) > 127; });
  });
}

bool may_be_built_in(std::string_view name) {
  return has_word(k_built_in, name);
}

bool is_left_out(const Interpreter& python, std::string_view name) {
  // A build with few extensions or none has its modules compiled in, whatever its Makefile said.
  constexpr std::size_t k_few = 10;
  if (!has_word(k_may_be_left_out, name)) {
    return false;
  }
  const Entries data = starting_with(python.sources->list(python.stdlib), "_sysconfigdata");
  if (data.empty() || python.sources->list(join_path(python.stdlib, "lib-dynload")).size() < k_few ||
      find_module(python, name)) {
    return false;
  }
  const files::Contents contents = python.sources->files().read_or_empty(join_path(python.stdlib, data[0].name));
  return build_lists(contents.bytes, "MODBUILT_NAMES", name) == false ||
         build_lists(contents.bytes, "MODSHARED_NAMES", name) == true;
}

std::string_view tag_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::size_t dot = name.find('.');
  if (!name.ends_with(".so") || dot + 3 == name.size()) {
    return {};
  }
  const std::string_view tag = name.substr(dot + 1, name.size() - dot - 4);
  return tag.starts_with("cpython-") || tag.starts_with("pypy") || tag.starts_with("graalpy") ? tag : "";
}

std::string version_of_tag(std::string_view tag) {
  const std::vector<std::string_view> parts = split(tag, "-");
  if (parts.size() < 2 || parts[0] != "cpython" || parts[1].size() < 2) {
    return {};
  }
  const std::string_view minor = parts[1].substr(1, parts[1].find_first_not_of("0123456789", 1) - 1);
  return fmt::format("{}.{}{}", parts[1][0], minor, contains(parts[1], "t") ? "t" : "");
}

bool is_foreign(const Interpreter& python, std::string_view path) {
  const std::string_view tag = tag_of(path);
  return !tag.empty() && !is_in(python.extension_suffixes, fmt::format(".{}.so", tag));
}

}  // namespace symdoctor::python
