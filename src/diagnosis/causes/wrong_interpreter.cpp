// An extension module takes Python's C API from the interpreter that imports it, and this is not the one it was built
// for.

#include <algorithm>

#include "causes.h"
#include "remedies.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

bool is_python_api(const Fault* fault) {
  return glob_matches("Py[A-Z_]*", fault->miss.symbol) || glob_matches("_Py[A-Z_]*", fault->miss.symbol);
}

// "3.9" of "libpython3.9.so.1.0" and of "x.cpython-39-x86_64-linux-gnu.so".
std::string version_in_name(std::string_view name) {
  for (const char* pattern : {"libpython3.{minor:#}*", "*.cpython-3{minor:#}*"}) {
    if (const std::optional<Captures> captures = glob_captures(pattern, name)) {
      return "3." + captures->at("minor");
    }
  }
  return "";
}

std::optional<ObjectId> python_in(const Scene& scene) {
  const ObjectId* found = first_where(
      scene.map.global_scope, [&](ObjectId id) { return elf::exports(*scene.object(id).file, "Py_Initialize"); });
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Faults faults_for_another_python(const Scene& scene, const Complaint& complaint) {
  Faults faults;
  if (complaint.kind == MissKind::symbol && !complaint.provider) {
    std::copy_if(complaint.faults.begin(), complaint.faults.end(), std::back_inserter(faults), is_python_api);
  } else if (const std::string& library = complaint.first().miss.library;
             complaint.kind == MissKind::library && library.starts_with("libpython3.")) {
    const bool is_other =
        scene.target.python && python_in(scene) && version_in_name(library) != scene.target.python->version;
    faults = is_other ? complaint.faults : Faults();
  }
  return faults;
}

// A file from outside the environment was put there for another one.
void add_how_it_got_here(const Scene& scene, const std::string& path, Account& account) {
  const python::Interpreter& python = *scene.target.python;
  if (is_under(path, scene.disk().real_path(python.user_site)) && !python.user_site.empty()) {
    account.explanation +=
        " It lies in the user site, which every Python of this version searches before its own packages.";
    account.fallbacks.insert(
        account.fallbacks.begin(),
        advice("ignore-user-site", "keep the user site out of this environment", "export PYTHONNOUSERSITE=1"));
  }
  for (const std::string_view entry : fields(value_of(scene.map.launch->environment, "PYTHONPATH"), ":")) {
    if (!is_under(path, python.prefix) &&
        is_under(path, scene.disk().real_path(join_path(scene.map.launch->cwd, entry)))) {
      account.explanation += fmt::format(" It is found through `{}` on PYTHONPATH, outside this environment.", entry);
      return;
    }
  }
}

}  // namespace

std::optional<Account> wrong_interpreter(const Scene& scene, const Complaint& complaint) {
  Faults faults = faults_for_another_python(scene, complaint);
  const std::optional<ObjectId> interpreter = faults.empty() ? std::nullopt : python_in(scene);
  // A program that embeds Python and forgot to link it is no case for this.
  if (faults.empty() || (!interpreter && &scene.load == &scene.map.loads.front())) {
    return std::nullopt;
  }
  const std::string name = scene.name(complaint.needer);
  Account account{.cause = Cause::wrong_interpreter,
                  .faults = std::move(faults),
                  .culprit = scene.owned(scene.path(complaint.needer))};
  if (!interpreter) {
    account.title = fmt::format("`{}` takes symbols from Python, and its host is no Python", name);
    account.explanation = "A Python extension gets these from the interpreter that imports it.";
    account.fallbacks = {advice("pass-python", "name the interpreter with --python, and leave out --host")};
    return account;
  }
  const std::string here = scene.target.python ? "Python " + scene.target.python->version : "this Python";
  const std::string built_for =
      version_in_name(complaint.kind == MissKind::library ? complaint.first().miss.library : name);
  const bool is_tag_right = built_for.empty() || here.ends_with(built_for);
  account.title = is_tag_right
                      ? fmt::format("`{}` was built for another Python than {}", name, here)
                      : fmt::format("`{}` was built for Python {}, and is opened by {}", name, built_for, here);
  account.explanation =
      "Python's C API changes from one release to the next, so a compiled module fits only the Python that it was "
      "built for.";
  account.evidence = {file_row(scene, "python", scene.path(*interpreter),
                               {complaint.kind == MissKind::symbol ? verdict_on(false, account.faults) : ""})};
  account.proves_mismatch = is_tag_right;  // A package may ship files for several Pythons, and open only the right one.
  account.fallbacks = ways_to_reinstall(scene, account.culprit.package);
  account.fallbacks.push_back(rebuild_fix(scene, complaint.needer, "with " + here));
  if (scene.target.python) {
    add_how_it_got_here(scene, account.culprit.path, account);
  }
  return account;
}

}  // namespace symdoctor::diagnosis
