#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <random>

#include "support/catch.h"
#include "support/scratch.h"
#include "support/shell.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/near_miss.h"

namespace symdoctor::names {
namespace {

constexpr std::string_view k_source = R"(
#include <list>
#include <map>
#include <sstream>
#include <string>
#include <vector>
using std::string;
namespace lib {
struct Tensor {};
struct Base { virtual ~Base(); };
struct Named { virtual string name() const; virtual void rename(const string&); };
struct Node : Base, Named {
  explicit Node(string);
  string name() const override;
  void rename(const string&) override;
  operator string() const;
  bool operator<(const string&) const;
};
Base::~Base() {}
string Named::name() const { return {}; }
void Named::rename(const string&) {}
Node::Node(string) {}
string Node::name() const { return {}; }
void Node::rename(const string&) {}
Node::operator string() const { return {}; }
bool Node::operator<(const string&) const { return true; }
string title;
void shifts(const string&, Tensor*, const Tensor&, Tensor*, const string&) {}
void wide(std::wstring, std::list<int>, std::list<Tensor>&) {}
void streams(std::stringstream&, std::ostringstream&, std::ostream&) {}
void nested(std::map<string, std::vector<string>>*, void (*)(const string&)) {}
std::list<int> numbers() { return {}; }
std::ostream& operator<<(std::ostream& out, const std::vector<string>&) { return out; }
template <typename T> string show(T) { return {}; }
template string show(int);
template string show(string);
template <typename... T> void each(T&&...) {}
template void each(string&&, int&&);
template <typename T> struct Box { virtual void put(T) {} static T last; };
template <typename T> T Box<T>::last;
template struct Box<string>;
}
)";

std::vector<std::string> defined_under(int abi) {
  testing::Scratch scratch;
  const std::string source = shell_word(scratch.write("lib.cpp", k_source));
  const std::string object = shell_word(scratch.path("lib.o"));
  const std::string listing = testing::output_of("c++ -c -D_GLIBCXX_USE_CXX11_ABI=" + std::to_string(abi) + " " +
                                                 source + " -o " + object + " && nm -gP --defined-only " + object);
  std::vector<std::string> symbols;
  for (const std::string_view line : fields(listing, "\n")) {
    if (line.starts_with("_Z") && contains(line, "3lib") && !line.starts_with("_ZNSt") && !line.starts_with("_ZSt")) {
      symbols.emplace_back(fields(line).front());
    }
  }
  return symbols;
}

std::string difference(const std::string& needed, std::string_view offered) {
  const std::vector<NearMiss> misses = NearMisses({needed}).against(offered);
  return misses.empty() ? "none" : std::string(name_of(misses.front().difference));
}

std::string marked(const Contrast::Side& side) {
  return std::string(side.text).insert(side.mark_start + side.mark_length, "}").insert(side.mark_start, "{");
}

// Each level names the one before it twice.
std::string doubling_type(int levels) {
  std::string type = "1aIiiE";
  for (int level = 0; level < levels; ++level) {
    type = "S_I" + type + "S" + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level] + "_E";
  }
  return replace_all("1aI" + type.substr(3), "1aIiiE", "S_IiiE");
}

const std::string k_check_old = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs";
const std::string k_check_new =
    "_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";

TEST_CASE("only a mangled name is demangled") {
  CHECK(demangle("_ZNK5torch8autograd4Node4nameEv") == "torch::autograd::Node::name() const");
  CHECK(demangle("_Z1fIJEEvDpT_") == "void f<>()");
  for (const std::string_view name : {"", "f", "i", "main", "_Z", "_ZN3c10", "_Z99f"}) {
    CHECK_FALSE(demangle(name));
    CHECK(readable(name) == name);
  }
  CHECK_FALSE(demangle(std::string("_Z1fv\0x", 7)));
}

TEST_CASE("a name that doubles with each substitution is refused") {
  CHECK(demangle("_Z1fPv").has_value());
  CHECK(demangle("_ZN1a1fE" + doubling_type(3)).has_value());
  CHECK_FALSE(demangle("_ZN1a1fE" + doubling_type(35)));
  CHECK_FALSE(demangle("_ZN1a1fEDp" + doubling_type(35)));
  CHECK_FALSE(demangle("_Z1f" + std::string(100000, 'P') + "i"));
}

TEST_CASE("a readable name is as a programmer writes it") {
  const std::string check = "c10::detail::torchCheckFail(char const*, char const*, unsigned int, std::string const&)";
  CHECK(readable(k_check_old) == check);
  CHECK(readable(k_check_new) == check);
  CHECK(readable("_Z1fSt3mapIiSt6vectorIiSaIiEESt4lessIiESaISt4pairIKiS2_EEE") == "f(std::map<int, std::vector<int>>)");
  CHECK(readable("_Z1fSt3setIiSt7greaterIiESaIiEE") == "f(std::set<int, std::greater<int>>)");
  CHECK(readable("_Z1fSt4pairIiSt4hashIiEE") == "f(std::pair<int, std::hash<int>>)");
  CHECK(readable("_ZN1AlsESt6vectorIiSaIiEE") == "A::operator<<(std::vector<int>)");
  CHECK(readable("_ZNSt6vectorIiSaIiEEptEv") == "std::vector<int>::operator->()");
}

TEST_CASE("whatever the compiler renames under the other string ABI has its twin") {
  const std::vector<std::string> old = defined_under(0);
  const std::vector<std::string> cxx11 = defined_under(1);
  for (const auto& [needed, offered] : {std::pair(old, cxx11), std::pair(cxx11, old)}) {
    std::vector<std::string> missed = needed;
    std::erase_if(missed, [&, &defined = offered](const std::string& name) { return is_in(defined, name); });
    REQUIRE(missed.size() >= 20);
    const NearMisses near(missed);
    std::vector<std::string> paired;
    for (const std::string& name : offered) {
      for (const NearMiss& miss : near.against(name)) {
        CAPTURE(missed[miss.needed], name);
        CHECK(miss.difference == Difference::string_abi);
        CHECK(string_abi_of(missed[miss.needed]) != string_abi_of(name));
        paired.push_back(missed[miss.needed]);
      }
    }
    sort_unique(paired);
    sort_unique(missed);
    CHECK(paired == missed);
  }
  for (const std::string& name : cxx11) {
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                      free);
    CHECK(demangle(name) == text.get());
    CHECK(string_abi_of(name) != StringAbi::old);
  }
}

TEST_CASE("each kind of near miss is told apart") {
  CHECK(difference(k_check_old, k_check_new) == "string-abi");
  CHECK(difference("_ZNSs6appendEPKc", "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc") ==
        "string-abi");
  CHECK(difference("_ZN4absl12lts_202301255Mutex4LockEv", "_ZN4absl12lts_202401165Mutex4LockEv") == "inline-namespace");
  CHECK(difference("_ZN4absl5Mutex4LockEv", "_ZN4absl14lts_2020_09_235Mutex4LockEv") == "inline-namespace");
  CHECK(difference("_ZN3fmt2v96vprintEv", "_ZN3fmt3v106vprintEv") == "inline-namespace");
  CHECK(difference("_Z1fNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE", "_Z1fSs") ==
        "inline-namespace");
  CHECK(difference("_ZNSt3__15mutex4lockEv", "_ZNSt5mutex4lockEv") == "inline-namespace");
  CHECK(difference("u_strlen_72", "u_strlen_64") == "version-suffix");
  CHECK(difference("u_strlen_72", "u_strlen") == "version-suffix");
  CHECK(difference("_ZTVN6icu_727UObjectE", "_ZTVN6icu_757UObjectE") == "version-suffix");
  CHECK(difference("_ZN7Imf_3_16HeaderC1Ev", "_ZN7Imf_2_56HeaderC1Ev") == "version-suffix");
  CHECK(difference("_ZNK1A1fEv", "_ZN1A1fEv") == "qualifiers");
  CHECK(difference("_ZNKR1A1fEv", "_ZNO1A1fEv") == "qualifiers");
  CHECK(difference("_ZN2at1fEN3c108optionalIlEE", "_ZN2at1fESt8optionalIlE") == "parameters");
  CHECK(difference("_Z1fIiEvT_", "_Z1fIiElT_") == "parameters");
  CHECK(difference("_ZN1AclEi", "_ZN1AclEl") == "parameters");
  CHECK(difference("_Z5solvei", "solve") == "c-linkage");
  CHECK(difference("solve", "_Z5solvei") == "c-linkage");
  CHECK(difference("_ZTIN4llvm4PassE", "_ZTVN4llvm4PassE") == "no-rtti");
}

TEST_CASE("a function that changed is not blamed on the string ABI") {
  CHECK(difference(k_check_old + "i", k_check_new) == "parameters");
}

TEST_CASE("names that merely look alike are no near misses") {
  CHECK(difference(k_check_old, k_check_old) == "none");
  CHECK(difference("_ZN1AC1Ev", "_ZN1AC2Ev") == "none");
  CHECK(difference("_ZN1AC1Ev", "_ZN1AD1Ev") == "none");
  CHECK(difference("_ZN1AplEi", "_ZN1AmiEi") == "none");
  CHECK(difference("_ZN1A1fEv", "_ZN1B1fEv") == "none");
  CHECK(difference("_Z1fIiEvv", "_Z1fIfEvv") == "none");
  CHECK(difference("_ZTV1A", "_ZTI1A") == "none");
  CHECK(difference("_ZTIZ1fvEUlvE_", "_ZTIZ1fvEUlvE0_") == "none");
  CHECK(difference("close", "_ZN4File5closeEv") == "none");
  CHECK(difference("dgemm_64", "dgemm") == "none");
  CHECK(difference("atomic_load_8", "atomic_load_16") == "none");
}

TEST_CASE("of several overloads, the one that changed is the nearest") {
  const NearMisses near({"_ZN1V5visitE4Load"});
  CHECK(near.against("_ZN1V5visitERK4Load").at(0).distance < near.against("_ZN1V5visitERK5Store").at(0).distance);
}

TEST_CASE("a name shows its string ABI only when it has such a type") {
  CHECK(string_abi_of(k_check_old) == StringAbi::old);
  CHECK(string_abi_of(k_check_new) == StringAbi::cxx11);
  CHECK(string_abi_of("_ZNK5torch8autograd4Node4nameB5cxx11Ev") == StringAbi::cxx11);
  CHECK_FALSE(string_abi_of("_ZNK5torch8autograd4Node4nameEv"));
  CHECK_FALSE(string_abi_of("_Z6useSslv"));
  CHECK_FALSE(string_abi_of("_Z1fSt17basic_string_viewIcSt11char_traitsIcEE"));
}

TEST_CASE("a contrast marks whole words, and keeps what tells the two apart") {
  const Contrast abi = contrast(k_check_old, k_check_new);
  CHECK(marked(abi.needed).ends_with("unsigned int, std::{}string const&)"));
  CHECK(marked(abi.offered).ends_with("unsigned int, std::{__cxx11::}string const&)"));
  CHECK(marked(contrast("_ZN1A1fEv", "_ZN1A1fB5cxx11Ev").offered) == "A::f{[abi:cxx11]}()");
  CHECK(marked(contrast("_ZN6icu_721fEv", "_ZN6icu_751fEv").needed) == "{icu_72}::f()");
  CHECK(marked(contrast("_ZN1AC1Ev", "_ZN1AC2Ev").needed) == "{_ZN1AC1Ev}");
}

TEST_CASE("damaged names are compared without harm") {
  const std::vector<std::string> names = {
      k_check_old,      k_check_new,  "_ZThn8_NK3lib4Node4nameB5cxx11Ev", "_ZN1AlsESt6vectorIiSaIiEE",
      "_ZTIZ1fvEUlvE_", "u_strlen_72"};
  const NearMisses near(names);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view k_alphabet = "NEISTZBK019_<>(),: ]";
  for (int round = 0; round < 4000; ++round) {
    const std::string& original = names[random() % names.size()];
    std::string name = original.substr(0, original.size() - (round % 4 == 0 ? random() % original.size() : 0));
    name[random() % name.size()] = k_alphabet[random() % k_alphabet.size()];
    const Contrast both = contrast(original, name);
    CAPTURE(name);
    REQUIRE(both.offered.mark_start + both.offered.mark_length <= both.offered.text.size());
    REQUIRE((name == original) == (both.needed.text == both.offered.text));
    for (const NearMiss& miss : near.against(name)) {
      REQUIRE(names.at(miss.needed) != name);
    }
  }
}

}  // namespace
}  // namespace symdoctor::names
