#pragma once

// The readers of a rule file's top-level keys. Each is given the whole file and adds what it finds.

#include "symdoctor/rules/rule_set.h"
#include "toml_table.h"

namespace symdoctor::rules {

// `import`, `first`, `opens` and `host`. It is given the user's files first, then those in builtin/loading.
void read_loading(const TomlTable& file, Loading& loading);

}  // namespace symdoctor::rules
