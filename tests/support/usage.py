"""The commands and their options, as the help gives them."""

import re

from program import symdoctor

COMMANDS = re.findall(r"^  (\w+)", symdoctor().stdout.partition("\nCommands:\n")[2], re.MULTILINE)
assert "diagnose" in COMMANDS


def options_of(command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", symdoctor(command, "--help").stdout, re.MULTILINE)
