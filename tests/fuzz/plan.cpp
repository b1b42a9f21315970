// A form feed ends each of the input's parts: what conda answers, and a package's record, paths.json and link.json.

#include <unistd.h>

#include <filesystem>

#include "fuzz.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "trial.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  static const rules::RuleSet k_rules;
  const std::string home = std::filesystem::temp_directory_path() / fmt::format("fuzz-plan-{}", getpid());
  std::vector<std::string_view> parts = split(input, "\f");
  parts.resize(4);
  install::put_file(home + "/answer", parts[0]);
  install::put_file(home + "/cache/a-1-0/info/repodata_record.json", parts[1]);
  install::put_file(home + "/cache/a-1-0/info/paths.json", parts[2]);
  install::put_file(home + "/cache/a-1-0/info/link.json", parts[3]);
  install::put_file(home + "/cache/a-1-0/lib/a.so", "a");
  install::put_file(home + "/env/conda-meta/a-0-0.json", R"({"name": "a", "version": "0", "files": ["lib/a.so"]})");
  install::put_file(home + "/conda", fmt::format("#!/bin/sh\n[ $1 = info ] || exec /bin/cat answer\n"
                                                 "echo '{{\"pkgs_dirs\": [\"{}/cache\"]}}'\n",
                                                 home));
  std::filesystem::permissions(home + "/conda", std::filesystem::perms::owner_all);
  {
    const Environment environment = {{"HOME", home}, {"TMPDIR", home}};
    const System system(
        {.disk = std::make_shared<loader::Disk>(files::real_file_system()), .environment = environment, .cwd = home},
        k_rules);
    const PackageChange change{
        .installer = {.manager = Manager::conda, .program = home + "/conda", .prefix = home + "/env"},
        .request = {.specs = {"a"}}};
    install::Scratch scratch(environment);
    if (const install::Staged staged = install::stage(system, change, scratch)) {
      for (const auto& [path, source] : (*staged)->added) {
        require(is_under(path, home + "/env") && !is_in(split(path, "/"), ".."), "a plan stays in its environment");
      }
    } else {
      require_printable_when_escaped(staged.error().reason);
    }
  }
  std::filesystem::remove_all(home);
}

}  // namespace symdoctor::fuzzing
