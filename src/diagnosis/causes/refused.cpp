// The file is sound, and the loader will not have it in this process.

#include "causes.h"
#include "remedies.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

void explain_static_tls(const Scene& scene, ObjectId id, Account& account) {
  const std::uint64_t size = scene.object(id).file->thread_storage.value_or(elf::ThreadStorage()).size;
  account.title =
      fmt::format("`{}` needs {} bytes of static thread-local storage, and too little is left", scene.name(id), size);
  account.explanation =
      "Libraries that are opened while a program runs share a small reserve of it, and free memory does not help. A "
      "library that is loaded when the program starts always gets its share.";
  account.trials = ways_to_preload(scene, scene.path(id));
  for (const ObjectId holder : scene.map.static_tls.holders) {
    account.evidence.push_back(
        {"taken by", scene.path(holder), fmt::format("{} bytes", scene.object(holder).file->thread_storage->size)});
  }
  constexpr std::uint64_t k_margin = 4096;
  const std::string_view tunables = value_of(scene.map.launch->environment, "GLIBC_TUNABLES");
  const EnvironmentChange change = {{"GLIBC_TUNABLES", fmt::format("{}{}glibc.rtld.optional_static_tls={}", tunables,
                                                                   tunables.empty() ? "" : ":", size + k_margin)}};
  account.trials.push_back(environment_fix("grow-static-tls", "make the reserve larger, in this shell", change));
  account.fallbacks = {rebuild_fix(scene, id, "with -ftls-model=global-dynamic")};
}

void explain_refusal(const Scene& scene, ObjectId id, const std::string& reason, Account& account) {
  const std::string name = scene.name(id);
  if (contains(reason, "TLS")) {
    explain_static_tls(scene, id, account);
  } else if (contains(reason, "executable stack")) {
    account.title = fmt::format("`{}` asks for an executable stack, which glibc 2.{} does not grant", name,
                                scene.map.runtime.release);
    account.explanation =
        "From glibc 2.41, a library that is opened while a program runs cannot make the stack executable.";
    account.trials = ways_to_clear_execstack(scene, id);
    account.fallbacks = {rebuild_fix(scene, id, "with -Wl,-z,noexecstack")};
  } else if (contains(reason, "ISA level")) {
    const int level = scene.map.launch->cpu.x86_level;
    account.title = fmt::format("`{}` was built for x86-64-v{}, and this processor is x86-64-v{}", name,
                                scene.object(id).file->isa_level, level);
    account.fallbacks = {
        rebuild_fix(scene, id, level == 1 ? "with -march=x86-64" : fmt::format("with -march=x86-64-v{}", level)),
        advice("pass-cpu", "if it is to run on another node, pass that node's level as --cpu")};
  } else if (contains(reason, "dlopen")) {
    account.title = fmt::format("`{}` can be loaded only when a program starts", name);
    account.explanation = "It was linked with -z nodlopen.";
    account.trials = ways_to_preload(scene, scene.path(id));
    account.fallbacks = {rebuild_fix(scene, id, "without -z nodlopen")};
  } else {
    account.title = fmt::format("the loader refuses `{}`: {}", name, reason);
    account.fallbacks = {rebuild_fix(scene, id, "without -z pack-relative-relocs")};
  }
}

}  // namespace

std::optional<Account> refused(const Scene& scene, const Complaint& complaint) {
  if (complaint.kind != MissKind::other) {
    return std::nullopt;
  }
  const Miss& miss = complaint.first().miss;
  const ObjectId id = complaint.provider.value_or(complaint.needer);
  Account account{.cause = Cause::refused,
                  .faults = complaint.faults,
                  .evidence = {file_row(scene, "refused", scene.path(id), {miss.reason})},
                  .culprit = scene.owned(scene.path(id))};
  if (complaint.provider) {
    explain_refusal(scene, id, miss.reason, account);
    return account;
  }
  account.title =
      fmt::format("`{}` needs versions of `{}`, a name that no loaded library goes by", scene.name(id), miss.library);
  account.explanation =
      "The loader aborts on that. It comes from a library name with $ORIGIN in it, or from a tool that renamed or "
      "removed a needed library and left its versions behind.";
  account.fallbacks = {rebuild_fix(scene, id, "against a library whose soname is a plain name")};
  return account;
}

}  // namespace symdoctor::diagnosis
