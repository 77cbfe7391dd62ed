"""Time as the engine and model files record it."""

from datetime import UTC, datetime


def now() -> str:
    return written(datetime.now(UTC))


def written(moment: datetime) -> str:
    """The moment in ISO 8601, UTC."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def seconds_since(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
