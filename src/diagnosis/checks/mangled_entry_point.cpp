// A function that a host looks up by its plain name, compiled without extern "C".

#include "checks.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::diagnosis {

std::vector<Problem> mangled_entry_point(const LoadContext& context) {
  const bool may_have_a_host = context.plan.module.empty() && context.plan.target.host != "";
  const elf::File* file = may_have_a_host ? context.disk().elf_file(context.plan.path) : nullptr;
  // Outside any namespace, a name is _Z, its length and itself.
  const auto is_global = [](Bytes name) { return name.size() > 2 && name.starts_with("_Z") && is_digit(name[2]); };
  for (const elf::Symbol& symbol :
       file != nullptr ? elf::exported_symbols(*file, is_global) : std::vector<elf::Symbol>()) {
    const std::size_t start = symbol.name.find_first_not_of("0123456789", 2);
    if (start == std::string_view::npos) {
      continue;
    }
    const std::string_view plain = symbol.name.substr(start, to_number(symbol.name.substr(2, start - 2)).value_or(0));
    const rules::HostRule* host = first_where(context.system.rules.loading().hosts, [&](const rules::HostRule& one) {
      return any_glob_matches(one.entry_points, plain);
    });
    // From an entry point such as JNI_OnLoad, a library can hand over its functions under any name.
    const auto is_exported = [&](const std::string& name) { return elf::exports(*file, name); };
    if (host != nullptr && !elf::exports(*file, plain) && first_where(host->entry_points, is_exported) == nullptr) {
      const OwnedFile library = context.owned(context.plan.path);
      return {
          {.cause = Cause::linkage,
           .title = fmt::format("`{}` exports `{}` only under a C++ name", base_name(library.path), plain),
           .explanation = fmt::format(
               "{} looks for the plain name, and a C++ compiler changes it unless it is told otherwise.", host->name),
           .evidence = {{"offered", std::string(symbol.name)}},
           .culprit = library,
           .always = {advice("extern-c", "declare the function `extern \"C\"`, and rebuild the library", "",
                             FixKind::rebuild)},
           .verdict = Verdict::fails_later,
           .objects = {library}}};
    }
  }
  return {};
}

}  // namespace symdoctor::diagnosis
