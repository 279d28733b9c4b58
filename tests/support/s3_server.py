"""A real S3 server on loopback: SeaweedFS, from conda-forge.

with S3Server(folder) as s3:
    run("export", "--output", "s3://lake/a.csv", env=s3.environment)
    assert s3.read("lake/a.csv")
"""

import json
import subprocess
from contextlib import suppress
from unittest import mock

from pyarrow import fs

from streamspider.local.programs import install_conda
from tests.support.ports import free_port
from tests.support.waiting import wait_for

BUCKET = "lake"
SECRET = "s3cret-of-the-tests"
# Each user's access key is its name.
_USERS = {"admin": ["Admin"], "writer": [f"Write:{BUCKET}"], "reader": [f"Read:{BUCKET}"]}


class S3Server:
    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # With all of these set, the AWS SDK asks no other host.
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": "",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "writer",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": "",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
        }

    def __enter__(self):
        with (self._folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                self._command(), cwd=self._folder, stdout=log, stderr=log
            )
        try:
            with mock.patch.dict("os.environ", self.environment):
                self._files = fs.S3FileSystem(
                    endpoint_override=self.url,
                    region="us-east-1",
                    access_key="admin",
                    secret_key=SECRET,
                    allow_bucket_creation=True,
                    retry_strategy=fs.AwsStandardS3RetryStrategy(1),
                )
            wait_for(self._serves, "the S3 server", 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    def read(self, path):
        """None if there is no such object."""
        with suppress(FileNotFoundError), self._files.open_input_stream(path, None) as stream:
            return stream.read()

    def _serves(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(OSError):
            self._files.create_dir(BUCKET)
            with self._files.open_output_stream(f"{BUCKET}/ready") as stream:
                stream.write(b"yes")
            return self.read(f"{BUCKET}/ready")

    def _command(self):
        users = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": SECRET}],
                "actions": may,
            }
            for name, may in _USERS.items()
        ]
        (self._folder / "users.json").write_text(json.dumps({"identities": users}))
        parts = ("master", "volume", "filer")
        return [
            install_conda(["seaweedfs 4.*"], "seaweedfs") / "bin/weed",
            f"-logdir={self._folder}",
            "server",
            f"-dir={self._folder}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=1000",
            "-volume.max=30",
            "-volume.minFreeSpace=0",
            *(f"-{part}.port={free_port()}" for part in parts),
            *(f"-{part}.port.grpc={free_port()}" for part in (*parts, "s3")),
            "-filer.localSocket=filer.sock",
            "-s3",
            f"-s3.port={self.port}",
            "-s3.port.iceberg=0",
            "-s3.localSocket=s3.sock",
            "-s3.config=users.json",
        ]
