#pragma once

// What a fix does besides curing its fault. `after` is the target, resolved with the fix made.

#include <string>

#include "context.h"

namespace symdoctor::diagnosis {

// Whether the process ends up with two copies of a library that the fix loads, or with an outside copy of one that it
// had from its environment. Every symbol may bind then, and nothing work.
[[nodiscard]] bool spoils_the_process(const LoadContext& context, ObjectId needer, const Fix& fix,
                                      const loader::LinkMap& after);

// For Fix::hides; empty when it hides nothing.
[[nodiscard]] std::string hidden_by(const LoadContext& context, ObjectId needer, const Fix& fix,
                                    const loader::LinkMap& after);

}  // namespace symdoctor::diagnosis
