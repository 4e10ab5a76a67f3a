"""The spaces, chains and flows of the demo. Durations are seconds, so that a visitor sees runs end."""

from dataclasses import dataclass
from functools import partial

from dsdesk.simulator.datasphere.definitions import FlowObject, Steps, Task

_remote_table = partial(Task, application="REMOTE_TABLES", activity="REPLICATE")
_transformation = partial(Task, application="TRANSFORMATION_FLOWS", activity="EXECUTE")
_data_flow = partial(Task, application="DATA_FLOWS", activity="EXECUTE")

OUT_OF_MEMORY = "Out of memory: the statement exceeded its memory limit of 64 GB"
_WORKLOAD_LIMIT = "Rejected: database workload limit (616)"


@dataclass(frozen=True)
class DemoChain:
    space: str
    name: str
    label: str
    steps: Steps
    parameters: tuple[str, ...] = ()
    # Minutes after midnight, UTC. None for a chain that runs only inside another.
    nightly_at: int | None = None


SPACES = {
    "FIN_INBOUND": "Finance inbound",
    "FIN_REPORTING": "Finance reporting",
    "SALES": "Sales",
    "SUPPLY": "Supply chain",
    "SHARED": "Shared master data",
}

CHAINS = (
    DemoChain(
        "FIN_REPORTING",
        "TC_Stage_Finance",
        "Stage finance data",
        [
            [_transformation("TF_Journal_Entries", 27, log_lines=12), _transformation("TF_Cost_Centres", 10)],
            Task("V_Open_Items", 10),
        ],
    ),
    DemoChain(
        "FIN_REPORTING",
        "TC_Nightly_Close",
        "Nightly close",
        [
            _remote_table("RT_Exchange_Rates", 7),
            [
                Task("TC_Stage_Finance", chain=True),
                _data_flow(
                    "DF_Intercompany",
                    14,
                    fails="The connection to the source system was reset",
                    failing_attempts=1,
                    auto_retries=1,
                ),
            ],
            [Task("V_Balance_Sheet", 33, log_lines=8), Task("V_Profit_And_Loss", 29)],
            Task("V_Management_Report", 18),
            Task("Notify_Controlling", 5, application="NOTIFICATION", activity="SEND_EMAIL"),
        ],
        parameters=("FISCAL_YEAR", "PERIOD"),
        nightly_at=255,
    ),
    DemoChain(
        "SUPPLY",
        "TC_Stock_Levels",
        "Stock levels",
        [
            _remote_table("RT_Material_Documents", 14),
            _transformation("TF_Stock_Movements", 22, log_lines=6),
            Task("V_Stock_By_Plant", 15),
            Task("V_Days_Of_Supply", 9),
        ],
        nightly_at=280,
    ),
    DemoChain(
        "SALES",
        "TC_Stage_Sales",
        "Stage sales data",
        [
            _transformation("TF_Order_Items", 2),
            Task("V_Orders", 2.5, fails=OUT_OF_MEMORY, failing_attempts=1, log_lines=4),
        ],
    ),
    DemoChain(
        "SALES",
        "TC_Sales_Daily",
        "Daily sales",
        [
            _remote_table("RT_Sales_Documents", 1.5),
            Task("TC_Stage_Sales", chain=True),
            [Task("V_Revenue_By_Region", 3), Task("V_Order_Backlog", 2)],
        ],
        nightly_at=180,
    ),
    DemoChain(
        "SHARED",
        "TC_Master_Data",
        "Master data",
        [
            [
                _remote_table("RT_Customers", 1.2),
                _remote_table("RT_Suppliers", 0.9),
                _remote_table("RT_Products", 1.4),
            ],
            _transformation("TF_Business_Partners", 1),
            [Task("V_Customer", 0.8), Task("V_Supplier", 0.6), Task("V_Product", 1)],
            Task("V_Product_Hierarchy", 0.6),
        ],
        nightly_at=150,
    ),
)

_HEALTHY_FINANCE_TABLES = (
    "ANLA", "ANLC", "BSEG", "BSET", "CEPC", "CEPCT", "CSKS", "CSKT", "FAGLFLEXT", "KNA1",
    "KNB1", "LFA1", "LFB1", "SKA1", "SKAT", "SKB1", "T003", "T004", "T009", "TCURC",
)  # fmt: skip

FINANCE_OBJECTS = (
    FlowObject("ACDOCA", 40, fails_after=12, error=_WORKLOAD_LIMIT),
    FlowObject("BKPF", 25, fails_after=12, error=_WORKLOAD_LIMIT),
    FlowObject("T001", 2, fails_after=12.5, error="Source table is locked"),
    FlowObject("TCURR", 3, retrying_after=8),
    *(FlowObject(table, 2 + position % 8) for position, table in enumerate(_HEALTHY_FINANCE_TABLES)),
)

MATERIAL_OBJECTS = (
    FlowObject("MARA", 16),
    FlowObject("MARC", 20),
    FlowObject("MARD", 13),
    FlowObject("MAKT", 8),
    FlowObject("MBEW", 11),
)
