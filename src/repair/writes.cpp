#include "writes.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/model/start_line.h"
#include "symdoctor/repair/activation.h"

namespace symdoctor::repair {
namespace {

using Kind = journal::FileEdit::Kind;

std::string detail_of(const Patch& patch) {
  std::vector<std::string> functions;
  switch (patch.kind) {
    case Patch::Kind::set_runpath:
      return "sets its RUNPATH to " + patch.value;
    case Patch::Kind::set_rpath:
      return "sets its RPATH to " + patch.value;
    case Patch::Kind::add_needed:
      return "adds " + patch.value + " to the libraries that it needs";
    case Patch::Kind::clear_execstack:
      return "clears its request for an executable stack";
    case Patch::Kind::link:
      return "leads to " + patch.value;
    case Patch::Kind::open_at_start:
      return "opens " + patch.value + " when Python starts";
    case Patch::Kind::stub:
      for (const auto& [name, value] : patch.functions) {
        functions.push_back(fmt::format("{} returns {}", name, value));
      }
  }
  return "a library in which " + join(functions, ", ");
}

void add_patch(std::vector<Write>& writes, const Patch& patch) {
  Write write{.path = patch.path, .detail = detail_of(patch)};
  if (patch.kind == Patch::Kind::link) {
    write.kind = Kind::link;
    write.text = patch.value;
  } else if (patch.kind == Patch::Kind::open_at_start) {
    write.text = start_line(patch) + "\n";
  } else if (patch.kind == Patch::Kind::stub) {
    write.patches = {patch};
  } else {
    write.kind = Kind::replace;
    write.patches = {patch};
  }
  Write* same = first_where(writes, [&](const Write& other) { return other.path == patch.path; });
  if (same == nullptr) {
    writes.push_back(write);
    return;
  }
  same->detail += "; " + write.detail;
  same->text += write.text;
  append(same->patches, write.patches);
}

}  // namespace

std::vector<Write> writes_for(const files::FileSystem& files, const JournalLocation& location, std::uint64_t id,
                              const std::vector<Patch>& patches, const std::vector<ListEdit>& edits) {
  std::vector<Patch> ordered = patches;
  std::stable_partition(ordered.begin(), ordered.end(), [](const Patch& patch) {
    return patch.kind == Patch::Kind::stub || patch.kind == Patch::Kind::link;
  });
  std::vector<Write> writes;
  for (const Patch& patch : ordered) {
    add_patch(writes, patch);
  }
  if (!edits.empty() && location.is_conda) {
    for (const Script& script : activation_scripts(location.prefix, id, edits)) {
      writes.push_back({.path = script.path,
                        .detail = script.is_for_activation ? describe(edits) : "restores the earlier value",
                        .text = script.text});
    }
  }
  for (Write& write : writes) {
    if (write.kind == Kind::create && files.is_file(write.path)) {
      write.kind = Kind::replace;
    }
  }
  return writes;
}

}  // namespace symdoctor::repair
