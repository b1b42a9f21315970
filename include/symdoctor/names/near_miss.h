#pragma once

// Names that are the same thing built another way. They are told by structure, never by edit distance.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::names {

// The closest first. A tag alone can also come from a changed return type, so before blaming the string ABI, see that
// the provider's other names do not have the needed one's.
enum class Difference {
  string_abi,        // Nothing but the std::string and std::list ABI, `[abi:cxx11]` tags included.
  inline_namespace,  // absl::lts_20230125, std::__1
  version_suffix,    // ICU's u_strlen_72 and icu_72::
  qualifiers,        // const, & or && on a member function
  parameters,
  c_linkage,  // One is mangled and the other is the plain name: a missing extern "C".
  no_rtti,    // The typeinfo is needed, and only the vtable of that class is offered.
};

// In kebab case: "string-abi".
[[nodiscard]] std::string_view name_of(Difference difference);

struct NearMiss {
  std::size_t needed = 0;  // An index into the names given to NearMisses.
  Difference difference = Difference::parameters;
  // How many words of the parameters the two do not share. Of several overloads, the lowest is the one that changed.
  std::size_t distance = 0;
};

// Made once for the names that are missed, then shown each name that a library exports. Nearly all of those are turned
// down without being demangled, so 50,000 of them take a few milliseconds.
class NearMisses {
 public:
  explicit NearMisses(const std::vector<std::string>& needed);
  // A name is no near miss of itself.
  [[nodiscard]] std::vector<NearMiss> against(std::string_view offered) const;
  // False for most names. Only the start of a mangled one is read.
  [[nodiscard]] bool may_be_near(std::string_view offered) const;

 private:
  struct Index;
  std::shared_ptr<const Index> m_index;
};

enum class StringAbi { old, cxx11 };

// The ABI that a mangled name shows, if it shows one.
[[nodiscard]] std::optional<StringAbi> string_abi_of(std::string_view symbol);

// Two readable names to be shown one above the other, shortened only as far as they still differ, each with the part
// that differs.
struct Contrast {
  struct Side {
    std::string text;
    std::size_t mark_start = 0;
    std::size_t mark_length = 0;
  };
  Side needed;
  Side offered;
};

[[nodiscard]] Contrast contrast(std::string_view needed, std::string_view offered);

}  // namespace symdoctor::names
