from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd.cli.class_list.students import read_class_list

A, B = "Zoë Müller", "Sid Last"
PLAIN, WITH_IDS = [(A,), (B,)], [(A, "0017"), (B, "1002")]
TURNED = [("Müller, Zoë",), ("Last, Sid",)]
LISTS = {
    "names": (f"{A}\n\n{B}\n", PLAIN),
    "title": (f"Group 1\nName\n{A}\n{B}\n", PLAIN),
    "groups": (f"Group 1\nName\n{A}\n\nGroup 2\nName\n{B}\n", PLAIN),
    "typed": ("Müller, Zoë\nLast, Sid\n", TURNED),
    "typed under a header": ("Name\nMüller, Zoë\nLast, Sid\n", TURNED),
    "first names": ("Zoë\nSid\nLast\n", [("Zoë",), ("Sid",), ("Last",)]),
    "marks": (f"{A},91\n{B},78\n", PLAIN),
    "no header": (f"0017\t{A}\n1002\t{B}\n", WITH_IDS),
    "title and no header": (f"Week 3\n{A},0017\n{B},1002\n", WITH_IDS),
    "unknown titles": (f"Liste\nÉlève;Numéro\n{A};0017\n{B};1002\n", WITH_IDS),
    "pasted": (f"Name\tID\tGroup\n{A}\t0017\tx, y\n{B}\t1002\n", WITH_IDS),
    "Excel": (f"Maths, week 3;;\n;;\nName;ID;Mark\n{A};0017;1,5\n{B};1002;2,5\n;;\n", WITH_IDS),
    "sep": (f"sep=;\nStudent ID;Student\n0017;{A}\n1002;{B}\nTotal;\n", WITH_IDS),
    "labelled title": (f"Name:,Maths\nStudent,Group\n{A},x\n{B},y\n", PLAIN),
    "roles": (f"Name,Role\n{A},Student\nTutor X,TA\n{B},Student\n", PLAIN),
    "two sections": (f"Name,ID,Section\n{A},0017,x\n{A},0017,y\n{B},1002,x\n", WITH_IDS),
    "sums": (f"Name,ID,Mark\n{A},0017,1\n{B},1002,2\nClass average,,1.5\nMax,,2\n", WITH_IDS),
    "headings": (f"Maths 101\n\nGroup A:\n{A}\nGroup B:\n{B}\n", PLAIN),
    "numbered namesakes": ("Zoë 1\nZoë 2\nMax\n", [("Zoë 1",), ("Zoë 2",), ("Max",)]),
    "two columns": ("Last name,First name,SID\nMüller,Zoë,0017\nLast,Sid,1002\n", WITH_IDS),
    "German": ("Name;Vorname;Gruppe\nMüller;Zoë;Mo\nLast;Sid;Di\n", PLAIN),
    "whole and first": (f"Name,First name\n{A},Zoë\n{B},Sid\n", PLAIN),
    "Canvas": (
        'Student,ID,Section\n    Points Possible,,\n"Müller, Zoë",1,X\n"Student, Test",9,X\n',
        [("Müller, Zoë", "1")],
    ),
}


def read(tmp_path, content, names="", file="list.csv"):
    (tmp_path / file).write_bytes(content)
    return [(each.name, *each.ids) for each in read_class_list(tmp_path / file, names).students]


@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")],
)
@pytest.mark.parametrize("kind", LISTS)
def test_a_list_as_people_have_it(tmp_path, kind, encoding, end):
    text, expected = LISTS[kind]
    assert read(tmp_path, text.replace("\n", end).encode(encoding)) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text(st.characters(categories=["Lu", "Ll"]), min_size=1), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, words):
    names = [f"Zo{word}" for word in words]
    content = "\n".join(names).encode()
    assert read(tmp_path_factory.getbasetemp(), content) == [(name,) for name in names]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Week 3"], [], [None, "Name", "ID"], [None, A, "0017"], [None, B, 1002]):
        book.active.append(row)
    book.create_sheet("Other")
    book.save(tmp_path / "list.xlsx")
    class_list = read_class_list(tmp_path / "list.xlsx")
    assert [(each.name, *each.ids) for each in class_list.students] == WITH_IDS
    assert "Sheet was read" in class_list.remarks[0]


@pytest.mark.parametrize(
    ("text", "names", "listed"),
    [
        (f"Wer,Tutor\n{A},Tutor X\n{B},Tutor X\n", "wer", "1  Wer"),
        (f"Student,Name\nyes,{A}\nyes,{B}\n", "2", f"2  Name: {A}"),
        ("Müller,Zoë\nLast,Sid\n", "2,1", "2  Zoë"),
    ],
)
def test_an_unclear_name_column_is_asked_for(tmp_path, text, names, listed):
    with pytest.raises(ValueError, match=f"(?s)--names.*{listed}"):
        read(tmp_path, text.encode())
    assert read(tmp_path, text.encode(), names) == PLAIN


@pytest.mark.parametrize(
    ("file", "content", "names", "cause"),
    [
        ("a.csv", b"", "", "no student"),
        ("a.csv", b"Name,ID\n", "", "no student"),
        ("a.csv", b"Name,ID,Section\n,1,A\n,2,B\n", "", "which column"),
        ("a.csv", b"Name,ID\nA,1\n", "Pupils", "no column Pupils"),
        ("a.csv", b"Name,ID\nA B,1\nB, Student,2\n", "", "more cells than its header"),
        ("a.csv", b'Name,ID\n"A B,1\nC D,2\n', "", "quotation mark"),
        ("a.csv", b"a@example.org\nb@example.org\n", "", "which column"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81", "", "not Unicode"),
        ("a.csv", "Имя\nСтудент А".encode("cp1251"), "", "not Unicode"),
        ("a.xlsx", b"Name\nA\n", "", "cannot be read as a workbook"),
        ("a.xls", b"", "", "CSV UTF-8"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, file, content, names, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content, names, file)


def test_a_list_past_the_limit_is_refused(tmp_path):
    with Path(tmp_path / "a.csv").open("wb") as file:
        file.truncate(21 * 10**6)
    with pytest.raises(ValueError, match="up to 20 MB"):
        read_class_list(tmp_path / "a.csv")
