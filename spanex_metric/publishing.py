"""The Space that `evaluate.load("ORG/spanex_metric")` reads."""

import html
import json
import re
import shlex
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from spanex_common.hub import Upload
from spanex_common.messages import shown

_PACKAGE = Path(__file__).parent
_PLACEHOLDER = "<a clone of spanex>"


def metric_upload(repo: str, install_from: str | None) -> Upload:
    requirement = _requirement(install_from)

    def text(name: str) -> bytes:
        written = (_PACKAGE / name).read_text("utf-8").replace(_PLACEHOLDER, shlex.quote(requirement))
        written = written.replace("import spanex_metric\n", "").replace("spanex_metric.MODULE_PATH", f'"{repo}"')
        return written.encode()

    page = (
        f"<!doctype html><meta charset=utf-8><title>SpanEx</title><pre>{html.escape(text('README.md').decode())}</pre>"
    )
    files = {
        f"{repo.rpartition('/')[2]}.py": text("spanex_metric.py"),  # `evaluate` asks for the repository's own name.
        "README.md": text("README.md"),
        "requirements.txt": f"{requirement}\n".encode(),
        "index.html": page.encode(),
    }
    return Upload(repo, "space", files)


def _requirement(given: str | None) -> str:
    """The address that others can `pip install`: the one given, or the one that this copy came from."""
    address = given or _origin()
    if not address:
        raise ValueError(
            "The metric must tell users where to get this package. Give --install-from git+https://HOST/REPO."
        )
    parts = urlsplit(address)
    if parts.password or (parts.username and "http" in parts.scheme):
        raise ValueError("The install address holds a login, which would be published. Give --install-from without it.")
    is_installable = "+" in parts.scheme or parts.path.endswith((".whl", ".tar.gz", ".zip"))
    if not (is_installable and re.fullmatch(r"[a-z+]+://[\w@:/.~+%#=-]+", address)):
        raise ValueError(f"--install-from is {shown(address)}. Give an address such as git+https://HOST/REPO.")
    return address


def _origin() -> str | None:
    installed = json.loads(distribution("spanex").read_text("direct_url.json") or "{}")
    address = installed["url"] if "vcs_info" in installed else ""
    if not address and (_PACKAGE.parent / ".git").exists():
        command = ["git", "-C", str(_PACKAGE.parent), "remote", "get-url", "origin"]
        address = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return f"git+{address}" if address.startswith("https://") else None
