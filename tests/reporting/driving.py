"""Reading and working the report in a browser."""

import numpy as np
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


def cut_off_texts(page):
    """The texts that their card cuts short, or that run out of it or into another card."""
    return page.evaluate(
        """() => {
            const boxOf = (part) => part.getBoundingClientRect();
            const overlap = (a, b) => a.left < b.right && b.left < a.right
                && a.top < b.bottom && b.top < a.bottom;
            const cards = [...document.querySelectorAll(".card")];
            return cards.flatMap((card) => [...card.querySelectorAll("b, small, .branch span")]
                .filter((text) => text.scrollWidth > text.clientWidth
                    || text.scrollHeight > text.clientHeight + 4
                    || boxOf(text).bottom > boxOf(card).bottom
                    || cards.some((other) => other !== card && overlap(boxOf(text), boxOf(other))))
                .map((text) => text.textContent));
        }"""
    )


def wordy_table(labels=("stays", "leaves"), n_rows=1500):
    """Its cards have long figures, if `w` is taken as weights."""
    random = np.random.default_rng(0)
    tenure = random.integers(30, size=n_rows)
    ways = ["Bank transfer (automatic)", "Credit card (automatic)", "Mailed check", "电子支票"]
    way = random.integers(4, size=n_rows)
    leaves = random.random(n_rows) < 0.1 + 0.3 * (tenure < 12) + 0.3 * (way == 3)
    return {
        "tenure": tenure,
        "How the customer usually pays the bill": np.array(ways)[way],
        "w": random.uniform(100, 9000, n_rows),
        "y": np.array(labels)[leaves.astype(int)],
    }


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
