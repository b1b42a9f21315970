#include "substitutes.h"

#include <elf.h>

#include <algorithm>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/loading.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

// "CUDA 12", by the names that the file has and needs, its package and its folder.
std::vector<std::string> series_of(const LoadContext& context, const std::string& path, const elf::File& file) {
  const OwnedFile owned = context.owned(path);
  std::vector<std::string> marks = {std::string(file.soname), owned.path};
  if (owned.package) {
    marks.push_back(fmt::format("{} {}", normal_package_name(owned.package->name), owned.package->version));
  }
  for (const elf::Need& need : file.links.needs) {
    marks.emplace_back(need.name);
  }
  std::vector<std::string> all;
  for (const std::string& mark : marks) {
    if (std::optional<std::string> series = rules::cell_of(context.system.rules, "series", mark)) {
      add_once(all, std::move(*series));
    }
  }
  return all;
}

bool is_of_another_series(const LoadContext& context, ObjectId needer, const std::string& path, const elf::File& file) {
  const std::vector<std::string> offered = series_of(context, path, file);
  if (offered.empty()) {
    return false;
  }
  std::vector<std::string> wanted = series_of(context, context.path(needer), *context.object(needer).file);
  for (ObjectId id = 0; wanted.empty() && id < context.map.objects.size(); ++id) {
    // The copy that is to be replaced may itself be the stranger.
    if (context.name(id) != base_name(path) && !context.object(id).path.empty()) {
      wanted = series_of(context, context.path(id), *context.object(id).file);
    }
  }
  return !wanted.empty() &&
         std::find_first_of(offered.begin(), offered.end(), wanted.begin(), wanted.end()) == offered.end();
}

bool environment_has(const LoadContext& context, ObjectId needer, std::string_view name) {
  const std::vector<std::string> paths = context.libraries_starting(name, needer);
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return base_name(path) == name && is_in_environment(context, needer, path) &&
           !is_of_another_series(context, needer, path, *context.disk().elf_file(path));
  });
}

// `libperl` beside a `perl` that is linked statically. Its name is enough where the program exports little.
bool is_another_host(const LoadContext& context, const std::vector<elf::Symbol>& functions) {
  const std::string_view program = base_name(context.map.launch->executable);
  return first_where(context.system.rules.loading().hosts, [&](const rules::HostRule& host) {
           const auto is_running = [&](const std::string& name) { return program.starts_with(base_name(name)); };
           const auto is_lent = [&](const elf::Symbol& symbol) { return any_glob_matches(host.symbols, symbol.name); };
           return host.libraries.empty() && first_where(host.programs, is_running) != nullptr &&
                  2 * static_cast<std::size_t>(std::count_if(functions.begin(), functions.end(), is_lent)) >
                      functions.size();
         }) != nullptr;
}

}  // namespace

bool is_in_environment(const LoadContext& context, ObjectId needer, const std::string& path) {
  const auto is_inside = [&](const std::string& folder) { return is_under(path, context.disk().real_path(folder)); };
  if (const python::Interpreter* python = context.plan.python.get()) {
    const bool is_the_systems = python->prefix == "/usr" || python->prefix == "/usr/local";
    return (!is_the_systems && is_inside(python->prefix)) ||
           std::any_of(python->site_folders.begin(), python->site_folders.end(), is_inside);
  }
  for (std::string folder(dir_name(context.path(needer))); folder.size() > 1; folder = dir_name(folder)) {
    if (context.disk().is_folder(join_path(folder, "conda-meta"))) {
      return is_under(path, folder);
    }
  }
  return false;
}

bool may_stand_in(const LoadContext& context, ObjectId needer, const std::string& path) {
  const elf::File* file = context.disk().elf_file(path);
  if (file == nullptr || is_of_another_series(context, needer, path, *file)) {
    return false;
  }
  const auto is_inside = [&](const std::string& one) {
    return is_in_environment(context, needer, context.disk().real_path(std::string(dir_name(one))));
  };
  return is_inside(path) || !is_inside(context.path(needer)) || !environment_has(context, needer, base_name(path));
}

bool is_second_copy(const LoadContext& context, const std::string& path, const elf::File& file) {
  constexpr std::size_t k_sampled = 256;
  std::vector<elf::Symbol> functions = elf::exported_symbols(file);
  std::erase_if(functions, [](const elf::Symbol& symbol) {
    return symbol.type != STT_FUNC || symbol.is_weak() || symbol.name == "_init" || symbol.name == "_fini";
  });
  functions.resize(std::min(functions.size(), k_sampled));  // The table is in the order of hashes, so this is fair.
  const std::string_view name = file.soname.empty() ? base_name(path) : file.soname;
  const std::optional<std::string> runtime = rules::runtime_of(context.system.rules, name);
  for (const ObjectId id : loader::lookup_scope(context.map, context.load)) {
    const std::string loaded = context.name(id);
    const auto is_there = [&](const elf::Symbol& symbol) {
      return elf::exports(*context.object(id).file, symbol.name);
    };
    const auto shared = static_cast<std::size_t>(std::count_if(functions.begin(), functions.end(), is_there));
    // Before glibc 2.34, libpthread repeats much of libc.
    const bool is_like = shared > 0 && 2 * shared >= functions.size() && library_stem(loaded) != "libc";
    if (is_like || library_stem(loaded) == library_stem(name) ||
        (runtime && runtime == rules::runtime_of(context.system.rules, loaded))) {
      return true;
    }
  }
  return is_another_host(context, functions);
}

}  // namespace symdoctor::diagnosis
