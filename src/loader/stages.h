#pragma once

// Loading has three stages: map every object, check versions, relocate. The real loader stops at its first fault. We
// go on to find the others, and mark those of a later stage as fallout.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config.h"
#include "symdoctor/loader/search.h"

namespace symdoctor::loader {

// tokens.cpp: $ORIGIN, $LIB and $PLATFORM in a string that `carrier` holds. Nothing when the string is dropped.
[[nodiscard]] std::optional<std::string> expand_tokens(const LinkMap& map, ObjectId carrier, std::string_view text);

// candidate.cpp
[[nodiscard]] Attempt try_path(const LinkMap& map, std::string path, const Place& place);

// search.cpp and musl.cpp
enum class Extent { until_decided, preload, every_file, everywhere };
[[nodiscard]] std::vector<Attempt> search_as_glibc(const LinkMap& map, ObjectId requester, const std::string& name,
                                                   Extent extent);
[[nodiscard]] std::vector<Attempt> search_as_musl(const LinkMap& map, std::optional<ObjectId> requester,
                                                  const std::string& name, Extent extent);
[[nodiscard]] bool is_musl_own_name(std::string_view name);

// request.cpp: the object that answers to a name, mapped now if need be. A failure is the fault, not yet recorded.
enum class Purpose { need, preload, open };
[[nodiscard]] tl::expected<ObjectId, Fault> request(LinkMap& map, ObjectId requester, std::string_view name,
                                                    Purpose purpose);
ObjectId add_object(LinkMap& map, Object object);
// Whether a version need that names `name` means this object.
[[nodiscard]] bool was_requested_as(const Object& object, std::string_view name);

// start.cpp: returns whether there is a loader to go on with.
[[nodiscard]] bool start_program(LinkMap& map);

// The stages. Each works on the last load, and on the objects that it brought in.
void map_needs(LinkMap& map);
void check_versions(LinkMap& map);
void relocate(LinkMap& map);

// lookup.cpp
struct Lookup {
  enum class Result { found, absent, stopped, aborted };
  Result result = Result::absent;
  ObjectId provider = 0;
  bool is_unique = false;
};
[[nodiscard]] std::optional<elf::Symbol> definition_in(const Runtime& runtime, const elf::File& file,
                                                       const elf::Key& key, const elf::Version& version, elf::Use use);
[[nodiscard]] Lookup look_up(const LinkMap& map, std::span<const ObjectId> scope, const elf::Key& key,
                             const elf::Version& version, elf::Use use);

// tls.cpp
void reserve_static_tls(LinkMap& map);
[[nodiscard]] bool take_static_tls(LinkMap& map, ObjectId provider, bool is_optional);

// faults.cpp
[[nodiscard]] bool is_start(const LinkMap& map);
[[nodiscard]] bool is_new(const LinkMap& map, ObjectId id);
// "N: reason: No such file or directory"
[[nodiscard]] std::string with_errno(const LinkMap& map, std::string_view text, int error_number);
// At the start the loader puts the program's name and a phrase first; dlerror() has the text alone.
[[nodiscard]] std::string announced(const LinkMap& map, std::string_view phrase, std::string_view text);
void record(LinkMap& map, Fault fault);
// A loaded object that the loader turns down.
void refuse(LinkMap& map, ObjectId id, std::string_view shown_as, std::string_view reason, int error_number = 0);
// The process dies, so no caller can swallow the failure.
void kill_process(LinkMap& map);
// Ends a stage: what is found after a failed one is fallout.
void end_stage(LinkMap& map);

inline constexpr std::string_view k_loading_phrase = "error while loading shared libraries";

}  // namespace symdoctor::loader
