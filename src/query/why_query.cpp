#include "why_query.h"

#include <algorithm>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/series.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::query {
namespace {

using Kind = Query::Kind;

// In `f(char*)` the star is a pointer.
bool is_glob(std::string_view text) {
  return text.substr(0, text.find_first_of("(<")).find_first_of("*?") != std::string_view::npos &&
         !contains(text, "operator*");
}

bool looks_like_version(std::string_view text) {
  const auto [series, number] = split_symbol_version(text);
  return contains(number, ".") && !series.empty() && is_letter(series.front());
}

std::string without_blanks(std::string_view text) {
  return replace_all(text, " ", "");
}

// People leave out the parameters, and with them the ABI tag.
bool is_spelled(std::string_view typed, std::string_view symbol) {
  const std::optional<std::string> demangled = names::demangle(symbol);
  const std::string wanted = without_blanks(typed);
  for (const std::string& form :
       demangled ? std::vector{*demangled, names::readable(symbol)} : std::vector<std::string>()) {
    const std::string whole = without_blanks(form);
    const bool is_cut_at_a_joint = whole.size() > wanted.size() && contains("([", whole.substr(wanted.size(), 1));
    if (whole == wanted || (whole.starts_with(wanted) && (is_cut_at_a_joint || wanted.ends_with(')')))) {
      return true;
    }
  }
  return false;
}

bool is_asked_for(const Query& query, std::string_view clue, std::string_view symbol) {
  if (query.kind == Kind::symbol) {
    return symbol == query.name;
  }
  if (!contains(symbol, clue)) {
    return false;
  }
  if (query.kind == Kind::demangled) {
    return is_spelled(query.name, symbol);
  }
  return contains(query.name, "::") ? glob_matches(query.name + "*", names::readable(symbol))
                                    : glob_matches(query.name, symbol);
}

void note(std::optional<Holder>& holder, const Query& query, std::string_view symbol, std::string_view version) {
  holder = holder ? std::move(holder) : Holder();
  if (query.kind != Kind::symbol && (holder->names.empty() || holder->names.back() != symbol)) {
    holder->names.emplace_back(symbol);
  }
  if (!version.empty()) {
    add_once(holder->versions, std::string(version));
  }
}

Hit match_symbols(const Query& query, const elf::File& file) {
  Hit hit;
  const std::string clue = query.kind == Kind::symbol ? "" : telltale(query.name);
  if (!clue.empty() && !file.symbols.may_mention(clue)) {
    return hit;
  }
  for (const elf::Symbol& symbol :
       query.kind == Kind::symbol ? file.symbols.named(elf::Key(query.name)) : elf::exported_symbols(file)) {
    if (symbol.is_exported() && is_asked_for(query, clue, symbol.name)) {
      const std::string_view version = elf::version_of(file, symbol).name;
      note(query.version.empty() || version == query.version ? hit.defines : hit.has_otherwise, query, symbol.name,
           version);
    }
  }
  const auto may_be_it = [&query](Bytes name) { return query.kind != Kind::symbol || name.starts_with(query.name); };
  for (const elf::Symbol& symbol : elf::undefined_symbols(file, may_be_it)) {
    const std::string_view version = elf::version_of(file, symbol).name;
    if (!symbol.is_weak() && is_asked_for(query, clue, symbol.name) &&
        (query.version.empty() || version == query.version)) {
      note(hit.needs, query, symbol.name, version);
    }
  }
  return hit;
}

Hit match_version(const Query& query, const elf::File& file) {
  Hit hit;
  const auto is_it = [&query](const auto& version) { return version.name == query.name; };
  if (first_where(file.defined_versions, is_it) != nullptr) {
    hit.defines.emplace();
  } else if (const std::string_view newest = elf::newest_in(file, split_symbol_version(query.name).series);
             !newest.empty()) {
    hit.has_otherwise = {.versions = {std::string(newest)}};
  }
  if (first_where(file.version_needs, is_it) != nullptr) {
    hit.needs.emplace();
  }
  return hit;
}

Hit match_library(const Query& query, const elf::File& file, std::string_view file_name) {
  const auto fits = [&query](std::string_view name) {
    return name == query.name || (is_glob(query.name) && glob_matches(query.name, name));
  };
  Hit hit;
  if (fits(file.soname) || fits(file_name)) {
    hit.defines.emplace();
  } else if (!file.soname.empty() && library_stem(file.soname) == library_stem(query.name)) {
    hit.has_otherwise.emplace();
  }
  if (first_where(file.links.needs, [&](const elf::Need& need) { return fits(need.name); }) != nullptr) {
    hit.needs.emplace();
  }
  return hit;
}

}  // namespace

Result<Query> read_query(std::string_view text) {
  constexpr std::string_view k_lead = "undefined symbol:";
  if (const std::size_t at = text.find(k_lead); at != std::string_view::npos) {
    text.remove_prefix(at + k_lead.size());
  }
  text = trim(text, " \t\r\n`'\"");
  Query query{.name = std::string(text)};
  for (const std::string_view joint : {", version ", "@@", "@"}) {
    if (const std::size_t at = text.rfind(joint); at != std::string_view::npos && query.version.empty()) {
      query = {.name = std::string(trim(text.substr(0, at))),
               .version = std::string(trim(text.substr(at + joint.size())))};
    }
  }
  if (query.name.empty()) {
    return failure("`why` needs a symbol, a version or a library's name");
  }
  if (const std::optional<std::string> fault = is_glob(query.name) ? glob_fault(query.name) : std::nullopt) {
    return failure("`{}` is no valid glob: {}", query.name, *fault);
  }
  if (query.version.empty() && (is_library_name(query.name) || (is_glob(query.name) && contains(query.name, ".so")))) {
    return Query{Kind::library, std::string(base_name(query.name))};
  }
  if (is_glob(query.name)) {
    query.kind = Kind::glob;
  } else if (contains(query.name, "::") || query.name.find_first_of("( ") != std::string::npos) {
    query.kind = Kind::demangled;
  } else if (query.version.empty() && looks_like_version(query.name)) {
    query.kind = Kind::version;
  }
  return query;
}

Hit match(const Query& query, const elf::File& file, std::string_view file_name) {
  switch (query.kind) {
    case Kind::version:
      return match_version(query, file);
    case Kind::library:
      return match_library(query, file, file_name);
    default:
      return match_symbols(query, file);
  }
}

std::string telltale(std::string_view name) {
  // Mangling abbreviates what is in `std` and spells out no keyword, but every other name is there to the letter.
  const std::string readable = names::demangle(name).value_or(std::string(name));
  std::string_view scope = std::string_view(readable).substr(0, readable.find_first_of("(<["));
  scope = scope.substr(0, scope.find("operator"));
  scope.remove_prefix(trim(scope).rfind(' ') + 1);
  std::string_view longest;
  for (const std::string_view word :
       scope.starts_with("std::") ? std::vector<std::string_view>() : fields(scope, ":~*?{} ")) {
    // A release's number may be what differs.
    const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789_") + 1);
    longest = stem.size() >= longest.size() ? stem : longest;
  }
  return std::string(longest);
}

}  // namespace symdoctor::query
