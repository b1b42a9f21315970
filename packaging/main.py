"""`python -m symdoctor`: starts the program that this wheel has installed, for this very Python."""

import os
import sys
from importlib.metadata import files

program = next(path.locate() for path in files("symdoctor") or [] if path.parts[-2:] == ("bin", "symdoctor"))
environment = dict(os.environ, PATH=os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", ""))
os.execve(str(program), [os.path.join(sys.prefix, "bin", "symdoctor"), *sys.argv[1:]], environment)
