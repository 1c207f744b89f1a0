"""Fetch Apache Kafka's jars (about 45 MB) with Maven, once, into the user's cache folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

VERSION = "4.4.0"
POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>unshill</groupId><artifactId>test-broker</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>"""  # The logging binding has to match the slf4j 1.7 that Kafka brings.
JARS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "unshill" / f"kafka-{VERSION}"


def missing_program():
    """Why Apache Kafka cannot run here, or None if it can."""
    if not shutil.which("java"):
        return "Apache Kafka needs Java 17 or later, and `java` is not on the PATH"
    if not JARS.exists() and not shutil.which("mvn"):
        return "Apache Kafka is fetched with Maven, and `mvn` is not on the PATH"
    return None


def classpath():
    if not JARS.exists():
        JARS.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=JARS.parent) as scratch:
            Path(scratch, "pom.xml").write_text(POM)
            copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            subprocess.run(["mvn", "--batch-mode", "--quiet", *copy], cwd=scratch, check=True)
            with suppress(OSError):  # Another run got there first.
                Path(scratch, "jars").rename(JARS)
    return str(JARS / "*")
