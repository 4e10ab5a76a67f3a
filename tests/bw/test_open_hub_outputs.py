import csv
import threading
from datetime import date
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from dsdesk.model.run import RunStatus
from dsdesk.model.submission import Submission
from dsdesk.simulator.bw import Destination, Field
from tests.bw.scenes import KEYS, ROWS, export, extracted, extraction, keys_in, query, retried
from tests.desk.warehouse import database
from tests.sql.rig import Warehouse
from tests.support import ended, submit, until

pytestmark = pytest.mark.usefixtures("server")

AMOUNT = Decimal("-123456789012345.67")
FIELDS = (
    Field("ID", "N", 5),
    Field("/BIC/T", "C", 20),
    Field("V", "P", 19, 2),
    Field("D", "D", 8),
    Field("I", "I", 11),
)
HARD = [(7, '=1+1,"a"\n', AMOUNT, None, -3), (8, "", Decimal(0), date(2024, 2, 29), 0)]


@pytest.fixture
def hard(bw):
    bw.add_destination(Destination("ZOH", FIELDS, HARD))


@pytest.fixture
async def dwh(idle_desk, tmp_path):
    await database(idle_desk, "DWH")
    return tmp_path / "DWH.db"


@pytest.mark.parametrize(("form", "mark", "guard"), [("auto", "", ""), ("csv-spreadsheet", "\ufeff", "'")])
async def test_csv_is_exact_unless_it_is_for_a_spreadsheet(desk, hard, out, form, mark, guard):
    run = await extracted(desk, chain="ZPC", file=out, format=form)
    with out.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            [f"{mark}ID", "/BIC/T", "V", "D", "I"],
            ["00007", f'{guard}=1+1,"a"\n', "-123456789012345.67", "", "-3"],
            ["00008", "", "0.00", "2024-02-29", "0"],
        ]
    assert "1 value" in run.notice


async def test_parquet_has_exact_types(desk, hard, out):
    await extracted(desk, chain="ZPC", file=out.with_suffix(".parquet"), technicalKey="yes")
    assert [tuple(row.values()) for row in pq.read_table(out.with_suffix(".parquet")).to_pylist()] == [
        ("0000004711", "000001", place, f"{row[0]:05}", *row[1:]) for place, row in enumerate(HARD, 1)
    ]


async def test_a_request_without_rows_gives_the_columns_and_is_green(desk, bw, out, dwh):
    bw.add_destination(Destination("ZOH", FIELDS, []))
    for values in ({"file": out}, {"file": out.with_suffix(".parquet")}, {"target": "DWH", "table": "t"}):
        assert (await extracted(desk, chain="ZPC", **values)).status is RunStatus.COMPLETED
    assert out.read_text() == "ID,/BIC/T,V,D,I\n"
    assert pq.read_table(out.with_suffix(".parquet")).shape == (0, 5)
    assert query(dwh, "select count(*) from t") == [(0,)]


async def test_a_file_that_appears_meanwhile_is_not_overwritten(desk, bw, out):
    export(bw, gate=(gate := threading.Event()))
    run_id = await submit(desk, extraction(chain="ZPC", file=out))
    await until(lambda: bw.runs)
    out.write_text("somebody's")
    gate.set()
    run = await ended(desk, run_id)
    assert (out.read_text(), bw.statuses) == ("somebody's", [(4711, "R")])
    out.unlink()
    await retried(desk, run)
    assert keys_in(out) == KEYS


async def test_replacing_a_file_keeps_who_may_read_it(desk, out):
    out.touch(0o600)
    await extracted(desk, chain="ZPC", file=out, existing="replace")
    assert (keys_in(out), out.stat().st_mode & 0o777) == (KEYS, 0o600)


async def test_a_table_is_created_appended_to_and_replaced(desk, bw, hard, dwh):
    into = {"chain": "ZPC", "target": "DWH", "table": "t"}
    await extracted(desk, **into)
    assert query(dwh, "select * from t")[0] == ("00007", '=1+1,"a"\n', str(AMOUNT), None, -3)
    await extracted(desk, **into)
    assert query(dwh, "select count(*) from t") == [(4,)]
    await extracted(desk, **into, existing="replace")
    assert query(dwh, "select count(*) from t") == [(2,)]


async def test_a_request_is_not_loaded_twice(desk, bw, dwh):
    await extracted(desk, chain="ZPC", target="DWH", table="t")
    run = await extracted(desk, requestId=4711, target="DWH", table="T")
    assert "would be doubled" in run.failure.cause
    assert (query(dwh, "select count(*) from t"), bw.statuses) == ([(25,)], [(4711, "G")])


async def test_a_bad_last_packet_leaves_the_table_as_it_was(desk, bw, dwh):
    await extracted(desk, chain="ZPC", target="DWH", table="t")
    bw.destinations["ZOH"].rows = [*ROWS[:-1], (*ROWS[-1][:2], "20230229", *ROWS[-1][3:])]
    await extracted(desk, chain="ZPC", target="DWH", table="t", existing="replace")
    assert "Packet 3, record 5, field CALDAY: '20230229' is not a date" in bw.requests[4712].message
    assert (query(dwh, "select count(*) from t"), bw.requests[4712].status) == ([(25,)], "R")


async def test_a_datastore_gets_a_load_request(desk, bw, dwh):
    bw.add_destination(Destination("ZOH", (FIELDS[0], FIELDS[2]), [(1, Decimal("-2.50"))]))
    values = {"connection": "DWH", "dataStoreName": "d"}
    await ended(
        desk,
        await submit(
            desk, Submission("create-datastore", values | {"columns": "id text\nv decimal(9,2)", "key": "id"})
        ),
    )
    await extracted(desk, chain="ZPC", target="DWH", table="d")
    assert query(dwh, "select id, v, dsdesk_request from d_inbound") == [("00001", -2.5, 1)]
    assert query(dwh, "select row_count from d_requests where request_id = 1") == [(1,)]


async def test_postgresql_gets_exact_types_and_each_request_once(desk, bw, hard, postgres):
    await Warehouse(desk, postgres, "PG").connected()
    into = {"target": "PG", "table": "public.sales"}
    assert (await extracted(desk, chain="ZPC", **into)).status is RunStatus.COMPLETED
    assert "doubled" in (await extracted(desk, requestId=4711, **into)).failure.cause
    assert (await extracted(desk, chain="ZPC", existing="replace", **into)).status is RunStatus.COMPLETED
    assert postgres.run('select * from sales order by "ID"') == [(f"{row[0]:05}", *row[1:]) for row in HARD]
