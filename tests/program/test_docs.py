"""The manual is true: its commands parse, its output is what they print, its links resolve, and all is there."""

import functools
import re
import shlex
import shutil
import sys

import pytest
import scenes
from picture import picture
from program import PLAIN_ENVIRONMENT, PROJECT, SYMDOCTOR, assert_current, symdoctor
from terminal import in_terminal, without_colour
from venvs import SUFFIX

PAGES = sorted([*PROJECT.glob("README*.md"), *PROJECT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>\w+): (?P<name>\S+) -->\n)? *```(?P<language>\w*)\n(?P<text>.*?)^ *```$", re.M | re.S
)
CODE = re.compile(r"(`+)(.+?)\1", re.S)


def prose_of(page):
    return BLOCK.sub("", page.read_text())


@functools.cache
def options_by_command():
    listing = symdoctor("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    helps = {name: symdoctor(name, "--help").stdout for name in re.findall(r"^  (\w+)", listing, re.M)}
    return {name: re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M) for name, text in helps.items()}


def arguments_in(line):
    """What follows each `symdoctor` that a shell would run."""
    starts = r"(?:^|[|;&($]|\bexec|run:|^\s*-)\s*(?:\w+=\S*\s+)*(?:\S*/)?symdoctor +(?=[\w.-])"
    named = rf"(?<![\w-])symdoctor +(?=(?:{'|'.join(options_by_command())})\b)"
    for start in sorted({found.end() for pattern in (starts, named) for found in re.finditer(pattern, line)}):
        lexer = shlex.shlex(line[start:], posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = []
        for word in lexer:
            if set(word) <= set("|;&()<>"):
                break
            words.append(word)
        yield words


def command_lines(page):
    blocks = [block for block in BLOCK.finditer(page.read_text()) if block["language"] not in ("", "toml", "cpp")]
    lines = [line for block in blocks for line in block["text"].splitlines()]
    lines = [line for line in lines if "`" not in line or line.startswith("$ ")]  # Not the sentences of an output.
    lines += [" ".join(code.split()) for _, code in CODE.findall(prose_of(page))]
    return [words for line in lines for words in arguments_in(line)]


def usage_error(words):
    """Runs nothing: a bad value is put after the other options, and the parser must get as far as that."""
    if words[0] == "COMMAND" or (len(words) == 1 and words[0] in options_by_command()):
        return ""
    if "--help" in words or words[0] in ("--version", "generate"):
        return symdoctor(*(words[: words.index("-o")] if "-o" in words else words)).stderr
    end = words.index("--") if "--" in words else len(words)
    done = symdoctor(*words[:end], "--color=last", *words[end:])
    return "" if "not `last`" in done.stdout + done.stderr else done.stdout + done.stderr or "it ran"


@each_page
def test_every_command_line_parses(page):
    assert {shlex.join(words): error for words in command_lines(page) if (error := usage_error(words))} == {}


@pytest.mark.parametrize(
    "line",
    [
        "symdoctor diagnos torch",
        "a | symdoctor explain --text",
        "x=$(tools/symdoctor tree a b)",
        "- run: symdoctor scan --format xml",
    ],
)
def test_a_wrong_command_line_would_be_caught(line):
    (words,) = arguments_in(line)
    assert usage_error(words)


def transcript(folder, scene, commands, files=()):
    """What one shell prints for these commands, in words that are the same on every machine."""
    # Wider than the terminal, so that the layout is the same wherever the temporary folder is.
    work = folder.resolve() / ("work" * 20)
    work.mkdir(parents=True)
    variables = {**PLAIN_ENVIRONMENT, **getattr(scenes, scene)(work)}
    (folder / "symdoctor").symlink_to(SYMDOCTOR)
    variables["PATH"] = f"{folder}:{variables['PATH']}:{PLAIN_ENVIRONMENT['PATH']}"
    for name, text in files:
        with open(work / name, "a") as file:
            file.write(text)
    script = "".join(f"printf '$ %s\\n' {shlex.quote(command)}\n{command}\n" for command in commands)
    shown = in_terminal([shutil.which("bash"), "-c", script], env=variables, cwd=work)
    for own, usual in {
        str(work): "/work",
        f"/python{sys.version_info.major}.{sys.version_info.minor}/": "/python3.11/",
        SUFFIX: ".cpython-311-x86_64-linux-gnu.so",
    }.items():
        shown = shown.replace(own, usual)
    return shown


def keeping_counts(old, new):
    """How many files an interpreter loads depends on its build, so that number alone is no difference."""
    count = re.compile(r"\d+ files checked")
    return old if count.sub("", old) == count.sub("", new) else new


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_the_output_shown_is_what_the_commands_print(page, tmp_path):
    text = page.read_text()
    files = [(block["name"], block["text"]) for block in BLOCK.finditer(text) if block["mark"] == "file"]

    def run_again(block):
        if block["language"] != "console":
            return block[0]
        assert block["mark"] == "scene", "a console block needs a scene"
        commands = re.findall(r"^\$ (.*)", block["text"], re.M)
        shown = without_colour(transcript(tmp_path / str(block.start()), block["name"], commands, files))
        return block[0].replace(block["text"], keeping_counts(block["text"], shown))

    assert_current(page, BLOCK.sub(run_again, text))


def test_the_picture_is_what_diagnose_prints(tmp_path):
    page = PROJECT / "docs/diagnosis.svg"
    drawn = picture(transcript(tmp_path, "ijit", ["symdoctor diagnose torch"]))
    assert_current(page, keeping_counts(page.read_text(), drawn))


def test_every_whole_rule_file_passes_its_check(tmp_path):
    blocks = [block["text"] for page in PAGES for block in BLOCK.finditer(page.read_text())]
    files = [text for text in blocks if text.startswith("format = 1\n")]
    assert files
    for text in files:
        (tmp_path / "site.toml").write_text(text)
        done = symdoctor("rules", "check", tmp_path / "site.toml")
        assert done.returncode == 0, done.stdout + done.stderr


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\(([^)\s]+)\)", CODE.sub("code", prose_of(page)))
    parts = [link.partition("#") for link in links if "://" not in link]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


@each_page
def test_every_link_resolves(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target.name


def test_the_readme_lists_every_page():
    assert set(PAGES) - {target for target, _ in links_of(PROJECT / "README.md")} == {PROJECT / "README.md"}


def test_every_command_and_option_is_described():
    shared = prose_of(PROJECT / "docs/commands.md")
    assert {"diagnose", "fix"} <= options_by_command().keys() and "--host" in options_by_command()["diagnose"]
    for command, options in options_by_command().items():
        row = re.search(rf"^\| \[`(?:[^`]*`, `)?{command}\b.*?`\]\(([\w.]*)", shared, re.M)
        assert row, f"docs/commands.md has no row for {command}"
        text = shared + (PROJECT / "docs" / (row[1] or "commands.md")).read_text() + prose_of(PROJECT / "docs/ci.md")
        assert [option for option in options if not re.search(rf"{option}(?![\w-])", text)] == [], command
