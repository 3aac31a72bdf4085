"""Other libraries' classifiers, with the real libraries."""

import pytest
import transformers
from pytest import approx

from spanex_metric import evaluate, score
from tests.helpers import PAIR, tiny_bert, word_tokenizer

TEXT = [{"text": "Two women are running", "text_text": "women", "label": "men"}]
LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]


def zero_shot(**options):
    model, tokenizer = tiny_bert(label2id={"entailment": 0}).train(), word_tokenizer(model_max_length=24)
    return transformers.pipeline("zero-shot-classification", model=model, tokenizer=tokenizer, device="cpu", **options)


def own_probability(pipeline, text, label, **options):
    answer = pipeline(text, **options)
    return answer["scores"][answer["labels"].index(label)]


@pytest.mark.parametrize(
    "options",
    [
        {"candidate_labels": ["women", "men", "a dog"]},
        {"candidate_labels": "women, men", "hypothesis_template": "Two {}", "multi_label": True},
        {"candidate_labels": ["men"]},
    ],
)
def test_a_zero_shot_pipeline_gives_its_own_probabilities(options):
    pipeline = zero_shot(**options)
    long = {"text": "Two women " + "are running a dog " * 9, "text_text": "women"}
    result = score(pipeline, [*TEXT, long], target="men")
    assert pipeline.model.training and result.summary["counts"]["truncated_instances"] == 1
    pipeline.model.eval()
    intact, without, cut = (
        own_probability(pipeline, text, "men") for text in (TEXT[0]["text"], "Two are running", long["text"])
    )
    assert list(result.scores.target_probability) == approx([intact, cut], abs=1e-5)
    assert result.scores.aopc_comp[0] == approx(intact - without, abs=1e-5)


def test_a_zero_shot_pipeline_is_never_padded_or_changed_and_takes_an_empty_text():
    model, tokenizer = (
        tiny_bert(kind="GPT2", pad_token_id=None, label2id={"entailment": 0}),
        word_tokenizer(pad_token=None, eos_token="[SEP]"),
    )
    pipeline = transformers.pipeline("zero-shot-classification", model=model, tokenizer=tokenizer, device="cpu")
    result = score(pipeline, [{"text": "Two women", "text_text": "Two women"}], labels="men,a dog", target="men")
    assert tokenizer.pad_token is None
    intact, empty = (
        own_probability(pipeline, text, "men", candidate_labels="men,a dog") for text in ("Two women", " ")
    )
    assert result.summary["aopc_comp"] == approx(intact - empty, abs=1e-5)


def test_a_zero_shot_pipeline_takes_its_candidates_from_labels_and_no_pairs():
    expected = score(zero_shot(candidate_labels=["women", "men"]), TEXT).summary
    assert score(zero_shot(), TEXT, labels="women,men").summary["aopc_comp"] == expected["aopc_comp"]
    assert expected["accuracy"] is not None
    with pytest.raises(ValueError, match="candidate_labels="):
        score(zero_shot(), TEXT)
    with pytest.raises(ValueError, match="The data has pairs"):
        score(zero_shot(), LINKED, labels="women,men")


@pytest.mark.parametrize("classes", [1, 3])
def test_a_cross_encoder_gives_what_it_predicts(tmp_path, classes):
    from sentence_transformers import CrossEncoder

    tiny_bert(**({"id2label": {0: "x"}} if classes == 1 else {})).save_pretrained(tmp_path)
    word_tokenizer().save_pretrained(tmp_path)
    encoder = CrossEncoder(str(tmp_path), max_length=9, device="cpu")
    expected = encoder.predict([tuple(PAIR.values())], apply_softmax=classes > 1)[0]
    result = evaluate(
        encoder, LINKED, target="neutral" if classes > 1 else "LABEL_1", baselines="none", long="truncate"
    )
    assert result.scores.target_probability[0] == approx(expected[1] if classes > 1 else expected, abs=1e-5)
    assert result.summary["notes"] == []


@pytest.mark.parametrize("change", ["template", "special tokens", "length"])
def test_a_cross_encoders_own_way_with_the_text_is_followed(tmp_path, change):
    from sentence_transformers import CrossEncoder

    if not hasattr(CrossEncoder, "preprocess"):
        pytest.skip("this sentence-transformers has neither templates nor processing_kwargs")
    template = "{% for m in messages %}a {{ m.content }} [SEP] {% endfor %}" if change == "template" else None
    tiny_bert().save_pretrained(tmp_path)
    word_tokenizer(chat_template=template).save_pretrained(tmp_path)
    encoder = CrossEncoder(str(tmp_path), device="cpu")
    options = {"special tokens": {"add_special_tokens": False}, "length": {"max_length": 9}}
    encoder[0].processing_kwargs = {"text": options.get(change, {})}
    intact, without = encoder.predict(
        [tuple(PAIR.values()), ("Two are running", "Two are walking")], apply_softmax=True
    )
    found = score(encoder, LINKED, long="truncate").scores.iloc[0]
    assert found.probability == approx(intact.max(), abs=1e-5)
    assert found.probability != approx(score(tmp_path, LINKED).scores.probability[0], abs=1e-4)
    assert change == "length" or found.aopc_comp == approx((intact - without)[intact.argmax()], abs=1e-5)


def test_a_pipeline_that_changes_the_text_is_asked_itself(caplog):
    class Adding(transformers.TextClassificationPipeline):
        def preprocess(self, inputs, **options):
            return super().preprocess({**inputs, "text": inputs["text"] + " a dog"}, **options)

    pipeline = Adding(model=tiny_bert(), tokenizer=word_tokenizer(), device="cpu")
    expected = pipeline({"text": PAIR["premise"], "text_pair": PAIR["hypothesis"]})
    found = score(pipeline, LINKED).scores.iloc[0]
    assert (found.predicted, found.probability) == (expected["label"], approx(expected["score"], abs=1e-5))
    assert "asked itself" in caplog.text


def test_predict_proba_gets_plain_strings_and_gives_its_class_names():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(["women run", "men walk"], ["Women", "Men"])
    intact, without = model.predict_proba([TEXT[0]["text"], "Two are running"])[:, 1]
    for given in (model, model.predict_proba):
        result = evaluate(given, TEXT, baselines="none")
        assert (result.scores.predicted[0], result.summary["aopc_comp"]) == ("women", approx(intact - without))
        assert (result.summary["accuracy"], result.summary["notes"]) == (0, [])
    assert "with a space between" in score(model, LINKED).summary["notes"][0]
    with pytest.raises(ValueError, match="does not take a list of strings"):
        score(model[-1], TEXT)


def test_a_method_that_could_take_either_is_refused_unless_it_names_texts():
    class OnPairs:
        def predict_proba(self, rows):
            return [0.9 if "men" in row[1] else 0.2 for row in rows]

    class OnStrings:
        def predict_proba(self, texts):
            return [0.9 if "men" in text else 0.2 for text in texts]

    with pytest.raises(ValueError, match="takes both plain strings and"):
        score(OnPairs().predict_proba, LINKED)
    for given in (OnStrings().predict_proba, OnStrings()):
        assert score(given, LINKED).summary["aopc_comp"] == approx(0.7)
