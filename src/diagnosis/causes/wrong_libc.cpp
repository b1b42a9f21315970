// A file that was linked against glibc is opened by musl, or the reverse. All that it misses follows from that.

#include "causes.h"
#include "remedies.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

const char* name_of(loader::Libc libc) {
  return libc == loader::Libc::musl ? "musl" : "glibc";
}

// With no loader in the process, the machine's own stands for it.
std::optional<loader::Libc> libc_here(const Scene& scene, const elf::File& needer) {
  if (scene.map.objects.size() > loader::k_interpreter) {
    return scene.map.runtime.libc;
  }
  const std::optional<std::string> interpreter = loader::usual_interpreter(scene.disk(), &needer);
  return interpreter ? std::optional(loader::read_runtime(scene.disk(), *interpreter).libc) : std::nullopt;
}

}  // namespace

std::optional<Account> wrong_libc(const Scene& scene, const Complaint& complaint) {
  if (!complaint.first().needer) {
    return std::nullopt;
  }
  const elf::File& needer = *scene.object(complaint.needer).file;
  const std::optional<loader::Libc> built_for = loader::libc_of(needer);
  const std::optional<loader::Libc> here = built_for ? libc_here(scene, needer) : std::nullopt;
  if (!here || here == built_for) {
    return std::nullopt;
  }
  const char* theirs = name_of(*built_for);
  const char* ours = name_of(*here);
  return Account{
      .cause = Cause::wrong_libc,
      .faults = complaint.faults,
      .title = fmt::format("`{}` was built for {}, and here the C library is {}", scene.name(complaint.needer), theirs,
                           ours),
      .explanation =
          "Alpine Linux uses musl and most other distributions use glibc. A binary for one does not run on the other.",
      .culprit = scene.owned(scene.path(complaint.needer)),
      .fallbacks = {rebuild_fix(scene, complaint.needer, fmt::format("on this system, or get its build for {}", ours)),
                    advice("change-image", fmt::format("run it in an image that has {}", theirs))}};
}

}  // namespace symdoctor::diagnosis
