#pragma once

// A process as the loader builds it: which files, in which order, and what went wrong.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/loader/launch.h"
#include "symdoctor/loader/runtime.h"
#include "symdoctor/model/report.h"

namespace symdoctor::loader {

using ObjectId = std::size_t;  // An index into LinkMap::objects.
// In a process that has a loader, the program is object 0 and the loader is this one.
inline constexpr ObjectId k_interpreter = 1;

// One entry of a search list.
struct Place {
  FoundBy source = FoundBy::path;
  std::optional<ObjectId> owner;  // Whose RPATH or RUNPATH it is.
  std::string entry;              // As written, tokens and all.
};

// One name that an object asks for, and what answered.
struct Edge {
  std::string name;
  std::optional<ObjectId> object;
  elf::Need::Kind kind = elf::Need::Kind::needed;
};

struct Object {
  std::string path;  // As opened; empty for the bare C program.
  const elf::File* file = nullptr;
  elf::Links links;  // The file's own, after the launch's patches.
  std::optional<files::FileId> id;
  std::vector<std::string> names;  // Those that it was requested by.
  std::string origin;
  Place place;
  std::optional<ObjectId> requester;  // Who asked first.
  std::optional<ObjectId> parent;     // Whose RPATH it inherits: the requester, except after dlopen.
  std::vector<Edge> edges;
  std::size_t load = 0;  // An index into LinkMap::loads.
  // False once its open has failed or was an aside. It stays in the list so that a diagnosis can look at it.
  bool is_resident = true;
  bool is_preload = false;
  const Patch* stub = nullptr;  // What a made-up library defines.
};

// A miss, with the objects that it is about.
struct Fault {
  Miss miss;
  std::optional<ObjectId> needer;
  std::optional<ObjectId> provider;  // The file that the version need names, or the loaded file that is refused.
  std::string request;               // For a library or a bad file, the name that was asked for.
  elf::Version version;              // For a symbol.
  bool is_lazy = false;              // A call that is bound only when it is made.
  bool is_fallout = false;           // An earlier stage failed, so the loader never gets here.
};

// The start of the program, or one dlopen.
struct Load {
  Open open;  // For the start, only `name` and `is_lazy` are set.
  std::optional<ObjectId> object;
  std::vector<ObjectId> scope;  // The object and all that it needs, breadth first.
  std::vector<Fault> faults;    // In the loader's order.
  std::vector<Miss> warnings;
  bool has_failed = false;  // Faults that are all lazy are no failure yet.
  std::string error;        // What the loader prints, now or at the first lazy call.
};

struct Binding {
  ObjectId object = 0;
  std::string_view symbol;
  std::string_view version;
  std::optional<ObjectId> provider;
};

// The reserve from which libraries that are opened late take their initial-exec thread-local storage.
struct StaticTls {
  std::uint64_t used = 0;
  std::uint64_t limit = 0;
  std::uint64_t alignment = 0;
  std::uint64_t optional_left = 0;
  std::vector<ObjectId> holders;
};

struct LoaderConfig;

struct LinkMap {
  std::shared_ptr<const Launch> launch;
  Runtime runtime;
  std::shared_ptr<const LoaderConfig> config;  // What the loader works out once, at the start.

  std::vector<Object> objects;  // The program first; otherwise in the order of mapping.
  std::vector<ObjectId> order;  // The loader's own list, in which a filtee precedes its filter.
  std::vector<ObjectId> global_scope;
  std::vector<Load> loads;  // The start first.
  bool is_stopped = false;  // A fatal load has failed; later opens are not made.
  // Why there is no answer at all.
  std::string unmodelled_machine;
  bool lacks_a_loader = false;

  std::map<std::string, ObjectId, std::less<>> by_name;  // Of the resident objects.
  std::map<files::FileId, ObjectId> by_file;
  bool keeps_bindings = false;
  std::vector<Binding> bindings;
  // By hash first: C++ names begin alike for hundreds of bytes.
  std::map<std::pair<std::uint32_t, std::string_view>, ObjectId> unique_symbols;
  StaticTls static_tls;
  bool has_executable_stack = false;
};

// Starts the program and makes the launch's opens. Every reference is looked up only when `keep_bindings` asks for it;
// otherwise those that cannot fail are skipped.
[[nodiscard]] LinkMap resolve(Launch launch, bool keep_bindings = false);

// Makes one more open, with its fallback and follow-up. A copy of a LinkMap is a fork of the process.
void open_in(LinkMap& map, const Open& open);

// Where the references of a load's objects are looked up, in order.
[[nodiscard]] std::vector<ObjectId> lookup_scope(const LinkMap& map, const Load& load);

// Whether this loader would bind a reference to a definition in this file.
[[nodiscard]] bool offers(const Runtime& runtime, const elf::File& file, std::string_view symbol,
                          const elf::Version& version);

[[nodiscard]] FoundBy found_by(const LinkMap& map, ObjectId id);

// As people know an object: its soname, else its base name.
[[nodiscard]] std::string usual_name(const LinkMap& map, ObjectId id);
// "LD_LIBRARY_PATH", "the RPATH of python3.11", "ld.so.cache"
[[nodiscard]] std::string describe(const LinkMap& map, const Place& place);

// The real path of an object's file.
[[nodiscard]] std::string real_path(const LinkMap& map, ObjectId id);

// No library is named for these symbols, so whatever really opens the file may bring them.
[[nodiscard]] bool lacks_only_loose_symbols(const Load& load);

}  // namespace symdoctor::loader
