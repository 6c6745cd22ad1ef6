"""Runs the commands of examples/kubernetes, with a folder for each path that a container would have."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/kubernetes"


class Example(unittest.TestCase):
    def rooted(self, text):
        return re.sub(r"(?<![\w/])/(?=opt/jfrcore|jfrcore|boxes|tmp/last)", f"{self.root}/", text)

    def start_app(self, container, *steps):
        environment = {**os.environ, **{each["name"]: self.rooted(each["value"]) for each in container["env"]}}
        app = subprocess.Popen([os.environ["JAVA"], "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={self.root}/tmp", "-cp",
                                os.environ["CLASSES"], "App", *steps, "await=end"],
                               env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.enterContext(app)
        self.addCleanup(app.kill)
        self.assertEqual(app.stdout.readline(), "awaiting end\n")
        return app

    def test_the_killed_life_is_recovered_beside_the_next(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        pod = yaml.safe_load((EXAMPLE / "deployment.yaml").read_text())["spec"]["template"]["spec"]
        [install], [container] = pod["initContainers"], pod["containers"]
        places = {}
        for mount in install["volumeMounts"] + container["volumeMounts"]:
            self.assertEqual(places.setdefault(mount["name"], mount["mountPath"]), mount["mountPath"])
        self.assertEqual(set(places), {volume["name"] for volume in pod["volumes"]})
        for path in *places.values(), "/tmp":
            (self.root / path[1:]).mkdir()

        release = {"bin": os.environ["JFRC"], "lib": os.environ["LIBRARY"]}
        for source, target in re.findall(r"^COPY (\S+) (\S+)", (EXAMPLE / "Dockerfile").read_text(), re.M):
            os.makedirs(self.rooted(target))
            shutil.copy(release[source], self.rooted(target))
        subprocess.run([self.rooted(word) for word in install["command"]], check=True)

        killed = self.start_app(container, "commit=1000")
        killed.kill()
        killed.wait()
        shutil.rmtree(self.root / "tmp")  # a new container has a new one
        (self.root / "tmp").mkdir()
        self.start_app(container, "commit=7")

        for command in re.findall(r"^kubectl exec .* -- (.*)", (EXAMPLE / "README.md").read_text(), re.M):
            subprocess.run(self.rooted(command), shell=True, check=True, cwd=self.root)
        printed = subprocess.check_output([os.environ["JFRC"], "print", "--events", "app.Step", self.root / "last.jfr"], text=True)
        self.assertEqual(sorted(map(int, re.findall(r"number = (\d+)", printed))), list(range(1000)))
