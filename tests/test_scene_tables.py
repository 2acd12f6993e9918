from benchmarks.scene_tables import tables
from mmseg_istd.io.files import configs_dir


def test_published_tables_are_those_of_the_records():
    page = (configs_dir() / "jdqn" / "README.md").read_text(encoding="utf-8")
    assert [name for name, table in tables().items() if table not in page] == []
