"""Redraws a picture in a few colours: each pixel is a row, and each centroid is a colour of the palette.

python examples/shrink_palette.py photo.jpg small.png --colours 16
"""

import argparse

import numpy as np
from PIL import Image

from centroidal_client import Client

parser = argparse.ArgumentParser(description="Redraw a picture in a few colours.")
parser.add_argument("picture")
parser.add_argument("result", help="a .png or .gif file")
parser.add_argument("--colours", type=int, default=16, help="up to 256 (%(default)s)")
given = parser.parse_args()

pixels = np.asarray(Image.open(given.picture).convert("RGB"))
with Client() as client:
    # Red, green and blue share one unit, so they are left unscaled.
    model = client.fit(pixels.reshape(-1, 3), k=given.colours, features=["x0", "x1", "x2"], scale="none")
    labels = np.array(model.labels().labels, dtype=np.uint8)

result = Image.fromarray(labels.reshape(pixels.shape[:2]))
result.putpalette([round(level) for cluster in model.clusters for level in cluster.centroid.values()])
result.save(given.result)
print(f"Wrote {given.result} in {model.k} colours. A level is off by {(model.wcss / pixels.size) ** 0.5:.1f} (RMS).")
