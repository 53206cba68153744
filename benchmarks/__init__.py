"""pixmill beside its peers. From the repository root: python -m benchmarks FOLDER"""
