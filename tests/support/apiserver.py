"""A real kube-apiserver and etcd on loopback."""

import contextlib
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import time

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.programs import find


class Api:
    def __init__(self, folder, port):
        self.port, self.token, self.kubectl = port, secrets.token_hex(), str(find("kubectl"))
        self.certificate, self.kubeconfig = folder / "certs/apiserver.crt", folder / "kubeconfig"
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def __call__(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        context = ssl.create_default_context(cafile=self.certificate)
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=context)) as to:
            headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
            to.request(method, path, body and json.dumps(body), headers)
            response = to.getresponse()
            text = response.read().decode()
        if response.status >= 300:
            raise OSError(f"{method} {path}: {response.status} {text}")
        return json.loads(text)


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def _running(command, log):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def serve(folder):
    port, *others = _free_ports(3)
    client, peer = (f"http://127.0.0.1:{each}" for each in others)
    api = Api(folder, port)
    (folder / "tokens").write_text(f"{api.token},admin,admin,system:masters\n")
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    (folder / "key").write_bytes(key.private_bytes(*pem))
    etcd = [
        find("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--unsafe-no-fsync",
    ]
    apiserver = [
        find("kube-apiserver"),
        f"--etcd-servers={client}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--cert-dir={folder / 'certs'}",
        f"--token-auth-file={folder / 'tokens'}",
        f"--service-account-key-file={folder / 'key'}",
        f"--service-account-signing-key-file={folder / 'key'}",
        "--service-account-issuer=https://127.0.0.1",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--authorization-mode=RBAC",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=ServiceAccount",
    ]
    with _running(etcd, folder / "etcd.log") as store, _running(apiserver, folder / "apiserver.log") as server:
        deadline = time.monotonic() + 120
        while True:
            with contextlib.suppress(OSError):
                api("GET", "/api/v1/namespaces/kube-system")
                api("GET", "/api/v1/namespaces/default")
                break
            alive = store.poll() is None and server.poll() is None
            assert alive and time.monotonic() < deadline, f"Kubernetes did not start; see the logs in {folder}"
            time.sleep(0.2)
        yield api
