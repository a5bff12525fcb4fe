"""Sphinx's settings for the manual's site, which `make docs` builds in site/.

The site has the repository's layout, with the README as its home page, so the same relative links
work there and in plain Markdown. What only Sphinx can read is added to the pages during the build.
"""

import inspect
import re
import shutil

from sphinx.application import Sphinx
from sphinx.search.zh import SearchChinese

import gaintree

CONTENTS = {
    "Guide": [
        "docs/tutorial",
        "docs/guide/trees",
        "docs/guide/size",
        "docs/guide/imbalance",
        "docs/guide/regression",
        "docs/guide/groups-and-time",
        "docs/guide/rates",
        "docs/guide/survival",
        "docs/guide/uplift",
        "docs/guide/checking",
        "docs/guide/editing",
        "docs/guide/deploying",
        "docs/guide/textbooks",
        "docs/guide/gomoku",
    ],
    "中文": ["README.zh", "docs/guide/textbooks.zh"],
    "Reference": [
        "docs/reference/functions",
        "docs/reference/options",
        "docs/reference/api",
        "docs/reference/input",
        "docs/reference/learners",
        "docs/reference/evaluation",
        "docs/reference/explanations",
        "docs/reference/pictures",
        "docs/reference/exports",
        "docs/reference/model-format",
        "docs/reference/large-tables",
        "docs/reference/scikit-learn",
        "docs/reference/language",
        "docs/reference/installing",
        "src/gaintree/examples/README",
    ],
    "The project": [
        "docs/accuracy",
        "docs/performance",
        "CHANGELOG",
        "docs/architecture",
        "CONTRIBUTING",
        "tests/data/README",
    ],
}

project = "gaintree"
release = gaintree.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "src/gaintree/examples/README.md", "tests/data/README.md"]
myst_heading_anchors = 4
default_role = "code"  # docstrings put names between single backticks
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# scikit-learn writes these methods' docstrings, with links into its own site.
ROUTED = ("fit", "predict", "predict_proba", "score", "transform")
autodoc_default_options = {"exclude-members": ", ".join(f"set_{name}_request" for name in ROUTED)}
napoleon_use_param = False  # or words in a type, such as "rows", become links to attributes
napoleon_custom_sections = [("Attributes", "params_style")]

html_theme = "furo"
html_title = f"gaintree {release}"
html_search_language = "zh"  # splits Chinese into words, and stems English too
# Sphinx 9 looks up the stemmer by this name, and has none called Chinese, so search would hang.
SearchChinese.language_name = "English"
html_show_copyright = False
html_copy_source = False


def add_directives(app: Sphinx, page: str, source: list[str]) -> None:
    """Give the home page the table of contents, and the API page its docstrings."""
    if page == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "\n".join(pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    if page == "docs/reference/api":
        source[0] = re.sub(r"(?m)^- `gt\.(\w+)`$", lambda item: documented(item[1]), source[0])


def documented(name: str) -> str:
    """The directive that shows the docstring of a public function or class."""
    if not inspect.isclass(getattr(gaintree, name)):
        directive = f".. autofunction:: gaintree.{name}"
    else:
        directive = f".. autoclass:: gaintree.{name}\n   :members:"
    if name == "CARTClassifier":  # the methods that all estimators share are shown once
        directive += "\n   :inherited-members: BaseEstimator, _MetadataRequester"
    return f"```{{eval-rst}}\n{directive}\n```"


def add_index(app: Sphinx, error: Exception | None) -> None:
    """A web server looks for the home page under the name index.html."""
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_directives)
    app.connect("build-finished", add_index)
