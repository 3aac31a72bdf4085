import re
import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_each_lower_bound_is_the_version_that_test_oldest_runs():
    pins = re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "constraints-oldest.txt").read_text())
    oldest = {canonicalize_name(name): Version(version) for name, version in pins}
    extras = PROJECT["optional-dependencies"]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras["captum"] + extras["shapiq"]):
        (bound,) = requirement.specifier
        assert (bound.operator, Version(bound.version)) == (">=", oldest[requirement.name]), requirement


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]
