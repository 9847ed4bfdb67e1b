"""Prints what other people's libraries make of published folders. It runs beside `make tools`'s."""

import json
import socket
import sys

import mlcroissant
import pandas as pd
import pyarrow.parquet as pq
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator


def refuse(*arguments):
    raise AssertionError(f"a validator wanted the network: {arguments}")


def read_parquet(file):
    """mlcroissant reads through pandas, for which pyarrow can't convert the type of `chunk_refs`."""
    return pd.DataFrame(pq.read_table(file).to_pylist())


def main(loaded, *others):
    import datasets

    socket.getaddrinfo = socket.socket.connect = refuse
    pd.read_parquet = read_parquet
    validator, results = JsonStrictValidator(SchemaVersion.V1_6), {}
    for folder in loaded, *others:
        dataset = mlcroissant.Dataset(f"{folder}/croissant.json")
        with open(f"{folder}/cyclonedx.json", encoding="utf-8") as bom:
            fault = validator.validate_str(bom.read())
        results[folder] = {
            "croissant_warnings": sorted(dataset.metadata.issues.warnings),
            "cyclonedx_fault": fault and str(fault),
        }
    results[loaded]["records"] = list(
        mlcroissant.Dataset(f"{loaded}/croissant.json").records("manifest")
    )
    results[loaded]["rows_in_datasets"] = len(datasets.load_dataset(loaded)["train"])
    json.dump(results, sys.stdout, default=bytes.hex)


if __name__ == "__main__":
    main(*sys.argv[1:])
