#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "stages.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::loader {

bool is_start(const LinkMap& map) {
  return map.loads.size() == 1;
}

bool is_new(const LinkMap& map, ObjectId id) {
  return map.objects[id].load + 1 == map.loads.size();
}

std::string with_errno(const LinkMap& map, std::string_view text, int error_number) {
  // Until libc is there, the loader has words for these alone.
  constexpr std::array k_known_early = {ENOMEM, EINVAL, ENOENT, EPERM, EIO, EACCES};
  if (error_number == 0) {
    return std::string(text);
  }
  if (is_start(map) && !is_in(k_known_early, error_number)) {
    return fmt::format("{}: Error {}", text, error_number);
  }
  return fmt::format("{}: {}", text, files::describe(static_cast<std::errc>(error_number)));
}

std::string announced(const LinkMap& map, std::string_view phrase, std::string_view text) {
  if (!is_start(map) || map.launch->executable.empty()) {
    return std::string(text);
  }
  return fmt::format("{}: {}{}{}", map.launch->executable, phrase, phrase.empty() ? "" : ": ", text);
}

void record(LinkMap& map, Fault fault) {
  Load& load = map.loads.back();
  const bool is_crash = fault.miss.kind == MissKind::bad_file && fault.miss.message.empty();
  fault.is_fallout = load.has_failed;
  load.faults.push_back(std::move(fault));
  if (is_crash) {
    kill_process(map);
  }
}

bool lacks_only_loose_symbols(const Load& load) {
  return std::all_of(load.faults.begin(), load.faults.end(),
                     [](const Fault& fault) { return fault.miss.kind == MissKind::symbol && !fault.provider; });
}

void refuse(LinkMap& map, ObjectId id, std::string_view shown_as, std::string_view reason, int error_number) {
  const Object& object = map.objects[id];
  const std::string text = with_errno(map, fmt::format("{}: {}", shown_as, reason), error_number);
  record(map, {.miss = {.object = map.objects[object.requester.value_or(id)].path,
                        .library = object.path,
                        .reason = std::string(reason),
                        .message = announced(map, k_loading_phrase, text)},
               .needer = object.requester,
               .provider = id});
}

void kill_process(LinkMap& map) {
  Load& load = map.loads.back();
  if (!load.open.is_aside && load.faults.size() == 1) {
    load.open.on_failure = OnFailure::fatal;
  }
}

void end_stage(LinkMap& map) {
  Load& load = map.loads.back();
  if (load.has_failed || load.faults.empty()) {
    return;
  }
  const Fault* first = first_where(load.faults, [](const Fault& fault) { return !fault.is_lazy; });
  load.has_failed = first != nullptr;
  load.error = (load.has_failed ? *first : load.faults.front()).miss.message;
}

}  // namespace symdoctor::loader
