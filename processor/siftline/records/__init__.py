"""The records on Kafka topics: what comes in, in any format, and what goes out."""
