"""Fake secrets of every kind, and small transcripts to put things in."""

from tests.surroundings import write_lines

BODY = "Zq7" + "Xw3Kp9Lm2Vb8Nc4" * 3
"""Every fake secret holds at least its first twelve characters, so one search finds any leak."""
TRACE = BODY[:12]

SECRETS = {
    "openai": "sk-" + "proj-" + BODY,
    "anthropic": "sk-" + "ant-api03-" + BODY,
    "stripe": "sk_" + "live_" + BODY,
    "github": "gh" + "p_" + BODY[:36],
    "github fine-grained": "github_" + "pat_" + BODY,
    "gitlab": "gl" + "pat-" + BODY[:20],
    "aws id": "AK" + "IA" + BODY[:16].upper(),
    "aws secret": "aws_secret_access_key = " + BODY[:40],
    "google": "AI" + "za" + BODY[:35],
    "slack": "xo" + "xb-1234-" + BODY,
    "slack webhook": "https://hooks.slack" + ".com/services/T01/B01/" + BODY[:24],
    "hugging face": "hf" + "_" + BODY[:34],
    "npm": "npm" + "_" + BODY[:36],
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + BODY,
    "private key": "-----BEGIN RSA PRIVATE" + f" KEY-----\n{BODY}\n{BODY}\n-----END RSA PRIVATE" + " KEY-----",
    "private key cut short": "-----BEGIN PRIVATE" + f" KEY-----\\n{BODY}\\n{BODY[:20]}",
    "bearer": "Authorization: Bearer " + BODY,
    "basic": "Authorization: Basic " + BODY,
    "assignment": "password=" + TRACE,
    "assignment with separators": "password=a1;" + TRACE + "&b",
    "quoted": f'"client_secret": "{TRACE}"',
    "phrase": f"passphrase = 'open {TRACE}'",
    "yaml": "db_password: " + TRACE,
    "bold": f"**Password:** `{TRACE}`",
    "environment": "export WAREHOUSE_KEY=" + BODY[:24],
    "option": "--token " + TRACE,
    "xml": f"<password>{TRACE}</password>",
    "url": f"postgres://shop:{TRACE}@db.example.com/shop",
    "url with a slash": f"redis://:a/{TRACE}@cache.example.com",
    "url token": f"https://{BODY}@example.com/shop.git",
    "signed url": f"https://example.com/file?sv=1&sig={BODY}",
    "curl": f"curl -u shop:{TRACE} https://example.com",
    "mysql": f"mysql -u root -p{TRACE} shop",
    "netrc": f"machine example.com login shop password {TRACE}",
    "docker": f'"auth": "{BODY}"',
}


def claude_session(path, cwd, *contents, session="s1"):
    """A Claude Code file. A string is said by user and assistant in turn; a pair is a role and its blocks."""
    records = []
    for number, content in enumerate(contents):
        role, content = (("user", "assistant")[number % 2], content) if isinstance(content, str) else content
        if role == "assistant" and isinstance(content, str):
            content = [{"type": "text", "text": content}]
        records.append(
            {
                "type": role,
                "sessionId": session,
                "uuid": f"{session}-{number}",
                "parentUuid": f"{session}-{number - 1}" if number else None,
                "cwd": cwd and str(cwd),
                "timestamp": f"2026-05-30T10:00:{number:02}Z",
                "message": {"role": role, "content": content},
            }
        )
    return write_lines(path, records)


def codex_session(path, cwd, prompt, answer="Done.", *, session="c1", remote=None):
    meta = {"id": session, "cwd": str(cwd), "git": {"repository_url": remote}}
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    steps = [
        ("session_meta", meta),
        ("event_msg", {"type": "user_message", "message": prompt}),
        ("response_item", reply),
    ]
    return write_lines(path, [{"timestamp": "2026-05-30T10:00:00Z", "type": kind, "payload": it} for kind, it in steps])


def chatgpt_export(prompt):
    message = {"id": "a", "author": {"role": "user"}, "content": {"content_type": "text", "parts": [prompt]}}
    mapping = {"a": {"id": "a", "parent": None, "children": [], "message": message}}
    return [{"conversation_id": "g1", "title": prompt, "current_node": "a", "mapping": mapping}]


def texts(memory, query, **options):
    return [hit.text for hit in memory.search(query, 50, **options)]
