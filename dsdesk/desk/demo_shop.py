"""The data of the demo's warehouse: a shop's database, its price list, and the empty vault."""

import random
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

CUSTOMERS, ORDERS = 200, 5000
_CITIES = ("Aachen", "Bergen", "Cádiz", "Delft", "Évora", "Graz", "Lyon", "Turku")
_PRODUCTS = [
    f"{size} {thing}" for thing in ("desk", "lamp", "shelf", "chair") for size in ("Small", "Wide", "Tall")
]

# As a spreadsheet saves it in German: a title, semicolons and decimal commas.
PRICE_LIST = "".join(
    (
        "Price list;;;\r\n;;;\r\nProduct;Title;Price;Valid_From\r\n",
        *(f"P{at:02};{title};{at * 40 + 9},90;{at:02}.01.2026\r\n" for at, title in enumerate(_PRODUCTS, 1)),
    )
).encode()

_SHOP = """
    CREATE TABLE customers (customer TEXT PRIMARY KEY, name TEXT, city TEXT);
    CREATE TABLE orders (order_no INTEGER PRIMARY KEY, customer TEXT, product TEXT, day DATE, quantity INT);
"""
_VAULT = """
    CREATE TABLE hub_customer (customer_key INTEGER PRIMARY KEY, customer TEXT UNIQUE, load_date DATE);
    CREATE TABLE hub_product (product_key INTEGER PRIMARY KEY, product TEXT UNIQUE, load_date DATE);
    CREATE TABLE hub_order (order_key INTEGER PRIMARY KEY, order_no INTEGER UNIQUE, load_date DATE);
    CREATE TABLE link_order_customer (order_key INT NOT NULL, customer_key INT NOT NULL, load_date DATE);
    CREATE TABLE link_order_product (order_key INT NOT NULL, product_key INT NOT NULL, load_date DATE);
    CREATE TABLE sat_customer (customer_key INTEGER NOT NULL, name TEXT, city TEXT, load_date DATE);
    CREATE TABLE sat_product (product_key INTEGER NOT NULL, title TEXT, price DECIMAL(9,2), load_date DATE);
    CREATE TABLE sat_order (order_key INTEGER NOT NULL, day DATE, quantity INTEGER, load_date DATE);
"""


def write_databases(shop: Path, warehouse: Path, today: date) -> None:
    dice = random.Random(1)
    customers = [(f"C{at:04}", f"Shop {at}", dice.choice(_CITIES)) for at in range(1, CUSTOMERS + 1)]
    orders = [
        (
            *(100_000 + at, dice.choice(customers)[0], f"P{dice.randint(1, len(_PRODUCTS)):02}"),
            *(str(today - timedelta(days=dice.randint(1, 90))), dice.randint(1, 9)),
        )
        for at in range(ORDERS)
    ]
    _write(shop, _SHOP, {"customers": customers, "orders": orders})
    _write(warehouse, _VAULT, {})


def _write(file: Path, script: str, tables: Mapping[str, Sequence[Sequence[object]]]) -> None:
    import sqlalchemy as sa

    engine = sa.create_engine(sa.URL.create("sqlite", database=str(file)), poolclass=sa.NullPool)
    with engine.begin() as connection:
        for statement in filter(str.strip, script.split(";")):
            connection.exec_driver_sql(statement)
        for name, rows in tables.items():
            marks = ", ".join("?" * len(rows[0]))
            connection.exec_driver_sql(f"INSERT INTO {name} VALUES ({marks})", list(map(tuple, rows)))
