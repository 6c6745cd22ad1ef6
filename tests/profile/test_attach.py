"""jfrc attach, on a program with no JVM."""

import os
import shutil
import subprocess

from harness import JFRC
from profiles import PROGRAMS, SURELY, ProfileTest


class Attach(ProfileTest):
    def launch(self, *arguments):
        self.program = subprocess.Popen([PROGRAMS / "profile_listener", *arguments], cwd=self.folder, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(self.program.communicate)
        self.program.stdout.readline()

    def work(self, line):
        print(line, file=self.program.stdin, flush=True)
        self.assertEqual(self.program.stdout.readline(), "ready\n")

    def attach(self, *arguments, status=0):
        return self.jfrc("attach", str(self.program.pid), *arguments, status=status)

    def lines(self, name, file):
        return [event["line"] for event in self.values("--events", name, file)]

    def test_a_recording_is_started_changed_dumped_and_stopped(self):
        self.launch()
        self.work("before")
        self.assertIn("No available recordings", self.attach("check"))
        self.attach("start", "filename=a,b.jfr", "cpu=1ms", "test.Brief#threshold=1h")
        self.work("first")
        self.attach("dump", "filename=early.jfr")
        self.attach("start", "test.Brief#threshold=0", "test.Job#enabled=false")
        self.work("second")
        self.assertRegex(self.attach("check"), r"a,b.jfr.* cpu=1000us (.|\n)*test.Job enabled=false")
        self.attach("stop")
        self.assertEqual((self.lines("Brief", "early.jfr"), self.lines("Job", "early.jfr")), ([], ["first"]))
        self.assertEqual((self.lines("Brief", "a,b.jfr"), self.lines("Job", "a,b.jfr")), (["second"], ["first"]))
        self.assertGreater(self.stacks("a,b.jfr").count(".main"), 40 * SURELY)
        self.assertEqual({event["pid"] for event in self.values("--events", "Process", "a,b.jfr")}, {self.program.pid})

    def test_mistakes_are_named_and_change_nothing(self):
        self.launch()
        (self.folder / "out.jfr").symlink_to("/dev/stdout")
        for arguments, complaint in [
            (["stop"], "no recording is running"),
            (["dump"], "dump needs filename"),
            (["dump", "filename=/dev/stdout"], "would be a descriptor of the target's"),
            (["dump", "filename=out.jfr"], "would be a descriptor of the target's"),
            (["start", "filename=/dev/fd/63"], "would be a descriptor of the target's"),
            (["start", "settings=profile"], "does not take 'settings=profile'"),
            (["start", "test.Job#enabled=false", "test.Missing#enabled=true"], "no event type 'test.Missing'"),
            (["start", "test.Job#threshold=soon"], "needs a time"),
            (["start", "test.Job#period=1s"], "is not TYPE#enabled="),
            (["start", "maxage=long"], "the option 'maxage' needs a time"),
            (["start", "filename=missing/a.jfr"], "cannot start a recording"),
        ]:
            self.attach(*arguments, status=1)
            self.assertIn(complaint, self.errors)
        self.assertRegex(self.attach("check"), r"^No available(.|\n)*test.Job enabled=true")

    def test_a_program_that_has_not_opted_in_is_left_alone(self):
        self.launch("deaf")
        self.attach("check", status=1)
        self.work("still there")

    def test_another_user_is_refused(self):
        if os.geteuid() != 0 or "QEMU_LD_PREFIX" in os.environ:
            self.skipTest("only root can be another user, and not in the emulator's namespace")
        self.launch()
        self.folder.chmod(0o755)
        done = subprocess.run([shutil.copy(JFRC, self.folder), "attach", str(self.program.pid), "start"],
                              user=65534, capture_output=True, text=True)
        self.assertIn("only the program's user or root", done.stderr)
        self.assertIn("No available recordings", self.attach("check"))
