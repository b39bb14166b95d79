"""From sound to who speaks when."""
