#include "symdoctor/repair/activation.h"

#include <unistd.h>

#include <random>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/child.h"

using namespace symdoctor;
using namespace symdoctor::repair;
using Words = std::vector<std::string>;

namespace {

ListEdit edit_between(const std::string& before, const std::string& after) {
  return edits_for({{"LD_LIBRARY_PATH", before}}, {{"LD_LIBRARY_PATH", after}}).at(0);
}

std::string shown(const Environment& environment, const std::string& variable) {
  return environment.contains(variable) ? variable + "=" + environment.at(variable) : "";
}

// The variable as a program sees it after each line, with whatever else the scripts have exported.
Words seen_after(const Words& shell, const Words& lines, const Environment& environment, const std::string& variable) {
  process::Child child{.arguments = shell, .environment = environment};
  const std::string show = "\n/usr/bin/env -0; printf 'END\\0'\n";
  child.arguments.insert(child.arguments.end(), {"-c", join(lines, show) + show});
  const process::Ending ending = process::run_captured(child).value();
  INFO(ending.errors);
  REQUIRE(ending.succeeded());
  Words seen{""};
  for (const std::string_view one : fields(ending.output, std::string_view("\0", 1))) {
    if (one == "END") {
      seen.emplace_back();
    } else if (one.starts_with(variable + "=")) {
      seen.back().insert(0, one);
    } else if (one.starts_with("_SYMDOCTOR") || one.starts_with("_symdoctor")) {
      seen.back() += " and saved";
    }
  }
  seen.pop_back();
  return seen;
}

}  // namespace

TEST_CASE("a new value becomes the smallest edit") {
  CHECK(edit_between("/a:/bad:/b", "/a:/b") == ListEdit{"LD_LIBRARY_PATH", {"/bad"}});
  CHECK(edit_between("/a;/bad", "/a") == ListEdit{"LD_LIBRARY_PATH", {"/bad"}});
  CHECK(edit_between("", "/new") == ListEdit{"LD_LIBRARY_PATH", {}, {"/new"}});
  CHECK(edit_between("/a:/b", "/b:/a:/b") == ListEdit{"LD_LIBRARY_PATH", {}, {"/b"}});
  CHECK(edit_between("/a", "/a:/late") == ListEdit{"LD_LIBRARY_PATH", {}, {}, {"/late"}});
  CHECK(edit_between("/a::/b", "/a:/b") == ListEdit{"LD_LIBRARY_PATH", {""}});
  CHECK(edits_for({{"LD_PRELOAD", "a.so b.so"}}, {{"LD_PRELOAD", "a.so:b.so"}}).empty());
}

TEST_CASE("the edit always gives the value that was verified") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same lists on each run.
  const auto some_list = [&] {
    Words entries;
    for (auto count = random() % 6; count > 0; --count) {
      add_once(entries, Words{"/a", "/a/", "/b", "/c", "/d", "/e", ""}[random() % 7]);
    }
    return join(entries, ":");
  };
  for (int round = 0; round < 2000; ++round) {
    const Environment before{{"LD_LIBRARY_PATH", some_list()}};
    const std::string after = some_list();
    CAPTURE(before.begin()->second, after);
    REQUIRE(value_of(activated(before, edits_for(before, {{"LD_LIBRARY_PATH", after}})), "LD_LIBRARY_PATH") == after);
  }
}

TEST_CASE("each shell edits the value that it meets, and restores it exactly") {
  const std::string odd = "/it's \"$HOME\" `id` *[a] \\\\ \\ (x) é\xff\n!";
  const std::vector<ListEdit> edits{{"LD_LIBRARY_PATH", {"/bad", odd + "1"}},
                                    {"LD_LIBRARY_PATH", {""}, {odd + "2", "/b"}, {"/last"}},
                                    {"LD_PRELOAD", {"bad.so"}, {}, {"libdl.so.2"}}};
  const std::vector<std::optional<std::string>> paths{
      std::nullopt, "", "/bad", "/bad/", ":/a;/bad:/b:/bad:", "/badger:-n:*:" + odd + "1:" + odd, "unset", "set:"};
  const std::vector<std::optional<std::string>> preloads{std::nullopt, "libm.so.6 bad.so"};

  testing::Scratch scratch;
  for (const Words& shell : {Words{"/bin/sh", "-eu"}, Words{"/bin/bash", "-eu"}, Words{"/usr/bin/zsh", "-feu"},
                             Words{"/usr/bin/fish", "--no-config"}, Words{"/usr/bin/tcsh", "-fe"}}) {
    if (access(shell[0].c_str(), X_OK) != 0) {
      WARN(shell[0] << " is not installed");
      continue;
    }
    const bool is_fish = shell[0].ends_with("fish");
    const bool is_csh = shell[0].ends_with("csh");
    // csh's backquotes cannot carry a newline.
    const auto for_this_shell = [&](const std::string& text) { return is_csh ? replace_all(text, "\n", " ") : text; };
    for (ListEdit edit : edits) {
      for (Words* entries : {&edit.drop, &edit.prepend}) {
        std::transform(entries->begin(), entries->end(), entries->begin(), for_this_shell);
      }
      std::string activate;
      std::string deactivate;
      for (const Script& script : activation_scripts("env", 1, {edit})) {
        if (script.path.ends_with(is_fish ? ".fish" : is_csh ? ".csh" : ".sh")) {
          (script.is_for_activation ? activate : deactivate) =
              is_fish ? "source " + scratch.write(script.path, script.text) + "; or exit 1"
                      : (is_csh ? "source " : ". ") + scratch.write(script.path, script.text);
        }
      }
      for (const auto& value : edit.variable == "LD_PRELOAD" ? preloads : paths) {
        const Environment before = changed({{"HOME", scratch.root()}, {"LANG", "C.UTF-8"}},
                                           {{edit.variable, value ? std::optional(for_this_shell(*value)) : value}});
        const std::string plain = shown(before, edit.variable);
        const std::string active = shown(activated(before, {edit}), edit.variable) + " and saved";
        CAPTURE(shell[0], describe({edit}));
        // The first deactivation is that of a shell which was active before the repair.
        CHECK(seen_after(shell, {deactivate, activate, activate, deactivate}, before, edit.variable) ==
              Words{plain, active, active, plain});
      }
    }
  }
}
