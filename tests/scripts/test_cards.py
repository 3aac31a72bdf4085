import pytest
import write_cards
from huggingface_hub import EvalResult, ModelCard

from tests.helpers import ROOT, files_in
from tests.scripts.inputs import record
from training.cards import checkpoint_card, uploaded_card
from training.model_folder import read_record

STORED = [ROOT / f"tests/stored/format-{version}/training" for version in (1, 2)]


def test_the_six_model_cards_are_current():
    assert len(write_cards.recipe_cards()) == 6
    assert files_in(write_cards.FOLDER) == write_cards.recipe_cards(), "run scripts/write_cards.py"


def measured(card):
    return {(each.dataset_split, each.metric_type): each.metric_value for each in card.data.eval_results}


@pytest.mark.parametrize("folder", STORED, ids=["1", "2"])
def test_a_stored_record_gives_the_figures_of_its_card(folder):
    card = ModelCard(checkpoint_card(read_record(folder / "training.json"), "training"))
    assert measured(card) == measured(ModelCard.load(folder / "README.md"))


@pytest.mark.parametrize("folder", STORED, ids=["1", "2"])
def test_an_uploaded_card_names_its_repository_and_keeps_its_owners_edits(folder):
    text = (folder / "README.md").read_text().replace("## Limits", "Made at home.\n\n## Limits")
    card = ModelCard(uploaded_card(text, record(folder), "me/bert"))
    assert (card.text.split()[:2], card.data.model_name) == (["#", "me/bert"], "bert")
    assert 'pipeline("text-classification", "me/bert")' in card.text and "Made at home." in card.text
    sizes = {each.metric_type: each.metric_args["n"] for each in card.data.eval_results}
    assert sizes["pha"] == record(folder)["faithfulness"]["n"] > sizes["accuracy"]


def test_a_newer_record_is_refused(tmp_path):
    (tmp_path / "training.json").write_text('{"format": 3, "settings": {}}')
    with pytest.raises(ValueError, match="Upgrade spanex"):
        read_record(tmp_path / "training.json")


def test_someone_elses_record_is_refused(tmp_path):
    (tmp_path / "training.json").write_text('{"epochs": 3}')
    with pytest.raises(ValueError, match="not a record that these scripts wrote"):
        read_record(tmp_path / "training.json")


def test_a_result_or_a_name_that_the_owner_put_into_the_header_is_uploaded():
    card = ModelCard.load(STORED[0] / "README.md")
    card.data.eval_results.append(
        EvalResult("text-classification", "anli", "ANLI", "accuracy", 0.25, dataset_split="r1")
    )
    uploaded = ModelCard(uploaded_card(str(card), {**record(STORED[0]), "name": "another"}, "me/bert"))
    assert (measured(uploaded)["r1", "accuracy"], uploaded.data.model_name) == (0.25, "training")
