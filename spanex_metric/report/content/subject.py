"""What a report is about."""

from typing import NamedTuple

from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.judgement import Judgement
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.results.result_data import ResultData


class Subject(NamedTuple):
    data: ResultData
    analysis: Analysis
    judgement: Judgement
    names: PlainNames

    @classmethod
    def of(cls, data: ResultData) -> "Subject":
        judgement = Judgement(data)
        return cls(data, Analysis(data, judgement), judgement, PlainNames(data.runs))
