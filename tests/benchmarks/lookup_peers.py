"""The transfer of bench_lookup, done without dsdesk. It imports nothing of dsdesk, so any Python can run it.

Usage: lookup_peers.py PEER DATABASE URL TOKEN_URL CLIENT_ID SECRET PARALLEL
Prints its seconds, without those of its imports.
"""

import json
import os
import sqlite3
import sys
import tempfile
import threading
import time
from pathlib import Path

BATCH_SIZE = 100
SAMPLED_BATCHES = 100
QUERY = "SELECT * FROM vendors"


def record_of(row):
    return {
        "Key": row["id"],
        "Id": row["id"],
        "Number": row["number"],
        "Name": row["name"],
        "Address": {"City": row["city"], "Country": row["country"]},
        "Limit": row["credit"],
    }


def plain(database, url, token):
    """Every row is read, and the time of a sample of the posts stands for all."""
    import httpx

    started = time.perf_counter()
    source = sqlite3.connect(database)
    source.row_factory = sqlite3.Row
    records = [record_of(row) for row in source.execute(QUERY)]
    with httpx.Client(base_url=url, headers=token(httpx), trust_env=False) as client:
        client.delete("/records").raise_for_status()
        starts, posting = range(0, len(records), BATCH_SIZE), time.perf_counter()
        for start in starts[:SAMPLED_BATCHES]:
            client.post("/records", json=records[start : start + BATCH_SIZE]).raise_for_status()
        unsent = (time.perf_counter() - posting) * (len(starts) / len(starts[:SAMPLED_BATCHES]) - 1)
        client.post("/signal").raise_for_status()
    return time.perf_counter() - started + unsent


def with_dlt(database, url, token, parallel, backend):
    """A custom destination, whose load jobs run in as many threads as dsdesk has batches under way."""
    rows = sqlite3.connect(database).execute("SELECT count(*) FROM vendors").fetchone()[0]
    # A job is a file, so there must be one for each thread.
    per_file = -(-rows // parallel // BATCH_SIZE) * BATCH_SIZE
    os.environ.update(
        RUNTIME__DLTHUB_TELEMETRY="false",
        LOAD__WORKERS=str(parallel),
        NORMALIZE__WORKERS="1" if backend == "pyarrow" else str(os.cpu_count()),
        DATA_WRITER__FILE_MAX_ITEMS=str(per_file),
        DATA_WRITER__BUFFER_MAX_ITEMS=str(per_file),
        DATA_WRITER__DISABLE_COMPRESSION="true",
    )
    import dlt
    import pyarrow.parquet  # noqa: F401
    import requests
    from dlt.sources.sql_database import sql_table

    started, headers, local = time.perf_counter(), token(requests), threading.local()
    headers["Content-Type"] = "application/json"

    def session():
        if not hasattr(local, "session"):
            local.session = requests.Session()
            local.session.trust_env = False
            local.session.headers.update(headers)
        return local.session

    file_format = "parquet" if backend == "pyarrow" else "typed-jsonl"

    @dlt.destination(batch_size=BATCH_SIZE, loader_file_format=file_format, max_parallel_load_jobs=parallel)
    def service(items, table):
        rows = items.to_pylist() if backend == "pyarrow" else items
        body = dlt.common.json.dumpb([*map(record_of, rows)])
        session().post(f"{url}/records", data=body).raise_for_status()

    with tempfile.TemporaryDirectory() as folder:
        pipeline = dlt.pipeline("lookup", pipelines_dir=folder, destination=service)
        source = sql_table(f"sqlite:///{database}", "vendors", backend=backend, chunk_size=per_file)
        pipeline.extract(source)
        pipeline.normalize()
        session().delete(f"{url}/records").raise_for_status()
        pipeline.load()
        session().post(f"{url}/signal").raise_for_status()
        return time.perf_counter() - started


if __name__ == "__main__":
    peer, database, url, token_url, client_id, secret, parallel = sys.argv[1:]

    def token(library):
        answer = library.post(token_url, data={"grant_type": "client_credentials"}, auth=(client_id, secret))
        return {"Authorization": f"Bearer {answer.json()['access_token']}"}

    arguments = (Path(database), f"{url}/api/datasources/Vendors", token)
    print(json.dumps(plain(*arguments) if peer == "plain" else with_dlt(*arguments, int(parallel), peer)))
