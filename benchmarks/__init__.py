"""pixmill beside its peers. From the repository root: python -m benchmarks FOLDER"""

import os

if os.environ.get("PIXMILL_INSTRUCTION_SET") == "avx2":  # then the peers are held to it too, before they are imported
    os.environ["ATEN_CPU_CAPABILITY"] = os.environ["OPENCV_IPP"] = "avx2"
    os.environ["ONEDNN_MAX_CPU_ISA"] = os.environ["MKL_ENABLE_INSTRUCTIONS"] = "AVX2"
    os.environ["OPENCV_CPU_DISABLE"] = "AVX512-SKX,AVX512-CLX,AVX_VNNI"
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
