"""One file or one split of a source, and the choice among splits."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from spanex_common.messages import counted, shown
from spanex_dataset.formats.notes import Reading
from spanex_dataset.names import split_name
from spanex_dataset.schema import Instance


@dataclass
class Part:
    """It is parsed only when it is needed, as a dataset's training split may be large."""

    parse: Callable[[], list[Instance]]
    size: int  # In rows, of which several may make one instance.
    split: str | None = None  # Of the rows that name none.
    may_name_splits: bool = True

    @classmethod
    def of(cls, instances: list[Instance], size: int, split: str | None = None) -> "Part":
        return cls(lambda: instances, max(size, instances[-1].row + 1 if instances else 0), split)

    @cached_property
    def instances(self) -> list[Instance]:
        return [replace(each, split=self.split) if self.split and not each.split else each for each in self.parse()]

    def split_sizes(self) -> Counter[str | None]:
        if self.may_name_splits:
            return Counter(instance.split for instance in self.instances)
        return +Counter({self.split: self.size})


def in_split(name: str, parts: Sequence[Part], asked: str | None, reading: Reading) -> list[Instance]:
    """By default the `test` split, or everything if there is none. Rows count on through the parts that are used."""
    sizes = sum((part.split_sizes() for part in parts), Counter[str | None]())
    if not sizes:
        raise ValueError(f"{name} holds no instances.")
    split = chosen_split(name, sorted(filter(None, sizes)), asked, reading)
    if split != "all" and sizes[split] < sizes.total():
        others = counted(sizes.total() - sizes[split], "instance")
        reading.remark(f"Using the {split} split; --split all adds the other {others}.")

    chosen, first_row = [], 0
    for part in parts:
        if split == "all" or part.split_sizes()[split]:
            for instance in part.instances:
                if split in ("all", instance.split):
                    chosen.append(replace(instance, row=first_row + instance.row) if first_row else instance)
            first_row += part.size
    return chosen


def chosen_split(name: str, found: Sequence[str], asked: str | None, reading: Reading) -> str:
    if not asked:
        if "test" not in found and len(found) > 1:
            reading.remark(f"{name} has no test split, so {', '.join(found)} are all read. --split picks one.")
        return "test" if "test" in found else "all"
    for spelling in (str(asked), str(asked).casefold()):
        if spelling in (*found, "all"):
            return spelling
    for split in found:
        if split_name(split) and split_name(split) == split_name(str(asked)):
            return split
    raise ValueError(f"{name} has no split {shown(asked)}. Choose from: {', '.join([*found, 'all'])}.")
