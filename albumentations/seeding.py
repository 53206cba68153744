"""The draws of a pipeline that has a `seed`."""

import numpy as np
import torch


class Stream:
    """Each worker of a loader, in each epoch, has a generator of its own, which the loader's seed for it decides."""

    def __init__(self, seed: int) -> None:
        self.seed, self.generators = seed, dict[int | None, torch.Generator]()

    def generator(self) -> torch.Generator:
        worker = torch.utils.data.get_worker_info()
        key = None if worker is None else worker.seed
        if key not in self.generators:
            mixed = np.random.SeedSequence([self.seed] if key is None else [self.seed, key % (1 << 64), 1])
            self.generators[key] = torch.Generator().manual_seed(int(mixed.generate_state(1)[0]))
        return self.generators[key]
