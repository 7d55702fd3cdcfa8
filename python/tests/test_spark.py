"""The data source on a cluster of two executor processes, all on loopback."""

import os
import sys
from decimal import Decimal

import pyspark
import pytest
import shmtrace
import shmtrace.spark
from conftest import ROOT, damage, examples_in, record_target, record_values
from pyspark.sql import SparkSession
from pyspark.sql import functions as f


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("spark")
    # The workers keep their files under Spark's home.
    for name in ("bin", "jars", "python"):
        (scratch / name).symlink_to(os.path.join(os.path.dirname(pyspark.__file__), name))
    os.environ.update(
        SPARK_HOME=str(scratch),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
        PYTHONPATH=str(ROOT / "python/src"),
    )
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.task.maxFailures": "1",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }
    with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
        shmtrace.spark.register(session)
        yield session


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet") / "traces"
    for number in range(20):
        (folder / f"host{number % 4}").mkdir(parents=True, exist_ok=True)
        record_target(folder / f"host{number % 4}/run {number}.trace", 200 + 10 * number)
    (folder / "_SUCCESS").touch()
    return folder


def test_twenty_traces_give_the_counts_and_maxima_of_latency(spark, fleet):
    objects = spark.read.format("shmtrace").option("table", "objects").load(str(fleet))
    rows = (
        objects.where("outcome = 'complete'")
        .withColumn("task", f.spark_partition_id())
        .groupBy("file", "type", "task")
        .agg(f.count("*"), f.max("duration_ns"))
        .collect()
    )
    expected = [
        (str(path), layer["type"], layer["total"]["count"], layer["total"]["max_ns"])
        for path in fleet.rglob("*.trace")
        for layer in shmtrace.latency(path)["layers"]
    ]
    assert len(expected) == 60 and sorted((*row[:2], *row[3:]) for row in rows) == sorted(expected)
    assert len({row.task for row in rows}) == 20
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    busy = [executors.apply(i).id() for i in range(executors.size()) if executors.apply(i).totalTasks() > 0]
    assert sorted(busy) == ["0", "1"]


def test_files_of_other_programs_share_a_schema_and_keep_every_bit(spark, tmp_path):
    record_values(tmp_path / "a.trace", "extremes")
    record_values(tmp_path / "b.trace", "plain")
    record_target(tmp_path / "c.trace", 1)
    rows = spark.read.format("shmtrace").load(str(tmp_path)).collect()
    first, plain, request = rows[0], rows[3], rows[-1]
    assert (first.size, first.args.big, first.args.small) == (Decimal(2**64 - 1), Decimal(2**64 - 1), -(2**63))
    assert (plain.args.sign, plain.args.inexact, plain.args.lba) == (-1, "0.5", None)
    assert request.args.op == "read" and request.stages["REQ_NEW->REQ_EXECUTING"] is not None
    assert spark.read.format("shmtrace").options(table="events", events="B_*").load(str(tmp_path / "b*")).count() == 2


def test_a_damaged_file_fails_with_its_name_or_is_skipped_and_counted(spark, trace, tmp_path):
    record_target(tmp_path / "good.trace", 10)
    damage(trace, tmp_path / "bad.trace")
    (tmp_path / "notes.trace").write_text("no trace")

    def load(**options):
        return spark.read.format("shmtrace").options(**options).load(str(tmp_path))

    with pytest.raises(Exception, match="cannot read .*bad.trace.*checksum"):
        load()
    with pytest.raises(Exception, match="cannot read .*bad.trace.*checksum"):
        spark.read.format("shmtrace").schema("type string").load(str(tmp_path / "bad.trace")).count()
    assert load(damaged="skip").count() == 30
    files = {os.path.basename(row.file): row for row in load(table="files").collect()}
    assert {name for name, row in files.items() if row.damaged} == {"bad.trace", "notes.trace"}
    assert "checksum" in files["bad.trace"].error and files["good.trace"].lost == 0
    with pytest.raises(Exception, match="sise"):
        load(damaged="skip", filter="sise > 1")


def test_example_of_the_manual(spark, tmp_path, capsys):
    (tmp_path / "traces").mkdir()
    record_target(tmp_path / "traces/a.trace", 10)
    [example] = [each for each in examples_in("docs/analysis.md") if "spark" in each]
    exec(example.replace("/mnt/traces", str(tmp_path / "traces")), {})
    assert "a.trace" in capsys.readouterr().out
