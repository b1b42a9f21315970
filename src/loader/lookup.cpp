// The first object in scope order with an acceptable definition wins, weak or strong, whether or not the requester
// needs that object. A version narrows which definitions are acceptable, but not which file may hold them.

#include <elf.h>

#include "stages.h"

namespace symdoctor::loader {
namespace {

using elf::Symbol;
using elf::Use;

constexpr std::uint16_t k_first_named_version = 2;

bool is_definition(const Runtime& runtime, const Symbol& symbol, Use use) {
  const bool is_musl = runtime.libc == Libc::musl;
  // An undefined symbol with a value is a program's PLT entry. It stands for a function's address, not its code.
  if (!symbol.is_defined() && (symbol.type == STT_TLS || (use != Use::address && use != Use::copy))) {
    return false;
  }
  const bool may_be_zero = symbol.type == STT_TLS || (symbol.section == SHN_ABS && !is_musl && runtime.release >= 28);
  if (symbol.value == 0 && !may_be_zero) {
    return false;
  }
  return symbol.type == STT_NOTYPE || symbol.type == STT_OBJECT || symbol.type == STT_FUNC ||
         symbol.type == STT_COMMON || symbol.type == STT_TLS || (symbol.type == STT_GNU_IFUNC && !is_musl);
}

bool is_visible(const Runtime& runtime, const Symbol& symbol) {
  const bool is_hidden = symbol.visibility == STV_HIDDEN || symbol.visibility == STV_INTERNAL;
  return (symbol.binding == STB_GLOBAL || symbol.binding == STB_WEAK || symbol.binding == STB_GNU_UNIQUE) &&
         !(is_hidden && runtime.libc == Libc::glibc && runtime.release >= 24);
}

std::optional<Symbol> match_version(const Runtime& runtime, const elf::File& file,
                                    const std::vector<Symbol>& definitions, const elf::Version& wanted) {
  std::optional<Symbol> unversioned;
  for (const Symbol& symbol : definitions) {
    const elf::Version& own = elf::version_of(file, symbol);
    if (own.hash == wanted.hash && own.name == wanted.name) {
      return symbol;
    }
    if (own.hash == 0 && !wanted.is_hidden && !symbol.is_hidden_version && !unversioned) {
      unversioned = symbol;
      if (runtime.release < 42) {
        break;
      }
    }
  }
  return unversioned;
}

// A reference from before the library had versions gets the oldest one; failing that, the only default one.
std::optional<Symbol> match_no_version(const std::vector<Symbol>& definitions) {
  std::optional<Symbol> only_default;
  int defaults = 0;
  for (const Symbol& symbol : definitions) {
    if (symbol.version_index <= k_first_named_version) {
      return symbol;
    }
    if (!symbol.is_hidden_version && defaults++ == 0) {
      only_default = symbol;
    }
  }
  return defaults == 1 ? only_default : std::nullopt;
}

}  // namespace

std::optional<Symbol> definition_in(const Runtime& runtime, const elf::File& file, const elf::Key& key,
                                    const elf::Version& version, Use use) {
  std::vector<Symbol> definitions = file.symbols.named(key);
  if (definitions.empty()) {
    return std::nullopt;
  }
  const bool is_musl = runtime.libc == Libc::musl;
  std::erase_if(definitions, [&](const Symbol& symbol) {
    return !is_definition(runtime, symbol, use) || (is_musl && symbol.is_hidden_version);
  });
  std::optional<Symbol> found;
  if (is_musl || file.versions.empty()) {
    found = definitions.empty() ? std::nullopt : std::optional(definitions.front());
  } else {
    found = version.hash != 0 ? match_version(runtime, file, definitions, version) : match_no_version(definitions);
  }
  return found && is_visible(runtime, *found) ? found : std::nullopt;
}

Lookup look_up(const LinkMap& map, std::span<const ObjectId> scope, const elf::Key& key, const elf::Version& version,
               Use use) {
  const Runtime& runtime = map.runtime;
  Lookup weak;
  for (const ObjectId id : scope) {
    const Object& object = map.objects[id];
    if (use == Use::copy && id == 0) {
      continue;  // The program holds the copy; the original must come from elsewhere.
    }
    if (object.stub != nullptr && object.stub->functions.contains(std::string(key.name))) {
      return {Lookup::Result::found, id};
    }
    const auto is_named_file = [&] { return !version.library.empty() && was_requested_as(object, version.library); };
    const std::optional<Symbol> found =
        object.file->symbols.may_hold(key) ? definition_in(runtime, *object.file, key, version, use) : std::nullopt;
    if (!found) {
      if (runtime.stops_at_named_file && is_named_file()) {
        return {Lookup::Result::stopped, id};
      }
    } else if (runtime.aborts_without_version_tables && object.file->versions.empty() &&
               !object.file->has_version_definitions && is_named_file()) {
      return {Lookup::Result::aborted, id};
    } else if (!found->is_weak() || !map.config->prefers_strong) {
      return {Lookup::Result::found, id, found->binding == STB_GNU_UNIQUE && runtime.libc == Libc::glibc};
    } else if (weak.result == Lookup::Result::absent) {
      weak = {Lookup::Result::found, id};
    }
  }
  return weak;
}

bool offers(const Runtime& runtime, const elf::File& file, std::string_view symbol, const elf::Version& version) {
  return definition_in(runtime, file, elf::Key(symbol), version, Use::call).has_value();
}

}  // namespace symdoctor::loader
