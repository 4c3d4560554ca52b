"""Every guard's figures beside its baseline: `python -m benchmarks.guards`."""

from benchmarks import abstention, faithfulness, intent, pii

if __name__ == "__main__":
    for benchmark in (faithfulness, pii, intent, abstention):
        benchmark.main()
