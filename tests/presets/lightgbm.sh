# shellcheck shell=sh
# conda: lightgbm=4.7.0=cpu*
cat >train.py <<'END'
import sys, lightgbm, numpy
rows = numpy.random.default_rng(1).random((int(sys.argv[1]), 2))
data = lightgbm.Dataset(rows, rows[:, 0] > 0.4, feature_name=["a b", "c"])
lightgbm.train({"objective": "binary"}, data, 2)
END

run python train.py 200
hidden lightgbm-no-further-splits lightgbm-threading lightgbm-dataset lightgbm-initial-score
hidden lightgbm-feature-names
only

run python train.py 4
shown "no meaningful features" "number of used features: 0" "Stopped training"
