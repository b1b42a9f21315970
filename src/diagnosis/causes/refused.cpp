// The file is sound, and the loader will not have it in this process.

#include "causes.h"
#include "fixes/fixes.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

void explain_static_tls(const LoadContext& context, ObjectId id, Problem& problem) {
  const std::uint64_t size = context.object(id).file->thread_storage.value_or(elf::ThreadStorage()).size;
  problem.title =
      fmt::format("`{}` needs {} bytes of static thread-local storage, and too little is left", context.name(id), size);
  problem.explanation =
      "Libraries that are opened while a program runs share a small reserve of it, and free memory does not help. A "
      "library that is loaded when the program starts always gets its share.";
  problem.trials = ways_to_preload(context, context.path(id));
  for (const ObjectId holder : context.map.static_tls.holders) {
    problem.evidence.push_back(
        {"taken by", context.path(holder), fmt::format("{} bytes", context.object(holder).file->thread_storage->size)});
  }
  constexpr std::uint64_t k_margin = 4096;
  const std::string_view tunables = value_of(context.map.launch->environment, "GLIBC_TUNABLES");
  const EnvironmentChange change = {{"GLIBC_TUNABLES", fmt::format("{}{}glibc.rtld.optional_static_tls={}", tunables,
                                                                   tunables.empty() ? "" : ":", size + k_margin)}};
  problem.trials.push_back(environment_fix("grow-static-tls", "make the reserve larger, in this shell", change));
  problem.fallbacks = {rebuild_fix(context, id, "with -ftls-model=global-dynamic")};
}

void explain_refusal(const LoadContext& context, ObjectId id, const std::string& reason, Problem& problem) {
  const std::string name = context.name(id);
  if (contains(reason, "TLS")) {
    explain_static_tls(context, id, problem);
  } else if (contains(reason, "executable stack")) {
    problem.title = fmt::format("`{}` asks for an executable stack, which glibc 2.{} does not grant", name,
                                context.map.runtime.release);
    problem.explanation =
        "From glibc 2.41, a library that is opened while a program runs cannot make the stack executable.";
    problem.trials = ways_to_clear_execstack(context, id);
    problem.fallbacks = {rebuild_fix(context, id, "with -Wl,-z,noexecstack")};
  } else if (contains(reason, "ISA level")) {
    const int level = context.map.launch->cpu.x86_level;
    problem.title = fmt::format("`{}` was built for x86-64-v{}, and this processor is x86-64-v{}", name,
                                context.object(id).file->isa_level, level);
    problem.fallbacks = {
        rebuild_fix(context, id, level == 1 ? "with -march=x86-64" : fmt::format("with -march=x86-64-v{}", level)),
        advice("pass-cpu", "if it is to run on another node, pass that node's level as --cpu")};
  } else if (contains(reason, "dlopen")) {
    problem.title = fmt::format("`{}` can be loaded only when a program starts", name);
    problem.explanation = "It was linked with -z nodlopen.";
    problem.trials = ways_to_preload(context, context.path(id));
    problem.fallbacks = {rebuild_fix(context, id, "without -z nodlopen")};
  } else {
    problem.title = fmt::format("the loader refuses `{}`: {}", name, reason);
    problem.fallbacks = {rebuild_fix(context, id, "without -z pack-relative-relocs")};
  }
}

}  // namespace

std::optional<Problem> refused(const LoadContext& context, const FaultGroup& group) {
  if (group.kind != MissKind::other) {
    return std::nullopt;
  }
  const Miss& miss = group.first().miss;
  const ObjectId id = group.provider.value_or(group.needer);
  Problem problem{.cause = Cause::refused,
                  .faults = group.faults,
                  .evidence = {file_row(context, "refused", context.path(id), {miss.reason})},
                  .culprit = context.owned(context.path(id))};
  if (group.provider) {
    explain_refusal(context, id, miss.reason, problem);
    return problem;
  }
  problem.title =
      fmt::format("`{}` needs versions of `{}`, a name that no loaded library goes by", context.name(id), miss.library);
  problem.explanation =
      "The loader aborts on that. It comes from a library name with $ORIGIN in it, or from a tool that renamed or "
      "removed a needed library and left its versions behind.";
  problem.fallbacks = {rebuild_fix(context, id, "against a library whose soname is a plain name")};
  return problem;
}

}  // namespace symdoctor::diagnosis
