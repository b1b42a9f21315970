#include <array>

#include "generators.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::cli {

// It goes by the name that the help gives the value. For a new name it offers files, as a shell would unaided.
std::string offer_for(const Option& option, const Offers& offers) {
  constexpr std::array k_not_paths = {"FIX",        "GLOB", "ID",   "MODULE", "N",   "NAME",
                                      "NAME=VALUE", "PID",  "RULE", "SYMBOL", "TEXT"};
  const std::string& value = option.is_positional() ? option.name : option.value;
  if (!option.choices.empty()) {
    return offers.choices;
  }
  if (value.empty() || is_in(k_not_paths, value)) {
    return offers.nothing;
  }
  if (value == "COMMAND") {
    return offers.programs;
  }
  return value == "DIR" ? offers.folders : offers.files;
}

}  // namespace symdoctor::cli
