"""Which cases files, folders and tables give."""

import pytest
from dicom_writer import WAYS, every_nth, save, slices
from simple_shapes import ball_ct

from osteoplan.batch.cases import find_cases
from osteoplan.errors import InputError
from osteoplan.outputs import write_files


def test_a_cohort_folder_gives_each_study_and_file_once(tmp_path):
    ct = every_nth(ball_ct(), 6)
    for number in (1, 2):
        save(slices(ct, number, StudyInstanceUID="1.1"), tmp_path / f"ann/study/series{number}")
    save(slices(ct, StudyInstanceUID="1.2"), tmp_path / "bob")
    WAYS["dicomdir"](ct, tmp_path / "disc")
    WAYS["mhd sagittal"](ct, tmp_path / "more")
    write_files(tmp_path / "bob-plan", {"left-humerus.stl": b"an export"})
    for name in ("bone.STL", "._bone.stl", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "more" / "loop").symlink_to(tmp_path)
    found = find_cases("shoulder", [tmp_path], {})
    assert [case.name for case in found] == ["ann", "bob", "bone", "disc", "scan"]
    assert [case.source for case in find_cases("shoulder", [tmp_path / "bob"], {})] == [
        tmp_path / "bob"
    ]


def test_clashing_names_are_set_apart_whatever_the_order(tmp_path):
    paths = [tmp_path / name for name in ("a/x.stl", "b/X.ply", "c/index.html.stl", "y.stl")]
    forward, backward = (
        {case.source: case.name for case in find_cases("shoulder", order, {})}
        for order in (paths + paths[:1], paths[::-1])
    )
    assert forward == backward
    assert len({name.lower() for name in forward.values()} - {"index.html"}) == 4
    assert forward[paths[3]] == "y"


def test_a_table_gives_films_and_options_for_each_case(tmp_path):
    (tmp_path / "cases.csv").write_text(
        "Cohort 2020\nStanding;Left bend;Case ID;View;Pixel mm;Name\n"
        "films\\a.csv;films\\a-left.csv;A 1;Back;0,25;\nb.csv;;;;;../up\n"
    )
    first, second = find_cases("spine", [tmp_path / "cases.csv"], {"view": "front"})
    assert (first.name, first.source) == ("a", tmp_path / "films/a.csv")
    left = tmp_path / "films/a-left.csv"
    assert first.options == {"view": "back", "left": left, "case_id": "A 1", "pixel_mm": 0.25}
    assert (second.name, second.options) == ("_up", {"view": "front"})


def test_a_bad_cell_is_named_before_anything_runs(tmp_path):
    (tmp_path / "cases.csv").write_text("input,side\na.nii,lft\n")
    with pytest.raises(InputError, match="line 2: side"):
        find_cases("shoulder", [tmp_path / "cases.csv"], {})


def test_landmarks_with_a_file_column_are_one_case(tmp_path):
    (tmp_path / "marks.csv").write_text("file,level,corner,x,y\nfilm.png,T1,TL,1,2\n")
    assert [case.name for case in find_cases("spine", [tmp_path / "marks.csv"], {})] == ["marks"]
