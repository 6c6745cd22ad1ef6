"""A client that runs as root follows no link that the target has laid. Each leads into the test's own folder."""

import os
import shutil
import socket
import sys
import unittest
from pathlib import Path

from harness import CLASSES, JFRC, LIBJVM, OWN_NAMESPACES, AttachTest, can

NOBODY = 65534
ATTACH_IS_DISABLED = b"sun.rt.jvmCapabilities\0" b"0"

# Looks like a JVM with performance counters, and then lives as another user in a root of its own.
JAILED = f"""
import ctypes, mmap, os
ctypes.CDLL('{LIBJVM}')
counters = mmap.mmap(os.open('tmp/hsperfdata_x/1', os.O_RDWR), 0)
os.chroot('jail')
os.setuid({NOBODY})
print(input())
input()
"""


@unittest.skipUnless(os.geteuid() == 0 and can(*OWN_NAMESPACES, "true"), "needs root and namespaces")
class Links(AttachTest):
    def setUp(self) -> None:
        super().setUp()
        self.ours = self.folder / "ours"
        self.ours.mkdir(0o700)

    def start_contained(self) -> None:
        """A JVM that is process 1 to itself, and has a /tmp of its own."""
        shutil.copytree(CLASSES, self.folder / "classes")
        script = 'mount -t tmpfs none /tmp && cp -r classes /tmp && cd /tmp && exec "$@"'
        self.jvm = self.start_jvm(prefix=(*OWN_NAMESPACES, "sh", "-c", script, "sh"), classes="classes")
        self.pid = int(Path(f"/proc/{self.jvm.pid}/task/{self.jvm.pid}/children").read_text())
        self.tmp = Path(f"/proc/{self.pid}/root/tmp")

    def start_jailed(self) -> Path:
        """Returns where its /tmp is to be."""
        self.write(self.folder / "tmp/hsperfdata_x/1", b"0", NOBODY)
        (self.folder / "jail").mkdir()
        child = self.start(sys.executable, "-uc", JAILED)
        self.assertEqual(child.ask("ready"), "ready")
        self.pid = child.pid
        return self.folder / "jail/tmp"

    def write(self, path: Path, content: bytes, owner: int) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.chown(path, owner, -1)
        return path

    def listen(self) -> socket.socket:
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.ours / "socket"))
        listener.listen()
        listener.setblocking(False)
        return listener

    def test_in_place_of_the_listener_and_of_the_file_that_starts_it(self) -> None:
        self.start_contained()
        listener = self.listen()
        (self.tmp / ".java_pid1").symlink_to(self.ours / "socket")
        (self.tmp / ".attach_pid1").symlink_to(self.ours / "new")
        self.assertIn("Probes on: none", self.jfrc("probes", self.pid))
        self.assertRaises(BlockingIOError, listener.accept)
        self.assertEqual(os.listdir(self.ours), ["socket"])
        self.finish(self.jvm)

    def test_in_place_of_the_clients_own_folder_and_socket(self) -> None:
        self.start_contained()
        self.listen()
        (self.ours / "socket").chmod(0o666)
        (self.ours / "empty").mkdir(0o700)
        for variable, target in ("SWAP_FOLDER", self.ours / "empty"), ("SWAP_SOCKET", self.ours / "socket"):
            before = target.stat()
            self.tool(JFRC, "probes", self.pid, status=1, env={"LD_PRELOAD": os.environ["SWAP"], variable: target})
            self.assertIn("cannot create a socket in the /tmp of process", self.errors)
            self.assertEqual((target.stat().st_mode, target.stat().st_ctime_ns), (before.st_mode, before.st_ctime_ns))
        self.finish(self.jvm)

    def test_in_place_of_tmp_in_another_root(self) -> None:
        self.start_jailed().symlink_to(self.ours)
        self.refused(f"cannot open the /tmp of process {self.pid}", "attach", self.pid, "check")

    def test_in_place_of_the_counters(self) -> None:
        """That they were read shows in the reason for the refusal."""
        counters = self.write(self.start_jailed() / "hsperfdata_x/1", ATTACH_IS_DISABLED, NOBODY)
        self.refused("has attach disabled", "attach", self.pid, "check")

        counters.rename(self.ours / "1")
        counters.symlink_to(self.ours / "1")
        self.refused("does not take attach requests", "attach", self.pid, "check")

        shutil.rmtree(counters.parent)
        counters.parent.symlink_to(self.ours)
        os.chown(self.ours / "1", 0, -1)
        self.refused("does not take attach requests", "attach", self.pid, "check")
