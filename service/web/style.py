"""The report's stylesheet, the segments' colours, and the content security policies that admit nothing else."""

import base64
import hashlib
import re
from pathlib import Path

STATIC = Path(__file__).parent / "static"
REPORT_CSS = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("theme.css", "report.css"))
TONES: list[str] = re.findall(r"--tone: (#\w+)", REPORT_CSS)

_REPORT_STYLE = f"'sha256-{base64.b64encode(hashlib.sha256(REPORT_CSS.encode()).digest()).decode()}'"
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"

REPORT_POLICY = f"{_NOTHING}; img-src data:; style-src {_REPORT_STYLE}"
# A framed report inherits the page's policy, so the page admits the report's style and images too.
PAGE_POLICY = (
    f"{_NOTHING}; img-src 'self' data:; style-src 'self' {_REPORT_STYLE}; script-src 'self'; connect-src 'self'"
)


def policy_header(policy: str) -> dict[str, str]:
    """A header can also forbid framing, which a `<meta>` tag can't."""
    return {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
