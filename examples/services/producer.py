"""A service that teaches Siftline from solved tickets, and sends it new ones.

python producer.py HOST:PORT PREFIX teach|ask
"""

import json
import sys
from itertools import product

from kafka import KafkaProducer

SOLVED = {
    "billing": ["I was charged twice", "The invoice is wrong", "Please refund my payment"],
    "shipping": ["My parcel is late", "The box came damaged", "Where is my delivery"],
}
NEW = [
    {
        "number": 901,
        "subject": "Invoice",
        "body": "I was charged twice, please refund one payment.",
    },
    {"number": 902, "subject": "Parcel", "body": "My delivery is late and the box is damaged."},
]

bootstrap, prefix, job = sys.argv[1:]
producer = KafkaProducer(bootstrap_servers=bootstrap)


def send(topic, key, event):
    producer.send(f"{prefix}.{topic}", json.dumps(event).encode(), key.encode()).get(timeout=60)


if job == "teach":
    for order, team in product(range(30), SOLVED):
        ticket = {"subject": f"Order {order}", "body": SOLVED[team][order % 3]}
        send("feedback", team, {"ticket": ticket, "team": team, "by": "helpdesk"})
else:
    for ticket in NEW:
        send("documents", "customer-7", {"ticket": ticket, "customer": {"id": 7}})
producer.close()
