"""Two versions that were sealed into two stores."""

import json
from pathlib import Path


def test_a_second_store_option_is_refused_and_stores_in_reach_serve(attestrum):
    for name in "a", "b":
        Path(f"{name}.jsonl").write_text(json.dumps({"text": f"the text of {name}"}))
        attestrum("seal", f"{name}.jsonl", "--out", f"{name}/v", "--store", f"{name}/.attestrum")
    scan = "scan", "a/v", "b/v", "--out", "out"
    run = attestrum(*scan, "--store", "a/.attestrum", "--store", "b/.attestrum", code=2)
    assert "--store takes one store" in run.err
    assert not Path("out").exists()
    assert attestrum(*scan).out.count("read all 1 document") == 2
