# Stiefelhagen, 5.2.3. It reads the labels of the meeting that it decodes.
- PanHistogram
