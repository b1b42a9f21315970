// Layouts that this machine does not have, and sources that no Python would take. tests/program holds the comparisons
// with real interpreters.

#include <sys/stat.h>

#include <random>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/imports.h"

namespace symdoctor::python {
namespace {

using Names = std::vector<std::string>;
const std::string k_site = "/opt/py/lib/python3.11/site-packages";

class Machine {
 public:
  Machine() { install("/opt/py"); }

  void write(const std::string& path, std::string_view text = "") {
    chmod(m_scratch.write(path.substr(1), text).c_str(), 0755);
  }
  void link(const std::string& path, std::string_view to) { m_scratch.link(path.substr(1), to); }

  void install(const std::string& prefix, const std::string& name = "python3.11", const std::string& lib = "lib") {
    write(prefix + "/bin/" + name);
    link(prefix + "/bin/python", name);
    write(fmt::format("{}/{}/{}/os.py", prefix, lib, name));
    write(fmt::format("{}/{}/{}/site-packages/README", prefix, lib, name));
  }

  void make_venv(const std::string& prefix) {
    write(prefix + "/pyvenv.cfg", "home = /opt/py/bin\r\ninclude-system-site-packages = false\r\n");
    link(prefix + "/bin/python", "/opt/py/bin/python");
  }

  [[nodiscard]] loader::Launch launch() const {
    loader::Launch launch;
    launch.disk =
        std::make_shared<loader::Disk>(files::rooted_file_system(files::real_file_system(), m_scratch.root()));
    launch.environment = environment;
    launch.cwd = cwd;
    return launch;
  }

  [[nodiscard]] Interpreter python(const std::string& path = "/opt/py") const {
    return read_interpreter(launch(), path).value();
  }

  [[nodiscard]] std::string active() const {
    return active_interpreter(launch()).value().value_or(Interpreter()).prefix;
  }

  // The modules that a source opens with everything at stake.
  Names sure_opens(std::string_view source) {
    write(k_site + "/subject.py", source);
    Names names;
    const std::shared_ptr<const Plan> plan = plan_import(python(), m_rules, "subject");
    for (const loader::Open& open : plan->opens) {
      if (open.on_failure == OnFailure::fatal) {
        names.push_back(open.module);
      }
    }
    return names;
  }

  Environment environment;
  std::string cwd = "/";

 private:
  testing::Scratch m_scratch;
  rules::RuleSet m_rules;
};

constexpr std::string_view k_awkward_source = R"py(# it's a comment
"""import no"""
import sys, \
    a as _a
def f(x=")",
y=[1,
2]):
    s = '"""'
    t = '''
import no
\''''
    u = "continued \
import no"
# import no
    import no
class C:
	def g(self): import no
text = r"\""; import b
if sys.version_info[:2] >= (3, 8) and not sys.platform.startswith(("win", "darwin")): import c
else: import no
try:
    from d import (x,  # )
        y)
except (OSError, ImportError) as error:
    raise RuntimeError(f"{error!r}") from error
)py";

TEST_CASE("imports are told from text that looks like them, however the file was saved") {
  Machine machine;
  for (const char* name : {"a", "b", "c", "d", "no"}) {
    machine.write(fmt::format("{}/{}.so", k_site, name));
  }
  const Names all = {"a", "b", "c", "d"};
  CHECK(machine.sure_opens(k_awkward_source) == all);
  CHECK(machine.sure_opens(replace_all(k_awkward_source, "\n", "\r\n")) == all);
  CHECK(machine.sure_opens("\xEF\xBB\xBFimport a") == Names{"a"});

  SECTION("cut off anywhere, it never yields an import that is not made") {
    for (std::size_t length = 0; length < k_awkward_source.size(); ++length) {
      CAPTURE(length);
      const Names found = machine.sure_opens(k_awkward_source.substr(0, length));
      REQUIRE(found.size() <= all.size());
      CHECK(std::equal(found.begin(), found.end(), all.begin()));
    }
  }
}

TEST_CASE("whatever follows it, the first import is found") {
  const std::vector<std::string_view> pieces = split(
      "if |else|elif |try|except |finally|with |suppress|def f|f|(|)|[|]|:|\n|\n  |\n    |;|,|.|=|==|not | in | is "
      "| and | or |\"|'''|\\|#|import |from |*|raise|return|sys.version_info|sys.platform|os.environ|os.getenv|get"
      "|CDLL|import_module|'libx.so'|0|2|x|__all__|startswith|\r|\xFF",
      "|");
  Machine machine;
  machine.write(k_site + "/a.so");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same sources each time.
  for (int round = 0; round < 600; ++round) {
    std::string source = "import a\nif ";
    for (int count = 0; count < 3 + (round % 80); ++count) {
      source += pieces[random() % pieces.size()];
    }
    CAPTURE(source);
    CHECK(machine.sure_opens(source) == Names{"a"});
  }
}

TEST_CASE("deep nesting and endless recursion are cut short") {
  Machine machine;
  machine.write(k_site + "/a.so");
  std::string nested;
  for (std::size_t depth = 0; depth < 2000; ++depth) {
    nested += std::string(depth, ' ') + "if x:\n";
  }
  CHECK(machine.sure_opens(nested + "import a") == Names{"a"});
  CHECK(machine.sure_opens("if " + std::string(50000, '(') + std::string(50000, ')') + ": pass\nimport a") ==
        Names{"a"});
  CHECK(machine.sure_opens("def f():\n g(); g()\ndef g():\n import a\n f(); f()\nf()") == Names{"a"});
}

TEST_CASE("the active environment is the first that there is") {
  Machine machine;
  machine.install("/conda");
  machine.write("/conda/condabin/conda");
  machine.install("/conda/envs/ml");
  machine.make_venv("/venv");
  machine.make_venv("/project/.venv");
  machine.write("/project/pyproject.toml");
  machine.cwd = "/project/src";
  machine.environment = {{"VIRTUAL_ENV", "/venv"}, {"CONDA_PREFIX", "/conda/envs/ml"}, {"PATH", "/none:/opt/py/bin"}};

  CHECK(machine.active() == "/venv");
  machine.environment.erase("VIRTUAL_ENV");
  CHECK(machine.active() == "/conda/envs/ml");
  machine.environment["CONDA_PREFIX"] = "/conda";
  CHECK(machine.active() == "/project/.venv");
  machine.cwd = "/";
  CHECK(machine.active() == "/opt/py");
  machine.environment["PATH"] = "/none";
  CHECK(machine.active().empty());
}

TEST_CASE("the environment of a tool that uvx or pipx runs is passed over") {
  Machine machine;
  for (const char* prefix : {"/uv/archive-v0/abc", "/uv/tools/x", "/pipx/venvs/x", "/venv"}) {
    machine.make_venv(prefix);
    machine.write(std::string(prefix) + "/bin/symdoctor");
  }
  machine.write("/uv/tools/x/uv-receipt.toml");
  machine.write("/pipx/venvs/x/pipx_metadata.json");
  machine.environment["PATH"] = "/uv/archive-v0/abc/bin:/uv/tools/x/bin:/pipx/venvs/x/bin:/venv/bin";
  CHECK(machine.active() == "/venv");
}

TEST_CASE("a pyenv shim stands for the chosen version") {
  Machine machine;
  for (const char* version : {"3.11.2", "3.11.10", "3.11-dev", "other"}) {
    machine.install(std::string("/pyenv/versions/") + version);
  }
  machine.write("/pyenv/shims/python", "#!/usr/bin/env bash\nexport PYENV_ROOT=/pyenv\n");
  machine.environment["PATH"] = "/pyenv/shims:/opt/py/bin";
  CHECK(machine.active() == "/opt/py");
  machine.write("/pyenv/version", "3.11.2\n");
  CHECK(machine.active() == "/pyenv/versions/3.11.2");
  machine.write("/work/.python-version", "# ours\r\n3.11\r\n");
  machine.cwd = "/work/deep";
  CHECK(machine.active() == "/pyenv/versions/3.11.10");
  machine.environment["PYENV_VERSION"] = "absent:other";
  CHECK(machine.active() == "/pyenv/versions/other");
}

TEST_CASE("each distribution's site folders are found") {
  Machine machine;
  SECTION("Debian") {
    machine.install("/usr");
    machine.write("/usr/lib/python3.11/site.py", "'dist-packages'");
    machine.write("/usr/lib/python3/dist-packages/x.py");
    machine.write("/usr/local/lib/python3.11/dist-packages/x.py");
    CHECK(machine.python("/usr").site_folders ==
          Names{"/usr/local/lib/python3.11/dist-packages", "/usr/lib/python3/dist-packages"});
  }
  SECTION("Fedora") {
    machine.install("/usr", "python3.11", "lib64");
    machine.write("/usr/lib64/python3.11/site.py", "'RPM_BUILD_ROOT'");
    machine.write("/usr/lib/python3.11/site-packages/x.py");
    machine.write("/usr/local/lib64/python3.11/site-packages/x.py");
    CHECK(machine.python("/usr").site_folders == Names{"/usr/local/lib64/python3.11/site-packages",
                                                       "/usr/lib64/python3.11/site-packages",
                                                       "/usr/lib/python3.11/site-packages"});
  }
}

TEST_CASE("a free-threaded build imports only its own extensions") {
  Machine machine;
  machine.install("/free", "python3.13t");
  machine.write("/free/lib/python3.13t/site-packages/a.cpython-313-x86_64-linux-gnu.so");
  machine.write("/free/lib/python3.13t/site-packages/b.cpython-313t-x86_64-linux-gnu.so");
  const Interpreter python = machine.python("/free");
  CHECK(python.is_free_threaded);
  CHECK(python.version == "3.13");
  const std::vector<Module> modules = top_level_modules(python);
  REQUIRE(modules.size() == 2);
  CHECK(modules[0].kind == Module::Kind::foreign);
  CHECK(modules[1].kind == Module::Kind::extension);
}

TEST_CASE("a file lies in an environment, but not every file under /usr lies in its Python") {
  Machine machine;
  machine.install("/usr");
  machine.link("/usr/bin/python3", "python3.11");
  machine.install("/conda");
  machine.write("/conda/conda-meta/history");
  machine.make_venv("/venv");
  machine.link("/home/u/.local/bin/python3.11", "/opt/py/bin/python");
  const loader::Launch launch = machine.launch();
  const auto around = [&](const std::string& path) {
    return interpreter_around(launch.disk->files(), path).value_or("");
  };
  CHECK(around("/conda/lib/libz.so") == "/conda/bin/python");
  CHECK(around("/venv/lib/python3.11/site-packages/a/b.so") == "/venv/bin/python");
  CHECK(around("/usr/lib/python3/dist-packages/a.so") == "/usr/bin/python3");
  CHECK(around("/usr/local/lib/python3.11/dist-packages/a.so") == "/usr/bin/python3.11");
  CHECK(around("/usr/lib/libz.so").empty());
  CHECK(around("/home/u/.local/lib/python3.11/site-packages/a.so").empty());
}

TEST_CASE("a module is left out of a build only when it is not compiled in either") {
  Machine machine;
  for (int count = 0; count < 10; ++count) {
    machine.write(fmt::format("/opt/py/lib/python3.11/lib-dynload/_m{}.so", count));
  }
  machine.write("/opt/py/lib/python3.11/lib-dynload/_ssl.so");
  machine.write("/opt/py/lib/python3.11/_sysconfigdata_x.py",
                "{'MODBUILT_NAMES': 'posix '\n 'zlib  _bz2',\n 'MODSHARED_NAMES': '_bz2',\n 'OTHER': '_sqlite3'}");
  const Interpreter python = machine.python();
  CHECK(is_left_out(python, "_sqlite3"));
  CHECK(is_left_out(python, "_bz2"));
  CHECK_FALSE(is_left_out(python, "zlib"));
  CHECK_FALSE(is_left_out(python, "_ssl"));
  CHECK_FALSE(is_left_out(python, "sys"));
}

TEST_CASE("what is no interpreter is said to be none") {
  Machine machine;
  machine.write("/bin/ls");
  machine.link("/venv/bin/python", "/gone/python3");
  CHECK(read_interpreter(machine.launch(), "/bin/ls").error().message == "/bin/ls is no Python interpreter");
  CHECK(contains(read_interpreter(machine.launch(), "/venv").error().message, "/gone/python3, which is gone"));
  CHECK(contains(read_interpreter(machine.launch(), "/opt").error().message, "no bin/python"));
}

}  // namespace
}  // namespace symdoctor::python
