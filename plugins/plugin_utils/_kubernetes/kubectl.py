"""kubectl on the controller, which brings the user's credentials and their plugins. No shell sees its arguments."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

from ...module_utils._errors import AscendError, Reason

_REQUEST_SECONDS = 120
PAGE_SIZE = 2000


class KubernetesError(AscendError):
    """`status` is the API server's name for a refusal, such as TooManyRequests."""

    def __init__(self, message: str, status: str | None = None) -> None:
        super().__init__(Reason.KUBERNETES, message)
        self.status = status


class Kubectl:
    def __init__(self, command: Sequence[str]) -> None:
        self._command = [os.path.expanduser(word) for word in command]

    def run(self, *arguments: str, body: Any = None, seconds: float = 0) -> str:
        """`body` goes to standard input as JSON. `seconds` is how long the command itself was told to wait."""
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                input="" if body is None else json.dumps(body),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
                timeout=seconds + _REQUEST_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise KubernetesError(f"kubectl {arguments[0]} could not run; check rollout_kubectl: {error}") from None
        if done.returncode:
            said = " ".join(dict.fromkeys(done.stderr.splitlines()))
            status = re.search(r"Error from server \((\w+)\)", said)
            raise KubernetesError(f"kubectl {arguments[0]} failed: {said[:700]}", status[1] if status else None)
        return done.stdout

    def _json(self, *arguments: str) -> Any:
        try:
            return json.loads(self.run(*arguments))
        except ValueError:
            raise KubernetesError(f"kubectl {arguments[0]} did not print JSON; check rollout_kubectl") from None

    def get(self, *arguments: str) -> Any:
        return self._json("get", *arguments, "--output=json")

    def items(self, path: str, **query: str) -> Iterator[Any]:
        """A list of the API, a page at a time. `kubectl get` would hold all pods of a large cluster in memory."""
        following: str | None = ""
        while following is not None:
            parameters = urlencode({**query, "limit": PAGE_SIZE, "continue": following})
            page = self._json("get", f"--raw={self._root}{path}?{parameters}")
            yield from page["items"]
            following = page["metadata"].get("continue") or None

    def send(self, verb: str, path: str, body: Any) -> None:
        self.run(verb, f"--raw={self._root}{path}", "--filename=-", body=body)

    @cached_property
    def _root(self) -> str:
        """Before 1.34, --raw drops the path from a server's address, by which proxies such as Rancher tell clusters."""
        try:
            server = self.run("config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}")
        except KubernetesError:
            return ""  # inside a pod, kubectl works without a kubeconfig
        root = urlsplit(server).path.rstrip("/") if "://" in server else ""
        if not root:
            return ""
        version = self._json("version", "--client", "--output=json")["clientVersion"]["gitVersion"]
        return root if [int(number) for number in re.findall(r"[0-9]+", version)] < [1, 34] else ""
