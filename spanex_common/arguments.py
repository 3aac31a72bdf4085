"""The loose forms that arguments and results take."""

import os
from typing import Any

PathLike = str | os.PathLike[str]

# What `json` reads and writes. Its values have no one type.
Json = dict[str, Any]
