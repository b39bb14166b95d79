# Stiefelhagen, chapter 5. It has nothing to fit beforehand.
- PanMixture
