"""index_rules.py FOLDER OUTPUT

Writes the built-in rule files as constant C++ data, so that symdoctor parses none of them when it runs.
"""

import sys
import tomllib
from pathlib import Path


def quoted(text: str) -> str:
    plain = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(plain)}"sv'


def main(folder: Path, output: Path) -> None:
    files = {}
    for path in sorted(folder.rglob("*.toml")):
        try:
            files[path.relative_to(folder).as_posix()] = tomllib.loads(path.read_text(encoding="utf-8"))
        except tomllib.TOMLDecodeError as error:
            sys.exit(f"{path}: {error}")

    # Breadth first, so that the children of a node lie side by side. The list grows as it is walked.
    nodes: list[tuple[str, object]] = [("", files)]
    rows = []
    for key, value in nodes:
        if isinstance(value, dict | list):
            children = list(value.items()) if isinstance(value, dict) else [("", item) for item in value]
            kind = "table" if isinstance(value, dict) else "list"
            rows.append(f"{{{kind}, 1, {quoted(key)}, {{}}, 0, k_nodes + {len(nodes)}, {len(children)}}}")
            nodes += children
        elif isinstance(value, int):
            rows.append(f"{{{'flag' if isinstance(value, bool) else 'number'}, 1, {quoted(key)}, {{}}, {int(value)}}}")
        else:
            rows.append(f"{{text, 1, {quoted(key)}, {quoted(str(value))}}}")
    table = ",\n".join(rows)
    output.write_text(f"""#include "toml_node.h"

namespace symdoctor::rules {{
using namespace std::string_view_literals;
using enum TomlNode::Type;
const TomlNode k_nodes[{len(rows)}] = {{
{table}}};
std::span<const TomlNode> builtin_files() {{
  return k_nodes[0].children();
}}
}}
""")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
