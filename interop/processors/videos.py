"""Qwen's video processors. The original decodes files and picks the frames, and pixmill does the rest."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import PIL.Image
import torch

from ...engine.border import tag
from ...engine.tagged import TaggedArray
from ..loaders.copies import copy_with
from .classes import Unsupported, converts, helper
from .conversion import Size
from .inputs import laid_out, rgb_axis
from .joining import joined
from .patched import QwenVL
from .running import lazily, written

_SAMPLING = "do_sample_frames", "fps", "num_frames", "min_frames", "max_frames", "return_metadata"
_BUDGET = "cap_pixels_per_frame", "max_video_tokens"
_PROBE_SHAPES = [(3, 45, 61)], [(4, 331, 250), (2, 45, 61)]
"""The frames, height and width of the clips in each call of the check."""


class _Frames(np.ndarray):
    """PIL frames as the array that the original would copy them into. It has that shape, and no pixels."""

    frames: list[PIL.Image.Image]

    @classmethod
    def of(cls, frames: list[PIL.Image.Image]) -> "_Frames":
        clip = np.broadcast_to(np.uint8(0), (len(frames), frames[0].height, frames[0].width, 3)).view(cls)
        clip.frames = frames
        return clip

    def __getitem__(self, index: Any) -> Any:
        return self.of([self.frames[i] for i in index]) if np.ndim(index) == 1 else np.asarray(self)[index]


def _with_frames_kept(videos: Any) -> Any:
    """With `_Frames` in place of each list of PIL images."""
    if not isinstance(videos, (list, tuple)):
        return videos
    if not any(isinstance(each, PIL.Image.Image) for each in videos):
        return list(map(_with_frames_kept, videos))
    if {(each.mode, each.size) for each in videos} != {("RGB", videos[0].size)}:
        raise Unsupported("a video's frames are not RGB images of one size")
    return _Frames.of(list(videos))


@converts("Qwen2VLVideoProcessor", "Qwen3VLVideoProcessor")
class QwenVideo(QwenVL):
    understands = QwenVL.understands | {*_SAMPLING, *_BUDGET}
    inputs = as_they_are = ("video_metadata",)

    def options_for(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The original checks the arguments in a call that has no video."""
        steps = {"_decode_and_sample_videos": lambda *_, **__: ([], []), "_preprocess": lambda **_: {}}
        copy_with(self.processor, None, **steps).preprocess([], **arguments)
        return self.processor._merge_and_standardize_kwargs(**arguments)

    def measure(self, *shape: int, **more: Any) -> Size:
        return super().measure(*shape, **{name: getattr(self.options, name) for name in _BUDGET})

    def images_in(self, given: Any) -> list[Any]:
        """The original batches them again, and knows a video that is a list of image files only by its depth."""
        videos = helper(self.processor, "make_batched_videos")(_with_frames_kept(given))
        return [videos] if isinstance(videos[0], list) else videos

    def forms_in(self, images: list[Any]) -> set[tuple[str, int]]:
        """A file's frames are uint8."""
        return {(str(getattr(video, "dtype", "uint8")).removeprefix("torch."), 3) for video in images}

    def _resized_clip(self, video: Any, device: str | None) -> TaggedArray:
        axis = rgb_axis(video[0], self.options.input_data_format)
        if axis is None:
            raise Unsupported("a video's frames are not plainly RGB")
        parts = lazily(video.frames if isinstance(video, _Frames) else [laid_out(video, axis)], device)
        if self.options.do_resize:
            size = self.size_for(len(video), *parts[0]._size())
            parts = [self.resized_to(part, size) for part in parts]
        return tag(written(parts)) if isinstance(video, _Frames) else parts[0]

    def __call__(self, images: list[Any], device: str | None, video_metadata: Any = None) -> dict[str, Any]:
        processor, options = self.processor, self.options
        sampler = functools.partial(processor.sample_frames, **vars(options)) if options.do_sample_frames else None
        videos, metadata = processor._decode_and_sample_videos(
            images, video_metadata=video_metadata, do_sample_frames=options.do_sample_frames, sample_indices_fn=sampler
        )
        clips = [self._resized_clip(video, device) for video in videos]
        return {
            "pixel_values_videos": joined([[self.patches(clip, video=True) for clip in clips]])[0],
            "video_grid_thw": torch.tensor([self.grid(clip.shape[0], clip._size()) for clip in clips]),
            **({"video_metadata": metadata} if options.return_metadata else {}),
        }

    def probes(self, form: tuple[str, int], inputs: Mapping[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
        noise, probes = np.random.default_rng(0), []
        sampled = (self.options.do_sample_frames and self.options.num_frames) or 0
        for shapes in _PROBE_SHAPES[: 1 if sampled else None]:
            sizes = [(count + sampled, *self.probe_size((height, width)), 3) for count, height, width in shapes]
            clips = [noise.integers(0, 256, size).astype(form[0]) for size in sizes]
            if self.options.input_data_format == "channels_first":
                clips = [clip.transpose(0, 3, 1, 2) for clip in clips]
            probes.append((clips, {"video_metadata": [{"total_num_frames": len(clip), "fps": 2} for clip in clips]}))
        return probes
