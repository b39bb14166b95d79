"""Frame accuracy of `iohmm` on AMI replay, leaving one series out."""

import ami

if __name__ == "__main__":
    series, folds = ami.read_series(), []
    for name, held_out in series.items():
        model = ami.train_iohmm([m for other in series if other != name for m in series[other]])
        folds.append(ami.evaluate(model, held_out))
        head = model["HeadPose"]
        print(
            f"{name}: {folds[-1].accuracy:.1%} (interval {head.interval}, "
            f"shift_prior {head.shift_prior}; EM {model.training.status})",
            flush=True,
        )
    pooled = sum(folds[1:], folds[0])
    print(f"AMI replay (real labels, simulated pose): {pooled.accuracy:.1%}")
    print(pooled.by_target.round(3))
