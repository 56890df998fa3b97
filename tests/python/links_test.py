"""Checks that every relative link in the project's Markdown leads to a file, and to its heading."""

import os
import re
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
HIDDEN = re.compile(r"^ *(`{3,}|~{3,}).*?^ *\1$|<!--.*?-->", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"(`+)(?:(?!\n\n).)+?\1", re.DOTALL)
# [text](target), [name]: target, and HTML's href and src.
LINK = re.compile(r'(?:\]\(\s*<?|^ *\[[^]^]+\]: +<?|\b(?:href|src)=")([^\s)>"]+)', re.MULTILINE)


def pages_in(root):
    """Without git, which a source archive lacks. Build folders and environments are left out."""
    for folder, children, files in os.walk(root):
        is_generated = {"CMakeCache.txt", "pyvenv.cfg"} & set(files) or "conda-meta" in children
        if is_generated and folder != str(root):
            children.clear()
            continue
        children[:] = [name for name in children if not re.fullmatch(r"\..*|build.*|dist", name)]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def visible_text(page):
    return HIDDEN.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As on GitHub: lower case, no punctuation, hyphens for spaces, and a number on a repeat."""
    text = visible_text(page)
    anchors = set(re.findall(r'<a (?:id|name)="(.*?)"', text))
    for heading in re.findall(r"^#{1,6} +(.*?)(?: +#+)? *$", text, re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).lower()
        anchor = base = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{base}-{repeats}"
        anchors.add(anchor)
    return anchors


def broken_links(page, root):
    for link in LINK.findall(CODE.sub("", visible_text(page))):
        if re.match(r"[a-z][a-z0-9+.-]*:|//", link):
            continue
        name, _, anchor = unquote(link).partition("#")
        folder = root if name.startswith("/") else page.parent
        target = (folder / name.lstrip("/") if name else page).resolve()
        exists = target.exists() and target.is_relative_to(root)
        if not exists or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            yield link


class Links(unittest.TestCase):
    def test_every_link_resolves(self):
        pages = sorted(pages_in(ROOT))
        self.assertIn(ROOT / "README.md", pages)
        broken = [
            f"{page.relative_to(ROOT)}: {link}"
            for page in pages
            for link in broken_links(page, ROOT)
        ]
        if broken:
            self.fail("these links are broken:\n" + "\n".join(broken))

    def test_broken_links_are_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "a.md").resolve()
            page.write_text(
                "# 1. Flags of `run`, [and more](a.md)\n## Twice\n## Twice\n"
                "```sh\n# Comment\n[a](in-a-block.md)\n```\n`[a](in-code.md)`\n"
                "[a](#1-flags-of-run-and-more) [`a`](a.md#twice-1) [a](https://example.com/a)\n"
                "[a\nb](b.md) ![a](a.png) [a](#comment) [a](a.md#twice-2) [a](..)\n"
            )
            self.assertEqual(
                list(broken_links(page, page.parent)),
                ["b.md", "a.png", "#comment", "a.md#twice-2", ".."],
            )


if __name__ == "__main__":
    unittest.main()
