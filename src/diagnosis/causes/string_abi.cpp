// GCC 5 gave std::string and std::list a new layout and new names, and kept the old ones behind a macro. Code that was
// built one way cannot call code that was built the other way.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/text.h"
#include "symdoctor/elf/sections.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// The compilers matter because one before GCC 5 has no new string to switch to.
std::string built_with(const LoadContext& context, ObjectId id) {
  const auto compilers = fields(elf::section_named(context.bytes(id), ".comment"), std::string_view("\0", 1));
  return compilers.empty() ? "" : fmt::format("built by {:.200}", compilers.back());
}

}  // namespace

std::optional<Problem> string_abi(const LoadContext& context, const FaultGroup& group) {
  std::vector<SimilarSymbol> similar = similar_symbols(context, group);
  std::erase_if(similar,
                [](const SimilarSymbol& twin) { return twin.near_miss.difference != names::Difference::string_abi; });
  if (similar.empty() || !is_other_string_abi(context, similar.front())) {
    return std::nullopt;
  }
  const SimilarSymbol& twin = similar.front();
  const ObjectId needer = twin.fault->needer.value_or(0);
  const bool is_offered_new = names::string_abi_of(twin.name) == names::StringAbi::cxx11;
  const std::string flag = fmt::format("-D_GLIBCXX_USE_CXX11_ABI={}", is_offered_new ? 1 : 0);
  Problem problem{
      .cause = Cause::string_abi,
      .faults = faults_of(similar),
      .title =
          fmt::format("{} was built with the {} C++ string ABI, and {} with the {} one", titled(context, needer),
                      is_offered_new ? "old" : "cxx11", titled(context, twin.holder), is_offered_new ? "cxx11" : "old"),
      .explanation =
          "The function is there, under the name that it has in the other ABI. Both sides must be built with the same "
          "value of _GLIBCXX_USE_CXX11_ABI.",
      .evidence = contrast_rows(twin),
      .culprit = context.owned(context.path(needer)),
      .provider = twin.holder,
      .twin = std::string(twin.name),
      .proves_mismatch = true,
      .fallbacks = {rebuild_fix(context, needer, "with " + flag, {{"CXXFLAGS", flag}})}};
  problem.evidence.push_back(file_row(context, "by", context.path(twin.holder), {built_with(context, twin.holder)}));
  if (const std::string compiler = built_with(context, needer); !compiler.empty()) {
    problem.evidence.push_back({"compiler", fmt::format("{} was {}", context.name(needer), compiler)});
  }
  return problem;
}

}  // namespace symdoctor::diagnosis
