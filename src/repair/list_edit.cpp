#include "list_edit.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/repair/activation.h"

namespace symdoctor::repair {
namespace {

using Entries = std::vector<std::string>;

Entries entries_of(std::string_view variable, std::string_view value) {
  const std::vector<std::string_view> pieces = split(value, std::string{':', second_separator(variable)});
  return {pieces.begin(), pieces.end()};
}

Entries without_repeats(const Entries& entries) {
  Entries once;
  for (const std::string& entry : entries) {
    add_once(once, entry);
  }
  return once;
}

Entries edited(Entries entries, const ListEdit& edit) {
  const Entries unwanted = unwanted_by(edit);
  std::erase_if(entries, [&](const std::string& entry) { return is_in(unwanted, entry); });
  entries.insert(entries.begin(), edit.prepend.begin(), edit.prepend.end());
  append(entries, edit.append);
  return entries;
}

ListEdit edit_for(const std::string& variable, const Entries& before, const Entries& after) {
  const auto is_dropped = [&after](const std::string& entry) { return !is_in(after, entry); };
  ListEdit edit{.variable = variable, .drop = those_where(before, is_dropped)};
  const auto last_kept = std::find_first_of(after.rbegin(), after.rend(), before.begin(), before.end());
  if (last_kept != after.rend()) {
    edit.append.assign(last_kept.base(), after.end());
  }
  while (edit.prepend.size() + edit.append.size() < after.size() && edited(before, edit) != after) {
    edit.prepend.push_back(after[edit.prepend.size()]);
  }
  return edit;
}

std::string named(const Entries& entries) {
  Entries names = entries;
  std::replace(names.begin(), names.end(), std::string(), std::string("the empty entry"));
  return join(names, " and ");
}

}  // namespace

char second_separator(std::string_view variable) {
  if (variable == "LD_PRELOAD") {
    return ' ';
  }
  return variable == "LD_LIBRARY_PATH" ? ';' : ':';
}

Entries unwanted_by(const ListEdit& edit) {
  Entries unwanted;
  for (const Entries* entries : {&edit.drop, &edit.prepend, &edit.append}) {
    for (const std::string& entry : *entries) {
      add_once(unwanted, entry);
    }
  }
  // The same folder, as another module file may spell it.
  for (const std::string& entry : edit.drop) {
    if (entry.size() > 1) {
      add_once(unwanted, entry.ends_with('/') ? entry.substr(0, entry.size() - 1) : entry + "/");
    }
  }
  return unwanted;
}

std::vector<ListEdit> edits_for(const Environment& now, const EnvironmentChange& change) {
  std::vector<ListEdit> edits;
  for (const auto& [variable, value] : change) {
    const Entries before = without_repeats(entries_of(variable, value_of(now, variable)));
    const Entries after = without_repeats(entries_of(variable, value.value_or("")));
    if (before != after) {
      edits.push_back(edit_for(variable, before, after));
    }
  }
  return edits;
}

Environment activated(Environment environment, const std::vector<ListEdit>& edits) {
  for (const ListEdit& edit : edits) {
    const std::string value = join(edited(entries_of(edit.variable, value_of(environment, edit.variable)), edit), ":");
    if (!value.empty() || environment.contains(edit.variable)) {
      environment[edit.variable] = value;
    }
  }
  return environment;
}

std::string describe(const std::vector<ListEdit>& edits) {
  Entries parts;
  for (const ListEdit& edit : edits) {
    if (!edit.drop.empty()) {
      parts.push_back(fmt::format("drops {} from {}", named(edit.drop), edit.variable));
    }
    if (!edit.prepend.empty()) {
      parts.push_back(fmt::format("puts {} first in {}", named(edit.prepend), edit.variable));
    }
    if (!edit.append.empty()) {
      parts.push_back(fmt::format("puts {} last in {}", named(edit.append), edit.variable));
    }
  }
  return join(parts, "; ");
}

}  // namespace symdoctor::repair
