"""Start an admitted pod's command as a plain process, with the arguments, variables and files of its spec."""

import math
import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

from tests.support.programs import serving


class LocalPod:
    """Each volume is a folder under `root`, and paths into one are moved there. `claims` are folders too."""

    def __init__(self, namespace, template, root, claims):
        self._namespace, self._claims = namespace, claims
        self.spec = namespace.admit(template)["spec"]
        (self.container,) = self.spec["containers"]
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        self.mounts = {
            mount["mountPath"]: self._fill(volumes[mount["name"]], root / mount["name"])
            for mount in self.container["volumeMounts"]
        }
        self.variables = {variable["name"]: self._value(variable) for variable in self.container["env"]}
        self.log_path = root / "log"

    def _fill(self, volume, folder):
        folder.mkdir(parents=True)
        if "persistentVolumeClaim" in volume:
            return self._claims[volume["persistentVolumeClaim"]["claimName"]]
        for source in volume.get("projected", {}).get("sources", ()):
            data = self._namespace.call(f"secrets/{source['secret']['name']}")["data"]
            for item in source["secret"]["items"]:
                (folder / item["path"]).write_bytes(b64decode(data[item["key"]]))
        return folder

    def _value(self, variable):
        if "value" in variable:
            return variable["value"].replace("$$", "$")
        bound = variable["valueFrom"]["resourceFieldRef"]["resource"].removesuffix(".cpu")
        return str(math.ceil(float(self.container["resources"][bound]["cpu"].replace("m", "e-3"))))

    def _process(self):
        mounted = re.compile(rf"^({'|'.join(self.mounts)})(?=/|$)")
        from_image = {"HOME": "/tmp", "TMPDIR": "/tmp"}
        env = {
            name: mounted.sub(lambda match: str(self.mounts[match[0]]), value)
            for name, value in (from_image | self.variables).items()
        }
        return [Path(sys.executable).with_name("unshill"), *self.container["args"]], env

    def complete(self):
        """Run it to its end, which must be a success, and return its output."""
        command, env = self._process()
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def serving(self):
        command, env = self._process()
        return serving(command, self.log_path, env=env)

    def url(self, path, port_name):
        (port,) = (port["containerPort"] for port in self.container["ports"] if port["name"] == port_name)
        return f"http://127.0.0.1:{port}{path}"

    def probe_url(self, probe):
        request = self.container[probe]["httpGet"]
        return self.url(request["path"], request["port"])
