"""Write the bundled sample: model-written conversations, in Claude Code's format. Run: python -m scripts.make_sample"""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from tests.support.transcripts import Conversation

FOLDER = Path(__file__).resolve().parents[1] / "byheart/sample"


def talk(name, project, day):
    return Conversation(FOLDER / f"{name}.jsonl", f"/sample/sample-{project}", datetime(2026, 12, day, 10, tzinfo=UTC))


shutil.rmtree(FOLDER, ignore_errors=True)
(
    talk("1-basket", "shop", 3)
    .user("show the delivery date in the basket")
    .run("npm install dayjs", "added 1 package")
    .user("no, we use pnpm in this repo, never npm. CI rejects a package-lock.")
    .run("pnpm add dayjs")
    .edit("src/Basket.tsx")
    .assistant("The basket shows the delivery date.")
    .user("fyi the staging database is on port 5433. check that the new column is there")
    .run("psql -p 5433 -c '\\d orders'")
    .assistant("It is there.")
)
(
    talk("2-prices", "shop", 9)
    .user("how should we store prices?")
    .assistant(
        "1. **Floats**: simple, but they round.\n2. **Integer cents**: exact.\n\nI'd store prices as integer cents."
    )
    .user("the second one, rounding has bitten us before")
    .edit("db/schema.sql")
    .run("pnpm test:e2e", "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:6379", failed=True)
    .assistant("The end-to-end tests need Redis running.")
    .run("docker compose up -d redis")
    .run("pnpm test:e2e", "14 passed")
    .assistant("Prices are in cents and the tests pass. The invoice export still has to be converted.")
    .user("In all my projects, keep commit subjects under 50 characters.")
    .assistant("Understood.")
)
(
    talk("3-reports", "analytics", 15)
    .user("the daily totals are wrong for some customers, find out why")
    .run("python check.py --by-hour", "14 rows differ, all after 22:00")
    .assistant(
        "The root cause is that the report groups by the server's local date while orders are stored in UTC. "
        "The fix is to group by the customer's timezone."
    )
    .edit("reports/daily.sql")
    .run("pytest -q", "20 passed")
    .user("good. Customer emails must never appear in a report, legal was clear about that.")
    .assistant("Noted.")
)
(
    talk("4-staging", "shop", 21)
    .user("heads up, the staging database moved to port 6432. is the migration applied?")
    .run("psql -p 6432 -c 'select max(version) from migrations'", "88")
    .assistant("Yes, up to 88.")
    .user("make the checkout button a little wider")
    .edit("src/Checkout.tsx")
    .assistant("The button is wider. Next, the mobile layout still needs the same change.")
)
