#pragma once

// The readers of a rule file's top-level keys. Each is given the whole file and adds what it finds.

#include <string_view>
#include <vector>

#include "symdoctor/rules/rule_set.h"
#include "toml_table.h"

namespace symdoctor::rules {

struct Definitions;

// The keys that say what a failure means: `rule`, `table` and their kin.
[[nodiscard]] std::vector<std::string_view> definition_keys();
void read_definitions(const TomlTable& file, Definitions& into);
void read_components(const TomlTable& file, Definitions& into);

// `import`, `first`, `opens` and `host`. It is given the user's files first, then those in builtin/loading.
void read_loading(const TomlTable& file, Loading& loading);

}  // namespace symdoctor::rules
