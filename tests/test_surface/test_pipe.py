import shutil

from surface.midi import pipe


def test_another_driver_is_another_version(monkeypatch, tmp_path):
    for package in "cuelight", "scenes", "surface":
        shutil.copytree(pipe.ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.pyc"))
    ours = pipe.checksum()
    monkeypatch.setattr(pipe, "ROOT", tmp_path)
    assert pipe.checksum() == ours
    (tmp_path / "surface/midi/driver/fingers.py").write_text("")
    assert pipe.checksum() != ours
