"""The zoo of `benchmarks/zoo.py`, on the bundled sample and on German and Chinese pairs."""

from functools import cache
from itertools import cycle

import pytest

import spanex_dataset
from benchmarks.zoo import PAIRS, SHARED, ZOO, aligner, content_words, words
from spanex_dataset.schema import PARTS

GERMAN = {
    "frames": ["Der {} ist am Morgen auf dem Markt {}.", "Ein {} mit einem Koffer ist im Garten {}."],
    "nouns": "Lehrer Bäcker Fahrer Maler Bauer Koch Richter",
    "antonym": "müde:wach nass:trocken laut:leise reich:arm krank:gesund satt:hungrig mutig:feige faul:fleißig "
    "dick:dünn klug:dumm stark:schwach höflich:grob",
    "synonym": "froh:heiter flink:rasch still:ruhig zornig:wütend schlau:listig bange:ängstlich matt:schlapp "
    "nett:lieb hübsch:schön frech:dreist kühn:tapfer blass:bleich",
}
CHINESE = {
    "frames": ["桌子上的{}是{}的。", "房间里有一个{}很{}。"],
    "nouns": "杯 碗 球 箱 瓶 盒 包",
    "antonym": "冷:热 轻:重 干:湿 软:硬 新:旧 脏:净 厚:薄 宽:窄 空:满 圆:扁 粗:细 贵:贱",
    "synonym": "红:赤 黑:乌 香:芳 美:丽 绿:碧 坚:牢 巨:硕 亮:明 暖:温 寒:凉 破:烂 弯:曲",
}


def made_up(language):
    rows, settings = [], zip(cycle(language["frames"]), cycle(language["nouns"].split()))
    for kind, label in (("antonym", "contradiction"), ("synonym", "entailment")):
        for pair, (frame, noun) in zip(2 * language[kind].split(), settings, strict=False):
            spans = dict(zip(PARTS, pair.split(":"), strict=True))
            texts = {part: frame.format(noun, word) for part, word in spans.items()}
            rows.append({**texts, "label": label, "interactions": [{**spans, "type": kind}]})
    return spanex_dataset.read(rows)


def is_word_pair(interaction):
    spans = [interaction.get(part, {}).get("text") for part in PARTS]
    return interaction["type"] in ("antonym", "synonym") and all(
        len(words(s)) == 1 == len(content_words(s)) for s in spans
    )


@cache
def rows_of(name):
    if name in ("German", "Chinese"):
        return made_up(GERMAN if name == "German" else CHINESE)
    rows = [{**row, "task": None} for row in spanex_dataset.read("sample")]
    if name == "sample":
        return rows
    paired = [{**row, "interactions": list(filter(is_word_pair, row["interactions"]))[:1]} for row in rows]
    labels = {"antonym": "contradiction", "synonym": "entailment"}
    return [{**row, "label": labels[row["interactions"][0]["type"]]} for row in paired if row["interactions"]]


DATA = {"": ("sample", "German", "Chinese"), PAIRS: ("sample's word pairs", "German", "Chinese"), SHARED: ("sample",)}
CASES = [pytest.param(known, data, id=f"{known.name}: {data}") for known in ZOO for data in DATA[known.needs]]


@pytest.mark.parametrize(("known", "data"), CASES)
def test_a_model_of_known_truth_gets_the_right_verdicts(known, data):
    assert known.wrong(known.verdicts(rows_of(data))) == {}


@pytest.mark.parametrize("data", DATA[PAIRS])
def test_a_perfect_aligner_is_never_far_below_chance(data):
    (known,) = (each for each in ZOO if each.model is aligner)
    assert known.verdicts(rows_of(data))["relies"].effect > -0.05
