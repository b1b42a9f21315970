#include "symdoctor/packages/commands.h"

#include "support/catch.h"
#include "support/scratch.h"

namespace symdoctor::packages {
namespace {

using Action = PackageRequest::Action;

std::shared_ptr<const files::FileSystem> inside(const testing::Scratch& scratch) {
  return files::rooted_file_system(files::real_file_system(), scratch.root());
}

std::string first_install(const testing::Scratch& scratch, const InstallContext& where) {
  return spell(installers_at(*inside(scratch), where).at(0), {.specs = {"mkl<2024.1"}});
}

TEST_CASE("each manager has its own words") {
  const auto all = [](Manager manager) {
    std::string lines;
    for (const Action action : {Action::install, Action::reinstall, Action::remove}) {
      lines += spell({.manager = manager}, {.action = action, .specs = {"x"}}) + "; ";
    }
    return lines;
  };
  CHECK(all(Manager::pip) ==
        "python -m pip install x; python -m pip install --force-reinstall x; python -m pip uninstall x; ");
  CHECK(all(Manager::uv) == "uv pip install x; uv pip install --reinstall-package x x; uv pip uninstall x; ");
  CHECK(all(Manager::conda) == "conda install x; conda install --force-reinstall x; conda remove x; ");
  CHECK(all(Manager::dpkg) == "sudo apt install x; sudo apt install --reinstall x; sudo apt remove x; ");
  CHECK(all(Manager::rpm) == "sudo dnf install x; sudo dnf reinstall x; sudo dnf remove x; ");
  CHECK(all(Manager::apk) == "sudo apk add x; sudo apk fix x; sudo apk del x; ");
}

TEST_CASE("a rebuild passes every cache and leaves the dependencies alone") {
  const PackageRequest order{.action = Action::rebuild, .specs = {"ext==2"}, .variables = {{"CXXFLAGS", "-DA=1 -g"}}};
  CHECK(spell({.manager = Manager::conda, .python = "/my env/bin/python"}, order) ==
        "CXXFLAGS='-DA=1 -g' '/my env/bin/python' -m pip install --force-reinstall --no-deps --no-build-isolation "
        "--no-cache-dir --no-binary ext 'ext==2'");
  CHECK(spell({.manager = Manager::uv}, {.action = Action::rebuild, .specs = {"/src/ext"}, .options = {"-e"}}) ==
        "uv pip install --no-deps --no-build-isolation --no-cache --reinstall -e /src/ext");
}

TEST_CASE("a hostile name is neither a command nor an option") {
  CHECK(spell({}, {.specs = {"--index-url=x", "a;$(b)"}}) == "python -m pip install -- '--index-url=x' 'a;$(b)'");
}

TEST_CASE("uv upgrades only the package that is named") {
  CHECK(spell({.manager = Manager::uv}, {.specs = {"a>=2"}, .options = {"--upgrade", "--pre"}}) ==
        "uv pip install --upgrade-package a --prerelease allow 'a>=2'");
}

TEST_CASE("conda is spelled with the tool and the channel that the user has") {
  testing::Scratch scratch;
  InstallContext where{.python = "/env/bin/python", .prefix = "/env", .environment = {{"PATH", "/bin"}}};
  scratch.write("env/conda-meta/history", "# cmd: /gone/mamba create\r\n+defaults/linux-64::python-3.11-0\r\n");
  CHECK(first_install(scratch, where) == "mamba install -p /env 'mkl<2024.1'");
  scratch.write("opt/micromamba", "");
  where.environment["MAMBA_EXE"] = "/opt/micromamba";
  CHECK(first_install(scratch, where) == "/opt/micromamba install -p /env 'mkl<2024.1'");
  scratch.write("bin/conda", "");
  scratch.write("env/conda-meta/history", "# cmd: /gone/mamba create\n+conda-forge/linux-64::python-3.11-0\n");
  CHECK(first_install(scratch, where) == "conda install -p /env -c conda-forge 'mkl<2024.1'");

  scratch.folder("other/conda-meta");
  const Package package{.manager = Manager::conda, .channel = "defaults", .place = "/other"};
  CHECK(spell(installer_of(*inside(scratch), where, package),
              {.action = Action::remove, .specs = {"x"}, .without_dependencies = true}) ==
        "conda remove -p /other --force x");
}

TEST_CASE("under a uv.lock the project is changed, or the next `uv run` would undo the fix") {
  testing::Scratch scratch;
  const InstallContext where{.python = "/app/.venv/bin/python", .prefix = "/app/.venv"};
  scratch.write("app/.venv/pyvenv.cfg", "home = /usr/bin\nuv = 0.9.0\n");
  CHECK(first_install(scratch, where) == "uv pip install --python /app/.venv/bin/python 'mkl<2024.1'");
  scratch.write("app/uv.lock", "");
  CHECK(first_install(scratch, where) == "uv add --project /app 'mkl<2024.1'");
  scratch.write("app/pyproject.toml", "[project]\ndependencies = [\"OpenCV_Python>=4\"]\n");
  const Installer uv = installers_at(*inside(scratch), where).at(0);
  CHECK(spell(uv, {.action = Action::remove, .specs = {"opencv-python"}}) == "uv remove --project /app opencv-python");
  CHECK(spell(uv, {.action = Action::remove, .specs = {"apex"}}) ==
        "uv pip uninstall --python /app/.venv/bin/python apex");
  scratch.write("app/other/pyvenv.cfg", "home = /usr/bin\n");
  CHECK(first_install(scratch, {.python = "/app/other/bin/python", .prefix = "/app/other"}) ==
        "/app/other/bin/python -m ensurepip && /app/other/bin/python -m pip install 'mkl<2024.1'");
}

TEST_CASE("under a poetry.lock another version goes through the project, and the same version does not") {
  testing::Scratch scratch;
  scratch.write("app/poetry.lock", "");
  for (const std::string prefix : {"/app/.venv", "/cache/pypoetry/virtualenvs/app-x-py3.11"}) {
    scratch.write(prefix.substr(1) + "/pyvenv.cfg", "home = /usr/bin\n");
    scratch.write(prefix.substr(1) + "/lib/python3.11/site-packages/pip/__init__.py", "");
    const InstallContext where{.python = prefix + "/bin/python", .prefix = prefix, .cwd = "/app"};
    CHECK(first_install(scratch, where) == "poetry -C /app add 'mkl<2024.1'");
    CHECK(spell(installers_at(*inside(scratch), where).at(0), {.action = Action::reinstall, .specs = {"mkl"}}) ==
          where.python + " -m pip install --force-reinstall mkl");
  }
}

TEST_CASE("an externally managed Python takes packages in the user site, and its venvs are free") {
  testing::Scratch scratch;
  scratch.write("usr/lib/python3.11/EXTERNALLY-MANAGED", "");
  scratch.write("venv/pyvenv.cfg", "home = /usr/bin\n");
  scratch.write("venv/lib/python3.11/site-packages/pip/__init__.py", "");
  InstallContext where{.python = "/usr/bin/python3", .prefix = "/usr", .stdlib = "/usr/lib/python3.11"};
  CHECK(first_install(scratch, where) == "/usr/bin/python3 -m pip install --user --break-system-packages 'mkl<2024.1'");
  where.is_root = true;
  CHECK(first_install(scratch, where) == "/usr/bin/python3 -m pip install --break-system-packages 'mkl<2024.1'");
  CHECK(first_install(scratch, {.python = "/venv/bin/python", .prefix = "/venv", .stdlib = where.stdlib}) ==
        "/venv/bin/python -m pip install 'mkl<2024.1'");
}

TEST_CASE("a package is changed where it lies") {
  testing::Scratch scratch;
  scratch.write("other/bin/python", "");
  const InstallContext where{
      .python = "/env/bin/python", .prefix = "/env", .user_site = "/u/.local/lib/python3.11/site-packages"};
  const auto install = [&](Manager manager, const std::string& place) {
    return spell(installer_of(*inside(scratch), where, {.manager = manager, .place = place}), {.specs = {"x"}});
  };
  CHECK(install(Manager::uv, "/other/lib/python3.11/site-packages") == "uv pip install --python /other/bin/python x");
  CHECK(install(Manager::pip, where.user_site) == "/env/bin/python -m pip install --user x");
}

}  // namespace
}  // namespace symdoctor::packages
