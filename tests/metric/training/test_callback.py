import json
import random

import numpy as np
import pytest
import torch
import transformers

from spanex_dataset import read
from spanex_metric import FaithfulnessCallback, evaluate, score
from tests.helpers import CLASSES, ROOT, TWO_PROCESSES, python, tiny_bert, word_tokenizer

ROWS = read("sample")[:6]


class Logger(transformers.TrainerCallback):
    def __init__(self):
        self.logged = {}

    def on_log(self, args, state, control, logs, **_):
        self.logged.setdefault(state.global_step, {}).update(logs)


def trainer_with(callbacks, folder, model=None, several=False, **arguments):
    tokenizer = word_tokenizer()
    rows = [{**tokenizer(row["premise"], row["hypothesis"]), "labels": CLASSES.index(row["label"])} for row in ROWS]
    steps = {"max_steps": 4, "eval_strategy": "steps", "eval_steps": 2, "save_steps": 2, "learning_rate": 0.01}
    plain = {"per_device_train_batch_size": 2, "use_cpu": True, "report_to": "none", "disable_tqdm": True}
    return transformers.Trainer(
        model or tiny_bert(),
        transformers.TrainingArguments(str(folder), **steps | plain | arguments),
        train_dataset=rows,
        eval_dataset={"a": rows, "b": rows} if several else rows,
        processing_class=tokenizer,
        callbacks=callbacks,
    )


def test_the_numbers_reach_the_history_and_loggers_and_choose_the_best_model(tmp_path):
    logger, best = Logger(), {"metric_for_best_model": "lead_over_chance", "load_best_model_at_end": True}
    trainer = trainer_with([logger, FaithfulnessCallback(ROWS)], tmp_path, **best)
    trainer.train()
    history = {entry["step"]: entry for entry in trainer.state.log_history if "eval_aopc_comp" in entry}
    assert list(history) == [2, 4]
    for step, entry in history.items():
        expected = evaluate(tmp_path / f"checkpoint-{step}", ROWS).metrics
        for name in ("aopc_comp", "aopc_suff", "pha", "aopc_comp_per_word", "lead_over_chance", "synergy"):
            assert type(entry[f"eval_{name}"]) is float
            assert (
                entry[f"eval_{name}"] == logger.logged[step][f"eval_{name}"] == pytest.approx(expected[name], abs=1e-5)
            )
    assert trainer.state.best_metric == max(entry["eval_lead_over_chance"] for entry in history.values())


def test_early_stopping_sees_the_numbers_wherever_it_is_listed(tmp_path, caplog):
    callbacks = [transformers.EarlyStoppingCallback(), FaithfulnessCallback([{**ROWS[0], "split": "test"}])]
    still = {"learning_rate": 0, "max_steps": 20, "metric_for_best_model": "aopc_comp", "load_best_model_at_end": True}
    trainer = trainer_with(callbacks, tmp_path, several=True, **still)
    assert trainer.train().global_step == 4
    assert [entry["step"] for entry in trainer.state.log_history if "eval_aopc_comp" in entry] == [2, 4]
    assert "chosen on test instances" in caplog.text


def drawing(module, inputs):
    random.random(), np.random.random(), torch.rand(1)


def state_after(trainer):
    trainer.model.classifier.register_forward_pre_hook(drawing)
    trainer.train()
    trainer.model.train().bert.pooler.eval()
    trainer.model(torch.tensor([[2, 5, 3]])).logits.sum().backward()
    trainer.evaluate()
    tensors = [(each.tolist(), each.grad.tolist()) for each in trainer.model.parameters()]
    modes = [module.training for module in trainer.model.modules()]
    return tensors, modes, random.random(), np.random.random(), torch.rand(1).item()


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"bf16": True}, {"gradient_checkpointing": True, "eval_on_start": True}])
def test_training_is_the_same_to_the_bit(tmp_path, monkeypatch, options):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # TrainingArguments may set it for good.
    without = state_after(trainer_with([], tmp_path, **options))
    callback = FaithfulnessCallback(ROWS)
    trainer = trainer_with([callback], tmp_path, **options)
    assert state_after(trainer) == without

    exact = tiny_bert()
    exact.load_state_dict(trainer.model.state_dict())
    expected = score(exact, ROWS, tokenizer=word_tokenizer()).summary["aopc_comp"]
    assert callback.result.summary["aopc_comp"] == pytest.approx(expected, abs=1e-6)
    assert score(trainer.model, ROWS, tokenizer=word_tokenizer()).summary["aopc_comp"] == pytest.approx(
        expected, abs=1e-6
    )


def test_an_untrained_head_is_scored_and_a_diverged_model_is_not(tmp_path, caplog):
    trainer = trainer_with([FaithfulnessCallback(ROWS)], tmp_path, tiny_bert(architectures=["BertForMaskedLM"]))
    assert "eval_ood_synergy" in trainer.evaluate(metric_key_prefix="eval_ood")
    trainer.model.classifier.bias.data.fill_(float("nan"))
    assert "eval_synergy" not in trainer.evaluate()
    assert "not finite" in caplog.text


class Diverging(transformers.TrainerCallback):
    def on_step_end(self, args, state, control, model, **_):
        if state.global_step == 3:
            model.classifier.bias.data.fill_(float("nan"))


def test_a_run_that_diverges_ends_on_its_best_checkpoint(tmp_path):
    best = {"metric_for_best_model": "aopc_suff", "greater_is_better": False, "load_best_model_at_end": True}
    trainer = trainer_with([Diverging(), FaithfulnessCallback(ROWS)], tmp_path, **best)
    trainer.train()
    assert trainer.state.best_global_step == 2 and trainer.model.classifier.bias.isfinite().all()


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        *((name, "greater_is_better=False") for name in ("aopc_suff", "eval_aopc_suff_per_word", "suff_log_odds")),
        ("synergy_low", "Leave out synergy=False"),
    ],
)
def test_a_choice_that_cannot_find_the_best_model_is_refused(tmp_path, name, advice):
    trainer = trainer_with([FaithfulnessCallback(ROWS, synergy=False)], tmp_path, metric_for_best_model=name)
    with pytest.raises(ValueError, match=advice):
        trainer.train()


def test_faults_show_before_the_first_step(tmp_path):
    with pytest.raises(ValueError, match="has an interaction"):
        FaithfulnessCallback([{"premise": "a"}])
    trainer = trainer_with([FaithfulnessCallback(ROWS, target="spam")], tmp_path)
    with pytest.raises(ValueError, match="The target is 'spam'"):
        trainer.train()
    trainer.processing_class, trainer.data_collator = None, transformers.default_data_collator
    with pytest.raises(ValueError, match="no tokenizer"):
        trainer.train()
    assert trainer.state.global_step == 0


@pytest.mark.slow
def test_two_processes_share_the_scoring_and_train_as_without_it(tmp_path):
    (tmp_path / "run.py").write_text("""
import json, os
from tests.metric.training.test_callback import ROWS, FaithfulnessCallback, trainer_with
found = []
for callbacks in ([], [FaithfulnessCallback(ROWS)]):
    trainer = trainer_with(callbacks, "out")
    trainer.train()
    found.append([each.tolist() for each in trainer.model.parameters()])
(last,) = [entry for entry in trainer.state.log_history if "eval_synergy" in entry and entry["step"] == 4]
json.dump([trainer.args.world_size, found[0] == found[1], last], open(f"rank-{os.environ['RANK']}", "w"))
trainer.accelerator.end_training()
""")
    done = python(*TWO_PROCESSES, "run.py", cwd=tmp_path, env={"PYTHONPATH": str(ROOT)})
    assert (done.status, "works alone" in done.err) == (0, False), done.err
    first, second = (json.loads((tmp_path / f"rank-{rank}").read_text()) for rank in range(2))
    assert first == second and first[:2] == [2, True]
    expected = evaluate(tmp_path / "out/checkpoint-4", ROWS).metrics
    assert first[2]["eval_synergy"] == pytest.approx(expected["synergy"], abs=1e-5)


def test_an_evaluation_of_another_dataset_does_not_get_the_numbers(tmp_path, caplog):
    trainer = trainer_with([FaithfulnessCallback(ROWS[:2])], tmp_path)
    other = trainer.eval_dataset[2:]
    for dataset, prefix in ((other, "test"), (other, "eval"), ({"a": other}, "eval"), (None, "test")):
        assert not any("aopc" in name for name in trainer.evaluate(dataset, metric_key_prefix=prefix))
    assert "another dataset" in caplog.text
    assert "eval_aopc_comp" in trainer.evaluate(trainer.eval_dataset)


def test_labels_that_prove_misread_cost_the_scores_and_not_the_training(tmp_path, caplog):
    rows = [{**row, "label": CLASSES.index(row["label"])} for row in ROWS]
    model = tiny_bert(id2label=dict(enumerate(CLASSES[1:] + CLASSES[:1])), hidden_dropout_prob=0)
    trainer = trainer_with(
        [FaithfulnessCallback(rows, draws=1)], tmp_path, model, max_steps=60, eval_steps=60, save_steps=60
    )
    assert trainer.train().global_step == 60
    assert "--data-labels neutral,contradiction,entailment" in caplog.text
    assert not any("eval_aopc_comp" in entry for entry in trainer.state.log_history)
