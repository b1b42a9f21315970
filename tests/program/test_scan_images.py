"""Saved images, and --system."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from images import PACKERS, Hard, Link, docker_files, oci_files, tar_of
from program import ask, symdoctor
from venvs import shared, write


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    library = shared(folder / "libserve.so", defines=["serve"])
    source = "void serve(void); int main(void) { serve(); }"
    subprocess.run(
        ["cc", "-x", "c", "-", "-x", "none", library, "-o", folder / "server"], input=source, text=True, check=True
    )
    paths = re.findall(r"(/\S+) \(", subprocess.run(["ldd", "/bin/sh"], capture_output=True, text=True).stdout)
    base = {"etc": None, "bin": Link("usr/bin"), "usr/bin/sh": Path("/bin/sh").read_bytes()}
    return (
        {**base, **{path[1:]: Path(path).read_bytes() for path in paths}},
        library.read_bytes(),
        (folder / "server").read_bytes(),
    )


def saved(path, files):
    path.write_bytes(tar_of(files))
    return path


def gist(answer):
    return answer["status"], [(one["rule"], one["title"]) for one in answer["findings"] if one["severity"] == "error"]


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("layout", ["docker", "docker.gz", "oci", "folder"])
def test_layers_links_and_whiteouts_are_applied_in_order(tmp_path, parts, layout, pack):
    base, library, server = parts

    def scan(*layers):
        files = (docker_files if "docker" in layout else oci_files)(
            [base, *layers], {"Env": ["LD_LIBRARY_PATH=/opt/now"]}, PACKERS[pack]
        )
        path = tmp_path / f"image-{len(list(tmp_path.iterdir()))}"
        if layout == "folder":
            for name, data in files.items():
                write(path / name).write_bytes(data)
        else:
            path = path.with_suffix(".tar")
            path.write_bytes(gzip.compress(tar_of(files), 1) if layout.endswith("gz") else tar_of(files))
        return ask("scan", path)["status"]

    first = {
        "opt/v1/real.so": library,
        "opt/v1/libserve.so": Hard("opt/v1/real.so"),
        "opt/now": Link("/opt/v1"),
        "./app/sérver": server,
    }
    assert scan(first) == 0
    assert scan(first, {"opt/v1/.wh.libserve.so": b""}) == 1
    assert scan(first, {"opt/v1/.wh.real.so": b""}) == 0
    assert scan(first, {"opt/v1/other": b"", "opt/v1/.wh..wh..opq": b""}) == 1
    assert scan(first, {"opt/v1/libserve.so": library, "opt/v1/.wh..wh..opq": b""}) == 0
    assert scan(first, {"opt/v1": b"a file"}) == 1
    assert scan(first, {"opt/v1/.wh.libserve.so": b""}, {"opt/now/libserve.so": library}) == 0


def test_an_export_gives_the_report_of_its_tree(tmp_path, parts):
    base, _, server = parts
    image = saved(tmp_path / "export.tar", {**base, "app/server": server})
    (tmp_path / "tree").mkdir()
    subprocess.run(["tar", "-xf", image, "-C", tmp_path / "tree"], check=True)
    answers = [ask("scan", image), ask("scan", "--root", image), ask("scan", "--root", tmp_path / "tree")]
    for answer in answers:
        del answer["launch"]["root"]
    assert answers[0] == answers[1] == answers[2] and answers[0]["status"] == 1
    assert gist(ask("scan", "/bin/true", image)) == gist(answers[0])


@pytest.mark.parametrize(
    ("config", "verdict", "words"),
    [
        ({"Entrypoint": ["/start.sh"], "Cmd": ["./server"], "WorkingDir": "/app"}, "loads", ""),
        ({"Entrypoint": ["/start.sh"], "Cmd": ["./server"]}, "fails", "`/server`, which does not exist"),
        ({"Cmd": ["/app/server"]}, "fails", "libserve.so"),
        ({"Cmd": ["server"], "Env": ["PATH=/app", "LD_LIBRARY_PATH=/app/lib"], "Entrypoint": None}, "loads", ""),
        ({"Cmd": ["/bin/sh", "-c", "cd /app && LD_LIBRARY_PATH=lib ./server --port 80"]}, "loads", ""),
        ({"Entrypoint": ["/tini", "--", "/start.sh"], "Cmd": ["/app/server"]}, "loads", ""),
        ({"Cmd": ["/tini", "-s", "-p", "SIGTERM", "/app/server"]}, "fails", "libserve.so"),
        ({"Cmd": ["absent"]}, "fails", "the image starts `absent`"),
        ({"Cmd": ["/bash.sh"]}, "fails", "`/bin/bash`, which does not exist"),
        ({"Cmd": ["/bin/sh", "-c", 'eval "$X"']}, "unknown", "cannot be followed"),
    ],
)
def test_the_images_configuration_is_the_launch(tmp_path, parts, config, verdict, words):
    base, library, server = parts
    scripts = {
        "start.sh": b'#!/bin/sh\nexport LD_LIBRARY_PATH=/app/lib\nexec "$@"\n',
        "bash.sh": b"#!/bin/bash\n",
        "tini": base["usr/bin/sh"],
    }
    image = saved(
        tmp_path / "image.tar",
        docker_files([base, {"app/server": server, "app/lib/libserve.so": library, **scripts}], config),
    )
    answer = ask("diagnose", "--root", image)
    assert answer["verdict"] == verdict and words in "".join(one["title"] for one in answer["findings"])
    if verdict != "unknown":
        assert ask("scan", image)["status"] == answer["status"]


def test_the_missing_packages_come_as_one_line(tmp_path, parts):
    needs = [shared(tmp_path / name) for name in ("libssl.so.3", "libpng16.so.16", "libgomp.so.1")]
    subprocess.run(
        ["cc", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", *needs, "-o", tmp_path / "app"],
        input=b"int main(void) {}",
        check=True,
    )
    debian = {"etc/os-release": b"ID=debian\n", "var/lib/dpkg/status": b"", "app/app": (tmp_path / "app").read_bytes()}
    debian["app/twin"] = debian["app/app"]
    findings = ask("scan", saved(tmp_path / "image.tar", {**parts[0], **debian}))["findings"]
    assert len(findings) == 3
    assert {one["fixes"][0]["command"].removeprefix("sudo ") for one in findings} == {
        "apt install libgomp1 libpng16-16 libssl3"
    }


@pytest.mark.parametrize("pack", ["plain", "gzip"])
def test_a_layer_may_end_with_its_last_byte_of_data_as_umocis_do(tmp_path, parts, pack):
    def status(layer):
        files = {**docker_files([parts[0], {}], {}), "1/layer.tar": PACKERS[pack](layer)}
        return symdoctor("scan", saved(tmp_path / "image.tar", files)).returncode

    layer = tar_of({"note": b"hello"}).rstrip(b"\0")
    assert status(layer) == 0 and status(layer[:-1]) == 2


def test_no_entry_leads_outside(tmp_path, parts):
    base, library, server = parts
    write(tmp_path / "outside/libserve.so").write_bytes(library)
    layer = {"app/server": server, "out": Link(f"../../../..{tmp_path}/outside"), "out/new": b"x"}
    image = saved(tmp_path / "image.tar", docker_files([base, layer], {"Env": ["LD_LIBRARY_PATH=/out"]}))
    assert ask("scan", image)["status"] == 1 and not (tmp_path / "outside/new").exists()


def flipped(data):
    return data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda files: tar_of(files)[:3000], "cut short"),
        (lambda files: b"text" * 500, "no tar archive"),
        (lambda files: b"", "empty"),
        (lambda files: b"\xfd7zXZ\0" + bytes(600), "xz"),
        (lambda files: tar_of({"tool/README": b"x"}), "no image"),
        (lambda files: tar_of({**files, "0/layer.tar": flipped(files["0/layer.tar"])}), "layer `0/layer.tar`"),
        (lambda files: tar_of({**files, "0/layer.tar": files["0/layer.tar"][:999]}), "layer `0/layer.tar`"),
        (lambda files: tar_of({**files, "0/layer.tar": None}), "missing"),
        (lambda files: tar_of({**files, "0/layer.tar": tar_of({"../x": b""})}), "outside the image"),
        (lambda files: tar_of({**files, "0/layer.tar": tar_of({"x": Hard("y")})}), "hard link"),
        (lambda files: tar_of({**files, "config.json": b"{"}), "damaged"),
        (lambda files: tar_of({**files, "config.json": b'{"os": "windows"}'}), "Linux"),
        (lambda files: tar_of({**files, "manifest.json": b'[{"Layers": []}, {}]'}), "several images"),
    ],
)
def test_a_bad_archive_is_refused_by_name(tmp_path, parts, spoil, words):
    (tmp_path / "bad.tar").write_bytes(spoil(docker_files([parts[0]], {}, PACKERS["gzip"])))
    for others in ([], ["/bin/true"]):
        done = symdoctor("scan", *others, tmp_path / "bad.tar")
        assert done.returncode == 2 and "bad.tar" in done.stderr and words in done.stderr


# Each first came with this release of glibc.
CALLS = {"getrandom": 25, "statx": 28, "gettid": 30, "arc4random": 36}


@pytest.mark.parametrize("sysroot", os.environ.get("SYMDOCTOR_SYSROOTS", "").split(":"))
def test_another_system_is_judged_as_its_real_loader_does(tmp_path, sysroot):
    if not sysroot:
        pytest.skip("set SYMDOCTOR_SYSROOTS to trees of other releases of glibc")
    release = re.search(r"glibc-2\.(\d+)", sysroot)[1]
    loader = next(Path(sysroot).glob("lib64/ld-linux*"))
    for name in ["getpid", *CALLS]:
        library = shared(tmp_path / f"lib{name}.so", calls=[name], needs=["-lc"])
        real = subprocess.run(
            [loader, "--library-path", loader.parent, "--list", library], capture_output=True, text=True
        )
        fails = "not found" in real.stdout + real.stderr
        assert fails == (CALLS.get(name, 0) > int(release))
        for system in (f"manylinux_2_{release}", {"17": "rhel7", "28": "RHEL-8", "39": "ubuntu24.04"}[release]):
            answer = ask("diagnose", library, "--system", system)
            assert answer["status"] == fails
            assert not fails or name in str(answer["findings"][0]["missing"])


def test_another_system_is_told_what_comes_from_outside_the_bundle(tmp_path):
    own = shared(tmp_path / "bundle/libown.so", calls=["getrandom"], needs=["-lc"])
    outer = shared(tmp_path / "outer/libouter.so", calls=["statx"], needs=["-lc"])
    top = shared(tmp_path / "bundle/libtop.so", needs=[own, outer], runpath="$ORIGIN")
    env = {"LD_LIBRARY_PATH": outer.parent}
    titles = {one["rule"]: one["title"] for one in ask("scan", top.parent, "--system", "rhel7", env=env)["findings"]}
    assert titles["system/too-new-for-it"] == "`libown.so` needs GLIBC_2.25, which RHEL 7 does not have"
    assert "`libouter.so`" in titles["system/from-outside"] and "libown" not in titles["system/from-outside"]
    assert ask("scan", top.parent, "--system", "amazonlinux2", env=env)["status"] == 0
    shared(top, needs=[outer], runpath=outer.parent)
    for command, path in (("scan", top.parent), ("diagnose", top)):
        assert "system/from-outside" in [one["rule"] for one in ask(command, path, "--system", "rocky9")["findings"]]
    assert "rhel8" in symdoctor("scan", top, "--system", "plan9").stderr
