#pragma once

// Phrases and rows that several causes share.

#include <string>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// "found through LD_LIBRARY_PATH"
[[nodiscard]] std::string how_found(const LoadContext& context, ObjectId id);

// "`foo()`", "`foo()` and 3 more symbols", "version `GLIBC_2.34`"
[[nodiscard]] std::string what_is_missed(const Faults& faults);
// "`torchvision`" for a file with an owner, else its own name.
[[nodiscard]] std::string known_as(const LoadContext& context, ObjectId id);

// The same for a title: "torchvision 0.20.1".
[[nodiscard]] std::string titled(const LoadContext& context, ObjectId id);

// A file, and below it the given remarks and its package. Empty remarks are left out.
[[nodiscard]] Evidence file_row(const LoadContext& context, std::string label, const std::string& path,
                                std::vector<std::string> remarks = {});
// The "loaded" row of an object.
[[nodiscard]] Evidence loaded_row(const LoadContext& context, ObjectId id, std::string remark = "");
// "has it", "lacks all 6"
[[nodiscard]] std::string verdict_on(bool has_them, const Faults& faults);

}  // namespace symdoctor::diagnosis
