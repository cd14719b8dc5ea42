"""Write docs/papers.md, "The papers reproduced", and its pictures.

Each part is a module of this package with a `TITLE` and a function `claims`, which yields them.
Parts that are not named keep their text.
"""

import importlib
import re
import warnings

import matplotlib

from bench import ROOT
from bench.measuring import make_parser

PARTS = ["scgp", "extension", "sgae"]
PAGE = ROOT / "docs/papers.md"
HEAD = """\
# The papers reproduced

Parcella implements SCGP and SCGP-Extension (Wu et al., Cell Reports Methods 2024) and SGAE (Cao \
et al., GigaScience 2024). This page tests the main claims for which [our data](benchmarks.md) \
suffice. "Ours as published" is `--variant paper`, and "ours by default" is the same command \
without it. ARI is the adjusted Rand index. Our defaults were chosen on these data, and the \
papers' settings were not.

`python -m bench.papers` writes this page, so edit `bench/papers` instead.
"""


def part_text(name: str) -> str:
    module = importlib.import_module(f"bench.papers.{name}")
    claims = [claim.markdown(f"{name}_{i}") for i, claim in enumerate(module.claims(), 1)]
    return "\n\n".join([f"## {module.TITLE}", *claims])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    asked = parser.parse_args().parts or PARTS
    if unknown := set(asked) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    matplotlib.use("agg")
    pieces = re.split(r"^<!-- (\w+) -->$", PAGE.read_text(), flags=re.MULTILINE)
    texts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    for name in asked:
        texts[name] = part_text(name)
        parts = (f"\n<!-- {part} -->\n{texts[part].strip()}\n" for part in PARTS if part in texts)
        PAGE.write_text(HEAD + "".join(parts))


if __name__ == "__main__":
    main()
