"""Files as R, Orange, survey tools, instruments and old archives write them."""

import json
import random
import subprocess
import sys

import pytest

import gaintree as gt
from gaintree import GaintreeError
from gaintree.table import read_dataset, read_table
from tests.table.helpers import contents, read, score

_random = random.Random(0)
ROWS = [
    [f"{_random.uniform(0, 9):.2f}", _random.choice("pq"), _random.choice(["hi", "lo"])]
    for _ in range(40)
]
EXPECTED = contents(read([dict(zip(("x", "g", "y"), row, strict=True)) for row in ROWS])[0])


def lines(form, rows=ROWS):
    return "".join(form.format(*row, n=n) + "\n" for n, row in enumerate(rows, 1))


CSV = lines("{},{},{}")
SAVED = {
    "a comment of the table's width": "# site: north, rig 2, run 5\nx,g,y\n" + CSV,
    "comments with quotes": "#\"a\n# it's, b\n\nx,g,y\n"
    + CSV[:90].rpartition("\n")[0]
    + '\n#1.5,"p,hi\n'
    + CSV[:90].rpartition("\n")[2]
    + CSV[90:]
    + "# end\n",
    "percent comments": "% one, two, three\n% four\nx,g,y\n" + CSV,
    "NumPy's header": "# made today\n# x g y\n" + lines("{} {} {}"),
    "white space": "x    g  y\n" + lines('  {}   {}\t"{}"'),
    "white space under a title": "Table 1. What we found there\nx g y\n-----\n" + lines("{} {} {}"),
    "doubled tabs": "x\tg\ty\n" + lines("{}\t\t{}\t{}", ROWS[:3]) + lines("{}\t{}\t{}", ROWS[3:]),
    "a code fence": "```csv\nx,g,y\n" + CSV + "```\n",
    "full-width commas": "x，g，y\n" + lines("{}，{}，{}"),
    "comments of the table's width": "#site,north,2\n#rig,a,b\nx,g,y\n" + CSV,
    "a text column first": "g,x,y\n" + lines("{1},{0},{2}") + "# run 2, later, again\n",
    "notes below": "x,g,y\n" + CSV + "\nSource: our own, a, b, c\nAll rights reserved\n",
    "write.table": '"x" "g" "y"\n' + lines('"{n}" {} "{}" "{}"'),
    "write.table with tabs": "x\tg\ty\n" + lines("r{n}\t{}\t{}\t{}"),
    "write.table with commas": '"x","g","y"\n' + lines('"{n}",{},"{}","{}"'),
    "single quotes": "'x','g','y'\n" + lines("'{}','{}','{}'"),
    "single quotes and spaces": "x, g, y\n" + lines("{}, '{}', '{}'"),
    "units under the names": "x,g,y\n(cm),,\n" + CSV,
    "SurveyMonkey": "x,g,y\n,Response,Response\n" + CSV,
    "Qualtrics": 'x,g,y\n"How, far?",g,Again?\n'
    + ",".join(['"{""ImportId"":""Q""}"'] * 3)
    + "\n"
    + CSV,
    "Orange": "x\tg\ty\nc\tp q\td\n\t\tclass\n" + lines("{}\t{}\t{}"),
    "a row counter": "S.No,x,g,y\n" + lines("{n},{},{},{}"),
    "a row counter under any name": "#,x,when,g,y\n" + lines("{n},{},{n},{},{}"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_reads_as_the_clean_one(form, write, each_parser):
    assert contents(read(write(SAVED[form]))[0]) == EXPECTED


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("colour,y\n#fff,a\n#000,b\nred,a\n", "colour|y", 3),
        ("#fff,1\n#000,2\nred,3\n", "x0|x1", 3),
        ("# of rooms,y\n1,a\n2,b\n", "# of rooms|y", 2),
        ("x,y\n#N/A,a\n1,b\n2,a\n", "x|y", 3),
        ('x,y\n1,"a\n# b"\n2,c\n', "x|y", 2),
        ('x,y\n1,"a line\nor two, perhaps\nor three, even"\n2,c\n', "x|y", 2),
        ("g,y\nrare,a\n" + "p,a\nq,b\n" * 30, "g|y", 61),
        ("x,y\n5more,a\n" + "2,a\n3,b\n" * 30, "x|y", 61),
        ("name\tcity\nAnn Lee\tNew York\nBo Chen\tSan Jose\n", "name|city", 2),
        ("id,marks,,y\n,maths,art,\n1,5,6,a\n2,7,8,b\n3,5,5,a\n", "id|marks maths|marks art|y", 3),
        (
            "id   school      y\n 1   12 years    a\n 2   none        b\n 3               a\n",
            "id|school|y",
            3,
        ),
    ],
)
def test_what_only_looks_like_a_habit(text, names, n_rows, write, each_parser):
    table = read_table(write(text))
    assert ("|".join(table.names), table.n_rows) == (names, n_rows)


def test_apostrophes_are_not_quotes(write):
    assert contents(read(write("x,y\n'O'Neil','a'\n'Lee','b'\n"))[0])["x"][2] == ["O'Neil", "Lee"]
    path = write("x,y\n'90s,a\n'80s,b\nrock 'n',a\n")
    assert contents(read(path)[0])["x"][2] == ["'90s", "'80s", "rock 'n'"]


@pytest.mark.parametrize("mark", "\t,;")
@pytest.mark.parametrize("last", ['12"', "q", '"Hi" she said'])
def test_stray_quotes_lose_no_row(mark, last, write, each_parser):
    items = ["p"] * 5 + ['"big'] + ["q"] * 29 + [last] + ["p"] * 4
    rows = [[x, item, y] for (x, _, y), item in zip(ROWS, items, strict=True)]
    dataset, notices = read(write(lines(mark.join(["{}"] * 3), [["x", "g", "y"], *rows])))
    assert contents(dataset)["g"][2] == items
    assert "first on line 7" in notices


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["München", "Köln", "Düsseldorf"]),
        ("cp1252", ["under £5", "€5 to €10", "“lots”", "don’t know"]),
        ("cp1252", ["Price (£)"]),
        ("cp1252", ["España"]),
        ("cp1250", ["Łódź", "Gdańsk", "Wrocław", "Białystok"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("big5", ["臺北", "高雄", "臺中", "花蓮縣"]),
        ("cp932", ["とうきょう", "大阪", "名古屋"]),
        ("utf-16", ["北京", "Köln"]),
    ],
)
def test_encodings_in_training_and_in_one_new_row(encoding, words, write):
    text = "g,y\n" + "plain,a\n" * 3000 + "".join(f"{word},b\n" for word in words)
    schema = read(write(text.encode(encoding)))[0].schema
    assert set(schema.columns[0].categories) == {"plain", *words}
    for word in words:
        assert score(write(f"g\n{word}\n".encode(encoding)), schema)[0] == [[word]]


@pytest.fixture
def saved(tmp_path):
    def saved(model):
        model.save(tmp_path / "model.json")
        return gt.load(tmp_path / "model.json")

    return saved


def test_new_rows_without_a_header_are_all_answered(write, saved):
    training = write("red,big,yes\nred,small,yes\nblue,big,no\nblue,small,no\n" * 3, "old.csv")
    model = saved(gt.fit(training, algorithm="id3"))
    for text, n_rows in [
        ("red,big\nblue,small\n", 2),
        ("blue,big\n", 1),
        ("green,huge\nblue,small\n", 2),
        (",\nblue,small\n", 2),
        ("red,\nblue,small\nblue,big\n", 3),
        ("x0,x1\nblue,small\n", 1),
    ]:
        assert model.predict(write(text)).tolist()[n_rows - 1 :] == ["no"], text


def test_a_few_new_rows_are_read_as_the_training_file_was(write, saved):
    for form, n_lines in [
        ("units under the names", 3),
        ("Orange", 4),
        ("write.table", 2),
        ("SurveyMonkey", 3),
        ("white space", 2),
    ]:
        model = saved(gt.fit(write(SAVED[form]), algorithm="cart"))
        new = write("".join(SAVED[form].splitlines(keepends=True)[:n_lines]), "new.csv")
        assert model.predict(new).tolist() == [ROWS[0][2]], form


def test_a_first_new_row_is_never_taken_for_a_further_header(write):
    schema = read({"g": ["p", "q"], "h": ["u", "v"], "y": [1, 2]})[0].schema
    assert len(score(write("g,h\nnew,odd\n" + "p,u\n" * 100), schema)[0][0]) == 101
    schema = read({"town": ["New York", "San Jose"], "y": [1, 2]})[0].schema
    assert score(write("town\nNew York\nSan Jose\n"), schema)[0] == [["New York", "San Jose"]]


def test_only_a_bare_na_is_missing_where_text_is_quoted(write, each_parser):
    head = '"x","g","y"\n1,"EU","a"\n2,NA,"b"\n'
    assert contents(read(write(head))[0])["g"][2] == ["EU", None]
    dataset = read(write(head + '3,"NA","a"\n'))[0]
    assert contents(dataset)["g"][2] == ["EU", None, "NA"]
    assert score(write(head), dataset.schema)[0][1] == ["EU", None]


def test_skip(write, each_parser, tmp_path):
    path = write('"junk\nx,g,y\n1,2,3,4,5\n' + CSV + "9,p,hi\n")
    assert contents(read(path, skip=[1, 3, 44])[0]) == EXPECTED
    with pytest.raises(GaintreeError, match="line numbers counted from 1"):
        read(path, skip=[0])
    with pytest.raises(GaintreeError, match="option for files"):
        read_dataset({"x": [1], "y": [2]}, skip=[1])
    command = ["fit", path, "--skip", "1,3-4", "--missing-values", "q,999", "-o", "m.json"]
    result = subprocess.run(
        [sys.executable, "-m", "gaintree", *command], cwd=tmp_path, capture_output=True
    )
    assert b"; 40 rows" in result.stdout + result.stderr
    column = json.loads((tmp_path / "m.json").read_bytes())["columns"][1]
    assert column["missing_values"] == ["?", "q", "999"]


def test_a_header_of_years_may_lack_some(write):
    lines = ["country,1990,1995,2000,2001,2002", "Chad,1,2,3,4,5", "Mali,2,3,4,5,6"]
    assert read_table(write("\n".join(lines))).names == tuple(lines[0].split(","))


@pytest.mark.parametrize("name", ["Loan No.", "policy_number", "Part #", "Booking Ref"])
def test_a_numbered_thing_is_an_identifier(name):
    table = {name: [7 * n % 31 for n in range(30)], "x": [0, 1] * 15, "y": list("ab" * 15)}
    assert gt.fit(table).columns == ["x"]
