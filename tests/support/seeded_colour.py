"""Steps that reach the kernels of OpenCV's colours, straight curves and seeded noise, on both back ends."""

from pixmill import functional as F
from pixmill.core.arithmetic import moments, recolouring
from pixmill.engine.primitives.colour import Fit
from pixmill.functional import hsv, noise
from pixmill.functional.tone import along_lines

HOLES = [[1, -3, 5, 2], [3, 1, 900, 6], [2, 2, 2, 9], [70, 0, 71, 900]]

OF_RGB = {
    "shift HSV": lambda x: F.shift_hsv(x, -33.3, 20, -9, sat_gain=0.8, val_gain=1.1),
    "sensor noise": lambda x: noise.sensor_noise(x, 5, 9, 0.6),
    "rounded saturation": lambda x: hsv.scale_saturation(x, 1.4),
    "rounded contrast": lambda x: hsv.scale_contrast(x, 0.7),
    "rounded grey": lambda x: hsv.scale_saturation(x, 0),
}
OF_ANY_CHANNELS = {
    "line of each channel": lambda x: along_lines(x, Fit(moments.EACH_CHANNEL, moments.SPAN, 1e-4)),
    "normal noise": lambda x: noise.normal_noise(x, 5, 0.1, 0.3),
    "holes": lambda x: noise.fill_holes(noise.fill_holes(x, HOLES, "random", 5), HOLES[::2], "random_uniform", 6),
    "grey of bands": lambda x: hsv.grey_of_bands(x, recolouring.MIDRANGE),
    "lines": lambda x: along_lines(x, [(0.9 + c / 9, c / 9) for c in range(F.get_num_channels(x))]),
    "line of all channels": lambda x: along_lines(x, Fit(moments.ALL_CHANNELS, moments.ADD_MEAN, 1.3, -0.3)),
    "uniform noise": lambda x: noise.uniform_gain_noise(x, 5, 0.5, 1.5, False),
    "dropped pixels": lambda x: noise.drop_pixels(noise.drop_channels(x, [0], 1), 5, 0.3, 0, True),
}
