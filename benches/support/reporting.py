"""The rows of the printed tables, and the record of missed targets."""

LABEL_WIDTH = 34
MISSED_TARGETS = []


def report_row(label, text, is_met=None):
    """Print a row. `is_met` is whether the row's target is met, or `None` if it has no target."""
    row = f"  {label:<{LABEL_WIDTH}}{text}"
    if is_met:
        row += "  met"
    elif is_met is not None:
        row += "  MISSED"
        MISSED_TARGETS.append(f"{label}: {text}")
    print(row, flush=True)


def report_missing_peer(label, peer_name):
    report_row(label, f"left out, since {peer_name} is not installed")


def report_lower_limit(label, text, value, target, standard_error=0):
    """Print `text` with an optional `target`, which `value` meets if it is at most `standard_error` below it."""
    if target is None:
        report_row(label, text)
    else:
        report_row(label, f"{text} (target {target})", value + standard_error >= target)


def report_upper_limit(label, value, limit, unit):
    report_row(label, f"{value:8.2f} {unit} (at most {limit})", value <= limit)


def report_speedup(label, seconds, peer_name, peer_seconds, target=None):
    """Print both times and their ratio. `peer_seconds` is `None` if the peer is not installed."""
    if peer_seconds is None:
        report_row(label, f"{seconds:8.3f} s   {peer_name} left out, since it is not installed")
        return
    speedup = peer_seconds / seconds
    text = f"{seconds:8.3f} s   {peer_name} {peer_seconds:.3f} s   {speedup:.1f}x"
    if target is None:
        report_row(label, text)
    else:
        report_row(label, f"{text} (target {target}x)", speedup >= target)
