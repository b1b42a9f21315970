#include <fmt/format.h>

#include <algorithm>

#include "general.h"
#include "symbol_name.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/names/near_miss.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;
using paste::PastedError;
using paste::PathHints;

// Whether the failing file, or its package, is itself named as the symbol's outermost scope is.
bool is_own_name(std::string_view scope, const PastedError& error, const PathHints& hints) {
  const std::string word = lower(scope);
  return word.size() >= 3 && (contains(lower(base_name(error.miss.object)), word) ||
                              (hints.package && contains(lower(hints.package->name), word)));
}

Fix ask_why(const PastedError& error, std::string summary) {
  const Miss& miss = error.miss;
  return advice("find-provider", std::move(summary),
                shell_command({"symdoctor", "why", miss.symbol + (error.is_cut_short ? "*" : "")}));
}

std::string abi_sentence(const std::string& symbol, std::string_view object) {
  const std::optional<names::StringAbi> abi = names::string_abi_of(symbol);
  if (!abi) {
    return {};
  }
  const bool is_old = *abi == names::StringAbi::old;
  return fmt::format(
      " The name shows that {} uses the {} string ABI (_GLIBCXX_USE_CXX11_ABI={}). If the library has the same "
      "function {} `__cxx11` in its name, the two were built with different settings of that flag.",
      object, is_old ? "old" : "C++11", is_old ? 0 : 1, is_old ? "with" : "without");
}

Finding not_linked(const PastedError& error, const SymbolName& name) {
  const Miss& miss = error.miss;
  const bool is_indirect = is_library_name(base_name(miss.object));
  Finding finding =
      answer(is_indirect && !miss.version.empty() ? Cause::provider_too_old : Cause::underlinked, Confidence::possible,
             fmt::format("the linker found no definition of `{}`", name.text),
             "This is a build error: nothing has run yet. " +
                 (is_indirect ? fmt::format("It is {} that needs the symbol, so the linker has taken an older or a "
                                            "different copy of one of that library's own dependencies, or none. A "
                                            "compiler from conda beside system libraries does this.",
                                            file_name(miss.object, ""))
                              : std::string("The library that defines it is not on the link line, or stands before the "
                                            "files that use it, or is a different version than its headers.")) +
                 abi_sentence(miss.symbol, "the caller"));
  finding.fixes = {
      ask_why(error, "see which library defines it"),
      advice("link", "put that library on the link line, after the files that use it", "", FixKind::rebuild)};
  return finding;
}

Finding not_looked_up(const PastedError& error, const SymbolName& name) {
  const std::string library = file_name(error.miss.library, "the library");
  Finding finding = answer(
      Cause::provider_lacks_it, Confidence::likely, fmt::format("{} loads, but exports no `{}`", library, name.text),
      "The program looked this name up by hand, as ctypes does. Either the binding was written for a different version "
      "of the library than the one that it opened, as a rule a newer one; or the function is C++ and lacks `extern "
      "\"C\"`, so that only its mangled name is exported; or it is hidden or static.");
  finding.fixes = {
      ask_why(error, "see whether another copy has it, or this one under a C++ name"),
      advice("match", fmt::format("upgrade {}, or install the release of the binding that goes with it", library), "",
             FixKind::package)};
  return finding;
}

// The version node names the provider, which is loaded and has that node, but not this symbol in it.
Finding versioned(const PastedError& error, const PathHints& hints, const SymbolName& name) {
  const Miss& miss = error.miss;
  const std::string object = file_name(miss.object, "the file that needs it");
  const std::string provider = !miss.library.empty()           ? file_name(miss.library, "")
                               : is_library_name(miss.version) ? "`" + miss.version + "`"
                                                               : "library with the version `" + miss.version + "`";
  const bool is_private = contains(lower(miss.version), "private");
  Finding finding = answer(
      is_private ? Cause::mixed_releases : Cause::provider_lacks_it, Confidence::likely,
      fmt::format("the loaded {} is not the one that {} was built against: it has no `{}`", provider, object,
                  name.text),
      std::string(
          is_private
              ? "A private version is shared only by parts of one and the same release, so two releases are mixed here."
              : "The symbol's version names its provider. That library was found, but it is an older or a different "
                "build.") +
          " Most often the machine has two copies and the wrong one comes first, through LD_LIBRARY_PATH, a conda "
          "environment or an application's bundle. If there is only one, it needs an upgrade." +
          abi_sentence(miss.symbol, object));
  finding.fixes = {ask_why(error, "see which copies define it"),
                   advice("drop-folder", "if one does, take the other's folder off LD_LIBRARY_PATH"),
                   rebuild_fix(error, hints, "library")};
  return finding;
}

// The linker lets no program through with an undefined symbol, so some library did have it then.
Finding in_program(const PastedError& error, const PathHints& hints, const SymbolName& name) {
  const std::string program = file_name(error.miss.object, "");
  const std::string owner = !name.is_cxx            ? prefix_of(error.miss.symbol)
                            : name.parts.size() > 1 ? name.parts.front()
                                                    : "";
  const std::string provider = owner.empty() ? "library" : "`" + owner + "` library";
  Finding finding =
      answer(Cause::provider_lacks_it, Confidence::likely,
             fmt::format("{} runs with a different version of a library than it was built against, which has no `{}`",
                         program, name.text),
             fmt::format("A program does not link unless its symbols are defined, so the {} had this one then. Either "
                         "the two were not upgraded together, or another copy comes first: an older one in "
                         "/usr/local/lib, or one on LD_LIBRARY_PATH.{}",
                         provider, abi_sentence(error.miss.symbol, program)));
  finding.fixes = {
      ask_why(error, "see which copies define it, or something like it"),
      advice("match", "remove the stale copy, or upgrade the program and its libraries together, from one source", "",
             FixKind::package),
      rebuild_fix(error, hints, provider)};
  return finding;
}

Finding undefined_anywhere(Cause cause, const Miss& miss, const SymbolName& name, std::string explanation) {
  return answer(
      cause, Confidence::possible,
      fmt::format("{} needs `{}`, which no loaded library defines", file_name(miss.object, "a file"), name.text),
      std::move(explanation));
}

Finding cxx_symbol(const PastedError& error, const PathHints& hints, const SymbolName& name) {
  const Miss& miss = error.miss;
  const std::string object = file_name(miss.object, "the file that needs it");
  const std::string scope = name.parts.size() > 1 ? name.parts.front() : "";
  const std::string provider = scope.empty() ? "library" : "`" + scope + "` library";
  std::string explanation;
  Cause cause = Cause::unexplained;
  if (const std::string* release = release_namespace(name)) {
    cause = Cause::signature_changed;
    explanation = fmt::format(
        "The namespace `{}` names the release of the library that {} was built against. A different version has none "
        "of its names, so either that is what is loaded, or the library is not linked at all.",
        *release, object);
  } else if (scope == "std") {
    explanation = fmt::format(
        "The name belongs to the C++ standard library. Either the copy that is loaded is older than the compiler that "
        "built {}, or it was linked by `cc` and not by `c++`, so that none is loaded.",
        object);
  } else if (name.text.starts_with("typeinfo") || name.text.starts_with("vtable")) {
    cause = Cause::linkage;
    explanation =
        "A class's vtable and typeinfo are emitted with its first virtual function that is not inline. They are "
        "missing when that function was never defined, when its library is not linked or is a different version, and, "
        "for the typeinfo alone, when that library was built with -fno-rtti.";
  } else {
    explanation = fmt::format(
        "A C++ name encodes its parameters, so it changes between releases. Most often {} was built against a "
        "different version of the {} than the one that is loaded, which then has a similar name. If no loaded library "
        "has one, the {} is not linked.",
        object, provider, provider);
  }
  if (name.parts.size() == 1 && cause == Cause::unexplained) {
    explanation +=
        fmt::format(" If a library exports a plain `{}`, its header lacks `extern \"C\"`.", name.parts.front());
  } else if (is_own_name(scope, error, hints)) {
    explanation +=
        " The name seems to be the project's own: then its files come from two versions, or a source file was left out "
        "of its build.";
  }
  Finding finding = undefined_anywhere(cause, miss, name, explanation + abi_sentence(miss.symbol, object));
  finding.fixes = {ask_why(error, "see which library defines it or something like it"),
                   rebuild_fix(error, hints, provider)};
  return finding;
}

Finding c_symbol(const PastedError& error, const PathHints& hints, const SymbolName& name) {
  const Miss& miss = error.miss;
  const std::string object = file_name(miss.object, "the file that needs it");
  const bool is_fortran =
      contains(miss.symbol, "_MOD_") || (miss.symbol.ends_with('_') && !miss.symbol.starts_with('_'));
  const std::string prefix = is_fortran ? "" : prefix_of(miss.symbol);
  const std::string provider =
      prefix.empty() ? "library that should define it" : "library of the `" + prefix + "` functions";
  std::string explanation = fmt::format(
      "Either the {} is loaded, but is an older or a different version than {} was built against, perhaps a second "
      "copy that comes first in the search; or {} was never linked with it. If some library on the machine defines the "
      "name, it is the second copy or the link; if none does, the version.",
      provider, object, object);
  if (is_fortran) {
    explanation += " The name is a Fortran routine's, and compilers differ in the underscores that they add.";
  } else if (is_own_name(prefix, error, hints)) {
    explanation +=
        " The name seems to be the project's own: then its files come from two versions, or a source file was left "
        "out, or the function is `inline` without an `extern` definition.";
  }
  if (error.is_musl) {
    explanation += " The message is musl's, as on Alpine: a file that was built for glibc fails there in this way.";
  }
  Finding finding = undefined_anywhere(Cause::unexplained, miss, name, explanation);
  finding.fixes = {ask_why(error, "see which library defines it"), rebuild_fix(error, hints, "libraries"),
                   advice("link",
                          "if a library has it and is not loaded, add that to the link line; meanwhile LD_PRELOAD it "
                          "for the one command")};
  return finding;
}

}  // namespace

Finding symbol_answer(const PastedError& error, const PathHints& hints) {
  if (error.miss.symbol.empty()) {
    return answer(
        Cause::unexplained, Confidence::possible,
        fmt::format("{} needs a symbol that no loaded library defines", file_name(error.miss.object, "a file")),
        "The text stops before the symbol's name, which says most. As a rule the file was built against a different "
        "version of one of its libraries than the one that is loaded.");
  }
  const SymbolName name = read_name(error.miss.symbol);
  if (error.kind == MessageKind::link) {
    return not_linked(error, name);
  }
  if (error.kind == MessageKind::lookup) {
    return not_looked_up(error, name);
  }
  if (!error.miss.version.empty()) {
    return versioned(error, hints, name);
  }
  if (!error.program.empty() && error.program == error.miss.object) {
    return in_program(error, hints, name);
  }
  return name.is_cxx ? cxx_symbol(error, hints, name) : c_symbol(error, hints, name);
}

}  // namespace symdoctor::explain
