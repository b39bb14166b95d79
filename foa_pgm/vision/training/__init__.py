"""Training the detector and the estimators on portraits with known poses."""
