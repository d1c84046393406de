"""fleet.prom and the alert rules, under Prometheus's own programs."""

import re
import subprocess
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from support.fleet import REPOSITORY
from support.programs import find
from support.samples import HOSTILE, render, saved_hosts, series

pytestmark = pytest.mark.system
RULES = REPOSITORY / "extras/prometheus/alerts.yml"
ALERTS = {rule["alert"]: rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
START = datetime.fromtimestamp(0, UTC)  # where the clock of `promtool test` starts


def promtool(*arguments, **options):
    done = subprocess.run([find("promtool"), *arguments], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def troubled_hosts():
    """A host for each alert, and two that raise none."""
    saved = saved_hosts(datetime.now(UTC) - START)
    good, facts = saved["train1"], saved["train1"]["facts"]

    def having(kind, entry=good, **changes):
        return {**entry, "status": kind, "findings": [{"kind": kind, "text": HOSTILE}], **changes}

    def away(entry):
        return having("unreachable", entry, last_findings=entry["findings"])

    no_driver = having("sick", facts={**facts, "state": "no_driver", "chips": []})
    plan = [{"phy_id": 1, "kept": [], "destroyed": [], "created": [{"id": 116, "template": "vir02", "vgroup": 0}]}]
    return {
        "good": good,
        'odd "\\\n节点': {**good, "status": "no layout", "layout": HOSTILE},
        "sick": saved["train2"],
        "lost": having("sick", facts={**facts, "lost_chips": {**facts["lost_chips"], "count": 2}}),
        "short": having("chip_unavailable"),
        "no-driver": no_driver,
        "unfinished": having("unfinished"),
        "drifted": {**saved["infer2"], "plan": plan},
        "refused": having("does_not_fit"),
        "never-read": saved["edge2"],
        "was-sick": away(saved["train2"]),
        "was-no-driver": away(no_driver),
        "was-unfinished": away(having("unfinished")),
        "was-drifted": away(saved["infer2"]),
    }


def metrics(folder, now=START):
    return render(folder, troubled_hosts(), now).with_name("fleet.prom").read_text(encoding="utf-8")


def test_promtool_accepts_the_metrics_and_the_manual_has_each(tmp_path):
    text = metrics(tmp_path)
    promtool("check", "metrics", input=text, encoding="utf-8")
    manual = (REPOSITORY / "docs/report.md").read_text()
    assert set(re.findall(r"^\| `(npufleet_\w+)`", manual, re.MULTILINE)) == {name for name, *_rest in series(text)}
    assert dict(re.findall(r"^\| `(Npu\w+)` \| (\w+)", manual, re.MULTILINE)) == {
        name: rule["labels"]["severity"] for name, rule in ALERTS.items()
    }


def test_node_exporter_serves_every_series(tmp_path):
    written = series(metrics(tmp_path))
    command = [find("prometheus-node-exporter"), "--web.listen-address=127.0.0.1:0", "--collector.disable-defaults"]
    command += ["--collector.textfile", f"--collector.textfile.directory={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            listening = (re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", line) for line in exporter.stderr)
            address = next(filter(None, listening))[1]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics") as page:
                served = series(page.read().decode())
        finally:
            exporter.terminate()
    assert ("node_textfile_scrape_error", {}, 0) in served
    ours = [sample for sample in served if sample[0].startswith("npufleet_")]
    assert len(ours) == len(written)
    assert [sample for sample in written if sample not in ours] == []


def rule_test(text, at, firing):
    """With these metrics unchanged since the start, exactly these alerts fire, each for these hosts."""
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    expected = [
        {"labels": f'{{alertname="{alert}",host="{host}"}}' if host else f'{{alertname="{alert}"}}', "value": 1}
        for alert, hosts in firing.items()
        for host in hosts or [None]
    ]
    query = 'count by (alertname, host) (ALERTS{alertstate="firing"})'
    return {
        "interval": "5m",
        "input_series": [{"series": name, "values": f"{value}+0x330"} for name, value in samples],
        "promql_expr_test": [{"expr": query, "eval_time": at, "exp_samples": expected}],
    }


def test_each_alert_fires_for_its_cause_and_old_data_raises_only_tickets(tmp_path):
    at_once = {"NpuChipSick": ["sick", "was-sick"], "NpuChipLost": ["lost"], "NpuChipMissing": ["short"]}
    at_once["NpuDriverDown"] = ["no-driver", "was-no-driver"]
    unread = {"NpuHostUnread": ["never-read", "was-sick", "was-no-driver", "was-unfinished", "was-drifted"]}
    soon = {**at_once, **unread, "NpuRolloutUnfinished": ["unfinished", "was-unfinished"]}
    later = {**soon, "NpuHostDrifted": ["drifted", "was-drifted"], "NpuLayoutRefused": ["refused"]}
    stale = ["good", r"odd \"\\\n节点", "sick", "lost", "short", "no-driver", "unfinished", "drifted", "refused"]
    written_once, written_again = metrics(tmp_path), metrics(tmp_path, START + timedelta(hours=25))
    cases = [
        (written_once, "25m", at_once),
        (written_once, "35m", soon),
        (written_once, "65m", later),
        (written_once, "24h", later),
        (written_once, "26h", {**unread, "NpuReportStale": []}),
        (written_again, "26h", {**unread, "NpuHostStale": stale}),
        ("", "35m", {"NpuReportMissing": []}),
    ]
    assert {alert for _text, _at, firing in cases for alert in firing} == set(ALERTS)
    tests = {"rule_files": [str(RULES)], "evaluation_interval": "5m", "tests": [rule_test(*case) for case in cases]}
    tests["tests"][0]["alert_rule_test"] = [
        {
            "eval_time": "5m",
            "alertname": "NpuChipLost",
            "exp_alerts": [
                {
                    "exp_labels": {"host": "lost", "model": "unknown", "health": "lost", "severity": "page"},
                    "exp_annotations": {"summary": "The driver on lost has lost 2 chip(s)"},
                }
            ],
        }
    ]
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(tests))
    promtool("check", "rules", RULES)
    promtool("test", "rules", tmp_path / "tests.yml")
