"""Draw the figures of the committed records: `make reports`.

A picture's bytes depend on the platform, so one that is in git is replaced only if its table
has changed. `tdgbench plot` replaces them all.
"""

import re
from pathlib import Path

from PIL import Image, PngImagePlugin

import tdgbench

ROOT = Path(__file__).parents[1]


def linked_figures() -> list[Path]:
    """Those that a page links to, which are the ones in git."""
    text = "".join(
        page.read_text("utf-8") for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
    )
    links = re.findall(r"\]\((?:\.\./)?(results/figures/[^)]+\.png)\)", text)
    return sorted({ROOT / link for link in links})


def content(picture: Path) -> bytes | None:
    table = picture.with_suffix(".csv")
    return table.read_bytes() if table.exists() else None


def draw(results: Path, committed: list[Path]) -> None:
    before = {path: (content(path), path.read_bytes()) for path in committed if path.exists()}
    tdgbench.plot(results=results)
    for path, (shown, picture) in before.items():
        if content(path) == shown:
            path.write_bytes(picture)


def shrink(path: Path) -> None:
    """Keep 256 colours, which takes a third of the space."""
    with Image.open(path) as picture:
        if picture.mode == "P":
            return
        tags = PngImagePlugin.PngInfo()
        tags.add_text("Software", picture.info["Software"])  # `plot` knows its own files by this
        picture.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(path, pnginfo=tags)


if __name__ == "__main__":
    draw(ROOT / "results", linked_figures())
    for figure in linked_figures():
        shrink(figure)
