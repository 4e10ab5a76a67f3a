"""Clear log, and the demo's warehouse."""

from dsdesk.desk.demo_shop import CUSTOMERS, ORDERS
from dsdesk.desk.demo_warehouse import ORCHESTRATION, warehouse
from dsdesk.model.run import RunStatus
from dsdesk.model.submission import Submission
from tests.sql.rig import SqliteFile
from tests.support import ended, submit


async def test_clear_log_deletes_old_logs_and_keeps_their_runs(lite, desk, clock):
    await lite.create()
    clock.jump(days=31)
    await lite.create()
    run = await ended(desk, await submit(desk, Submission("clear-log", {"olderThan": "30d"})))
    assert (run.status, (await desk.runs.detail(run.id)).outputs) == (RunStatus.COMPLETED, {"runs": 1})
    assert [bool(await lite.log(run_id)) for run_id in (1, 2)] == [False, True]
    assert (await desk.runs.activity(1))[-1].text == "Log deleted by run 3"


async def test_the_demo_loads_its_warehouse_and_can_do_so_again(idle_desk):
    desk = idle_desk
    async with warehouse(desk), desk.driving():
        assert (await desk.runs.get(1)).status is RunStatus.COMPLETED
        shop, dwh = (SqliteFile(desk.profile.folder / name) for name in ("shop.db", "warehouse.db"))
        shop.run("UPDATE customers SET city = 'Oslo' WHERE customer = 'C0001'")
        again = await submit(desk, desk.workflows.submission(await desk.workflows.find(ORCHESTRATION)))
        assert (await ended(desk, again)).status is RunStatus.COMPLETED
    sizes = {"hub_customer": CUSTOMERS, "hub_product": 12, "hub_order": ORDERS, "sat_customer": CUSTOMERS + 1}
    assert {table: len(dwh.run(f"SELECT * FROM {table}")) for table in sizes} == sizes
    assert dwh.run(
        "SELECT order_no, customer, product, day, quantity FROM hub_order"
        " JOIN sat_order USING (order_key) JOIN link_order_customer USING (order_key)"
        " JOIN link_order_product USING (order_key) JOIN hub_customer USING (customer_key)"
        " JOIN hub_product USING (product_key) ORDER BY order_no"
    ) == shop.run("SELECT * FROM orders ORDER BY order_no")
    assert dwh.run("SELECT title, price, load_date FROM sat_product WHERE product_key = 1") == [
        ("Small desk", 49.9, str(desk.settings.today))
    ]
    assert (await desk.schedules.listed())[0].schedule.next_due
