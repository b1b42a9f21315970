#include <fnmatch.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "support/catch.h"
#include "support/scratch.h"
#include "support/shell.h"
#include "symdoctor/base/bytes.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/utf8.h"
#include "symdoctor/base/version.h"

namespace symdoctor {
namespace {

using Pieces = std::vector<std::string_view>;

class Writer {
 public:
  std::string from(const Pieces& pieces, unsigned most) {
    std::string text;
    for (auto count = m_random() % (most + 1); count > 0; --count) {
      text += pieces[m_random() % pieces.size()];
    }
    return text;
  }

 private:
  std::mt19937 m_random{1};  // NOLINT(bugprone-random-generator-seed)
};

const Pieces& awkward_pieces() {
  static const Pieces pieces = {"a",    " ", "'",   "\"",   "\\", "\n", "\x1b", "$HOME", "`",        "*",
                                "~",    "!", "#",   "##[",  "-",  "=",  "7",    "\xff",  "\xc3\xa9", "\xe2\x80\xae",
                                "\xc3", ";", "x41", "{a,b}"};
  return pieces;
}

std::string unescaped(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\x")) {
      bytes += static_cast<char>(std::stoi(std::string(text.substr(i + 2, 2)), nullptr, 16));
      i += 3;
    } else {
      bytes += text[i];
      i += text[i] == '\\' ? 1 : 0;
    }
  }
  return bytes;
}

TEST_CASE("a glob matches what fnmatch matches") {
  Writer writer;
  int matched = 0;
  for (int round = 0; round < 20000; ++round) {
    const std::string pattern = writer.from({"a", "b", "-", "]", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[!b-c]",
                                             "[]a]", "[!]]", "[a-]", "[-a]", "\\*", "[0-\xe9]"},
                                            5);
    const std::string text = writer.from({"a", "a", "b", "c", "-", "]", "*", "/", "\xe0"}, 5);
    CAPTURE(pattern, text);
    const bool expected = fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    REQUIRE(glob_matches(pattern, text) == expected);
    matched += expected ? 1 : 0;
  }
  CHECK(matched > 1000);
}

TEST_CASE("captures take as little as they can, and numbers whole") {
  CHECK(glob_captures("__nvJitLink*_{major:#}_{minor:#}", "__nvJitLinkAddData_12_10") ==
        Captures{{"major", "12"}, {"minor", "10"}});
  CHECK(glob_captures("{a}_{b}", "x_y_z") == Captures{{"a", "x"}, {"b", "y_z"}});
  CHECK(glob_captures("{n:#}*", "123x") == Captures{{"n", "123"}});
  CHECK_FALSE(glob_matches("lib{name}.so", "lib.so"));
  CHECK_FALSE(glob_matches("*a*a*a*a*a*a*a*a*a*a*b?", std::string(2000, 'a') + "b"));
  for (const char* faulty : {"[ab", "{", "{}", "{a b}", "x\\"}) {
    CHECK(glob_fault(faulty));
    CHECK_FALSE(glob_matches(faulty, faulty));
  }
}

TEST_CASE("versions are ordered as pip orders them") {
  const Pieces rising = {"0.9",   "1.0.dev1", "1.0a1.dev1", "1.0a1",          "1.0a2",
                         "1.0b1", "1.0rc1",   "1.0",        "1.0.post1.dev1", "1.0.post1",
                         "1.0.1", "1.2",      "1.10",       "2024.1",         "1!0.1"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      CAPTURE(rising[i], rising[j]);
      CHECK((compare_versions(rising[i], rising[j]) == (i <=> j)));
    }
  }
  CHECK(std::is_eq(compare_versions("2.1", "v2.1.0+cu121")));
  CHECK(std::is_lt(compare_versions("1.1.1", "1.1.1w")));
  CHECK(numbers_less("GLIBCXX_3.4.9", "GLIBCXX_3.4.30"));
  CHECK(split_symbol_version("CXXABI_TM_1").series == "CXXABI_TM_");
  CHECK(split_symbol_version("GLIBC_PRIVATE").number.empty());
}

TEST_CASE("constraints are read as pip and conda write them") {
  for (const char* met : {"", "*", ">=2.1,<2.2", "==2.1.*", "2.1.*", "~=2.1.0", "~=2.0", "=2.1", "1.2|2.1.2", "(>= 2)",
                          "!=2.1.1", "==2.1.2", "<2.2.0a0", ">=2.1.*"}) {
    CAPTURE(met);
    CHECK(satisfies("2.1.2+cu121", met));
  }
  for (const char* unmet : {">2.1.2", "<2.1.2", "==2.1", "2.10.*", "~=2.0.0", "!=2.1.*", "1.2|3", ">=2,<2.1"}) {
    CAPTURE(unmet);
    CHECK_FALSE(satisfies("2.1.2", unmet));
  }
  CHECK_FALSE(satisfies("2024.0.0", ">=2023.2.0,<2024.0a0"));
}

TEST_CASE("bash reads a word back as the same bytes") {
  Writer writer;
  std::vector<std::string> words = {"printf", "%s\\0"};
  std::string expected;
  for (int round = 0; round < 2000; ++round) {
    words.push_back(writer.from(awkward_pieces(), 5));
    expected += words.back() + '\0';
  }
  const std::string line = shell_command(words);
  CHECK(is_printable(line));
  CHECK_FALSE(contains(line, "##["));
  testing::Scratch scratch;
  CHECK(testing::output_of("bash " + shell_word(scratch.write("line", line))) == expected);
}

TEST_CASE("escaped text is printable and loses nothing") {
  Writer writer;
  for (int round = 0; round < 5000; ++round) {
    const std::string bytes = writer.from(awkward_pieces(), 6);
    const std::string text = escaped(bytes);
    CAPTURE(text);
    REQUIRE(is_printable(text));
    REQUIRE_FALSE(contains(text, "##["));
    REQUIRE(unescaped(text) == bytes);
  }
  CHECK(escaped("caf\xc3\xa9") == "caf\xc3\xa9");
  for (const char* bad :
       {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xc2\x9b", "\xe2\x80\xa8", "\xef\xbf\xbf", "\x7f"}) {
    CHECK_FALSE(is_printable(bad));
  }
}

TEST_CASE("no offset reaches outside the bytes") {
  CHECK(slice("abc", 1, 2) == "bc");
  CHECK_FALSE(slice("abc", 2, 2));
  CHECK_FALSE(slice("abc", 1, UINT64_MAX));
  CHECK_FALSE(read_at<std::uint32_t>("abc", 0));
  CHECK_FALSE(c_string_at("abc", 0));
  CHECK(c_string_at(Bytes("ab\0", 3), 1) == "b");
}

TEST_CASE("paths and texts are taken apart") {
  CHECK(dir_name("/lib") == "/");
  CHECK(dir_name("lib") == ".");
  CHECK(join_path("/a", "/b") == "/b");
  CHECK(is_under("/usr/lib/x", "/usr/lib"));
  CHECK_FALSE(is_under("/usr/lib64/x", "/usr/lib"));
  CHECK(library_stem("libfoo.so.1.2") == "libfoo");
  CHECK_FALSE(is_library_name("ld.so.cache"));
  CHECK(split("a::b:", ":") == Pieces{"a", "", "b", ""});
  CHECK_FALSE(to_number("99999999999999999999"));
  CHECK(nearest("trochvision", {"torch", "torchvision"}) == "torchvision");
  CHECK_FALSE(nearest("numpy", {"torch"}));
}

TEST_CASE("a parallel loop does each piece once, and hands on an exception") {
  std::vector<std::atomic<int>> calls(500);
  parallel_for(calls.size(), [&](std::size_t i) { ++calls[i]; }, 4);
  CHECK(std::all_of(calls.begin(), calls.end(), [](const std::atomic<int>& count) { return count == 1; }));
  CHECK_THROWS_AS(parallel_for(9, [](std::size_t) { throw std::range_error(""); }, 4), std::range_error);
}

TEST_CASE("a bound's local label must be met, and a version's may be ignored") {
  CHECK_FALSE(satisfies("2.5.1+cpu", "==2.5.1+cu124"));
  CHECK_FALSE(satisfies("2.5.1", "==2.5.1+cu124"));
  CHECK(satisfies("2.5.1+cu124", "==2.5.1+cu124"));
  CHECK(satisfies("2.5.1+cpu", "!=2.5.1+cu124"));
  CHECK(satisfies("2.5.1+cpu", "==2.5.1"));
}

TEST_CASE("a Chinese character takes two columns") {
  CHECK(columns_of("") == 0);
  CHECK(columns_of("a\xc3\xa9\xe6\xa8\xa1\xe5\x9e\x8b") == 6);
}

}  // namespace
}  // namespace symdoctor
