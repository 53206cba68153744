"""Other people's worlds: torchvision and timm pipelines, and files."""
