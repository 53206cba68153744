"""A worker's shared memory is used again, but never while any process can still see the last batch in it."""

import errno
import multiprocessing.resource_sharer
import os
import pickle
import sys
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader

import pixmill
from pixmill import transforms as T
from pixmill.core import shared_memory
from pixmill.core.shared_memory import SharedBlock, begin_batch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each batch gets fresh memory")


@pytest.fixture(autouse=True)
def no_earlier_segments():
    shared_memory._forget()


def filled(value, size=5000):
    begin_batch()
    tensor, twin = SharedBlock(size).views((size,), torch.uint8)
    twin.fill_(value)
    return tensor


def segment_of(tensor):
    return os.fstat(tensor.untyped_storage()._get_shared_fd()).st_ino


def open_segments():
    return sum("memfd:pixmill" in str(link.resolve()) for link in Path("/proc/self/fd").iterdir())


@pytest.mark.parametrize("size", [1, 5000, (5 << 20) + 1])
def test_a_segment_is_used_again_only_when_no_view_of_it_is_left(size):
    first = filled(1, size)
    segment, view = segment_of(first), first[-1:].numpy()
    del first
    other = filled(2, size)
    assert (segment_of(other) != segment, view[0]) == (True, 1)
    del view
    again = filled(3, size + size // 2)
    assert (segment_of(again), again.unique().tolist(), other.unique().tolist()) == (segment, [3], [2])


def test_a_forked_process_keeps_its_batch():
    batch, (reader, writer) = filled(1), os.pipe()
    if (child := os.fork()) == 0:
        os.read(reader, 1)
        os._exit(int(batch.numpy().max()))
    del batch
    filled(2)
    os.write(writer, b"!")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_a_new_batch_is_not_taken_for_a_kept_one_that_has_left_its_segment():
    def received(value):
        return pickle.loads(ForkingPickler.dumps(filled(value)))

    torch.UntypedStorage(1)._share_filename_cpu_()  # starts torch's manager, which would inherit the lock
    kept = received(1)
    segment = segment_of(kept)
    kept.untyped_storage()._share_filename_cpu_()  # as when it is sent on under the other sharing strategy
    multiprocessing.resource_sharer.stop()  # its thread has let go of the descriptor
    new = received(2)
    multiprocessing.resource_sharer.stop()
    assert (segment_of(new), new.unique().tolist(), kept.unique().tolist()) == (segment, [2], [1])


def test_segments_that_are_no_longer_used_are_given_back():
    before = open_segments()
    kept = [filled(value) for value in range(40)]
    assert [int(batch[0]) for batch in kept] == list(range(40))
    del kept
    for _ in range(20):
        filled(0)
    assert open_segments() == before + 1


def test_a_lack_of_memory_is_an_error_before_anything_is_written(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    filled(1)
    monkeypatch.setattr("os.posix_fallocate", full)
    with pytest.raises(MemoryError, match=r"3\.0 MiB of shared memory.*No space"):
        SharedBlock(3 << 20)
    monkeypatch.undo()
    assert filled(1, 3 << 20).all()


def test_where_locks_do_not_hold_nothing_is_used_again(monkeypatch):
    monkeypatch.setattr("fcntl.flock", lambda *_: None)
    monkeypatch.setattr(shared_memory, "_locks_hold", shared_memory._locks_hold.__wrapped__)
    first, second = filled(1), filled(2)
    assert (first.is_shared(), first.unique().item(), second.unique().item()) == (True, 1, 2)


def numbered_loader(collate):
    images = [torch.full((3, 8, 8), number, dtype=torch.uint8) for number in range(120)]
    return DataLoader(images, 2, num_workers=2, collate_fn=collate(T.Compose([T.Pad(1, padding_mode="edge")])))


def test_batches_that_the_consumer_keeps_are_never_overwritten():
    kept, segments = {}, set()
    for step, batch in enumerate(numbered_loader(pixmill.Collate)):
        segments.add(segment_of(batch))
        assert batch.unique().tolist() == [2 * step, 2 * step + 1]
        if step % 10 == 0:
            kept[2 * step + 1] = batch[1].numpy()
        else:
            batch.zero_()
    assert all((image == number).all() for number, image in kept.items())
    assert len(segments) <= len(kept) + 12


def test_with_sharing_by_file_name(monkeypatch):
    monkeypatch.setattr("torch.multiprocessing._sharing_strategy", "file_system")
    assert torch.cat(list(numbered_loader(pixmill.Collate)))[:, 0, 0, 0].tolist() == list(range(120))
