"""A MkDocs hook that gives the site the repository's layout.

The README is then the home page, and the same relative links work there and in plain Markdown.
"""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PATTERNS = (
    "*.md",
    "docs/**/*.md",
    "docs/images/*.png",
    "docs/images/*.svg",
    "examples/gomoku/*.svg",
    "src/gaintree/examples/README.md",
    "tests/data/README.md",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(ROOT) for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]
    ours = [
        File(path.as_posix(), str(ROOT), config.site_dir, config.use_directory_urls)
        for path in paths
    ]
    return Files([*of_theme, *ours])
