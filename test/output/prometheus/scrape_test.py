"""A real Prometheus scrapes the example, and must agree with `latency` on a recording of the same run.

Usage: scrape_test.py DIRECTORY_OF_THE_TOOLS
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROMETHEUS = Path(os.environ.get("SHMTRACE_PROMETHEUS_DIR", ""))
REQUESTS = 20_000
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def promtool(*words, **options):
    return subprocess.run([PROMETHEUS / "promtool", *words], capture_output=True, text=True, **options)


class Scrape(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["SHMTRACE_DIR"] = self.stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))

    def serve(self, command, pattern):
        """Returns the address that the server logs."""
        log = self.folder / (Path(command[0]).name + ".log")
        with log.open("w") as file:
            server = self.stack.enter_context(subprocess.Popen(command, stderr=file))
        self.stack.callback(server.kill)

        def address():
            self.assertIsNone(server.poll(), log.read_text())
            return re.search(pattern, log.read_text(), re.DOTALL)

        return wait_for(address)[1]

    def query(self, expression):
        with fetch(f"http://{self.server}/api/v1/query?" + urllib.parse.urlencode({"query": expression})) as answer:
            return [float(row["value"][1]) for row in json.load(answer)["data"]["result"]]

    def test_rules(self):
        for words in (["check", "rules", HERE / "../../../packaging/alerts.yml"], ["test", "rules", "alerts_test.yml"]):
            result = promtool(*words, cwd=HERE)
            self.assertEqual(result.returncode, 0, result)

    def test_counts_and_percentiles(self):
        target = self.serve(
            [TOOLS / "shmtrace", "metrics", "-s", "storage_target", "--listen", "0", "-d", "50ms"],
            r"http://(127\.0\.0\.1:\d+)/",
        )
        job = {"job_name": "shmtrace", "scrape_interval": "200ms", "static_configs": [{"targets": [target]}]}
        (self.folder / "config.yml").write_text(json.dumps({"scrape_configs": [job]}))
        self.server = self.serve(
            [PROMETHEUS / "prometheus", f"--config.file={self.folder}/config.yml", "--web.listen-address=127.0.0.1:0"]
            + [f"--storage.tsdb.path={self.folder}/data"],
            r'Listening on" address=(127\.0\.0\.1:[1-9]\d*).*ready to receive',
        )
        trace = self.folder / "run.trace"
        subprocess.run(
            [TOOLS / "shmtrace_record", "-q", "-f", trace, "-e", "all", "--", TOOLS / "storage_target"]
            + ["-n", str(REQUESTS), "--slow", "device", "--slow-by", "2ms", "--slow-every", "40"],
            check=True,
            capture_output=True,
        )
        layers = json.loads(subprocess.check_output([TOOLS / "shmtrace", "latency", "-j", "-f", trace]))["layers"]
        threads = json.loads(subprocess.check_output([TOOLS / "shmtrace", "info", "-j", "-f", trace]))["threads"]
        wait_for(lambda: self.query("shmtrace_events_total") == [sum(thread["kept"] for thread in threads)])
        # A scrape may fall within an update, so take the one after.
        scraped = self.query("timestamp(up)")
        wait_for(lambda: self.query("timestamp(up)") > scraped)

        self.assertEqual(self.query("shmtrace_events_lost_total"), [0])
        self.assertEqual(layers[0]["total"]["count"], REQUESTS)
        for layer in layers:
            labels = f'app="storage_target",type="{layer["type"]}"'
            self.assertEqual(self.query(f"shmtrace_object_duration_seconds_count{{{labels}}}"), [REQUESTS])
            [total] = self.query(f"shmtrace_object_duration_seconds_sum{{{labels}}}")
            self.assertAlmostEqual(total * 1e9 / REQUESTS, layer["total"]["mean_ns"], delta=1.01)
            [p99] = self.query(f"histogram_quantile(0.99, shmtrace_object_duration_seconds_bucket{{{labels}}})")
            print(f"{layer['type']}: p99 {p99 * 1e9:.0f} ns, against {layer['total']['p99_ns']}")
            self.assertTrue(1 / 1.5 <= p99 * 1e9 / layer["total"]["p99_ns"] <= 1.5)  # The widest bucket.
            for stage in layer["stages"]:
                of_stage = f'{labels},from="{stage["from"]}",to="{stage["to"]}"'
                self.assertEqual(self.query(f"shmtrace_stage_duration_seconds_count{{{of_stage}}}"), [stage["count"]])

        with fetch(f"http://{target}/metrics") as page:
            checked = promtool("check", "metrics", input=page.read().decode())
        self.assertEqual(checked.returncode, 0, checked)


if __name__ == "__main__":
    if not (PROMETHEUS / "promtool").is_file():
        print("SHMTRACE_PROMETHEUS_DIR is not set; fetch-prometheus.sh beside this file gives one")
        sys.exit(77)
    TOOLS = Path(sys.argv.pop(1))
    unittest.main()
