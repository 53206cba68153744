"""An accelerated loader gives the batches of the original with the changed import, and leaves the original alone."""

import copy
import gc
import pickle
import random
import weakref

import numpy as np
import PIL.Image
import pytest
import timm.data
import torch
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset, default_collate, random_split
from torchvision import datasets
from torchvision import transforms as v1
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from pixmill.engine.files.cached_file import CachedFile
from pixmill.engine.files.lazy_image import LazyImage
from pixmill.engine.program.running import Run
from pixmill.interop.loaders import library
from pixmill.pipeline.recording import all_states
from support.datasets import assert_same, cifar, coco, epoch, made_of, photo, write_photos

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")  # timm and torchvision leave files open


def train(T, *more):
    steps = [T.RandomResizedCrop(12), T.RandomHorizontalFlip(), T.ToImage(), T.ToDtype(torch.float32, scale=True)]
    return T.Compose([*steps, *more])


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("photos"))


def folder(paths, transform=None, kind=datasets.ImageFolder, **options):
    return kind(paths[0].parents[1], transform=transform, **options)


def noisy(value):
    return value + torch.rand(()).item() + random.random()


def drawing_loader(path):
    return datasets.folder.pil_loader(path).rotate(90 * int(torch.randint(4, ())))


class WithIndex(datasets.ImageFolder):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return image * noisy(0), label, index


class CocoWithNoise(datasets.CocoDetection):
    def _load_target(self, number):
        return noisy(number)


class Own(Dataset):
    def __init__(self, paths, first, second):
        self.paths, self.views, self.by_name = paths, [first], {"second": second}
        self.model = torch.nn.Sequential(torch.nn.ReLU())

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        image = PIL.Image.open(self.paths[index]).convert("RGB")
        return {"a": self.views[0](image), "noise": noisy(0), "b": self.model[0](self.by_name["second"](image))}


class Forwarding:
    """A wrapper that transforms, and passes other attributes on."""

    def __init__(self, dataset, transform):
        self.dataset, self.transform = dataset, transform

    def __getattr__(self, name):
        return getattr(self.dataset, name)

    def __len__(self):
        return len(self.dataset)

    def __getitem__(self, index):
        return self.transform(self.dataset[index][0]), -index


class Stream(IterableDataset):
    def __init__(self, transform):
        self.transform = transform

    def __iter__(self):
        return (self.transform(photo(index)) for index in range(6))


class TwoViews:
    def __init__(self, transform):
        self.transform = transform

    def __call__(self, image):
        return [self.transform(image), self.transform(image)]


def arrays(kind, shape, labels, T, as_tensor=False):
    data = np.random.default_rng(1).integers(0, 256, (10, *shape), np.uint8)
    attributes = {"data": torch.from_numpy(data) if as_tensor else data, **labels}
    return made_of(kind, attributes, transform=train(T))


def twice(T, make):
    pipeline = train(T)
    return ConcatDataset([make(pipeline), Subset(make(pipeline), torch.tensor([7, 2, 4]))])


DATASETS = {
    "folder": lambda paths, T: folder(paths, train(T)),
    "drawing target": lambda paths, T: folder(paths, train(T), target_transform=noisy),
    "drawing loader": lambda paths, T: folder(paths, train(T), loader=drawing_loader),
    "foreign step": lambda paths, T: folder(paths, train(T, noisy, T.RandomVerticalFlip())),
    "foreign end": lambda paths, T: folder(paths, train(T, noisy)),
    "views": lambda paths, T: folder(paths, TwoViews(train(T))),
    "crops": lambda paths, T: folder(paths, train(T, T.FiveCrop(5))),
    "subclass": lambda paths, T: folder(paths, train(T), WithIndex),
    "split": lambda paths, T: random_split(folder(paths, train(T)), [7, 3], torch.Generator().manual_seed(1))[0],
    "joined": lambda paths, T: twice(T, lambda pipeline: folder(paths, pipeline)),
    "mixed": lambda paths, T: Subset(
        ConcatDataset([folder(paths, train(T)), cifar(transform=train(T, T.RandomInvert()))]), range(5, 15)
    ),
    "cifar": lambda paths, T: cifar(transform=train(T)),
    "cifar, drawing target": lambda paths, T: cifar(transform=train(T), target_transform=noisy),
    "cifar, foreign step": lambda paths, T: cifar(transform=train(T, noisy)),
    "mnist": lambda paths, T: arrays(datasets.FashionMNIST, (14, 15), {"targets": torch.arange(10)}, T, True),
    "svhn": lambda paths, T: arrays(datasets.SVHN, (3, 14, 15), {"labels": np.arange(10)}, T),
    "coco": lambda paths, T: coco(paths, transform=train(T)),
    "coco, drawing target": lambda paths, T: coco(paths, CocoWithNoise, transform=train(T)),
    "gtsrb": lambda paths, T: made_of(datasets.GTSRB, {"_samples": [(p, 1) for p in paths]}, transform=train(T)),
    "timm": lambda paths, T: timm.data.ImageDataset(str(paths[0].parents[1]), transform=train(T)),
    "own": lambda paths, T: Own(paths, train(T), train(T, T.RandomInvert())),
    "wrapper": lambda paths, T: Forwarding(folder(paths), train(T)),
}


@pytest.mark.parametrize("name", DATASETS)
def test_the_batches_and_draws_are_those_of_the_changed_import(paths, name):
    def loader(dataset):
        return DataLoader(dataset, 4, shuffle=True)

    original, changed = DATASETS[name](paths, v2), DATASETS[name](paths, T)
    expected, before = epoch(loader(changed)), epoch(loader(original))
    fast = pixmill.accelerate(loader(original))
    assert_same(epoch(fast), expected)
    assert_same(epoch(loader(pixmill.accelerate(original))), expected)
    assert_same(epoch(fast.dataset[i] for i in (2, -1)), epoch(changed[i] for i in (2, -1)))
    assert isinstance(fast.dataset, type(original))
    assert not any("another library" in line for line in pixmill.explain(fast).left)
    assert_same(epoch(loader(original)), before)
    assert any("another library" in line for line in pixmill.explain(original).left)
    if name != "wrapper":  # its `__getattr__` recurses in pickle
        assert_same(epoch(loader(pickle.loads(pickle.dumps(fast.dataset)))), expected)


@pytest.mark.parametrize("name", ["folder", "drawing target", "cifar", "own", "foreign end"])
def test_the_same_with_workers(paths, name):
    def loader(T):
        return DataLoader(DATASETS[name](paths, T), 4, shuffle=True, num_workers=2)

    assert_same(epoch(pixmill.accelerate(loader(v2))), epoch(loader(T)))


def test_a_spawned_worker_gets_the_same_dataset(paths):
    def loader(T, **options):
        parts = [DATASETS[name](paths, T) for name in ("folder", "cifar", "gtsrb")]
        return DataLoader(ConcatDataset(parts), 4, num_workers=1, **options)

    assert_same(epoch(pixmill.accelerate(loader(v2, multiprocessing_context="spawn"))), epoch(loader(T)))


def test_the_first_api_and_timm_keep_their_draws(paths):
    first = v1.Compose([v1.RandomChoice([v1.RandomCrop(12), v1.CenterCrop(12)]), v1.ToTensor()])
    for pipeline in (first, timm.data.create_transform(12, is_training=True, auto_augment="rand-m9-mstd0.5")):
        expected = epoch(DataLoader(folder(paths, pixmill.accelerate(pipeline)), 4))
        assert_same(epoch(pixmill.accelerate(DataLoader(folder(paths, pipeline), 4))), expected)


def test_an_iterable_dataset_has_its_pipeline_converted():
    assert_same(epoch(pixmill.accelerate(DataLoader(Stream(train(v2)), 4))), epoch(DataLoader(Stream(train(T)), 4)))


def sorted_then_default(samples):
    samples.sort(key=lambda sample: -sample[1])
    return default_collate(samples)


def changed_then_default(samples):
    for image, _ in samples:
        image.transpose_(1, 2)
    return default_collate(samples)


def twice_the_default(samples):
    first, second = default_collate(samples), default_collate(samples)
    first[0].zero_()
    return second


@pytest.mark.parametrize(
    "collate",
    [lambda samples: tuple(zip(*samples, strict=True)), sorted_then_default, changed_then_default, twice_the_default],
)
def test_a_collate_fn_stays_and_gets_real_samples(paths, collate):
    fast = pixmill.accelerate(DataLoader(folder(paths, train(v2)), 6, collate_fn=collate))
    expected = epoch(DataLoader(folder(paths, train(T)), 6, collate_fn=collate))
    assert fast.collate_fn is collate
    assert_same(epoch(fast), expected)
    for_the_default = pixmill.accelerate(DataLoader(folder(paths, train(v2)), 6)).dataset
    assert_same(epoch(DataLoader(for_the_default, 6, collate_fn=collate)), expected)


@pytest.mark.parametrize("ending", ["ToImage", "Identity"])
def test_results_may_differ_in_size_or_stay_pil_images(paths, ending):
    def loader(T):
        pipeline = T.Compose([T.Resize(16), getattr(T, ending)()])
        return DataLoader(folder(paths, pipeline), 6, collate_fn=lambda samples: list(map(tuple, samples)))

    assert_same(epoch(pixmill.accelerate(loader(v2))), epoch(loader(T)))


def test_detection_through_torchvisions_wrapper(paths):
    def loader(T):
        pipeline = T.Compose([T.RandomHorizontalFlip(), T.RandomCrop(30), T.ToImage()])
        wrapped = datasets.wrap_dataset_for_transforms_v2(coco(paths, transforms=pipeline), ["boxes", "labels"])
        return DataLoader(wrapped, 4, collate_fn=lambda samples: tuple(zip(*samples, strict=True)))

    fast, expected = pixmill.accelerate(loader(v2)), epoch(loader(T))
    assert type(fast.dataset._dataset[0][0]) is LazyImage
    assert_same(epoch(fast), expected)
    for dataset in (copy.copy(fast.dataset), pickle.loads(pickle.dumps(fast.dataset))):
        assert_same(epoch(DataLoader(dataset, 4, collate_fn=fast.collate_fn)), expected)


def test_masks_and_unconverted_files_keep_their_modes(paths, tmp_path):
    photo(0, "P").save(mask := tmp_path / "mask.png")
    voc = made_of(datasets.VOCSegmentation, {"images": paths[:2], "targets": [mask] * 2})
    kitti = made_of(datasets.Kitti, {"images": [paths[1], mask], "train": False})
    for dataset in (voc, kitti):
        fast = pixmill.accelerate(dataset)
        assert type(fast[0][0]) is LazyImage
        assert_same([fast[0], fast[1]], [dataset[0], dataset[1]])
    assert pixmill.accelerate(voc)[0][1].format == "PNG"


def test_deep_files_keep_pillows_pixels(tmp_path):
    (tmp_path / "a").mkdir()
    PIL.Image.fromarray(np.arange(0, 600, 10, np.uint16).reshape(6, 10)).save(tmp_path / "a/deep.png")
    dataset = datasets.ImageFolder(tmp_path)
    assert_same(pixmill.accelerate(dataset)[0], dataset[0])


def test_every_known_name_is_a_class_of_the_libraries():
    for name in library._ONE_IMAGE - {library.TIMM}:
        assert library.reader_of(getattr(datasets, name)) == name
    assert all(library.opening_method(getattr(datasets, name)) for name in library.CALL_PILLOW - {library.TIMM})


def test_a_patched_method_is_obeyed(monkeypatch):
    fast = pixmill.accelerate(DataLoader(cifar(transform=train(v2)), 4))
    monkeypatch.setattr(datasets.CIFAR10, "__getitem__", lambda self, index: (index, 0))
    assert next(iter(fast))[0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["folder", "drawing target", "cifar", "coco", "timm", "joined"])
def test_the_batch_is_written_once_from_undecoded_files(paths, name, monkeypatch):
    fast = pixmill.accelerate(DataLoader(DATASETS[name](paths, v2), sampler=[0, 2, 4, 5], batch_size=4))
    stack = torch.stack
    monkeypatch.setattr(torch, "stack", lambda items, *a, **k: stack(items, *a, **k) if items[0].ndim < 3 else 1 / 0)
    monkeypatch.setattr(PIL.Image, "fromarray", None)
    monkeypatch.setattr(PIL.Image.Image, "convert", None)
    assert next(iter(fast))[0].shape == (4, 3, 12, 12)


def test_a_batch_is_freed_without_a_garbage_collection(paths):
    fast = pixmill.accelerate(folder(paths, train(v2)))
    gc.disable()
    try:
        batch = weakref.ref(default_collate(fast.__getitems__([0, 1, 2]))[0])
        assert batch() is None
    finally:
        gc.enable()


def test_the_loader_keeps_its_settings_and_can_be_rebuilt(paths):
    dataset = folder(paths, pipeline := train(v2))
    sampler = torch.utils.data.DistributedSampler(dataset, 2, 1)
    loader = DataLoader(dataset, 2, sampler=sampler, drop_last=True, num_workers=1, worker_init_fn=abs, timeout=60)
    fast = pixmill.accelerate(loader)
    assert type(fast) is DataLoader
    assert {name for name, value in vars(fast).items() if value is not vars(loader)[name]} == {"dataset"}
    assert (len(fast), fast.dataset.classes, dataset.transform) == (2, ["a", "b"], pipeline)
    assert "Dataset ImageFolder" in repr(fast.dataset)
    rebuilt = DataLoader(fast.dataset, batch_sampler=fast.batch_sampler, collate_fn=fast.collate_fn)
    assert_same(epoch(rebuilt), epoch(DataLoader(folder(paths, train(T)), batch_sampler=loader.batch_sampler)))


@pytest.mark.parametrize("name", ["folder", "cifar"])
def test_the_copy_follows_changes_to_its_attributes(paths, name):
    fast = pixmill.accelerate(DATASETS[name](paths, v2))
    other = copy.copy(fast)
    other.transform = T.Compose([T.CenterCrop(5), T.ToImage()])
    assert [next(iter(DataLoader(each, 4)))[0].shape[-1] for each in (fast, other, fast)] == [12, 5, 12]
    fast.transform.transforms[0].size = (7, 7)
    assert next(iter(DataLoader(fast, 4)))[0].shape[-1] == 7


def test_a_wrapper_round_the_copy_keeps_its_own_getitem(paths):
    wrapper = Forwarding(pixmill.accelerate(folder(paths, train(v2))), torch.neg)
    assert next(iter(DataLoader(wrapper, 3)))[1].tolist() == [0, -1, -2]


def test_timms_own_loader(paths):
    def loader(**options):
        dataset = timm.data.create_dataset("", str(paths[0].parents[1]))
        return timm.data.create_loader(dataset, 12, 4, True, device=torch.device("cpu"), num_workers=0, **options)

    changed = loader(use_multi_epochs_loader=True)
    changed.dataset.transform = pixmill.accelerate(changed.dataset.transform)
    assert_same(epoch(pixmill.accelerate(loader(use_multi_epochs_loader=True))), epoch(changed))
    with pytest.raises(ValueError, match="has started its workers"):
        pixmill.accelerate(changed)


def test_a_loader_with_collate_gets_lazy_files(paths):
    fast = pixmill.accelerate(DataLoader(folder(paths), 4, collate_fn=pixmill.Collate(train(v2))))
    assert type(fast.dataset[0][0]) is LazyImage
    assert_same(epoch(fast), epoch(DataLoader(folder(paths, train(T)), 4)))
    assert type(pixmill.accelerate(DataLoader(folder(paths), 4, collate_fn=list)).dataset[0][0]) is PIL.Image.Image


def test_the_parent_traces_for_forked_workers_unseen(paths, monkeypatch):
    calls, before = [], all_states()
    counted = folder(paths, train(v2), target_transform=calls.append)
    fast = pixmill.accelerate(DataLoader(counted, 4, num_workers=1, multiprocessing_context="fork"))
    pixmill.accelerate(folder(paths, train(v2, calls.append)))
    pixmill.accelerate(folder(paths, train(v2), loader=calls.append))
    assert (calls, all_states()) == ([], before)
    monkeypatch.setattr(Run, "_trace", None)
    torch.manual_seed(0)
    assert len(fast.dataset.__getitems__([0, 2, 5, 7])) == 4


@pytest.mark.parametrize("name", ["folder", "coco", "timm", "wrapper", "subclass"])
def test_a_cache_gives_the_same_batches_without_decoding(paths, name, tmp_path, monkeypatch):
    cache, expected = pixmill.PixelCache(tmp_path), epoch(DataLoader(DATASETS[name](paths, T), 4))
    fast = pixmill.accelerate(DataLoader(DATASETS[name](paths, v2), 4), cache=cache)
    assert_same(epoch(fast), expected)
    monkeypatch.setattr(CachedFile, "_decode", None)
    again = pixmill.accelerate(fast)
    assert_same(epoch(again), expected)
    assert len(list(cache.path.glob("*.pixels"))) == len(paths)
    assert any("from the cache" in line for line in pixmill.explain(again).taken_over)


def test_a_cache_of_shrunken_images(paths, tmp_path):
    cache = pixmill.PixelCache(tmp_path, max_side=30)
    by_hand = folder(paths, train(T), loader=lambda path: pixmill.open_image(path, cache=cache))
    fast = pixmill.accelerate(DataLoader(folder(paths, train(v2)), 4), cache=cache)
    assert_same(epoch(fast), epoch(DataLoader(by_hand, 4)))


def test_pipelines_are_found_in_classes_and_modules_but_not_in_models():
    class Views(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.crop = v2.RandomCrop(4)

    class Holding(Dataset):
        shared = train(v2)

    dataset = Holding()
    dataset.views, dataset.model = Views(), torch.nn.Sequential(v2.Normalize([0], [1]), torch.nn.Linear(2, 2))
    fast = pixmill.accelerate(dataset)
    assert (type(fast.shared), type(fast.views.crop), fast.model) == (T.Compose, T.RandomCrop, dataset.model)
    assert (type(Holding.shared), type(dataset.views.crop)) == (v2.Compose, v2.RandomCrop)


class Closing(Own):
    def __del__(self):
        pass


@pytest.mark.filterwarnings("ignore:accelerate found nothing")
def test_explain_says_what_is_taken_over_and_what_to_change(paths):
    plain = DataLoader(folder(paths, train(v2)), 4)
    assert pixmill.explain(plain).taken_over == []
    assert all("pixmill.accelerate" in line for line in pixmill.explain(plain).left)
    fast = pixmill.explain(pixmill.accelerate(plain))
    assert (len(fast.taken_over), fast.left) == (3, [])
    assert "taken over" in fast._repr_html_()

    def left(dataset, **options):
        return "\n".join(pixmill.explain(pixmill.accelerate(DataLoader(dataset, 4, **options))).left)

    assert "noisy in ImageFolder.transform runs as it is" in left(folder(paths, train(v2, noisy)))
    assert "opened by drawing_loader; for the rest, pass loader=" in left(DATASETS["drawing loader"](paths, v2))
    assert "it has its own __getitem__" in left(DATASETS["subclass"](paths, v2))
    assert "ImageFolder.transform is noisy" in left(folder(paths, noisy))
    assert "collate_fn is list" in left(folder(paths, train(v2)), collate_fn=list)
    assert "pixmill.open_image" in left(DATASETS["own"](paths, v2))
    assert "it has a __del__" in left(Closing(paths, train(v2), train(v2)))
    assert "persistent_workers" in left(cifar(), num_workers=1, multiprocessing_context="spawn")
    assert "list stays as it is" in left([1, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pixmill.accelerate(cifar(), skip_damaged="yes"), TypeError, "skip_damaged must be True or False"),
        (lambda: pixmill.accelerate(train(v2), skip_damaged=True), TypeError, "for a DataLoader or a dataset"),
        (lambda: pixmill.accelerate(Stream(abs), skip_damaged=True), ValueError, "got a Stream"),
        (lambda: pixmill.accelerate(DataLoader(cifar(), None), skip_damaged=True), ValueError, "batch_size=None"),
        (lambda: pixmill.accelerate(cifar(), cache="folder"), TypeError, "cache must be a pixmill.PixelCache"),
        (lambda: pixmill.explain(cifar(), photo(0)), TypeError, "takes a CIFAR10 alone"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
