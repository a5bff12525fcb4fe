"""Reading and working the report in a browser."""

import pytest

import gaintree as gt

PENGUINS = gt.example("penguins")
CHOSEN = '[aria-selected="true"]'
only_in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def chosen(page):
    return int(page.get_attribute(CHOSEN, "data-card"))


def column_of(page, number):
    return page.locator(f"#rules tbody td:nth-child({number})").all_inner_texts()


def is_in_frame(page, selector):
    frame, box = (page.locator(name).bounding_box() for name in ("#frame", selector))
    return all(
        frame[start] <= box[start] <= frame[start] + frame[size] - box[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def try_row(page, row):
    """Fills the fields that the form has, and returns the answer."""
    page.evaluate(
        """(row) => {
            for (const { textContent, control } of document.querySelectorAll("#try label")) {
                const value = row[textContent] ?? "";
                const option = [...(control.options ?? [])].find(({ text }) => text === value);
                control.value = option ? option.value : value;
            }
            document.getElementById("try").requestSubmit();
        }""",
        row,
    )
    return page.inner_text("#result h3")
