"""Spark: files, a table of its catalogue, or a frame of the caller's."""

import os
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from treegen.engines.database import Database
from treegen.engines.drivers import FILE_COLUMN, Driver, Scan, library

# Each of these says where Spark is to run, or leads to a file that may.
_CONFIGURED_BY = ("MASTER", "SPARK_REMOTE", "SPARK_HOME", "SPARK_CONF_DIR", "PYSPARK_SUBMIT_ARGS")
_LOCAL = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


class Connection(Driver):
    plain_types = (
        r"boolean|(tiny|small|big)?int|float|double|decimal.*|string|date|timestamp(_ntz)?"
        r"|(array|map|struct).*"
    )
    _session: Any = None

    def connect(self, database: Database) -> None:
        pyspark = library("pyspark.sql", "spark")
        self.errors = (
            library("pyspark.errors", "spark").PySparkException,
            library("py4j.protocol", "spark").Py4JError,
            OSError,
        )
        self._name = f"treegen_{uuid.uuid4().hex}"
        frame = database.frame
        session = pyspark.SparkSession.active if frame is None else lambda: frame.sparkSession
        try:
            self._session = session()
        except self.errors:
            self._session = self._started(pyspark.SparkSession.builder, database)
        self._session.addTag(self._name)
        self.stack.callback(self._session.removeTag, self._name)
        if frame is not None:
            # Dropping a view of the very frame would drop it from the cache too.
            self.frame = f"SELECT * FROM {self._view(frame.where('true'))}"

    def _view(self, frame: Any) -> str:
        frame.createTempView(name := f"treegen_{uuid.uuid4().hex}")
        self.stack.callback(self._session.catalog.dropTempView, name)
        return name

    def _started(self, builder: Any, database: Database) -> Any:
        settings = {"spark.sql.session.timeZone": "UTC"}
        if database.address:
            is_connect = database.address.startswith("sc:")
            settings["spark.remote" if is_connect else "spark.master"] = database.address
        elif not any(map(os.environ.get, _CONFIGURED_BY)):
            settings |= _LOCAL | {"spark.master": f"local[{database.threads or '*'}]"}
        session = builder.appName("treegen").config(map=settings).getOrCreate()
        self.stack.callback(session.stop)
        return session

    def scan(self, files: Scan) -> str:
        paths = [re.sub(r"[][{}*?\\]", r"\\\g<0>", path) for path in files.paths]
        # This stops it from looking for partitions.
        reader = self._session.read.option("recursiveFileLookup", True)
        if files.delimiter is None:
            frame = reader.parquet(*paths)
        else:
            schema = ", ".join(f"c{place} STRING" for place in range(files.width))
            dialect = {"sep": files.delimiter, "header": True, "escape": '"', "multiLine": True}
            frame = reader.csv(paths, schema, mode="FAILFAST", **dialect)
        path = "regexp_replace(replace(_metadata.file_path, '+', '%2B'), '^file:/+', '/')"
        return self._view(frame.selectExpr("*", f"url_decode({path}) AS {FILE_COLUMN}"))

    def describe(self, sql: str) -> list[tuple[str, str]]:
        return list(self._session.sql(sql).dtypes)

    def batches(self, sql: str, is_bounded: bool) -> Iterator[Any]:
        frame = self._session.sql(sql)
        if is_bounded:
            yield frame.toArrow()
            return

        # It is local so that it is sent whole, and the workers need no treegen.
        def packed(batches: Iterator[Any]) -> Iterator[Any]:
            for batch in batches:
                yield pa.record_batch([[batch.serialize().to_pybytes()]], ["batch"])

        empty = frame.limit(0).toArrow()
        yield empty
        for (data,) in frame.mapInArrow(packed, "batch binary").toLocalIterator():
            yield pa.ipc.read_record_batch(pa.py_buffer(data), empty.schema)

    def row_hash(self, columns: Mapping[str, Any]) -> str:
        cells = [f"string({c})" if pa.types.is_nested(kind) else c for c, kind in columns.items()]
        # Its hash passes over a NULL, and so could not tell which column has one.
        return f"xxhash64({', '.join(f'{cell}, {cell} IS NULL' for cell in cells)})"

    def cancel(self) -> None:
        if self._session:
            self._session.interruptTag(self._name)

    def reason(self, error: BaseException) -> str:
        cause = getattr(error, "java_exception", None)
        while cause is not None and cause.getCause() is not None:
            cause = cause.getCause()
        return str(error) if cause is None else str(cause.toString())
