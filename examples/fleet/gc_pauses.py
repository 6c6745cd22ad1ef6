#!/usr/bin/env python3
"""gc_pauses.py DIR: which hosts lose the most time to garbage collection?

Each host adds its recordings to DIR with

    jfrc export --format parquet --host "$(hostname)" -o DIR app.jfr

Run this with Python and PySpark for one machine, or give it to spark-submit for a cluster.
"""

import os
import sys

from pyspark.sql import DataFrame, SparkSession, functions


def start_spark() -> SparkSession:
    """Unless spark-submit started it, Spark runs in this machine alone, and listens only on loopback."""
    builder = SparkSession.builder.appName("jfr-gc-pauses")
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        builder = builder.master("local[*]").config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1")
    return builder.getOrCreate()


def read_events(spark: SparkSession, folder: str, event_type: str) -> DataFrame:
    """JDKs give a type different fields, so the files' schemas are merged."""
    return spark.read.option("mergeSchema", True).parquet(f"{folder}/{event_type}")


def pauses_by_host(spark: SparkSession, folder: str) -> DataFrame:
    return (read_events(spark, folder, "jdk.GarbageCollection")
            .groupBy("host")
            .agg(functions.count("*").alias("collections"),
                 (functions.sum("sumOfPauses_ns") / 1e6).alias("paused_ms"),
                 (functions.max("longestPause_ns") / 1e6).alias("longest_ms"))
            .orderBy(functions.desc("paused_ms")))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("host\tcollections\tpaused_ms\tlongest_ms")
    for row in pauses_by_host(start_spark(), sys.argv[1]).take(100):
        print(f"{row.host}\t{row.collections}\t{row.paused_ms:.1f}\t{row.longest_ms:.1f}")
