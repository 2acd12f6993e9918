from pathlib import Path

import yaml

from mmseg_istd.engine.checkpoints import resolve_checkpoint
from tests.helpers import REPOSITORY


def test_the_model_index_names_only_what_is_shipped():
    index = yaml.safe_load((REPOSITORY / "model-index.yml").read_text(encoding="utf-8"))
    readmes = {collection["Name"]: collection["README"] for collection in index["Collections"]}
    assert {model["In Collection"] for model in index["Models"]} == set(readmes)
    for model in index["Models"]:
        assert (REPOSITORY / model["Config"]).is_file()
        assert (REPOSITORY / readmes[model["In Collection"]]).is_file()
        assert model["Name"] == Path(model["Config"]).stem and model["Results"]
        if "Weights" in model:
            assert resolve_checkpoint(model["Weights"]).is_file()
