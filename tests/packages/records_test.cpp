#include "symdoctor/packages/records.h"

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/result.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

using Names = std::vector<std::string>;
const std::string k_site = "/env/lib/python3.11/site-packages";

// A machine of its own, with records as the managers write them.
class Machine {
 public:
  void write(const std::string& path, std::string_view text) { m_scratch.write(path.substr(1), text); }
  void link(const std::string& path, std::string_view to) { m_scratch.link(path.substr(1), to); }

  static std::string conda_record(const std::string& path, int size, std::string_view more = "") {
    return fmt::format(R"({{"channel": "https://mirror.example/t/token/conda-forge/linux-64", "subdir": "linux-64",
  "constrains": ["pytorch * cpu*"], "depends": ["mkl >=2023,<2024.0a0", "python_abi 3.11.* *_cp311"],
  "files": ["share/a[1]", "{0}"],
  "paths_data": {{"paths": [{{"_path": "share/a[1]", "path_type": "softlink", "size_in_bytes": 99}},
    {{"_path": "{0}", "inode_paths": [], "path_type": "hardlink", {2} "size_in_bytes": {1}}}], "paths_version": 1}}}})",
                       path, size, more);
  }

  void conda(const std::string& stem, const std::string& path, int size, std::string_view more = "") {
    write("/env/conda-meta/" + stem + "-h0_0.json", conda_record(path, size, more));
  }

  std::string wheel(const std::string& name, const std::string& version, std::string_view record,
                    std::string_view installer = "pip\n", const std::string& site = k_site) {
    const std::string folder = fmt::format("{}/{}-{}.dist-info/", site, replace_all(name, "-", "_"), version);
    write(folder + "METADATA", fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n", name, version));
    write(folder + "INSTALLER", installer);
    write(folder + "RECORD", record);
    return folder;
  }

  [[nodiscard]] Records records() const { return Records(files()); }
  [[nodiscard]] std::shared_ptr<const files::FileSystem> files() const {
    return files::rooted_file_system(files::real_file_system(), m_scratch.root());
  }
  [[nodiscard]] std::string owner(const std::string& path) const {
    const std::optional<Package> package = records().owner(path);
    return package ? describe(*package) : "nobody";
  }

 private:
  testing::Scratch m_scratch;
};

Names requirements_of(const Package& package) {
  Names names;
  for (const Requirement& requirement : package.requirements) {
    names.push_back(requirement.name + " " + requirement.constraint);
  }
  return names;
}

TEST_CASE("a conda record names the owner, its channel and what it asks for") {
  Machine machine;
  machine.conda("lib-torch-2.1.2", "lib/libtorch.so.2", 4);
  machine.conda("accents-1", R"(bin/caf\u00e9)", 4);
  const Records records = machine.records();
  const Package package = records.owner("/env/lib/libtorch.so.2").value();
  CHECK(describe(package) == "lib-torch 2.1.2, conda");
  CHECK(package.channel == "conda-forge");
  CHECK(package.place == "/env");
  CHECK(requirements_of(package) == Names{"mkl >=2023,<2024.0a0", "python_abi 3.11.*", "pytorch "});
  CHECK(records.files_of(package) == Names{"/env/share/a[1]", "/env/lib/libtorch.so.2"});
  CHECK(records.find("Lib_Torch", {"/env"}).value().build == "h0_0");
  CHECK(machine.owner("/env/bin/caf\xc3\xa9") == "accents 1, conda");
  CHECK(machine.owner("/env/lib/libtorch.so") == "nobody");
  CHECK(machine.owner("/env/libtorch.so.2") == "nobody");
  CHECK(records.damaged().empty());
}

TEST_CASE("a wheel owns what its RECORD lists, also above the site directory") {
  Machine machine;
  machine.wheel("mkl", "2024.1", "../../libmkl_core.so.2,sha256=x,4\r\n\"a,b/c.so\",,\r\n", "uv");
  machine.wheel("six", "1", "six.so,,\n", "pip\n", "/app/vendor");
  CHECK(machine.owner("/env/lib/libmkl_core.so.2") == "mkl 2024.1, uv");
  CHECK(machine.owner(k_site + "/a,b/c.so") == "mkl 2024.1, uv");
  CHECK(machine.owner("/app/vendor/six.so") == "six 1, pip");
  CHECK(machine.records().files_of(machine.records().installed(k_site).at(0)) ==
        Names{"/env/lib/libmkl_core.so.2", k_site + "/a,b/c.so"});
}

TEST_CASE("requirements are those that surely hold, however the file was saved") {
  Machine machine;
  const std::string folder = machine.wheel("torch", "2.5.1", "a,,\n");
  machine.write(folder + "WHEEL", "Tag: cp311-cp311-manylinux1_x86_64\n");
  machine.write(folder + "METADATA",
                "\xEF\xBB\xBFName: torch\r\nVersion: 2.5.1\r\nRequires-Dist: sympy (>= 1.13)\r\nRequires-Dist: a[b]\r\n"
                "Requires-Dist: nccl ==2.21; platform_system == \"Linux\" and platform_machine == \"x86_64\"\r\n"
                "Requires-Dist: arm; platform_machine == \"aarch64\"\r\nRequires-Dist: win; sys_platform != 'linux'\r\n"
                "Requires-Dist: opt; sys_platform == 'linux' and extra == 'opt'\r\n\r\nRequires-Dist: prose\r\n");
  const Records records = machine.records();
  CHECK(requirements_of(records.find("torch", {k_site}).value()) == Names{"sympy >=1.13", "a ", "nccl ==2.21"});
  CHECK(records.damaged().empty());
}

TEST_CASE("a build that no index has is known by its version or its origin") {
  const auto installed = [](const std::string& version, std::string_view origin) {
    Machine machine;
    const std::string folder = machine.wheel("torch", version, "a,,\n");
    if (!origin.empty()) {
      machine.write(folder + "direct_url.json", origin);
    }
    return machine.records().installed(k_site).at(0);
  };
  for (const char* version : {"2.1.0a0+git1234", "0.16.0+fbb4cc5", "1.2.dev3+g1a2b3c4.d20240101"}) {
    CHECK(installed(version, "").is_self_built);
  }
  for (const char* version : {"2.1.0", "2.1.0+cu121", "2.6.0.dev20241112+cpu", "2.8.3+cu12torch2.4cxx11abifalse"}) {
    CHECK_FALSE(installed(version, "").is_self_built);
  }
  const Package editable = installed("1", R"({"url": "file:///src/my%20torch", "dir_info": {"editable": true}})");
  CHECK((editable.is_editable && editable.is_self_built));
  CHECK(editable.source == "/src/my torch");
  CHECK(installed("1", R"({"url": "https://u:secret@git.example/t", "vcs_info": {"vcs": "git", "commit_id": "ab"}})")
            .source == "git+https://git.example/t@ab");
  CHECK(
      installed("1", R"({"url": "file:///d/torch-1-cp311-cp311-linux_x86_64.whl", "archive_info": {}})").is_self_built);
  CHECK_FALSE(installed("1", R"({"url": "file:///d/torch-1-cp311-cp311-manylinux1_x86_64.whl"})").is_self_built);
}

TEST_CASE("eggs own their top-level packages") {
  Machine machine;
  const auto egg = [&](const std::string& record, const std::string& name, const std::string& module) {
    machine.write(record + "/PKG-INFO", "Name: " + name + "\nVersion: 0.1\n");
    machine.write(record + "/top_level.txt", name + "\n");
    machine.write(module, "");
    return machine.records().owner(module).value();
  };
  CHECK_FALSE(egg(k_site + "/old-0.1-py3.11.egg-info", "old", k_site + "/old/x.so").is_self_built);
  CHECK(egg(k_site + "/apex-0.1-py3.11.egg/EGG-INFO", "apex", k_site + "/apex-0.1-py3.11.egg/apex.abi3.so")
            .is_self_built);
  CHECK(egg("/src/ext/ext.egg-info", "ext", "/src/ext/ext/_C.so").source == "/src/ext");
  machine.write(k_site + "/ext.egg-link", "/src/ext\n.");
  const Package linked = machine.records().find("ext", {k_site}).value();
  CHECK(linked.is_editable);
  CHECK(machine.records().files_of(linked) == Names{"/src/ext/ext/_C.so"});
  CHECK(machine.owner("/src/ext/other.so") == "nobody");
}

TEST_CASE("conda owns what it installed, until pip overwrites it") {
  Machine machine;
  const std::string file = k_site + "/torch/_C.so";
  machine.conda("pytorch-2.1", "lib/python3.11/site-packages/torch/_C.so", 4);
  machine.write(file, "1234");

  SECTION("its RECORD is from before conda edited the file") {
    const std::string folder = machine.wheel("torch", "2.1", "torch/_C.so,sha256=x,3\n", "conda");
    machine.write(folder + "direct_url.json", R"({"url": "file:///build/work", "dir_info": {}})");
    CHECK(machine.owner(file) == "pytorch 2.1, conda");
    CHECK_FALSE(machine.records().clobbering(file));
    CHECK_FALSE(machine.records().find("torch", {k_site}).value().is_self_built);
  }
  SECTION("its INSTALLER is still that of the build") {
    machine.wheel("torch", "2.1", "torch/_C.so,sha256=x,3\n");
    machine.conda("pytorch-meta-2.1", "lib/python3.11/site-packages/torch-2.1.dist-info/RECORD", 23);
    CHECK(describe(machine.records().find("torch", {k_site}).value()) == "torch 2.1, conda");
    CHECK_FALSE(machine.records().clobbering(file));
  }
  SECTION("pip came later") {
    machine.wheel("torch", "2.5", "torch/_C.so,sha256=x,1500\n");
    machine.write(file, std::string(1500, 'x'));
    CHECK(machine.owner(file) == "torch 2.5, pip");
    const Clobbering clobbering = machine.records().clobbering(file).value();
    CHECK(clobbering.package.name == "pytorch");
    CHECK(clobbering.other.value().name == "torch");
    CHECK(clobbering.detail == "it has 1,500 bytes, and the record says 4");
  }
}

TEST_CASE("a file is clobbered only when a size proves it") {
  Machine machine;
  const auto is_clobbered = [&](const std::string& path, std::string_view bytes) {
    machine.write(path, bytes);
    return machine.records().clobbering(path).has_value();
  };
  machine.wheel("opencv-python", "4", "cv2.so,sha256=x,4\nsame.so,sha256=x,4\nunsized.so,,\n");
  machine.wheel("opencv-python-headless", "4", "cv2.so,sha256=y,2\nsame.so,sha256=x,4\nunsized.so,,\n");
  CHECK(is_clobbered(k_site + "/cv2.so", "12"));
  CHECK(machine.owner(k_site + "/cv2.so") == "opencv-python-headless 4, pip");
  CHECK_FALSE(is_clobbered(k_site + "/same.so", "1234"));
  CHECK_FALSE(is_clobbered(k_site + "/unsized.so", "1234"));

  machine.conda("script-1", "bin/tool", 5, R"("prefix_placeholder": "/build",)");
  machine.conda("library-1", "lib/liba.so", 5, R"("sha256": "a", "sha256_in_prefix": "b",)");
  CHECK_FALSE(is_clobbered("/env/bin/tool", "#!/env/bin/python"));
  CHECK_FALSE(is_clobbered("/env/share/a[1]", "a link's size is its target's"));
  CHECK_FALSE(is_clobbered("/env/lib/liba.so", "\177ELF1"));
  CHECK(is_clobbered("/env/lib/liba.so", "\177ELF"));
}

TEST_CASE("a conda record cut at any length is noted, and its neighbour is read") {
  Machine machine;
  machine.conda("good-1", "lib/libgood.so", 4);
  machine.write("/env/lib/libcut.so", "1234");
  const std::string whole = Machine::conda_record("lib/libcut.so", 4);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CAPTURE(length);
    machine.write("/env/conda-meta/cut-1-0.json", whole.substr(0, length));
    const Records records = machine.records();
    REQUIRE(records.owner("/env/lib/libgood.so").value().name == "good");
    REQUIRE_FALSE(records.clobbering("/env/lib/libcut.so"));
    REQUIRE(records.files_of(records.installed("/env").at(0)).size() <= 2);
    REQUIRE(records.damaged().size() == 1);
  }
}

TEST_CASE("a damaged distribution is noted, and keeps the name of its folder") {
  Machine machine;
  const std::string folder = machine.wheel("half", "1.0", "half.so,sha256=x,4\nother.so,sha2");
  machine.write(folder + "METADATA", "");
  machine.write(folder + "direct_url.json", std::string(100000, '['));
  machine.write(k_site + "/~orch-2.1.dist-info/METADATA", "Name: torch\nVersion: 2.1\n");
  const Records records = machine.records();
  CHECK(describe(records.owner(k_site + "/half.so").value()) == "half 1.0, pip");
  CHECK(records.installed(k_site).size() == 1);
  CHECK(records.damaged().size() == 4);
}

TEST_CASE("dpkg's lists are found under either name of a merged /usr") {
  Machine machine;
  machine.link("/lib", "usr/lib");
  machine.write("/usr/lib/libm.so.6", "");
  machine.write(
      "/var/lib/dpkg/status",
      "Package: gone\nStatus: deinstall ok config-files\n\n"
      "Package: tool\nStatus: install ok installed\nVersion: 1:2\n\n"
      "Package: libc6\nStatus: install ok installed\nArchitecture: amd64\nMulti-Arch: same\nVersion: 2.36-9\n");
  machine.write("/var/lib/dpkg/info/libc6:amd64.list", "/lib\n/lib/libm.so.6\n");
  machine.write("/var/lib/dpkg/info/tool.list", "/usr\n/usr/bin/tool\n");
  machine.write("/usr/lib/python3/dist-packages/yaml-6.dist-info/METADATA", "Name: yaml\nVersion: 6\n");
  const Records records = machine.records();
  CHECK(describe(records.owner("/usr/bin/tool").value()) == "tool 1:2, dpkg");
  CHECK(describe(records.owner("/usr/lib/libm.so.6").value()) == "libc6 2.36-9, dpkg");
  CHECK_FALSE(records.owner("/usr/bin/too"));
  CHECK(records.installed("").size() == 2);
  CHECK(records.files_of(records.find("tool", {""}).value()) == Names{"/usr/bin/tool"});
  CHECK(records.find("yaml", {"/usr/lib/python3/dist-packages"}).value().manager == Manager::dpkg);
}

TEST_CASE("apk's database names a file by its folder") {
  Machine machine;
  machine.write("/lib/apk/db/installed",
                "P:other\nV:1\nF:opt\nR:libz.so.1\n\nP:zlib\nV:1.3-r0\nF:usr\nF:usr/lib\nR:libz.so.1\n\n");
  CHECK(machine.owner("/usr/lib/libz.so.1") == "zlib 1.3-r0, apk");
  CHECK(machine.owner("/usr/libz.so.1") == "nobody");
}

TEST_CASE("a line of dpkg's list that is no absolute path names no file") {
  Machine machine;
  machine.write("/var/lib/dpkg/status", "Package: tool\nStatus: install ok installed\nVersion: 1\n");
  machine.write("/var/lib/dpkg/info/tool.list", "/usr/bin/tool\nin/torn\n");
  const Records records = machine.records();
  CHECK(records.files_of(records.find("tool", {""}).value()) == Names{"/usr/bin/tool"});
}

TEST_CASE("an empty dpkg database does not hide an RPM system") {
  Machine machine;
  CHECK_FALSE(system_manager(*machine.files()));
  machine.write("/var/lib/dpkg/status", "");
  machine.write("/var/lib/rpm/rpmdb.sqlite", "");
  CHECK(system_manager(*machine.files()) == Manager::rpm);
}

}  // namespace
}  // namespace symdoctor::packages
