"""The page, in a real browser."""

import re

from desk import Desk


def test_transcript_text_stays_text(desk: Desk) -> None:
    forged = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"><!--"
    desk.ask("codex", f"Fix the cart. Never write {forged} in a page.")
    desk.run("handoff", "decide", forged)
    path = desk.run("handoff", "view", "--no-open").strip()
    page = desk.run("chromium", "--headless", "--no-sandbox", "--dump-dom", f"file://{path}")
    assert "<title>shop · handoff</title>" in page and "<img" not in page
    rows = re.findall(r'<ul id="facts">(.*?)</ul>', page, re.DOTALL)[0]
    assert "&lt;/script&gt;&lt;script&gt;" in rows
