"""The insurance lesson's reader, on files as people save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigraph.lessons import read_columns

X, Y = [108, 19, 0, 57], [1392.5, 46, -6.6, 170.9]
PLAIN = "108,1392.5\n19,46\n0,-6.6\n57,170.9\n"
NORDIC = "108;1392,5\n19;46\n0;-6,6\n57;170,9\n"
TITLE = "Motor insurance, by region\n\nX = claims; Y = payment in 1000 kronor, 1977\n  see page 12, table 3\n\n"

FORMS = {
    "header": "X,Y\n" + PLAIN,
    "no header": PLAIN,
    "other header": "claims in 1977,2nd payment\n" + PLAIN,
    "semicolons": "X;Y\n" + NORDIC,
    "semicolons, no header": NORDIC,
    "tabs": "X\tY\n" + NORDIC.replace(";", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": "  X    Y\n" + "".join(f"{x:3} {y:8}\n" for x, y in zip(X, Y)),
    "spaces and decimal commas": NORDIC.replace(";", " "),
    "numpy.savetxt": "# x y\n" + "".join(f"{x:.18e} {y:.18e}\n" for x, y in zip(X, Y)),
    "title": TITLE + "X\tY\n" + NORDIC.replace(";", "\t"),
    "title over commas": TITLE + "X,Y\n" + PLAIN,
    "title, no header": "Insurance in 1977\n" + PLAIN,
    "export details": "Report,Claims\nRows,4\n\nX,Y\n" + PLAIN,
    "Excel's sep line": "sep=;\nX;Y\n" + NORDIC,
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "Mac line ends": PLAIN.replace("\n", "\r"),
    "blank rows and columns": "".join(f",{line},,\n,,,\n \n" for line in ["X,Y", *PLAIN.split()]),
    "padding": "X , Y\n" + PLAIN.replace(",", " , "),
    "quoted decimal commas": '"108","1392,5"\n"19","46"\n"0","-6,6"\n"57","170,9"\n',
    "thousands commas": PLAIN.replace("1392.5", '"1,392.5"'),
    "thousands points": NORDIC.replace("1392", "1.392"),
    "thousands spaces": NORDIC.replace("1392", "1\u00a0392").replace("-", "\u2212"),
    "currency": '108,"$1,392.50"\n19,$46\n0,-$6.60\n57,$170.90\n',
    "row numbers": ",X,Y\n" + "".join(f"{i},{line}\n" for i, line in enumerate(PLAIN.split())),
    "a column of text": "region,X,Y\n" + "".join(f'"North; east",{line}\n' for line in PLAIN.split()),
    "y before x": "Y,X\n" + "".join(f"{y},{x}\n" for x, y in zip(X, Y)),
    "a note below": "X,Y\n" + PLAIN + "\nSource: the 1977 report\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, *options, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return read_columns(path, *options)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers(read, form):
    table = read(FORMS[form])
    assert (table.x.tolist(), table.y.tolist()) == (X, Y)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    table = read("Antal skador på året;Utbetalning för bilförsäkring\n" + NORDIC, encoding=encoding)
    assert (table.x_name, table.y.tolist()) == ("Antal skador på året", Y)
    assert read(PLAIN, encoding=encoding).x.tolist() == X


@pytest.mark.parametrize("header", ["X,Y\n", ""])
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("row", ["7,abc", "abc,7", "7,", ",7", "7", "7,nan", "n/a,n/a", "1O,2O", "7,1e999", "7,3,5"])
def test_a_bad_row_is_refused_with_its_line(read, header, place, row):
    rows = PLAIN.split()
    rows.insert(place, row)
    with pytest.raises(SystemExit, match=rf"table.csv: line {place + 1 + bool(header)}\b"):
        read(header + "\n".join(rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row has two numbers"),
        ("X,Y\n", "no row has two numbers"),
        ("X\n1\n2\n", "no row has two numbers"),
        ("X,Y\n-,kr\n" + PLAIN, "line 2, X: '-' is not a number"),
        ("X,Y\n3,1\n3,2\n", "two different values of X"),
        ("a,b,c\n1,2,3\n4,5,7\n", r"--columns X Y, from 1 \('a'\), 2 \('b'\), 3 \('c'\)"),
        ("X;Y\n1;1,234\n2;5,678\n", "line 2, Y: '1,234' could be 1234 or 1.234"),
        ("X;Y\n1;1.234\n2;567\n", "--decimal"),
        ("X;Y\n1;1,5\n2;2.5\n3;3,5\n", "line 3, Y: '2.5' is not a number when the decimal mark is ','"),
        ("region,X,Y\nA,1,2\nB,3,4\nTotal,4,6\n", "line 4 is a summary"),
        ('X,Y,note\n1,2,ok\n3,4,"open\n5,6,ok\n7,8,ok\n', '" on line 3 is not closed'),
        ("PK\x03\x04\x00\x00\x00\x08\x00\x00\x01\x02" * 20, "Save it as CSV"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(SystemExit, match=message):
        read(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(SystemExit, match=r"absent\.csv: No such file"):
        read_columns(tmp_path / "absent.csv")


def test_columns_by_name_or_position(read):
    text = "age,Height,weight\n1,70,9\n2,85,12\n"
    assert read(text, ["weight", "height"]).x.tolist() == [9, 12]
    assert read(text, ["2", "1"])[2:] == ("Height", "age")
    with pytest.raises(SystemExit, match="no column 'mass'"):
        read(text, ["age", "mass"])


def test_the_decimal_mark_settles_an_ambiguous_file(read):
    text = "1;1,234\n2;5,678\n"
    assert read(text, None, ",").y.tolist() == [1.234, 5.678]
    assert read(text, None, ".").y.tolist() == [1234, 5678]
    assert read("1,1.234\n2,5.678\n").y.tolist() == [1.234, 5.678]


def test_skipped_lines_are_printed(read, capsys):
    read("Claims by region\n\nX,Y\n# 5,5\n" + PLAIN)
    assert capsys.readouterr().out.splitlines() == [
        "Skipped line 1, which is not data: 'Claims by region'",
        "Skipped line 4, which is not data: '# 5,5'",
    ]


@settings(derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**7), 10**7)] * 2), min_size=3, max_size=8, unique_by=lambda row: row[0]),
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    top=st.sampled_from(["", "X{}Y\n", TITLE + "X{}Y\n"]),
)
def test_any_table_survives_any_style(tmp_path_factory, rows, style, top):
    delimiter, mark = style
    rows = [(x / 100, y / 10) for x, y in rows]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(top.format(delimiter) + "".join(f"{x}{delimiter}{y}\n".replace(".", mark) for x, y in rows))
    table = read_columns(path)
    assert list(zip(table.x, table.y)) == rows
