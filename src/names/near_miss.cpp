#include "symdoctor/names/near_miss.h"

#include <array>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "key.h"
#include "spelling.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::names {
namespace {

using namespace std::string_view_literals;

// A name with more and more left out. The first form in which two names agree says how they differ.
struct Forms {
  std::string symbol;
  std::string whole;  // Empty for a C name, and for one that cannot be read.
  std::string any_abi;
  std::string any_namespace;
  std::string any_number;
  Signature signature;
};

Forms forms_of(std::string_view symbol) {
  Forms forms{std::string(symbol)};
  if (const std::optional<std::string> text = demangle(symbol)) {
    forms.whole = shortened(*text);
    forms.any_abi = without_string_abi(forms.whole);
    forms.any_namespace = without_inline_namespaces(forms.any_abi);
    forms.any_number = without_namespace_numbers(forms.any_namespace);
    forms.signature = signature_of(forms.any_number);
  }
  return forms;
}

// A release is a major and a minor number, or one number as high as ICU's. Small numbers count other things.
bool is_release_suffix(std::string_view suffix) {
  const std::vector<std::string_view> numbers = fields(suffix, "_");
  constexpr std::uint64_t k_lowest_release = 44;
  return numbers.size() == 2 ||
         (numbers.size() == 1 && numbers.front().size() == 2 && to_number(numbers.front()) >= k_lowest_release);
}

bool differ_in_release(std::string_view a, std::string_view b) {
  const std::string_view stem = without_numbers(a);
  if (stem != without_numbers(b)) {
    return false;
  }
  a.remove_prefix(stem.size());
  b.remove_prefix(stem.size());
  if (a.empty() || b.empty()) {
    // Beside the bare name, _64 is a width: dgemm_64 takes 64-bit integers.
    const std::string_view suffix = a.empty() ? b : a;
    return suffix != "_64" && is_release_suffix(suffix);
  }
  return is_release_suffix(a) && is_release_suffix(b);
}

std::optional<Difference> between_cxx_names(const Forms& needed, const Forms& offered) {
  // A class's several constructors and destructors read the same.
  if (needed.whole == offered.whole) {
    return std::nullopt;
  }
  if (needed.any_abi == offered.any_abi) {
    return Difference::string_abi;
  }
  if (needed.any_namespace == offered.any_namespace) {
    return Difference::inline_namespace;
  }
  if (needed.any_number == offered.any_number) {
    return Difference::version_suffix;
  }
  if (needed.symbol.starts_with("_ZTI") && offered.symbol == "_ZTV" + needed.symbol.substr(4)) {
    return Difference::no_rtti;
  }
  const Signature& a = needed.signature;
  const Signature& b = offered.signature;
  if (a.name != b.name || a.types.empty() || b.types.empty()) {
    return std::nullopt;
  }
  return a.types == b.types ? Difference::qualifiers : Difference::parameters;
}

// Only outside any namespace: a name does not tell a namespace from a class, and File::close() is not close().
bool is_mangled_form_of(const Forms& mangled, std::string_view plain) {
  return !mangled.signature.types.empty() && mangled.signature.name == plain &&
         signature_of(mangled.any_abi).name == plain;
}

std::optional<Difference> between(const Forms& needed, const Forms& offered) {
  if (!needed.whole.empty() && !offered.whole.empty()) {
    return between_cxx_names(needed, offered);
  }
  if (is_mangled_form_of(needed, offered.symbol) || is_mangled_form_of(offered, needed.symbol)) {
    return Difference::c_linkage;
  }
  const bool are_plain = !needed.symbol.starts_with("_Z") && !offered.symbol.starts_with("_Z");
  if (are_plain && needed.symbol != offered.symbol && differ_in_release(needed.symbol, offered.symbol)) {
    return Difference::version_suffix;
  }
  return std::nullopt;
}

std::size_t words_apart(const Signature& a, const Signature& b) {
  std::map<std::string_view, int> surplus;
  for (const Signature* side : {&a, &b}) {
    for (const std::string_view word : fields(side->types, " ,:<>()*&")) {
      surplus[word] += side == &a ? 1 : -1;
    }
  }
  std::size_t apart = 0;
  for (const auto& [word, count] : surplus) {
    apart += static_cast<std::size_t>(std::abs(count));
  }
  return apart;
}

}  // namespace

std::string_view name_of(Difference difference) {
  constexpr std::array k_names = {"string-abi"sv, "inline-namespace"sv, "version-suffix"sv, "qualifiers"sv,
                                  "parameters"sv, "c-linkage"sv,        "no-rtti"sv};
  return k_names.at(static_cast<std::size_t>(difference));
}

struct NearMisses::Index {
  std::vector<Forms> needed;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> by_key;
};

NearMisses::NearMisses(const std::vector<std::string>& needed) {
  auto index = std::make_shared<Index>();
  for (const std::string& symbol : needed) {
    index->by_key[key_of(symbol)].push_back(index->needed.size());
    index->needed.push_back(forms_of(symbol));
  }
  m_index = std::move(index);
}

bool NearMisses::may_be_near(std::string_view offered) const {
  return m_index->by_key.contains(key_of(offered));
}

std::vector<NearMiss> NearMisses::against(std::string_view offered) const {
  const auto candidates = m_index->by_key.find(key_of(offered));
  if (candidates == m_index->by_key.end()) {
    return {};
  }
  const Forms forms = forms_of(offered);
  std::vector<NearMiss> misses;
  for (const std::size_t needed : candidates->second) {
    if (const std::optional<Difference> difference = between(m_index->needed[needed], forms)) {
      misses.push_back({needed, *difference, words_apart(m_index->needed[needed].signature, forms.signature)});
    }
  }
  return misses;
}

std::optional<StringAbi> string_abi_of(std::string_view symbol) {
  if (symbol.starts_with("_Z") && (contains(symbol, "B5cxx11") || contains(symbol, "7__cxx11"))) {
    return StringAbi::cxx11;
  }
  // The classes that exist twice, as the old ABI names them.
  constexpr std::array k_twice = {"std::string"sv,
                                  "std::basic_string"sv,
                                  "std::list"sv,
                                  "std::basic_stringbuf"sv,
                                  "std::basic_stringstream"sv,
                                  "std::basic_istringstream"sv,
                                  "std::basic_ostringstream"sv,
                                  "std::basic_regex"sv,
                                  "std::filesystem::path"sv};
  const std::string text = " " + demangle(symbol).value_or("") + " ";
  for (const std::string_view name : k_twice) {
    for (std::size_t at = 0; (at = text.find(name, at + 1)) != std::string::npos;) {
      if (!is_word(text[at - 1]) && text[at - 1] != ':' && !is_word(text[at + name.size()])) {
        return StringAbi::old;
      }
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::names
