"""Test hosts on one machine: a network namespace each, on a bridge with no route beyond it."""

import os
import signal
import subprocess
import uuid
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.backends import processes

# The host's own files appear at one path on every host, and the other hosts' are hidden.
_OWN_FOLDER = (
    'mount --bind "$0" "$1" && mount -t tmpfs none "${0%/*}" && cd "$1" && shift && exec "$@"'
)


def ip(words):
    return subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True).stdout


@dataclass(frozen=True)
class Host:
    network: str
    name: str
    address: str
    disk: Path
    """Its own files, where the test sees them. Its commands start in this folder."""
    home: Path
    """Where the host itself sees them."""

    @property
    def namespace(self):
        return f"{self.network}-{self.name}"

    @property
    def launcher(self):
        """What goes before a command to run it there."""
        mounts = ("unshare", "--mount", "sh", "-c", _OWN_FOLDER, self.disk, self.home)
        return ("ip", "netns", "exec", self.namespace, *mounts, "env", f"TMPDIR={self.home}")

    def run(self, *command, status=0, **variables):
        done = subprocess.run(
            [*self.launcher, *command],
            env=processes.environment(**variables),
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    def traffic(self):
        """The bytes that it has received and sent."""
        counts = (f"/sys/class/net/eth0/statistics/{way}_bytes" for way in ("rx", "tx"))
        return sum(map(int, ip(f"netns exec {self.namespace} cat {' '.join(counts)}").split()))

    @contextmanager
    def unplugged(self):
        ip(f"-n {self.network} link set dev {self.name} down")
        try:
            yield
        finally:
            ip(f"-n {self.network} link set dev {self.name} up")

    def kill_all(self):
        """End every process of this host, as a power cut would."""
        for pid in ip(f"netns pids {self.namespace}").split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)


def why_no_hosts():
    if not hasattr(os, "geteuid") or os.geteuid():
        return "needs root to make network namespaces"
    if subprocess.run(["sh", "-c", "ip -V >/dev/null && unshare --net --mount true"]).returncode:
        return "needs ip, unshare and the right to make namespaces"
    return None


@contextmanager
def network(folder, names):
    """Give a host for each name. All of them see every file but those under `folder`."""
    net = f"lexmill-{uuid.uuid4().hex[:8]}"
    (home := folder / "home").mkdir()
    with ExitStack() as stack:

        def add(namespace):
            ip(f"netns add {namespace}")
            stack.callback(ip, f"netns delete {namespace}")

        add(net)
        ip(f"-n {net} link add name br0 up type bridge")
        hosts = {}
        for number, name in enumerate(names, 1):
            host = hosts[name] = Host(net, name, f"10.77.0.{number}", folder / "disks" / name, home)
            host.disk.mkdir(parents=True)
            add(host.namespace)
            stack.callback(host.kill_all)
            ip(f"-n {net} link add name {name} type veth peer name eth0 netns {host.namespace}")
            ip(f"-n {net} link set dev {name} master br0 up")
            ip(f"-n {host.namespace} address add {host.address}/24 dev eth0")
            ip(f"-n {host.namespace} link set eth0 up")
            ip(f"-n {host.namespace} link set lo up")
        yield hosts
