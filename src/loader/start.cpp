// From execve to main: the kernel maps the program and its interpreter, and the loader adds the preloads and all that
// they need.

#include <elf.h>
#include <fmt/format.h>

#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

// The kernel refuses, so there is no loader to print anything.
void fail_to_execute(LinkMap& map, Miss miss, std::optional<ObjectId> needer) {
  std::string name = miss.library;
  record(map, {.miss = std::move(miss), .needer = needer, .request = std::move(name)});
}

// Whether the file is for a machine that we do not model, and so is everything else on this disk.
bool is_beyond_the_model(LinkMap& map, const std::string& path) {
  const files::Outcome<const ParsedFile*> image = map.launch->disk->image(join_path(map.launch->cwd, path));
  const std::optional<elf::Header> header = image ? elf::header_of((*image)->contents.bytes) : std::nullopt;
  if (header && !elf::is_modelled(*header) && !usual_interpreter(*map.launch->disk, nullptr)) {
    map.unmodelled_machine = elf::machine_name(*header);
  }
  return !map.unmodelled_machine.empty();
}

// Adds the program, and returns the interpreter that it names.
std::optional<std::string> execute(LinkMap& map) {
  const Launch& launch = *map.launch;
  const std::string stored = join_path(launch.cwd, launch.executable);
  const elf::File* file = launch.disk->elf_file(stored);
  if (file == nullptr || !elf::is_modelled(file->header)) {
    if (!is_beyond_the_model(map, stored)) {
      fail_to_execute(map, {.kind = MissKind::bad_file, .library = launch.executable, .reason = "Exec format error"},
                      std::nullopt);
    }
    return std::nullopt;
  }
  map.runtime.header = file->header;
  map.loads.back().object = add_object(map, {.path = launch.executable,
                                             .file = file,
                                             .origin = std::string(dir_name(launch.disk->real_path(stored))),
                                             .place = {.source = FoundBy::program}});
  map.loads.back().scope = {0};
  if (!file->interpreter) {
    return std::nullopt;
  }
  std::string interpreter(*file->interpreter);
  const elf::File* loader = launch.disk->elf_file(join_path(launch.cwd, interpreter));
  if (loader != nullptr && elf::same_machine(loader->header, file->header)) {
    return interpreter;
  }
  const bool exists = launch.disk->files().status(join_path(launch.cwd, interpreter)).has_value();
  fail_to_execute(map,
                  {.kind = exists ? MissKind::bad_file : MissKind::library,
                   .object = launch.executable,
                   .library = interpreter,
                   .reason = exists ? "Accessing a corrupted shared library" : "No such file or directory"},
                  0);
  return std::nullopt;
}

std::optional<std::string> bare_interpreter(LinkMap& map) {
  const Launch& launch = *map.launch;
  const elf::File* library = nullptr;
  for (const Open& open : launch.opens) {
    if (library == nullptr && contains(open.name, "/")) {
      library = launch.disk->elf_file(join_path(launch.cwd, open.name));
    }
  }
  std::optional<std::string> interpreter = usual_interpreter(*launch.disk, library);
  if (!interpreter && (launch.opens.empty() || !is_beyond_the_model(map, launch.opens.front().name))) {
    map.lacks_a_loader = true;
  }
  return interpreter;
}

void add_bare_program(LinkMap& map) {
  add_object(map, {.file = &map.config->blank_file, .place = {.source = FoundBy::program}});
  std::vector<elf::Need>& needs = map.objects.front().links.needs;
  if (map.runtime.libc == Libc::glibc && map.runtime.release < 34) {
    needs.push_back({"libdl.so.2"});
  }
  needs.push_back({map.runtime.libc == Libc::musl ? "libc.so" : "libc.so.6"});
  map.loads.back().object = 0;
  map.loads.back().scope = {0};
}

void preload(LinkMap& map, std::string_view name, std::string_view source) {
  const std::size_t known = map.objects.size();
  const tl::expected<ObjectId, Fault> found = request(map, 0, name, Purpose::preload);
  if (found && *found >= known) {
    map.loads.back().scope.push_back(*found);
  } else if (!found && found.error().miss.reason.empty()) {
    record(map, found.error());  // A file that crashes the loader is no mere warning.
  } else if (!found && map.runtime.libc == Libc::glibc) {
    Miss miss = found.error().miss;
    miss.message =
        fmt::format("ERROR: ld.so: object '{}' from {} cannot be preloaded ({}): ignored.", name, source, miss.reason);
    miss.object = source;
    map.loads.back().warnings.push_back(std::move(miss));
  }
}

void add_preloads(LinkMap& map) {
  const bool is_musl = map.runtime.libc == Libc::musl;
  for (const std::string_view name :
       fields(value_of(map.launch->environment, "LD_PRELOAD"), is_musl ? ": \t\n" : ": ")) {
    if (!map.config->is_secure || (!is_musl && !contains(name, "/"))) {
      preload(map, name, "LD_PRELOAD");
    }
  }
  for (const std::string_view line : fields(map.launch->disk->bytes(map.runtime.preload_path), "\n")) {
    for (const std::string_view name : fields(line.substr(0, line.find('#')), ": \t")) {
      preload(map, name, map.runtime.preload_path);
    }
  }
}

}  // namespace

bool start_program(LinkMap& map) {
  const Launch& launch = *map.launch;
  const std::optional<std::string> interpreter = launch.executable.empty() ? bare_interpreter(map) : execute(map);
  if (!interpreter) {
    map.config = std::make_shared<LoaderConfig>();
    return false;
  }
  const std::string stored = join_path(launch.cwd, *interpreter);
  map.runtime = read_runtime(*launch.disk, stored);
  map.config = std::make_shared<LoaderConfig>(make_setting(launch, map.runtime));
  if (launch.executable.empty()) {
    add_bare_program(map);
  }
  // The loader is there from the start, but takes its place in the list only when something needs it.
  const elf::File* loader = launch.disk->elf_file(stored);
  add_object(map, {.path = *interpreter,
                   .file = loader,
                   .names = {std::string(loader->soname)},
                   .origin = std::string(dir_name(stored)),
                   .place = {.source = FoundBy::interpreter}});
  add_preloads(map);
  return true;
}

}  // namespace symdoctor::loader
