"""The command line and the SWAIG server, against SignalWire's own schema."""

import json
import sys

import check_swaig
import pytest
from programs import PROBE, SHOWCASE, output, started


def test_the_argument_cases():
    assert ", 0 failed" in output(sys.executable, "check_arguments.py", PROBE, "../data/argument-cases.json")


@pytest.mark.parametrize("key", ["", "a signing key"])
def test_the_probe_passes_every_check(key):
    with started(PROBE, SIGNALWIRE_SIGNING_KEY=key) as (_, address):
        report = output(sys.executable, "check_swaig.py", f"http://user:p%40ss%2Fword@{address}/", "--signing-key", key)
    assert ", 0 failed" in report and "PASS [stricter]" in report


def test_a_summary_is_taken_only_with_its_own_token():
    with started(SHOWCASE) as (_, address):
        platform = check_swaig.Platform(check_swaig.Target.parse(f"http://user:p%40ss%2Fword@{address}/"), None, None)
        target = platform.follow(platform.ai()["post_prompt_url"])
        summary = {"call_id": platform.call_id, "post_prompt_data": {"raw": "Done."}}
        assert [platform.send(url, summary).status for url in (target, target.with_token(None))] == [200, 403]


@pytest.mark.parametrize("options", [[], ["--progressive"]])
def test_awkward_types_and_every_setting_fit_the_schema(options):
    check_swaig.Platform(None, check_swaig.load_schema(), None).validate(json.loads(output(SHOWCASE, *options, "swml")))
