// A file that was linked against glibc is opened by musl, or the reverse. All that it misses follows from that.

#include "causes.h"
#include "fixes/fixes.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

const char* name_of(loader::Libc libc) {
  return libc == loader::Libc::musl ? "musl" : "glibc";
}

// With no loader in the process, the machine's own stands for it.
std::optional<loader::Libc> libc_here(const LoadContext& context, const elf::File& needer) {
  if (context.map.objects.size() > loader::k_interpreter) {
    return context.map.runtime.libc;
  }
  const std::optional<std::string> interpreter = loader::usual_interpreter(context.disk(), &needer);
  return interpreter ? std::optional(loader::read_runtime(context.disk(), *interpreter).libc) : std::nullopt;
}

}  // namespace

std::optional<Problem> wrong_libc(const LoadContext& context, const FaultGroup& group) {
  if (!group.first().needer) {
    return std::nullopt;
  }
  const elf::File& needer = *context.object(group.needer).file;
  const std::optional<loader::Libc> built_for = loader::libc_of(needer);
  const std::optional<loader::Libc> here = built_for ? libc_here(context, needer) : std::nullopt;
  if (!here || here == built_for) {
    return std::nullopt;
  }
  const char* theirs = name_of(*built_for);
  const char* ours = name_of(*here);
  return Problem{
      .cause = Cause::wrong_libc,
      .faults = group.faults,
      .title =
          fmt::format("`{}` was built for {}, and here the C library is {}", context.name(group.needer), theirs, ours),
      .explanation =
          "Alpine Linux uses musl and most other distributions use glibc. A binary for one does not run on the other.",
      .culprit = context.owned(context.path(group.needer)),
      .fallbacks = {rebuild_fix(context, group.needer, fmt::format("on this system, or get its build for {}", ours)),
                    advice("change-image", fmt::format("run it in an image that has {}", theirs))}};
}

}  // namespace symdoctor::diagnosis
