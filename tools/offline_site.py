"""Remove the two remote scripts that Quarto adds to any page with an HTML table. None uses them."""

import argparse
import re
from pathlib import Path

UNUSED = re.compile(
    r'<script src="https://[^"]*/(?:jquery|require)\.min\.js"[^>]*></script>'
    r"|<script[^>]*>define\('jquery'[^<]*</script>"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="the folder that Quarto wrote")
    for page in parser.parse_args().site.rglob("*.html"):
        page.write_text(UNUSED.sub("", page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
