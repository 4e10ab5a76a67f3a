"""A small warehouse with invented data, for the demo and for trying commands."""

import random
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from dsdesk.simulator.bw.records import Field
from dsdesk.simulator.bw.warehouse import Destination, Step, Warehouse

SALES_FIELDS = (
    Field("DOC_NUMBER", "N", 10),
    Field("S_ORD_ITEM", "N", 6),
    Field("CALDAY", "D", 8),
    Field("CREA_TIME", "T", 6),
    Field("SOLD_TO", "C", 10),
    Field("/BIC/ZCUSTNAME", "C", 60),
    Field("MATERIAL", "C", 18),
    Field("/BIC/ZMATTEXT", "C", 60),
    Field("/BIC/ZREMARK", "C", 60),
    Field("DELIV_DATE", "D", 8),
    Field("QUANTITY", "P", 19, 3),
    Field("UNIT", "C", 3),
    Field("NET_VALUE", "P", 19, 2),
    Field("CURRENCY", "C", 5),
)
_CUSTOMERS = (
    "Nordlicht Handel GmbH",
    "Bäckerei Süd",
    "Harbour Tools Ltd",
    "Atelier Léman SA",
    "Stahl & Draht AG",
)
_MATERIALS = ("Hex bolt M8, zinc-plated", "Bearing 6204", "Drive belt 1200 mm", "Sealing ring, 40 mm")


def sales_rows(count: int, seed: int = 1) -> list[tuple[Any, ...]]:
    dice, rows = random.Random(seed), []
    for number in range(count):
        day = date(2026, 1, 1) + timedelta(days=dice.randrange(365))
        customer, material = dice.randrange(len(_CUSTOMERS)), dice.randrange(len(_MATERIALS))
        sign = -1 if dice.random() < 0.1 else 1
        rows.append(
            (
                *(40_000 + number // 3, 10 * (number % 3 + 1), day),
                time(dice.randrange(6, 20), dice.randrange(60), dice.randrange(60)),
                *(
                    f"{1000 + customer:010}",
                    _CUSTOMERS[customer],
                    f"{500 + material:018}",
                    _MATERIALS[material],
                ),
                "Returned by the customer" if sign < 0 else "",
                None if sign < 0 else day + timedelta(days=5),
                *(sign * Decimal(dice.randrange(1, 500)), "PC"),
                *(sign * Decimal(dice.randrange(100, 9_000_000)).scaleb(-2), "EUR"),
            )
        )
    return rows


def demo_warehouse() -> Warehouse:
    bw = Warehouse()
    parameters = {"TARGET_SYSTEM": "DWH", "CONTACT": "Sales reporting"}
    bw.add_destination(
        Destination(
            "ZOH_SALES", SALES_FIELDS, sales_rows(6000), "TAB3", "Sales order items", parameters=parameters
        )
    )
    customers = [(f"{1000 + place:010}", name) for place, name in enumerate(_CUSTOMERS)]
    bw.add_destination(
        Destination("ZOH_CUST", SALES_FIELDS[4:6], customers, "TAB", "Customers", spoke="ZIS_CUST")
    )
    bw.add_destination(Destination("ZOH_ARCHIVE", SALES_FIELDS, (), "FILE", "Yearly archive file"))
    bw.add_chain(
        "ZPC_SALES_EXPORT",
        [
            Step("DTP_SALES_FROM_S4", "DTP_LOAD", 3),
            Step("ZAD_SALES", "ADSOACT", 2),
            Step("DTP_SALES_TO_HUB", "DTP_LOAD", 2, fills="ZOH_SALES", waits_for_green=True),
            Step("ZP_LOG_EXPORT", "ABAP", 1),
        ],
        "Load and export sales",
    )
    bw.add_chain(
        "ZPC_CUST_EXPORT", [Step("DTP_CUST_TO_HUB", "DTP_LOAD", 1, fills="ZOH_CUST")], "Export customers"
    )
    attributes = [Step("DTP_MATERIAL_ATTR", "DTP_LOAD", 2), Step("DTP_PLANT_ATTR", "DTP_LOAD", 2, failures=1)]
    bw.add_chain("ZPC_ATTRIBUTES", attributes, "Attributes")
    bw.add_chain(
        "ZPC_MASTER_DATA",
        [
            Step("DTP_MATERIAL_TEXT", "DTP_LOAD", 2),
            Step("ZPC_ATTRIBUTES", "CHAIN"),
            Step("ZP_CHANGE_RUN", "ABAP", 2),
        ],
        "Master data; fails once",
    )
    return bw
