"""kubectl on the controller, which brings the user's credentials and their plugins. No shell sees its arguments."""

from __future__ import annotations

import json
import os
import re
import subprocess
from typing import Any, Sequence

from ...module_utils._errors import AscendError, Reason

_REQUEST_SECONDS = 120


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

    def get(self, *arguments: str) -> Any:
        try:
            return json.loads(self.run("get", *arguments, "--output=json"))
        except ValueError:
            raise KubernetesError("kubectl get printed something other than JSON; check rollout_kubectl") from None
