"""Announcing new items in the queue. Each is delivered at least once, and none carries content."""

import httpx2
from sqlalchemy import select

from ragward.common.errors import failing_as
from ragward.common.outbound import client_options
from ragward.compliance.review.tables import REVIEWS_LOCK, reviews
from ragward.stores.database import Database


def announce(database: Database, webhook_url: str, public_url: str | None) -> None:
    waiting = select(reviews).filter_by(status="pending", announced=False).order_by(reviews.c.created_at)
    with database.exclusive("announcements"):
        for row in database.rows(waiting.limit(20)):
            link = f"{(public_url or '').rstrip('/')}/console#review?id={row.request_id}"
            body = {"event": "review.created", "id": row.request_id, "kind": row.kind}
            with failing_as("review webhook", "Check [review] webhook_url."):
                message = {"text": f"An answer is waiting for review: {link}"}
                with httpx2.Client(**client_options()) as http:
                    http.post(webhook_url, json=body | message, timeout=5).raise_for_status()
            with database.write(REVIEWS_LOCK) as connection:
                connection.execute(
                    reviews.update().filter_by(request_id=row.request_id).values(announced=True)
                )
